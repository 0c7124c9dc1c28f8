"""A rule runs once for each occasion. All deliveries of an event have the same one, and so may several events."""

from datetime import datetime, timedelta

from core.flows.automations.causes import Cause
from core.github.payloads import Event
from core.services import Services
from core.store import key_values
from core.store.database import Tx

_SECONDS_APART = (0, -1, 1, -2, 2)  # by which GitHub's times may differ for labels that were added at once


def occasion_of(services: Services, event: Event, cause: Cause) -> str:
    """A workflow run counts once, so that re-running it cannot loop."""
    if event.workflow_run:
        return str(event.workflow_run.id)
    item = event.item
    assert item is not None
    if event.label:
        return f"{item.number}:{cause.write or services.database.write(_time_of_labelling, event)}"
    post = event.comment or event.review
    if post:
        return str(post.id)
    if event.action in ("closed", "reopened") and not item.is_merged:
        return f"{item.number}:{cause.write or item.updated_at}"
    head = item.head.sha if item.head else ""
    return f"{item.number}:{head}"


def _time_of_labelling(tx: Tx, event: Event) -> datetime | None:
    """Labels that are added at once get the time of whichever is handled first.

    Each comes as an event of its own, in which the thread has them all. So a label belongs with an event of about the
    same time that showed it, and a label that was added just after that event does not.
    """
    item = event.item
    assert item is not None and event.label is not None
    if item.updated_at is None:
        return None
    prefix = f"labelled:{event.where().id}:{item.number}:"
    for seconds in _SECONDS_APART:
        at = item.updated_at + timedelta(seconds=seconds)
        shown = key_values.get(tx, f"{prefix}{at}")
        if shown is not None and (seconds == 0 or event.label.name in shown):
            return at
    others = [name for name in item.thread().labels if name != event.label.name]
    key_values.put(tx, f"{prefix}{item.updated_at}", others)
    return item.updated_at
