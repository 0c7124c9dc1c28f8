"""Jobs for a check run's buttons, and for approvals that nobody decided."""

import json
import time
from contextlib import suppress
from dataclasses import replace

from core.actions.approve import Denied, conclude, decide_approval
from core.actions.authority import authorise
from core.actions.posts import post
from core.actions.receipt.publish import publish
from core.actions.receipt.render import render
from core.actions.reply_targets import replies_of
from core.domain.call import Call
from core.domain.request import Request, Source
from core.domain.roles import Role
from core.errors import Problem
from core.flows.commands import propose_commands
from core.flows.late.overtaken import click_is_overtaken
from core.flows.meaning import Meaning
from core.github.payloads import Event, User
from core.run import Run
from core.services import Services
from core.store import approvals, late, runs
from core.store.jobs import Job, NextStep
from core.text.outbound import code

DOUBLE_CLICK = 10  # seconds after a decision in which a further click is taken to have raced with it


def follow_click(services: Services, job: Job) -> NextStep | None:
    """A click names no issue, and from a fork no pull request. All is found through the approval's id."""
    event = Event.read(job.payload)
    assert event.check_run and event.requested_action and event.sender
    approval = services.database.read(approvals.get, event.check_run.external_id)
    record = services.database.read(runs.get, approval.run_id) if approval else None
    if approval is None or record is None:
        _say_unknown(services, event)
        return None
    if record.request.repository.id != event.where().id:
        return None

    request = replace(record.request, repository=event.where())
    button = event.requested_action.identifier
    if button == "undo":
        return _propose_undo(services, job, request, event.sender, approval)
    if button in ("approve", "reject"):
        run = Run.of(services, job, record.id, request, job.created_at)
        _decide(run, approval, button == "approve", event.sender.login)
    return None


def _decide(run: Run, approval: approvals.Approval, approve: bool, person: str) -> None:
    if approve and click_is_overtaken(run, approval, person):
        return
    try:
        ended = decide_approval(run, approval, approve, person)
    except Denied as denied:
        _turn_away(run, approval.id, person, denied)
        return
    if ended.decided_in != run.job.id:
        _say_ended(run, ended, person)


def _propose_undo(
    services: Services, job: Job, undone: Request, person: User, approval: approvals.Approval
) -> NextStep | None:
    """The click is a request of its own, in the thread of the one that it takes back."""
    if services.database.read(runs.get, job.id):
        return NextStep("carry_out")
    request = Request(
        repository=undone.repository,
        thread=undone.thread,
        source=Source(kind="comment", url=undone.source.url),
        text="undo",
        at=job.created_at,
        sender=person.login,
        sender_id=person.id,
        role=Role.NONE,
    )
    run = Run.of(services, job, job.id, request, job.created_at)
    if authorise(run) and run.request.role >= Role.WRITE:
        return propose_commands(run, Meaning([Call("undo", {"approval_id": approval.id})]))
    return None


def _say_ended(run: Run, approval: approvals.Approval, person: str) -> None:
    """The buttons outlive an approval that ended where nothing could be posted, as in a restore."""
    clicked_at = run.services.database.read(late.failed_at, run.job.delivery) or run.job.created_at
    was_decided = approval.state in ("approved", "rejected", "void")
    if was_decided and clicked_at < (approval.decided_at or 0) + DOUBLE_CLICK:
        return  # the job that decided it tells people
    publish(run)
    if run.request.thread and run.repo.role_of(person) >= Role.TRIAGE:
        text = render("ended", approval=approval, person=person)
        post(run, f"ended:{approval.id}:{person}", replies_of(run), lambda: text, keep_current=False)


def _say_unknown(services: Services, event: Event) -> None:
    """With no run there is no journal, but this edit comes out the same however often it is made."""
    assert event.check_run
    output = {"title": "No longer known", "summary": render("unknown_approval")}
    with suppress(Problem):
        api = services.github.writer(event.where(), ("checks",))
        api.send("PATCH", "check-runs/{}", event.check_run.id, output=output, actions=[])


def _turn_away(run: Run, approval_id: str, person: str, denied: Denied) -> None:
    text = f"{code(person)} could not decide `{approval_id}`, which still waits. {denied.markdown}"
    run.journal.log("denied", text)
    if denied.role >= Role.TRIAGE and run.request.thread:
        post(run, f"denied:{approval_id}:{person}:{denied.code}", replies_of(run), lambda: text, keep_current=False)


def expire_approval(services: Services, job: Job) -> None:
    approval = services.database.read(approvals.get, json.loads(job.payload)["approval"])
    run = Run.load(services, job, approval.run_id) if approval else None
    if approval and run and time.time() > approval.expires_at:
        expired = run.journal.write(lambda tx, _: approvals.close(tx, approval, "expired", job.id))
        if expired or approval.decided_in == job.id:
            conclude(run, approval)
