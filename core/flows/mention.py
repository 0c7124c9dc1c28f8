"""The way of a request, from its stored mention to its receipt.

Any step may be cut short and the job run again, in any process. So each first looks in the journal for what is done.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from core.actions import gate, propose
from core.actions.execute import execute
from core.actions.posts import react
from core.actions.receipt.publish import publish
from core.actions.receipt.story import Story
from core.commands import triage
from core.commands.grammar import Reading, Scene, read_comment
from core.commands.table import DECISIONS, SKIP_THE_QUEUE, SLOW, WITHOUT_CONFIG, expand
from core.domain.call import Call
from core.errors import Problem
from core.flows.admit import admit
from core.flows.late.overtaken import recheck
from core.flows.late.reversal import only_reads
from core.run import ChangeLane, Run
from core.services import Services
from core.store import actions, runs
from core.store.database import Tx
from core.store.jobs import Job

BATCH = "command"


def on_mention(services: Services, job: Job) -> None:
    if resumed(services, job):
        return
    if admitted := admit(services, job):
        run, obstacle = admitted
        if recheck(run):
            start(run, obstacle)


def resumed(services: Services, job: Job) -> bool:
    """Go on with the run that an earlier try of this job opened. False if there is none."""
    run = Run.load(services, job, job.id) if job.lease > 1 else None
    if run is None:
        return False
    if run.record().kind == "model":
        _work(run)
        return True
    journalled = run.read(actions.of_run)
    if not journalled and any(entry.kind == "unsure" for entry in run.read(runs.trace)):
        start(run)  # it was cut short while the evaluator judged it
    else:
        execute(run, [action for action in journalled if action.approval_id is None])
        publish(run)
    return True


def start(run: Run, obstacle: Problem | None = None) -> None:
    """Take up a request that is authorised: by a person's role, by the config, or at the terminal."""
    if obstacle:
        return carry_out(run, [], obstacle)
    request, thread = run.request, run.request.thread
    scene = Scene(
        number=thread.number if thread and thread.kind != "discussion" else None,
        is_pull=thread is not None and thread.kind == "pull",
        sender=request.sender,
        author=thread.author if thread else None,
        labels=lambda: run.context.labels(False),
        has_model=run.services.models.configured,
    )
    try:
        reading = read_comment(request.text, request.mentions, scene)
    except Problem as problem:
        return carry_out(run, [], problem)
    calls = reading.calls if reading else None
    names = {call.name for call in calls or []}
    if run.job.lane == "urgent" and not (names and names <= SKIP_THE_QUEUE):
        raise ChangeLane("quick")
    if names & SLOW and run.job.lane != "slow":
        raise ChangeLane("slow")
    if reading and (doubt := _doubt_about(reading, run)):
        if not only_reads(reading.calls):
            return _carry_out_unsure(run, reading.calls, doubt)
        if run.services.models.configured:
            calls = None  # the model can answer the other words too
        else:
            run.context.note(f"{doubt} Only the command was followed.")
    if run.services.models.configured and not run.config_problem:
        if calls is None:
            return _work(run)
        if names == {"triage"} and not request.grant:
            with suppress(triage.Unlearned):
                return carry_out(run, [Call("triage", {**call.args, "or_model": True}) for call in calls])
            return _work(run)
    return carry_out(run, calls or [Call("not_understood", {})])


def _doubt_about(reading: Reading, run: Run) -> str:
    """Why the commands of a comment cannot run on the grammar's word, as a sentence for the reply."""
    names = {call.name for call in reading.calls}
    if "approve" in names and not run.request.grant and not (reading.is_alone and names <= {"approve", "reject"}):
        return "`approve` counts only when it is the whole comment."
    if reading.doubt:
        return f"The other words of the comment {reading.doubt.value}."
    return ""


def _carry_out_unsure(run: Run, calls: Sequence[Call], doubt: str) -> None:
    """An evaluator judges each write against the whole comment. With none, each waits for approval."""
    is_decision = any(call.name in DECISIONS for call in calls)
    if run.services.evaluator is None or run.config_problem or run.request.doubt or is_decision:
        run.request.doubt = run.request.doubt or doubt
        return carry_out(run, calls)
    if run.job.lane != "slow":
        raise ChangeLane("slow")
    from core.workers.writes import rate  # brings in pydantic-ai

    writes, entries = expand(run, calls)
    planned = propose.plan(run, BATCH, writes)
    sealed = run.context.findings.sealed

    def open_run(tx: Tx, run_id: int) -> None:
        """Before the evaluator is asked, since its cost is charged to the run."""
        if runs.get(tx, run_id) is None:
            runs.add(tx, run_id, "command", run.request, run.job.created_at, sealed)
            runs.log(tx, run_id, runs.Entry("unsure", doubt))

    run.write(open_run)
    with suppress(runs.Cancelled):
        ratings = [replace(rating, doubt=doubt) for rating in rate(run, planned, [], sealed)]
        decided = propose.decide(run, BATCH, planned, ratings, sealed=sealed)
        entries += [runs.Entry("note", note) for note in run.context.findings.notes]

        def journal(tx: Tx, run_id: int) -> None:
            propose.journal(tx, run_id, decided)
            runs.log(tx, run_id, *entries)

        run.write(journal)
        execute(run, decided)
    return publish(run)


def carry_out(run: Run, calls: Sequence[Call], obstacle: Problem | None = None) -> None:
    """Commands: through the gate to the executor, with no model."""
    if run.config_problem and not {call.name for call in calls} <= WITHOUT_CONFIG:
        calls = []
    writes, entries = expand(run, calls)
    entries += [runs.problem(problem) for problem in (obstacle, run.config_problem) if problem]
    planned = propose.plan(run, BATCH, writes)
    sealed = run.context.findings.sealed
    decided = propose.decide(run, BATCH, planned, [gate.DICTATED] * len(planned), sealed=sealed)
    entries += [runs.Entry("note", note) for note in run.context.findings.notes]

    def open_run(tx: Tx, run_id: int) -> None:
        runs.add(tx, run_id, "command", run.request, run.job.created_at, sealed)
        propose.journal(tx, run_id, decided)
        runs.log(tx, run_id, *entries)

    with run.sharing_commits():
        run.stage(open_run)
        execute(run, decided)  # those that wait are passed over
        record = runs.Record(run.id, "command", "running", run.request, run.job.created_at, sealed)
        publish(run, Story(record, decided, [], entries, {}))


def on_resume(services: Services, job: Job) -> None:
    """A model run goes on after an approval."""
    assert job.run_id is not None
    if run := Run.load(services, job, job.run_id):
        _work(run)


def _work(run: Run) -> None:
    if is_new := run.read(runs.get) is None:
        run.write(runs.add, "model", run.request, run.job.created_at)
    if (is_new or run.job.lane != "slow") and not run.config.dry_run:
        react(run, "eyes")
    if run.job.lane != "slow":
        raise ChangeLane("slow")
    from core.workers import lead  # brings in pydantic-ai

    with suppress(runs.Cancelled):
        if not lead.work(run):
            return  # parked until its specialists end
    publish(run)
