"""Which step takes a request next: a command's, a decision's or the model's. Nothing here writes to GitHub.

Any step may be cut short and its job run again, in any process. So each first looks in the journal for what is done.
"""

from core.commands.decisions import DECISIONS
from core.commands.table import SKIP_THE_QUEUE, SLOW
from core.errors import Problem
from core.flows import commands, models
from core.flows.admit import admit
from core.flows.late.overtaken import read_again
from core.flows.meaning import meaning_of
from core.run import Run
from core.services import Services
from core.store import runs
from core.store.jobs import Job, NextStep


def route_mention(services: Services, job: Job) -> NextStep | None:
    """None if the sender gets no reply."""
    run = Run.load(services, job, job.id)
    if run:
        return route_again(run)
    admitted = admit(services, job)
    if admitted is None or not read_again(admitted.run):
        return None
    return route(admitted.run, admitted.obstacle)


def route_again(run: Run) -> NextStep:
    """For a run that an earlier try of this job opened."""
    record = run.journal.record()
    if record.kind == "model":
        return NextStep("run_lead", "slow")
    if record.commands is not None:
        return NextStep("carry_out")
    return route(run)


def route(run: Run, obstacle: Problem | None = None) -> NextStep:
    """Take up a request that is authorised: by a person's role, by the config, or at the terminal."""
    if obstacle:
        return commands.answer_only(run, obstacle)
    meaning = meaning_of(run)
    if run.job.lane == "urgent" and not (meaning.names and meaning.names <= SKIP_THE_QUEUE):
        return NextStep("route_mention", "quick")  # it only looked urgent, so it goes back in line
    if meaning.is_for_the_model:
        return models.open_run(run)
    if meaning.names & DECISIONS and not run.request.is_by_config:
        return _open_for(run, NextStep("decide_by_comment"))
    if meaning.names & SLOW or (meaning.doubt and run.services.evaluator):
        return _open_for(run, NextStep("propose_slow_commands", "slow"))
    return commands.propose_commands(run, meaning)


def _open_for(run: Run, step: NextStep) -> NextStep:
    """The next step gets only the job's id, and finds the admitted request in the run."""
    run.journal.write(runs.save, "command", run.request, run.job.created_at)
    return step
