"""The steps of a request that is all commands: propose them, then carry out what the gate let through."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from core.actions import gate, propose, waiting_already
from core.actions.execute import execute_unasked
from core.actions.orders import arm_after_merge
from core.actions.receipt.publish import publish
from core.commands import cancel, decisions, triage
from core.commands.decisions import DECISIONS
from core.commands.table import WITHOUT_CONFIG, expand
from core.domain.call import Call
from core.domain.orders import MERGE
from core.errors import Problem
from core.flows import models
from core.flows.automations import ci_comment
from core.flows.automations.failures import log_failure
from core.flows.meaning import Meaning, meaning_of
from core.run import Run
from core.services import Services
from core.store import actions, approvals, messages, runs, trace
from core.store.database import Tx
from core.store.jobs import Job, NextStep
from core.store.messages import Message

BATCH = "command"
CARRY_OUT = NextStep("carry_out")


def propose_commands(run: Run, meaning: Meaning) -> NextStep:
    """Plan each command's writes, put them to the gate, and journal the result. This only reads GitHub."""
    run.request.shortcuts = meaning.shortcuts
    run.request.is_open_shortcut = meaning.is_open_shortcut
    expansion = expand(run, _allowed_by_config(run, meaning))
    planned = propose.plan(run, BATCH, expansion.writes)
    findings = run.context.findings
    decided = propose.put_to_gate(run, BATCH, planned, _ratings(run, planned, meaning.doubt), sealed=findings.sealed)
    earlier = waiting_already.find_earlier(run, decided)

    told = [*meaning.messages, *expansion.messages]
    if run.repo.config_problem:
        told.append(messages.problem(run.repo.config_problem))
    told += [Message("note", note) for note in findings.notes]
    if expansion.after_merge and meaning.doubt:  # the gate sees those commands only later, with the stored request
        run.request.doubt = run.request.doubt or meaning.doubt
        told.append(Message("note", f"{meaning.doubt} So what it proposes after the merge will wait for approval."))

    def journal(tx: Tx, run_id: int) -> None:
        runs.save(tx, run_id, "command", run.request, run.job.created_at)
        runs.set_commands(tx, run_id, [call.name for call in meaning.calls], expansion.undoes)
        if findings.sealed:
            runs.seal(tx, run_id)
        waiting_already.keep_one_approval(tx, run, earlier, decided)
        propose.journal(tx, run_id, decided)
        for after in expansion.after_merge:
            arm_after_merge(tx, run, after)
        trace.add(tx, run_id, *expansion.log)
        messages.add(tx, run_id, *told)

    with suppress(runs.Cancelled):
        run.journal.write(journal)
    return CARRY_OUT


def carry_out(services: Services, job: Job) -> None:
    """Make the writes that need no approval, and answer."""
    run = Run.opened_by(services, job)
    batch = run.journal.read(actions.of_run)
    execute_unasked(run, batch)
    waiting_already.show_replaced(run, batch)
    publish(run)
    if run.request.is_automation:
        log_failure(run)
        ci_comment.show(run)


def answer_only(run: Run, obstacle: Problem) -> NextStep:
    return propose_commands(run, Meaning(messages=[messages.problem(obstacle)]))


def propose_slow_commands(services: Services, job: Job) -> NextStep:
    """Commands that read a lot, or that the evaluator must judge."""
    run = Run.opened_by(services, job)
    record = run.journal.record()
    if record.commands is not None or record.state == "cancelled":
        return CARRY_OUT
    meaning = meaning_of(run)
    if record.kind == "model" or meaning.is_for_the_model:  # an earlier try found so, or the labels have changed
        return models.open_run(run)
    is_for_a_person = run.request.may_use_a_model and not run.request.is_automation
    may_ask_the_model = services.models.configured and is_for_a_person and not run.repo.config_problem
    if meaning.names != {"triage"} or not may_ask_the_model:
        return propose_commands(run, meaning)
    calls = [Call("triage", {**call.args, "or_model": True}) for call in meaning.calls]
    try:
        return propose_commands(run, replace(meaning, calls=calls))
    except triage.Unlearned:
        return models.open_run(run)


def decide_by_comment(services: Services, job: Job) -> NextStep:
    """Carry out `approve`, `reject` or `cancel`, and then propose any other commands of the comment."""
    run = Run.opened_by(services, job)
    if run.journal.record().commands is not None:
        return CARRY_OUT
    meaning = meaning_of(run)
    run.request.doubt = run.request.doubt or meaning.doubt  # no evaluator judges a decision
    # What an earlier try has decided is carried through, whatever has become of the config since.
    has_decided = services.database.read(approvals.run_decided_in, job.id) is not None
    allowed = meaning.calls if has_decided else _allowed_by_config(run, meaning)
    told = [decisions.carry_out(run, call) for call in allowed if call.name in DECISIONS]
    others = [call for call in meaning.calls if call.name not in DECISIONS]
    if Call("cancel", {"subject": MERGE}) in allowed and not run.request.doubt:
        others += cancel.merges_left_to_github(run)
    return propose_commands(run, Meaning(others, messages=told, shortcuts=meaning.shortcuts))


def _allowed_by_config(run: Run, meaning: Meaning) -> list[Call]:
    if run.repo.config_problem and not meaning.names <= WITHOUT_CONFIG:
        return []
    return meaning.calls


def _ratings(run: Run, planned: Sequence[propose.Planned], doubt: str) -> list[gate.Rating]:
    """An evaluator judges an unsure command against the whole comment. With none, it waits for approval."""
    if not doubt:
        return [gate.DICTATED] * len(planned)
    ratings = [gate.NOT_ASKED] * len(planned)
    if run.services.evaluator:
        from core.workers.writes import rate  # brings in pydantic-ai

        with suppress(runs.Cancelled):
            ratings = rate(run, planned, [], run.context.findings.sealed)
    return [replace(rating, doubt=doubt) for rating in ratings]
