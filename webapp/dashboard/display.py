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

# The kinds of message that went into the reply.
_REPORTED = ("answer", "closing", "question", "plan", "note", "problem")
_NOT_IN_TIMELINE = (*_REPORTED, "withheld", "carrier")
_DIFF_CLASSES = {"+": "added", "-": "removed"}
# How the timeline names a kind of entry, where its own name will not do.
_WORDS = {
    "worker_start": "started",
    "worker_finish": "finished",
    "worker_fail": "failed",
    "turn": "model turn",
}


def template_context(story: Story) -> dict[str, Any]:
    """What the page's template and the terminal's both get."""
    return {
        "story": story,
        "run": story.run,
        "asked": story.run.request,
        "route": json.loads(story.run.route or "null"),
        "findings": story.said("withheld"),
        "reported": [text for kind in _REPORTED for text in story.said(kind)],
        "timeline": _timeline(story),
    }


def _timeline(story: Story) -> list[Entry]:
    run = story.run
    moments = [Entry("received", "", run.request.sender, run.created_at)]
    for entry in story.trace:
        if entry.kind not in _NOT_IN_TIMELINE:
            words = _WORDS.get(entry.kind, entry.kind.replace("_", " "))
            moments.append(Entry(words, entry.text, entry.worker, entry.at))
    for approval in story.approvals:
        moments.append(Entry("approval asked", approval.id, "", approval.created_at))
        if approval.decided_at:
            moments.append(Entry(approval.state, approval.id, approval.decided_by or "", approval.decided_at))
    for action in story.actions:
        if action.ended_at:
            moments.append(Entry(f"write {action.state}", action.plan.tool, "", action.ended_at))
    if run.answered_at:
        moments.append(Entry("answered", "", "", run.answered_at))
    return sorted(moments, key=lambda moment: moment.at)


def visible(value: Any) -> Any:
    """Applied to all that a template prints: nothing hides, reorders its neighbours or steers a terminal."""
    if type(value) is not str:  # Markup is a kind of str too, and has been through this already
        return value
    return reveal(value.replace("\r\n", "\n"))


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    # A stranger's words can pass through a model into its findings, so HTML, images and links all stay text.
    parser = MarkdownIt("js-default", {"highlight": _highlight, "breaks": True, "maxNesting": 20})
    return parser.disable(["image", "link", "autolink", "reference", "entity"])


def _highlight(code: str, language: str, _attributes: str) -> str:
    """Colour a diff's lines. An empty result leaves a block to the parser."""
    if language != "diff":
        return ""
    span = Markup('<span class="{}">{}</span>')
    return "".join(span.format(_DIFF_CLASSES.get(line[0], "same"), line) for line in code.splitlines(keepends=True))


def _markdown(text: str) -> Markup:
    return Markup(_parser().render(visible(text)))


def _inline(text: str) -> Markup:
    return Markup(_parser().renderInline(visible(text)))


def duration(seconds: float) -> str:
    for unit, size in (("d", 86_400), ("h", 3600), ("min", 60)):
        if seconds >= size:
            return f"{seconds // size:.0f} {unit}"
    if seconds >= 10:
        return f"{seconds:.0f} s"
    return f"{max(seconds, 0):.2f} s"


def money(dollars: float) -> str:
    if 0 < dollars < 0.001:
        return "under $0.001"
    if 0 < dollars < 1:
        return f"${dollars:.3f}"
    return f"${dollars:,.2f}"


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
