"""Commands that need no model: a request that is consumed whole becomes calls."""

from core.commands.grammar.clause import Scene
from core.commands.grammar.comment import Reading, read_comment
from core.commands.grammar.message import parse

__all__ = ["Reading", "Scene", "parse", "read_comment"]
