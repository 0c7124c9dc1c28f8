"""Reading GitHub back: whether a write arrived, and whether it still stands as we left it."""

from collections.abc import Iterable
from typing import Any

from core.domain.writes import CLOCK_SKEW
from core.text.timestamps import timestamp
from core.tools.context import Context
from core.tools.declare import Outcome, Step

_SUBJECTS = {"label": "name", "assignee": "login", "requested_reviewer": "login", "requested_team": "slug"}


def created(item: dict[str, Any], note: str = "") -> Outcome:
    data: dict[str, Any] = {key: item[key] for key in ("id", "number") if key in item}
    return Outcome(url=item.get("html_url") or item.get("url") or "", note=note, data=data)


def marked_since(context: Context, step: Step) -> str:
    """From when to list posts for `marked`. The request's time is GitHub's, so it holds even if our clock runs fast."""
    return timestamp(min(step.sent_at, context.request.at) - CLOCK_SKEW)


def marked(context: Context, step: Step, posts: Iterable[dict[str, Any]]) -> Outcome | None:
    """The post that this step made. Anyone can copy a marker, so only our own posts count."""
    for post in posts:
        if context.wrote(post.get("user") or post.get("author")) and step.marker in (post.get("body") or ""):
            return created(post)
    return None


def thread_events(context: Context, number: int) -> list[dict[str, Any]]:
    """Oldest first."""
    return list(context.api.every("issues/{}/events", number))


def last_events(context: Context, number: int, *kinds: str) -> dict[str, dict[str, Any]]:
    """The latest event of these kinds, by its subject."""
    latest = {}
    for event in thread_events(context, number):
        if event["event"] in kinds:
            latest[_subject_of(event)] = event
    return latest


def _subject_of(event: dict[str, Any]) -> str:
    """The name of its label, assignee, reviewer or team, in lower case. Other events have ""."""
    for key, name in _SUBJECTS.items():
        if event.get(key):
            return str(event[key][name]).lower()
    return ""


def _is_ours(context: Context, event: dict[str, Any]) -> bool:
    """For an assignment, GitHub may give the assignee as the actor."""
    return context.wrote(event.get("assigner") or event.get("actor"))


def removed_labels(context: Context, number: int) -> list[str]:
    """Those that were taken off a thread, and not put back."""
    events = last_events(context, number, "labeled", "unlabeled").values()
    return [event["label"]["name"] for event in events if event["event"] == "unlabeled"]


def by_step(context: Context, step: Step, event: dict[str, Any] | None, kind: str) -> bool:
    """Whether the event is of this kind, and was caused by the app since the step was sent."""
    if event is None or event["event"] != kind:
        return False
    return _is_ours(context, event) and event["created_at"] >= step.since


def changed_by_another(context: Context, step: Step, number: int | None, *kinds: str) -> bool:
    """Whether the last event of these kinds is someone else's, from after the step. Its value may be the same again."""
    event = last_events(context, context.number(number), *kinds).get("")
    return event is not None and not _is_ours(context, event) and event["created_at"] >= step.since


def standing(context: Context, step: Step, number: int, subjects: list[str], did: str, opposite: str) -> list[str]:
    """The labels or assignees that this step changed, and that nobody has changed since."""
    latest = last_events(context, number, did, opposite)
    return [subject for subject in subjects if by_step(context, step, latest.get(subject.lower()), did)]


def undone(
    context: Context, step: Step, number: int | None, did: str, opposite: str, subjects: Iterable[str] = ("",)
) -> Outcome | None:
    """For a write that does not show in its thread: the outcome if it arrived, and someone has reversed it since."""
    events = [event for event in thread_events(context, context.number(number)) if event["event"] in (did, opposite)]
    asked_at = timestamp(context.request.at)  # an event from before then is an earlier request's
    for subject in subjects:
        history = [event for event in events if _subject_of(event) == subject.lower()]
        ours = [event for event in history if _is_ours(context, event) and event["created_at"] >= asked_at]
        if ours and ours[-1] is not history[-1] and by_step(context, step, ours[-1], did):
            return Outcome(note="Someone has changed that since, and their change stands.")
    return None
