"""Commands about the app's own work: help, config, status, approve, reject and cancel."""

from collections.abc import Iterator

from core.actions.approve import decide
from core.actions.receipt import story
from core.actions.receipt.publish import publish
from core.actions.receipt.render import render
from core.config.parse import CONFIG_PATHS, describe
from core.domain.call import Call
from core.errors import Problem
from core.github.payloads import Event
from core.run import Run
from core.store import approvals, jobs, runs
from core.store.database import Tx
from core.store.runs import Entry
from core.text.outbound import code, fence
from core.tools.changed import Changed


def show_help(run: Run, lost: bool = False) -> Iterator[Entry]:
    handle, model = run.services.identity.slug, run.services.models.configured
    yield Entry("answer", render("help", handle=handle, model=model, lost=lost, terminal=run.in_terminal))


def not_understood(run: Run) -> Iterator[Entry]:
    yield from show_help(run, lost=True)
    yield Entry("not_understood", "")


def show_config(run: Run) -> Iterator[Entry]:
    """On a pull request that changes the file, also what it would become. That is checked, and never obeyed."""
    if not run.config_problem:
        yield Entry("answer", f"The policy in effect here:\n\n{fence(describe(run.config), 'yaml')}")
    thread = run.request.thread
    if thread is None or thread.kind != "pull":
        return
    if Changed(run.api, thread.number).include(*CONFIG_PATHS):
        head = run.api.get("pulls/{}", thread.number)["head"]["sha"]
        proposed = run.services.read_config(run.request.repository, head)
        if isinstance(proposed, Problem):
            yield Entry("answer", f"This pull request's config is not valid. {proposed.markdown}")
        else:
            yield Entry("answer", f"This pull request would make it:\n\n{fence(describe(proposed), 'yaml')}")


def status(run: Run) -> Iterator[Entry]:
    database = run.services.database
    stories = [database.read(story.load, record.id) for record in _unfinished(run)]
    yield Entry("answer", render("status", stories=stories, queued=len(_in_line(run))))


def approve(run: Run, id: str | None) -> Iterator[Entry]:
    return _decide(run, id, True)


def reject(run: Run, id: str | None) -> Iterator[Entry]:
    return _decide(run, id, False)


def not_decided(run: Run, call: Call, why: str) -> Entry:
    """The answer to an `approve`, `reject` or `cancel` that may not be meant."""
    outcome = {"approve": "approved", "reject": "rejected", "cancel": "cancelled"}[call.name]
    command = f"@{run.services.identity.slug} {call.name} {call.args.get('id') or ''}".strip()
    fix = f"If you mean it, write {code(command)} as a comment of its own."
    return runs.problem(Problem("UNSURE", f"Nothing was {outcome}. {why}", fix))


def _decide(run: Run, short_id: str | None, approving: bool) -> Iterator[Entry]:
    database = run.services.database
    approval = database.read(approvals.get, short_id.lower()) if short_id else None
    record = database.read(runs.get, approval.run_id) if approval else None
    if approval is None or record is None or record.request.repository.id != run.request.repository.id:
        # The id shows that the person saw this very proposal, so none is ever guessed.
        asked = [each for record in _unfinished(run) for each in database.read(approvals.of_run, record.id)]
        verb = f"@{run.services.identity.slug} {'approve' if approving else 'reject'}"
        offers = " or ".join(f"`{verb} {each.id}`" for each in asked if each.state == "pending")
        cause = f"There is no approval {code(short_id)} here." if short_id else "A decision needs the approval's id."
        raise Problem("NOT_FOUND", cause, f"Comment {offers}." if offers else "Nothing waits in this thread.")
    ended = decide(run.sibling(record.id), approval, approving, run.request.sender)
    if ended.decided_in != run.job.id:
        yield Entry("answer", f"`{ended.id}` was already {ended.state}, so nothing more was done.")
    elif ended.state == "expired" or (ended.state == "void" and record.request.number != run.request.number):
        yield Entry("answer", f"`{ended.id}` is {ended.state}, so nothing was done. Ask again for a new one.")
    else:
        yield Entry("decided", f"{ended.id} of run {record.id}: {ended.state}")


def cancel(run: Run) -> Iterator[Entry]:
    """Stop the requester's own running and waiting work in this thread."""
    sender, database, mark = run.request.sender, run.services.database, str(run.id)
    in_line = [job for job in _in_line(run) if _sender(job) == sender]

    def stop(tx: Tx, _: int) -> int:
        dropped = [job for job in in_line if runs.get(tx, job.id) is None]
        for job in dropped:
            jobs.drop(tx, job.id)
        for record in runs.in_thread(tx, run.request, unfinished=True):
            if record.id < run.id and record.request.sender == sender and not record.request.grant:
                approvals.cancel_run(tx, record.id, run.job.id, sender, f"Cancelled by {code(sender)}.")
                runs.log(tx, record.id, Entry("cancelled", mark))
        return len(dropped)

    dropped = run.write(stop)
    cancelled = [record for record in database.read(runs.in_thread, run.request) if record.state == "cancelled"]
    stories = [database.read(story.load, record.id) for record in reversed(cancelled)]
    stories = [each for each in stories if mark in each.said("cancelled")]
    for each in stories:
        publish(run.sibling(each.run.id))
    yield Entry("answer", render("cancelled", stories=stories, dropped=dropped))


def _unfinished(run: Run) -> list[runs.Record]:
    """In this thread, and those of automations that have no thread to be seen in."""
    database = run.services.database
    here = database.read(runs.in_thread, run.request, unfinished=True)
    return here[::-1] + database.read(runs.waiting_without_thread, run.request.repository.id)


def _in_line(run: Run) -> list[jobs.Job]:
    thread = jobs.thread_key(run.request.repository.id, run.request.number)
    return run.services.database.read(jobs.unopened, thread, run.job.id)


def _sender(job: jobs.Job) -> str | None:
    sender = Event.read(job.payload).sender
    return sender.login if sender else None
