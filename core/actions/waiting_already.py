"""A request for what already waits for approval in its thread. Only one approval should come of the two."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field

from core.actions.dependencies import BACKPORT
from core.actions.execute import tool_of
from core.actions.receipt.publish import publish
from core.actions.receipt.render import render
from core.actions.recheck import require_same_grounds
from core.domain.writes import Plan
from core.errors import Problem
from core.run import Run
from core.store import actions, approvals, messages, runs, story, trace
from core.store.actions import Action, Result
from core.store.approvals import Approval
from core.store.database import Tx
from core.store.messages import Message
from core.text.outbound import code
from core.tools.already import already_so
from core.tools.foresight import MERGES, merges_later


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
            is_valid = list(map(_substance, batch)) == list(map(_substance, waiting))
        else:
            is_valid = _pins(batch) == _pins(waiting) and _grounds_still_hold(run.sibling(approval.run_id), batch)
        if is_valid:
            earlier.valid = approval
        else:
            earlier.outdated.append(approval)
    return earlier


def keep_one_approval(tx: Tx, run: Run, earlier: Earlier, decided: Sequence[Action]) -> None:
    """Before the new actions are journalled. A valid approval serves for them too, and they replace an outdated one."""
    _leave_out_backports(tx, run, decided)
    if not _waiting(decided):
        return
    valid = approvals.get(tx, earlier.valid.id) if earlier.valid else None  # a click may have decided it meanwhile
    if valid is None or valid.state != "pending":
        reason = render("replaced", by=run.request, run_id=run.id)
        for approval in earlier.outdated:
            cancel_approval(tx, approval, run.job.id, run.request.sender, reason)
        return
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
        same = next((other for other in earlier if _substance(other) == _substance(action)), None)
        if same:
            branch = code(action.plan.arguments["branch"])
            action.state = "skipped"
            action.result = Result.of(already_so(f"The backport to {branch} waits for approval `{same.approval_id}`."))


def cancel_approval(tx: Tx, approval: Approval, job_id: int, by: str | None, reason: str) -> None:
    """The rest of its run, such as a reminder, stays. The reply to that run gives the reason."""
    if approvals.close(tx, approval, "cancelled", job_id, by, reason):
        messages.add(tx, approval.run_id, Message("note", reason))


def show_replaced(run: Run) -> None:
    """Take the buttons off the approvals that this request replaced, and bring their replies up to date."""
    for approval in run.services.database.read(approvals.in_thread, run.request):
        if approval.state == "cancelled" and approval.decided_in == run.job.id:
            publish(run.sibling(approval.run_id))


def is_done_by(done: Sequence[Plan], plan: Plan) -> bool:
    """Whether the same write is among those done. One merge of a pull request is as good as another."""
    if plan.tool in MERGES:
        return any(other.tool in MERGES and other.target == plan.target and not merges_later(other) for other in done)
    return any((other.tool, other.arguments) == (plan.tool, plan.arguments) for other in done)


def _writes(batch: Sequence[Action]) -> list[tuple[object, ...]]:
    return [(action.plan.tool, action.plan.arguments, action.plan.when) for action in batch]


def _pins(batch: Sequence[Action]) -> list[object]:
    """What the same words came to at the time, such as the commit that a release would tag."""
    return [action.plan.pins for action in batch]


def _waiting(batch: Sequence[Action]) -> list[Action]:
    return [action for action in batch if action.state == "waiting"]


def _substance(action: Action) -> tuple[object, ...]:
    """With its grounds, since an approval is void once those have changed."""
    plan = action.plan
    return plan.tool, plan.arguments, plan.when, plan.grounds


def _grounds_still_hold(asked: Run, batch: Sequence[Action]) -> bool:
    try:
        for index, action in enumerate(batch):
            context = asked.context.after(other.plan for other in batch[:index])
            require_same_grounds(tool_of(action), action.plan, context)
    except Problem:
        return False
    return True
