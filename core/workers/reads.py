"""A worker's reads, and the findings that they leave in the tools' context: people seen, notes, and pages read."""

import json
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from core.domain.call import Call
from core.errors import Problem
from core.parallel import parallel
from core.run import Run
from core.store import runs, trace, workers
from core.store.database import Tx
from core.store.trace import Entry
from core.store.workers import LEAD, Worker
from core.tools.builtin.pulls import ListPullRequestFiles
from core.tools.context import Context
from core.tools.declare import Read
from core.tools.prepare import parse, run_read

MOST_READS = 20  # in one turn
_ARGUMENTS_LOGGED = 300  # characters


def read(run: Run, worker: str, calls: Sequence[Call]) -> list[str]:
    """All in one round. A failure is a result like any other, which the model can act on."""
    if not calls:
        return []
    context = run.context
    made = calls[:MOST_READS]

    def one(call: Call) -> str:
        try:
            tool = parse(call.name, call.args)
            assert isinstance(tool, Read)
            if tool.private:
                run.journal.write(runs.note_private_read)
            return run_read(tool, context)
        except Problem as problem:
            return str(problem)

    results = parallel(*(partial(one, call) for call in made))

    def record(tx: Tx, run_id: int) -> None:
        if context.findings.sealed:  # before any model sees the results
            runs.seal(tx, run_id)
        trace.add(tx, run_id, *(Entry("read", _log_line(call), worker) for call in made))

    run.journal.write(record)
    refusals = [f"TOO_MANY_READS: At most {MOST_READS} run in one turn." for _ in calls[MOST_READS:]]
    return results + refusals


def _log_line(call: Call) -> str:
    arguments = json.dumps(call.args, ensure_ascii=False)
    return f"{call.name} {arguments[:_ARGUMENTS_LOGGED]}"


def save_findings(context: Context, worker: Worker) -> None:
    """Copy the findings into the worker, which is stored and outlives this job."""
    findings = context.findings
    worker.people = sorted(set(findings.people))
    worker.notes = list(findings.notes)
    worker.pages = {number: set(pages) for number, pages in findings.pages.items()}


def load_findings(context: Context, worker: Worker) -> None:
    """Add the findings that a worker stored in an earlier job."""
    context.findings.people += worker.people
    for note in worker.notes:
        context.note(note)
    for number, pages in worker.pages.items():
        context.findings.pages.setdefault(number, []).extend(pages)


def merge_findings(run: Run, lead: Worker) -> None:
    """Give the lead notes that are true of the whole run: what one worker left unread, another may have read."""
    context = run.context
    save_findings(context, lead)
    specialists = [worker for worker in run.journal.read(workers.of_run).values() if worker.name != LEAD]
    for worker in specialists:
        load_findings(context, worker)
    for number, pages in list(context.findings.pages.items()):
        read_by_each = [worker.pages[number] for worker in (lead, *specialists) if number in worker.pages]
        if any(own_pages != set(pages) for own_pages in read_by_each):
            with suppress(Problem):  # reading a page again rewrites the note from all the pages read
                ListPullRequestFiles(number=number, page=min(pages)).read(context)
    save_findings(context, lead)
