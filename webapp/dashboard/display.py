"""A run's story as the page and the terminal both show it."""

import json
import time
from functools import cache
from typing import TYPE_CHECKING, Any

from markupsafe import Markup

from core.actions.receipt.render import utc
from core.store.story import Story
from core.store.trace import Entry
from core.text.invisible import reveal

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_REPORTED = ("withheld", "answer", "closing", "plan", "note", "problem")
_WORDS = {
    "worker_start": "started",
    "worker_finish": "finished",
    "worker_fail": "failed",
    "turn": "model turn",
}


def parts(story: Story) -> dict[str, Any]:
    """What both templates get."""
    return {
        "story": story,
        "run": story.run,
        "asked": story.run.request,
        "route": json.loads(story.run.route or "null"),
        "findings": story.said("withheld"),
        "reported": [text for kind in _REPORTED[1:] for text in story.said(kind)],
        "timeline": _timeline(story),
    }


def _timeline(story: Story) -> list[Entry]:
    run = story.run
    moments = [Entry("received", "", run.request.sender, run.created_at)]
    for entry in story.trace:
        if entry.kind not in (*_REPORTED, "carrier"):
            moments.append(
                Entry(_WORDS.get(entry.kind, entry.kind.replace("_", " ")), entry.text, entry.worker, entry.at)
            )
    for approval in story.approvals:
        moments.append(Entry("approval asked", approval.id, "", approval.created_at))
        if approval.decided_at:
            moments.append(Entry(approval.state, approval.id, approval.decided_by or "", approval.decided_at))
    moments += [
        Entry(f"write {each.state}", each.plan.tool, "", each.ended_at) for each in story.actions if each.ended_at
    ]
    if run.answered_at:
        moments.append(Entry("answered", "", "", run.answered_at))
    return sorted(moments, key=lambda moment: moment.at)


def visible(value: Any) -> Any:
    """Applied to all that a template prints: nothing hides, reorders its neighbours or steers a terminal."""
    return reveal(value.replace("\r\n", "\n")) if type(value) is str else value


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    def colour(code: str, language: str, _: str) -> str:
        line = Markup('<span class="{}">{}</span>')
        kinds = {"+": "added", "-": "removed"}
        lines = code.splitlines(keepends=True) if language == "diff" else []
        return "".join(line.format(kinds.get(each[0], "same"), each) for each in lines)

    # A stranger's words can pass through a model into its findings, so HTML, images and links all stay text.
    parser = MarkdownIt("js-default", {"highlight": colour, "breaks": True, "maxNesting": 20})
    return parser.disable(["image", "link", "autolink", "reference", "entity"])


def _markdown(text: str) -> Markup:
    return Markup(_parser().render(visible(text)))


def _inline(text: str) -> Markup:
    return Markup(_parser().renderInline(visible(text)))


def duration(seconds: float) -> str:
    for unit, size in (("d", 86_400), ("h", 3600), ("min", 60)):
        if seconds >= size:
            return f"{seconds // size:.0f} {unit}"
    return f"{max(seconds, 0):.{2 if seconds < 10 else 0}f} s"


def money(dollars: float) -> str:
    if 0 < dollars < 0.001:
        return "under $0.001"
    return f"${dollars:,.{3 if 0 < dollars < 1 else 2}f}"


def _ago(seconds: float) -> str:
    age = time.time() - seconds
    return "just now" if age < 60 else f"{duration(age)} ago"


FILTERS: dict[str, Any] = {
    "markdown": _markdown,
    "inline": _inline,
    "duration": duration,
    "money": money,
    "utc": utc,
    "ago": _ago,
    "thousands": "{:,}".format,
}
