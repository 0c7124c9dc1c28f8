"""Commands that need no model: a request that is consumed whole becomes calls."""

from core.route.grammar.clause import Call, Scene
from core.route.grammar.comment import Reading, read_comment
from core.route.grammar.message import parse

__all__ = ["Call", "Reading", "Scene", "parse", "read_comment"]
