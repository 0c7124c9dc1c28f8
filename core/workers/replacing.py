"""A follow-up's proposal takes the place of the same requester's waiting one. Unrelated proposals wait side by side."""

import re
from collections.abc import Sequence

from core.actions.receipt.publish import publish
from core.actions.receipt.render import render
from core.domain.writes import Plan
from core.run import Run
from core.store import actions, approvals, messages, run_state, runs
from core.store.actions import Action
from core.store.database import Tx
from core.store.messages import Message
from core.store.runs import Record
from core.workers.follow_ups import earlier_runs, is_same_requester
from core.workers.routing.wording import QUOTED, plain

_FILE_TOOLS = ("edit_files", "create_or_update_file")

_ADDS = re.compile(r"\b(?:also|another|a second|as well|in addition|separate(?:ly)?)\b|\btoo\W*$")
_CORRECTS = re.compile(
    r"^\W*(?:no|nope|nah|actually|wait)\s*[,.:;!—–-]|^\W*(?:no|nope) (?:do|don't|just|use|make)\b"
    r"|\binstead\b(?! of (?!that|this|it\b))|\b(?:the other|another|a different) (?:way|approach)\b"
    r"|\b(?:scratch|scrap|forget) that\b|\bon second thoughts?\b|\bnot like that\b|\bstart over\b"
)
_AGREES = re.compile(r"\W*(?:yes|yep|yeah|ok|okay|sure|go ahead|(?:please )?do (?:it|that|so))\b")


def waiting_runs(run: Run) -> list[Record]:
    """The requester's earlier runs in this thread that have not ended, newest first."""
    unfinished = [record for record in earlier_runs(run) if record.state in ("running", "waiting")]
    return [record for record in unfinished if is_same_requester(record.request, run.request)]


def replace(tx: Tx, run: Run, candidates: Sequence[Record], batch: Sequence[Action]) -> None:
    """Cancel each of these runs whose waiting proposal the batch replaces, and say so on both sides."""
    proposed = [action for action in batch if action.state in ("waiting", "ready")]
    if not proposed:
        return
    # "No, do it the other way" speaks of the last thing that a model proposed.
    may_be_meant = corrects(run.request.text)
    for record in candidates:
        runs.lock(tx, record.id)  # a click may be deciding it just now
        waiting = [action for action in actions.of_run(tx, record.id) if action.state == "waiting"]
        if not waiting:
            continue
        redone = [any(_redoes(new, old.plan, run.request.text) for new in proposed) for old in waiting]
        if record.kind == "model":
            is_replaced = may_be_meant or any(redone)
            may_be_meant = False
        else:  # a person dictated each of these, so none of them may get lost
            is_replaced = all(redone)
        if is_replaced:
            reason = render("replaced", by=run.request, run_id=run.id)
            run_state.cancel(tx, record.id, run.job.id, run.request.sender, reason, by_run=run.id)
            messages.add(tx, run.id, Message("note", render("replaces", waiting=waiting)))


def show_replaced(run: Run) -> None:
    """Take the buttons off the approvals that this job replaced, and bring their replies up to date."""
    database = run.services.database
    for record in earlier_runs(run):
        if record.cancelled_by != run.id:
            continue
        if any(approval.decided_in == run.job.id for approval in database.read(approvals.of_run, record.id)):
            publish(run.sibling(record.id))


def corrects(text: str) -> bool:
    """Whether a request turns down what came before it."""
    words = _unquoted(text)
    return bool(_CORRECTS.search(words)) and not _ADDS.search(_CORRECTS.sub("", words))


def _redoes(action: Action, old: Plan, text: str) -> bool:
    """Whether an action is another go at an old plan."""
    new = action.plan
    if (_kind(new), new.target) != (_kind(old), old.target):
        return False
    if new.arguments == old.arguments:
        return True
    words = _unquoted(text)
    if action.state != "waiting":  # a routine write, such as one more comment
        return bool(_AGREES.match(words))
    return not _ADDS.search(words) or _share_a_file(new, old)


def _kind(plan: Plan) -> str:
    return _FILE_TOOLS[0] if plan.tool in _FILE_TOOLS else plan.tool


def _share_a_file(one: Plan, other: Plan) -> bool:
    return not one.pins.get("blobs", {}).keys().isdisjoint(other.pins.get("blobs", {}))


def _unquoted(text: str) -> str:
    return QUOTED.sub("it", plain(text))
