"""One finding of a review: its place in the diff, and how it is posted and recognised again."""

import re
from difflib import SequenceMatcher
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

from core.text.markers import unmarked
from core.tools.arguments import Id
from core.tools.builtin.comments import Body
from core.tools.declare import Verbatim
from core.tools.patches import Side, commentable
from core.tools.show import names

_WORDS_COMPARED = 300  # of two findings
# What opens a finding that stands in a review's body: its place, and these words.
_OUTSIDE = ", outside the diff:"
_OUTSIDE_HEADING = re.compile(rf"^`([^`\n]+):(?:\d+-)?(\d+)`{_OUTSIDE}$", re.MULTILINE)


class Finding(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    path: Annotated[Verbatim, Field(min_length=1, max_length=1000)]  # free text, since a fork names its own files
    line: Id
    start_line: Id | None = None
    side: Side = "RIGHT"
    body: Body

    @property
    def first_line(self) -> int:
        return self.start_line or self.line

    @property
    def place(self) -> str:
        lines = f"{self.start_line}-{self.line}" if self.start_line else self.line
        place = names([f"{self.path}:{lines}"])
        return f"{place} (before the change)" if self.side == "LEFT" else place

    def ordered(self) -> "Finding":
        first, last = sorted((self.first_line, self.line))
        return self.model_copy(update={"line": last, "start_line": first if first < last else None})

    def repeats(self, path: str, line: int | None, body: str) -> bool:
        """Whether an earlier remark has much the same words. On the same line, they need be less alike."""
        new = self.body.lower().split()[:_WORDS_COMPARED]
        old = body.lower().split()[:_WORDS_COMPARED]
        enough = 0.5 if line == self.line else 0.8
        return path == self.path and SequenceMatcher(None, new, old, autojunk=False).ratio() >= enough

    def is_within(self, patch: str) -> bool:
        return commentable(patch, self.side, self.first_line, self.line)

    def for_review_body(self) -> str:
        return f"{self.place}{_OUTSIDE}\n\n{self.body}"

    def for_github(self) -> dict[str, Any]:
        comment = self.model_dump(exclude_none=True)
        if self.start_line:
            comment["start_side"] = self.side
        return comment


def findings_in(body: str) -> list[tuple[str, int, str]]:
    """The path, line and text of each finding that stands in the body of one of the app's reviews."""
    parts = _OUTSIDE_HEADING.split(unmarked(body))[1:]
    return [
        (path, int(line), text.strip()) for path, line, text in zip(parts[::3], parts[1::3], parts[2::3], strict=True)
    ]
