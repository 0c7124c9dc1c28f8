"""A run's story as the page and the terminal both show it."""

import json
from collections.abc import Sequence
from functools import cache
from math import ceil
from typing import TYPE_CHECKING, Any

from markupsafe import Markup

from core.actions.receipt.render import utc
from core.domain.request import Request
from core.errors import Problem, RetryLater
from core.store import approvals, reports
from core.store.actions import Action
from core.store.database import Tx
from core.store.story import Story, load
from core.store.trace import Entry
from core.text.invisible import reveal

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

# The kinds of message that went into the reply.
_REPORTED = ("answer", "closing", "question", "plan", "note", "problem", "ci_failing")
_NOT_IN_TIMELINE = (*_REPORTED, "withheld", "carrier", "ci_not_failing")
_DIFF_CLASSES = {"+": "added", "-": "removed"}
# How the timeline names a kind of entry, where its own name will not do.
_WORDS = {
    "worker_start": "started",
    "worker_finish": "finished",
    "worker_fail": "failed",
    "turn": "model turn",
}


def template_context(tx: Tx, run_id: int) -> dict[str, Any]:
    """What the page's template and the terminal's both get."""
    story = load(tx, run_id)
    return {
        "story": story,
        "run": story.run,
        "outcome": reports.outcomes(tx, [story.run])[run_id],
        "decided": approvals.decided_in(tx, run_id),  # a run has the id of the job that opened it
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
        words = _WORDS.get(entry.kind, entry.kind.replace("_", " "))
        is_repeat = (words, entry.text, entry.worker) == (moments[-1].kind, moments[-1].text, moments[-1].worker)
        if entry.kind not in _NOT_IN_TIMELINE and not is_repeat:  # a job that is tried again logs again
            moments.append(Entry(words, entry.text, entry.worker, entry.at))
    for approval in story.approvals:
        subject = _subject(story.under(approval))
        moments.append(Entry("approval asked", f"{subject} ({approval.id})", "", approval.created_at))
        if approval.decided_at:
            moments.append(Entry(approval.state, subject, approval.decided_by or "", approval.decided_at))
    for action in story.actions:
        if action.ended_at:
            moments.append(Entry(action.state.replace("_", " "), action.plan.title, "", action.ended_at))
    if run.answered_at:
        moments.append(Entry("answered", "", "", run.answered_at))
    return sorted(moments, key=lambda moment: moment.at)


def _subject(batch: list[Action]) -> str:
    """What one approval is about, in a line."""
    titles = [action.plan.title for action in batch]
    return f"{titles[0]} and {len(titles) - 1} more" if len(titles) > 2 else "; ".join(titles)


def visible(value: Any) -> Any:
    """Applied to all that a template prints: nothing hides, reorders its neighbours or steers a terminal."""
    if type(value) is not str:  # Markup is a kind of str too, and has been through this already
        return value
    return reveal(value.replace("\r\n", "\n"))


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    # A stranger's words can pass through a model into its findings. So HTML and images stay text,
    # and a link becomes its words and its address.
    parser = MarkdownIt("js-default", {"highlight": _highlight, "breaks": True, "maxNesting": 20})
    parser.add_render_rule("link_open", lambda *_: "")
    parser.add_render_rule("link_close", _address_as_text)
    return parser.disable(["image", "autolink", "reference", "entity"])


def _address_as_text(_renderer: object, tokens: Sequence["Token"], index: int, *_: object) -> str:
    opening = next(tokens[at] for at in range(index, -1, -1) if tokens[at].type == "link_open")
    return str(Markup(" ({})").format(opening.attrGet("href")))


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


def trouble(error: Exception) -> str:
    """What went wrong in a call for a page, and when it may work."""
    if isinstance(error, Problem):
        return error.cause
    if isinstance(error, RetryLater):
        return f"{error} is reached. Try again in {ceil(error.seconds / 60)} min."
    return f"{error}. That usually passes in a moment."


def _beyond(text: str, *said: str | None) -> str:
    """Without the sentences at its start that stand elsewhere already."""
    for sentences in filter(None, said):
        text = "" if text in sentences else text.removeprefix(sentences).strip()
    return text


def _place_url(asked: Request) -> str:
    """Of the comment that asked, or else its thread, or else its repository."""
    if asked.source.url or asked.thread is None:
        return asked.source.url or asked.repository.url
    area = {"issue": "issues", "pull": "pull", "discussion": "discussions"}[asked.thread.kind]
    return f"{asked.repository.url}/{area}/{asked.thread.number}"


def _authority(asked: Request) -> str:
    if asked.is_outsiders:
        return "by a shortcut"
    return "automation" if asked.is_automation else asked.role.name.lower()


FILTERS: dict[str, Any] = {
    "markdown": _markdown,
    "inline": _inline,
    "duration": duration,
    "money": money,
    "utc": utc,
    "beyond": _beyond,
    "place_url": _place_url,
    "authority": _authority,
    "thousands": "{:,}".format,
}
