"""A request for what already waits for approval in its thread. Only one approval should come of the two."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field

from core.actions.dependencies import BACKPORT
from core.actions.receipt.publish import publish
from core.actions.receipt.render import render
from core.actions.recheck import is_still_valid
from core.run import Run
from core.store import actions, approvals, messages, runs, story, trace
from core.store.actions import Action, Result
from core.store.approvals import Approval
from core.store.database import Tx
from core.store.messages import Message
from core.text.outbound import code
from core.tools.already import already_so


@dataclass
class Earlier:
    """The thread's waiting approvals that ask for the same writes as a new request."""

    valid: Approval | None = None
    outdated: list[Approval] = field(default_factory=list)  # a click would find them void, or do what is out of date


def find_earlier(run: Run, decided: Sequence[Action]) -> Earlier:
    """A person's request is compared with other people's commands, and an automation's with other automations'."""
    earlier = Earlier()
    waiting = _waiting(decided)
    if not waiting:
        return earlier
    database = run.services.database
    for approval in database.read(approvals.in_thread, run.request):
        if approval.state != "pending" or time.time() > approval.expires_at:
            continue
        asked = database.read(story.load, approval.run_id)
        batch = asked.under(approval)
        is_alike = asked.run.kind == "command" and asked.run.request.is_automation == run.request.is_automation
        if not is_alike or _writes(batch) != _writes(waiting):
            continue
        if run.request.is_automation:
            # Later comments do not count here, or a rule on comments would ask anew at each one.
            is_valid = _grounds(batch) == _grounds(waiting)
        else:
            is_valid = _pins(batch) == _pins(waiting) and is_still_valid(run.sibling(approval.run_id), batch)
        if is_valid:
            earlier.valid = approval
        else:
            earlier.outdated.append(approval)
    return earlier


def keep_one_approval(tx: Tx, run: Run, earlier: Earlier, decided: Sequence[Action]) -> None:
    """Before the new actions are journalled. A valid approval serves for them too, and they replace an outdated one."""
    valid = approvals.get(tx, earlier.valid.id) if earlier.valid else None
    if valid and valid.state != "pending":  # a click has decided it meanwhile
        valid = None
    if valid is None:
        reason = render("replaced", by=run.request, run_id=run.id)
        for approval in earlier.outdated:
            cancel_approval(tx, approval, run.job.id, run.request.sender, reason)
    _leave_out_backports(tx, run, decided)  # only now, so that none is left to an approval that was replaced
    if valid and _waiting(decided):
        _leave_to(tx, run, valid, decided)


def _leave_to(tx: Tx, run: Run, valid: Approval, decided: Sequence[Action]) -> None:
    """Mark the new actions as repeats, and tell a person which approval to decide."""
    for action in _waiting(decided):
        action.state = "repeat"
    trace.add(tx, run.id, trace.Entry("repeat", f"The same already waits for approval {valid.id}."))
    if not run.request.is_automation:
        asked = story.load(tx, valid.run_id)
        text = render("waits_already", story=asked, approval=valid, handle=run.services.identity.slug)
        messages.add(tx, run.id, Message("answer", text))


def _leave_out_backports(tx: Tx, run: Run, decided: Sequence[Action]) -> None:
    """Several people's orders and a rule may all name one branch. Each backport stands by itself."""
    backports = [action for action in _waiting(decided) if action.plan.tool == BACKPORT]
    if not backports:
        return
    unfinished = runs.in_thread(tx, run.request, unfinished=True)
    earlier = [action for record in unfinished for action in _waiting(actions.of_run(tx, record.id))]
    for action in backports:
        same = next((other for other in earlier if _is_the_same(action, other)), None)
        if same:
            branch = code(action.plan.arguments["branch"])
            action.state = "skipped"
            action.result = Result.of(already_so(f"The backport to {branch} waits for approval `{same.approval_id}`."))


def cancel_approval(tx: Tx, approval: Approval, job_id: int, by: str | None, reason: str) -> None:
    """The rest of its run, such as a reminder, stays. The reply to that run gives the reason."""
    if approvals.close(tx, approval, "cancelled", job_id, by, reason):
        messages.add(tx, approval.run_id, Message("note", reason))


def show_replaced(run: Run, batch: Sequence[Action]) -> None:
    """Take the buttons off the approvals that this request replaced, and bring their replies up to date."""
    if not any(action.decision.verdict == "ask" for action in batch):
        return
    for approval in run.services.database.read(approvals.in_thread, run.request):
        if approval.state == "cancelled" and approval.decided_in == run.job.id:
            publish(run.sibling(approval.run_id))


def _writes(batch: Sequence[Action]) -> list[tuple[object, ...]]:
    return [(action.plan.tool, action.plan.arguments, action.plan.when) for action in batch]


def _pins(batch: Sequence[Action]) -> list[object]:
    """What the same words came to at the time, such as the commit that a release would tag."""
    return [action.plan.pins for action in batch]


def _grounds(batch: Sequence[Action]) -> list[object]:
    return [action.plan.grounds for action in batch]


def _waiting(batch: Sequence[Action]) -> list[Action]:
    return [action for action in batch if action.state == "waiting"]


def _is_the_same(action: Action, other: Action) -> bool:
    """The same write on the same grounds. An approval is void once those have changed."""
    return _writes([action]) == _writes([other]) and action.plan.grounds == other.plan.grounds
