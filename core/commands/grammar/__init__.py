"""Commands that need no model: a request that is consumed whole becomes calls."""

from core.commands.grammar.clause import Scene
from core.commands.grammar.comment import Reading, read_comment
from core.commands.grammar.message import parse, unread_part
from core.commands.grammar.nearest import nearest_commands

__all__ = ["Reading", "Scene", "nearest_commands", "parse", "read_comment", "unread_part"]
