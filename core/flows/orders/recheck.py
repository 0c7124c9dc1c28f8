"""What a standing order needs besides its grounds and its condition. All but its label is checked only as it fires."""

from dataclasses import replace

from core.actions import gate
from core.actions.execute import tool_of
from core.actions.propose import declared
from core.domain.automation import Automation
from core.domain.orders import MERGE
from core.domain.request import Request
from core.domain.roles import Role
from core.errors import Problem
from core.run import Run
from core.store import actions, approvals
from core.store.actions import Action
from core.store.orders import Order
from core.text.label_names import has_any
from core.text.outbound import code
from core.text.references import without_leading_mention
from core.text.timestamps import timestamp
from core.tools.fixes import is_being_fixed
from core.tools.label_policy import is_protected
from core.tools.show import names

_INTERRUPTIONS = {"closed": "closed", "convert_to_draft": "made a draft", "head_ref_force_pushed": "force-pushed"}


def request_as_of_now(run: Run, needed: Role) -> Request:
    """The giver's request, with the role or the grant that they have today. `needed` is what the write takes."""
    request = run.request
    config = run.repo.config
    if request.grant:
        allowed = {tool for entry in _entries(run) for tool in entry.allow if tool not in entry.propose}
        still_allowed = [tool for tool in request.grant.allow if tool in allowed]
        return replace(request, grant=replace(request.grant, allow=still_allowed))
    role = run.repo.role_of(request.sender)
    # Someone who had less than the write takes gave it with another's approval, and has to keep only what they had.
    lowest = max(Role[config.respond_to.upper()], min(needed, request.role))
    if role < lowest:
        raise _no_longer(f"{code(request.sender)}, who gave it, no longer has the {lowest!s} role.")
    return replace(request, role=role)


def _entries(run: Run) -> list[Automation]:
    """The automations that would make this request today."""
    request = run.request
    assert request.grant is not None
    config = run.repo.config
    if not set(request.shortcuts) <= {shortcut.do for shortcut in config.shortcuts.values()}:
        raise _no_longer("The shortcut that gave it has changed in the config.")
    event = request.grant.event  # a stored job may lack it
    on_its_event = [entry for entry in config.automations if not event or entry.event == event]
    handle = run.services.identity.slug
    entries = [entry for entry in on_its_event if without_leading_mention(entry.request, handle) == request.text]
    if not entries:
        raise _no_longer("The automation that gave it is no longer in the config.")
    return entries


def require_its_label(run: Run, order: Order) -> None:
    """An automation's order stands while the label that started it is on, unless it took that off itself."""
    if not run.request.grant or order.number != run.request.number:
        return
    wanted = [entry.condition.label for entry in _entries(run)]
    if not all(wanted) or any(action.plan.tool == "remove_label" for action in run.journal.read(actions.of_run)):
        return
    present = [label["name"] for label in run.context.seen_issue(order.number)["labels"]]
    if not any(has_any(labels, present) for labels in wanted):
        raise _no_longer(f"The label that started it, {names(wanted[0])}, is no longer on #{order.number}.")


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


def require_no_fix(run: Run, order: Order, action: Action) -> None:
    """A pull request answers a call for a reply too. Finding one can take many calls, so only the last look does."""
    plan = action.plan
    awaits_a_reply = plan.when is not None and plan.when.unless is not None
    if awaits_a_reply and not plan.pins.get("pull") and is_being_fixed(run.context, order.number):
        raise _no_longer(f"An open pull request fixes #{order.number}.")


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
