"""Reading GitHub back: whether a write arrived, and whether it still stands as we left it."""

from collections.abc import Iterable
from typing import Any

from core.domain.writes import CLOCK_SKEW
from core.text.timestamps import timestamp
from core.tools.context import Context
from core.tools.declare import Outcome, Step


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


def last_events(context: Context, number: int, *kinds: str) -> dict[str, dict[str, Any]]:
    """The latest event of these kinds for each label or assignee, by its name in lower case; otherwise under ""."""
    latest = {}
    for event in context.api.every("issues/{}/events", number):
        if event["event"] in kinds:
            subject = (event.get("label") or {}).get("name") or (event.get("assignee") or {}).get("login") or ""
            latest[subject.lower()] = event
    return latest


def removed_labels(context: Context, number: int) -> list[str]:
    """Those that were taken off a thread, and not put back."""
    events = last_events(context, number, "labeled", "unlabeled").values()
    return [event["label"]["name"] for event in events if event["event"] == "unlabeled"]


def by_step(context: Context, step: Step, event: dict[str, Any] | None, kind: str) -> bool:
    """Whether the event is of this kind, and was caused by the app since the step was sent."""
    if event is None or event["event"] != kind:
        return False
    # For an assignment, GitHub may give the assignee as the actor.
    return context.wrote(event.get("assigner") or event.get("actor")) and event["created_at"] >= step.since


def standing(context: Context, step: Step, number: int, subjects: list[str], did: str, opposite: str) -> list[str]:
    """The labels or assignees that this step changed, and that nobody has changed since."""
    latest = last_events(context, number, did, opposite)
    return [subject for subject in subjects if by_step(context, step, latest.get(subject.lower()), did)]
