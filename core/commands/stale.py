"""Warn once on each idle issue, and propose closing those where nobody answered."""

import json
import time
from collections.abc import Iterator
from itertools import islice
from typing import Any

from core.actions.receipt.render import render
from core.domain.call import Call
from core.github.payloads import Item
from core.run import Run
from core.store import subscriptions
from core.store.actions import Result
from core.store.messages import Message
from core.store.trace import Entry
from core.text.timestamps import seconds_of, timestamp
from core.tools.builtin.labels import spares
from core.tools.fixes import is_being_fixed

DAY = 24 * 3600
IDLE_DAYS = 60
GRACE_DAYS = 7
MOST = 30  # warnings in one run, and as many closings
SCANNED = 3000


def stale(run: Run, days: int | None) -> Iterator[Call | Message | Entry]:
    request = run.request
    days = days or IDLE_DAYS
    warned, settled = _earlier_proposals(run, days)
    idle_since = timestamp(time.time() - days * DAY)
    to_warn: list[Item] = []
    to_close: list[Item] = []
    for issue in islice(run.repo.api.every("issues", state="open", sort="updated", direction="asc"), SCANNED):
        number = issue["number"]
        idle = issue["updated_at"] <= idle_since
        if not (idle or warned):
            break
        if not (idle or number in warned) or settled.get(number) in ("waiting", "spared") or _is_exempt(run, issue):
            continue
        warned_at = _unanswered(run, issue, warned[number]) if number in warned else None
        if warned_at is None:
            batch = to_warn
            is_due = idle
        else:
            batch = to_close
            is_due = time.time() - warned_at >= GRACE_DAYS * DAY and number not in settled
        if is_due and len(batch) < MOST and not is_being_fixed(run.context, number):
            batch.append(Item.of(issue))

    run.context.findings.idle.update(item.number for item in to_close)
    selected = to_close + to_warn
    if request.grant and request.thread is None and selected:
        # A schedule has no thread. If it comes to an approval, people are asked on the first issue concerned.
        request.grant.targets = [item.number for item in selected]
        request.thread = selected[0].thread()
    yield Entry("stale", f"{len(to_warn)} to warn, {len(to_close)} to close")
    warning = render("stale", days=days, grace=GRACE_DAYS)
    yield from (Call("add_issue_comment", {"number": item.number, "body": warning}) for item in to_warn)
    yield from (Call("close_issue", {"number": item.number, "reason": "not_planned"}) for item in to_close)
    if not (selected or request.is_automation):
        yield Message("answer", f"No issue is due for a warning (after {days} idle days) or for closing.")


def _earlier_proposals(run: Run, days: int) -> tuple[dict[int, int], dict[int, str]]:
    """By issue: the id of its latest warning, and whether a later proposal waits or was turned down."""
    warned: dict[int, int] = {}
    settled: dict[int, str] = {}
    for action in run.services.database.read(subscriptions.stale_actions, run.request.repository.id):
        number = json.loads(action.document)["plan"]["target"]
        if (action.tool, action.state) == ("add_issue_comment", "done"):
            warned[number] = Result.read(action.result).outcome.data["id"]
            settled.pop(number, None)
        elif action.state in ("waiting", "ready", "sending"):
            settled[number] = "waiting"
        elif action.tool == "close_issue" and action.state in ("rejected", "done"):  # done, and yet open: reopened
            settled[number] = "kept"
        elif action.state == "rejected" and action.created_at > time.time() - days * DAY:
            settled[number] = "spared"
    return warned, settled


def _is_exempt(run: Run, issue: dict[str, Any]) -> bool:
    grant = run.request.grant
    if issue.get("pull_request") or issue.get("milestone") or issue.get("locked"):
        return True
    unselected = bool(grant and grant.targets and issue["number"] not in grant.targets)
    return unselected or any(spares(label["name"], run.repo.config, idle=True) for label in issue["labels"])


def _unanswered(run: Run, issue: dict[str, Any], warning_id: int) -> float | None:
    """When the warning was posted, if nobody but the app has touched the issue since."""
    warning = run.repo.api.find("issues/comments/{}", warning_id)
    if warning is None:
        return None
    comments = run.repo.api.every("issues/{}/comments", issue["number"], since=warning["created_at"])
    later = [comment for comment in comments if comment["id"] > warning_id]
    ours = max(seconds_of(comment["updated_at"]) for comment in [warning, *later])
    answered = not all(run.context.wrote(comment["user"]) for comment in later)
    touched_since = seconds_of(issue["updated_at"]) > ours + 10  # GitHub stamps an issue a moment after its comment
    return None if answered or touched_since else seconds_of(warning["created_at"])
