"""Just before a standing order fires: whether those who gave and approved it still could."""

from dataclasses import replace

from core.actions import gate
from core.actions.execute import tool_of
from core.actions.propose import declared
from core.domain.orders import MERGE
from core.domain.request import Request
from core.domain.roles import Role
from core.errors import Problem
from core.run import Run
from core.store import approvals
from core.store.actions import Action
from core.store.orders import Order
from core.text.outbound import code
from core.text.timestamps import timestamp
from core.tools.builtin.labels import is_protected

_INTERRUPTIONS = {"closed": "closed", "convert_to_draft": "made a draft", "head_ref_force_pushed": "force-pushed"}


def request_as_of_now(run: Run, needed: Role) -> Request:
    """The giver's request, with the role or the grant that they have today. `needed` is what the write takes."""
    request = run.request
    config = run.repo.config
    if request.grant:
        entries = [entry for entry in config.automations if entry.request.strip().endswith(request.text)]
        if not entries:
            raise _no_longer("The automation that gave it is no longer in the config.")
        allowed = {tool for entry in entries for tool in entry.allow if tool not in entry.propose}
        return replace(request, grant=replace(request.grant, allow=[t for t in request.grant.allow if t in allowed]))
    role = run.repo.role_of(request.sender)
    # Someone who had less than the write takes gave it with another's approval, and has to keep only what they had.
    lowest = max(Role[config.respond_to.upper()], min(needed, request.role))
    if role < lowest:
        raise _no_longer(f"{code(request.sender)}, who gave it, no longer has the {lowest!s} role.")
    return replace(request, role=role)


def require_still_allowed(run: Run, order: Order, action: Action) -> None:
    """What ran unasked must pass the gate again. What was approved needs its approver to have write access still."""
    plan = action.plan
    config = run.repo.config
    if config.dry_run:
        raise _no_longer("The config now says `dry_run: true`.")
    request = request_as_of_now(run, declared(plan).role)
    approval = run.services.database.read(approvals.get, action.approval_id) if action.approval_id else None
    if approval is None:
        decision = gate.decide(plan, declared(plan), request, config, gate.DICTATED)
        if decision.verdict != "run":
            raise _no_longer(f"It would now need approval. {decision.reason}")
        return
    approver = approval.decided_by or ""
    if run.context.role_of(approver) < Role.WRITE:
        raise _no_longer(f"{code(approver)}, who approved it, no longer has write access.")
    if config.approvers == "others" and approver.lower() == request.sender.lower():
        raise _no_longer("The config now says `approvers: others`, and its giver approved it.")
    tool_of(action).recheck(run.context, plan.pins, approver)
    if order.subject == MERGE:
        _require_uninterrupted(run, order)


def _require_uninterrupted(run: Run, order: Order) -> None:
    """A hold that came and went between two looks has left only an event."""
    armed_at = timestamp(order.created_at)
    for event in run.repo.api.every("issues/{}/events", order.number):
        if event["created_at"] <= armed_at:
            continue
        if event["event"] in _INTERRUPTIONS:
            raise _no_longer(f"#{order.number} was {_INTERRUPTIONS[event['event']]} while the order stood.")
        if event["event"] == "labeled" and is_protected(event["label"]["name"], run.repo.config.blocking_labels):
            raise _no_longer(f"#{order.number} was given the label {code(event['label']['name'])} meanwhile.")


def _no_longer(cause: str) -> Problem:
    return Problem("DISARMED", cause, "")
