"""What `stale` has proposed before, and whether anyone has answered its warnings."""

import threading
import time
from dataclasses import dataclass, field
from typing import Any

from cachetools import LRUCache

from core.domain.automation import Stale
from core.domain.request import Request
from core.run import Run
from core.store import orders, stale_runs
from core.store.actions import OPEN, Result
from core.text.timestamps import seconds_of

DAY = 24 * 3600
_STAMP_LAG = 10  # seconds by which GitHub may stamp a thread after its comment
_NO_ACTIVITY = ("mentioned", "subscribed", "unsubscribed", "referenced")  # events that happen to a thread in passing

# By warning and by the state of its thread, so that a large backlog costs no calls while it stays as it is.
_verdicts: LRUCache[tuple[Any, ...], float | None] = LRUCache(50_000)
_verdicts_lock = threading.Lock()


@dataclass(frozen=True)
class StaleWarning:
    comment_id: int
    days_promised: int  # before closing


@dataclass
class Earlier:
    """Each by the thread's number."""

    warnings: dict[int, StaleWarning] = field(default_factory=dict)  # the latest
    waiting: set[int] = field(default_factory=set)  # a proposal is still open, or a standing order has set its own time
    spared: set[int] = field(default_factory=set)  # a warning was rejected lately
    kept: set[int] = field(default_factory=set)  # since the warning, a closing was rejected, or made and taken back


def earlier_proposals(run: Run, idle_days: int) -> Earlier:
    database = run.services.database
    earlier = Earlier(waiting=database.read(orders.numbers_with_one, run.request.repository.id))
    requests = database.read(stale_runs.requests, run.request.repository.id)
    actions = database.read(stale_runs.proposals, run.request.repository.id)
    settings_by_run = {run_id: Request.read(request).stale for run_id, request in requests.items()}
    for action in actions:
        number = action.target
        outcome = Result.read(action.result).outcome
        if action.state in OPEN:
            earlier.waiting.add(number)
        elif action.tool == "close_issue":
            if action.state in ("rejected", "done") and not outcome.data.get("unchanged"):
                earlier.kept.add(number)
        elif (action.tool, action.state) == ("add_issue_comment", "done"):
            settings = settings_by_run.get(action.run_id) or Stale()
            earlier.warnings[number] = StaleWarning(outcome.data["id"], settings.days_before_close)
            earlier.kept.discard(number)
            earlier.spared.discard(number)
        elif action.state == "rejected" and action.created_at > time.time() - idle_days * DAY:
            earlier.spared.add(number)
    return earlier


def unanswered_since(run: Run, issue: dict[str, Any], warning: StaleWarning, afresh: bool = False) -> float | None:
    """When the warning was posted, if nobody but the app has touched the thread since."""
    key = (run.repo.api.api_url, warning.comment_id, issue["updated_at"], issue["comments"])
    with _verdicts_lock:
        if key in _verdicts and not afresh:
            return _verdicts[key]
    verdict = _read_unanswered_since(run, issue, warning.comment_id)
    if seconds_of(issue["updated_at"]) < time.time() - _STAMP_LAG:  # or more can happen within the same second
        with _verdicts_lock:
            _verdicts[key] = verdict
    return verdict


def _read_unanswered_since(run: Run, issue: dict[str, Any], warning_id: int) -> float | None:
    api = run.repo.api
    number = issue["number"]
    warning = api.find("issues/comments/{}", warning_id)
    if warning is None:
        return None
    warned_at = warning["created_at"]
    comments = [each for each in api.every("issues/{}/comments", number, since=warned_at) if each["id"] > warning_id]
    if not all(run.context.wrote(comment["user"]) for comment in comments):
        return None
    for event in api.every("issues/{}/events", number):
        # The app's own count too: it takes its label off because of activity, whose time the thread then loses.
        if event["created_at"] > warned_at and event["event"] not in _NO_ACTIVITY:
            return None
    ours = [comment["updated_at"] for comment in [warning, *comments]]
    if seconds_of(issue["updated_at"]) > seconds_of(max(ours)) + _STAMP_LAG:
        return None
    if issue.get("pull_request") and _was_reviewed_or_pushed(run, number, warned_at):
        return None
    return seconds_of(warned_at)


def _was_reviewed_or_pushed(run: Run, number: int, since: str) -> bool:
    """The thread's own time would not show it after a later post of the app's, such as a report on that push's CI."""
    api = run.repo.api
    for review in api.every("pulls/{}/reviews", number):  # each comment on the diff has one
        if (review.get("submitted_at") or "") >= since and not run.context.wrote(review["user"]):
            return True
    head = api.get("git/commits/{}", api.get("pulls/{}", number)["head"]["sha"])
    return bool(head["committer"]["date"] > since)
