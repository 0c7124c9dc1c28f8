"""A follow-up's proposal takes the place of the same requester's waiting one. Unrelated proposals wait side by side."""

import re
from collections.abc import Sequence

from core.actions.receipt.publish import publish
from core.actions.receipt.render import render
from core.actions.recheck import is_void
from core.domain.writes import Plan
from core.run import Run
from core.store import actions, approvals, messages, run_state, runs
from core.store.actions import Action
from core.store.database import Tx
from core.store.messages import Message
from core.store.runs import Record
from core.tools.arguments import invalid
from core.workers.follow_ups import earlier_runs, is_same_requester
from core.workers.routing.wording import QUOTED, plain

_FILE_TOOLS = ("edit_files", "create_or_update_file")

_ADDS = re.compile(r"\b(?:also|another|a second|as well|in addition|separate(?:ly)?)\b|\btoo\W*$")
_GOES_ON = re.compile(r"\W*(?:and|plus|(?:please |now )?add)\b")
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
    if not proposed or not candidates:
        return
    turned_down = _last_to_propose(tx, run) if corrects(run.request.text) else None
    for record in candidates:
        runs.lock(tx, record.id)  # a click may be deciding it just now
        waiting = [action for action in actions.of_run(tx, record.id) if action.state == "waiting"]
        if not waiting:
            continue
        redone = [any(_redoes(new, old.plan, run.request.text) for new in proposed) for old in waiting]
        is_revised = record.kind == "model" and (record.id == turned_down or any(redone))
        if is_revised or all(redone):  # a person dictated each write of a command, so none of those may get lost
            reason = render("replaced", by=run.request, run_id=run.id)
            run_state.cancel(tx, record.id, run.job.id, run.request.sender, reason, by_run=run.id)
            messages.add(tx, run.id, Message("note", render("replaces", waiting=waiting)))


def require_no_rival_branch(run: Run, new: Plan) -> None:
    """Of two proposals that wait to create one branch, only the first to be approved could."""
    if not new.pins.get("new") or not _keeps_both(new, _unquoted(run.request.text)):
        return
    for record in waiting_runs(run):
        for old in run.services.database.read(actions.of_run, record.id):
            if old.state == "waiting" and _create_the_same_branch(new, old.plan) and not _share_a_file(new, old.plan):
                cause = "An earlier proposal waits to create that branch."
                raise invalid(cause, "Propose its edits together with these, which replaces it, or use another branch.")


def still_waiting(run: Run) -> list[Message]:
    """For a run that has proposed nothing. Its words may have been meant as a yes or a no, which decide nothing."""
    if run.journal.read(actions.of_run):
        return []
    for record in waiting_runs(run):
        waiting = [each for each in run.services.database.read(actions.of_run, record.id) if each.state == "waiting"]
        if waiting and not is_void(run.sibling(record.id), waiting):
            return [Message("note", render("still_waits", waiting=waiting, handle=run.services.identity.slug))]
    return []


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


def _last_to_propose(tx: Tx, run: Run) -> int | None:
    """The requester's last run that proposed anything, which "no, do it the other way" speaks of."""
    for record in runs.in_thread(tx, run.request):
        if record.id < run.id and is_same_requester(record.request, run.request) and actions.of_run(tx, record.id):
            return record.id
    return None


def _redoes(action: Action, old: Plan, text: str) -> bool:
    """Whether an action is another go at an old plan."""
    new = action.plan
    if (_kind(new), new.target) != (_kind(old), old.target):
        return False
    if new.arguments == old.arguments:
        return True
    words = _unquoted(text)
    if _keeps_both(new, words):
        return _share_a_file(new, old)
    # A write that runs at once, such as one more comment, is a rival only if it is what was agreed to.
    return action.state == "waiting" or bool(_AGREES.match(words))


def _keeps_both(new: Plan, words: str) -> bool:
    return bool(_ADDS.search(words) or (new.tool in _FILE_TOOLS and _GOES_ON.match(words)))


def _kind(plan: Plan) -> str:
    return _FILE_TOOLS[0] if plan.tool in _FILE_TOOLS else plan.tool


def _share_a_file(one: Plan, other: Plan) -> bool:
    return not one.pins.get("blobs", {}).keys().isdisjoint(other.pins.get("blobs", {}))


def _create_the_same_branch(one: Plan, other: Plan) -> bool:
    both_create = bool(one.pins.get("new") and other.pins.get("new"))
    return both_create and one.arguments.get("branch") == other.arguments.get("branch")


def _unquoted(text: str) -> str:
    return QUOTED.sub("it", plain(text))
