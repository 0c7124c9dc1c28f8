"""What the pages tell a visitor to try. The demo fills it in."""

from collections.abc import Callable
from dataclasses import dataclass

from sandbox.state import Issue


@dataclass(frozen=True)
class Suggestion:
    request: str  # without the mention
    effect: str


@dataclass(frozen=True)
class Guide:
    notice: str = ""  # shown at the top of every page
    introduction: str = ""  # Markdown, for a repository's own page
    suggest: Callable[[Issue], list[Suggestion]] = lambda thread: []
