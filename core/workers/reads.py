"""A worker's reads, and what they leave behind."""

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
from core.tools.declare import Read
from core.tools.prepare import parse, run_read

MOST_READS = 20  # in one turn


def read(run: Run, worker: str, calls: Sequence[Call]) -> list[str]:
    """All in one round. A failure is a result like any other, which the model can act on."""
    if not calls:
        return []
    context = run.context

    def one(call: Call) -> str:
        try:
            tool = parse(call.name, call.args)
            assert isinstance(tool, Read)
            if tool.private:
                run.journal.write(runs.note_private_read)
            return run_read(tool, context)
        except Problem as problem:
            return str(problem)

    results = parallel(*(partial(one, call) for call in calls[:MOST_READS]))

    def keep(tx: Tx, run_id: int) -> None:
        # Before any model sees the results.
        if context.findings.sealed:
            runs.seal(tx, run_id)
        made = [f"{call.name} {json.dumps(call.args, ensure_ascii=False)[:300]}" for call in calls[:MOST_READS]]
        trace.add(tx, run_id, *(Entry("read", text, worker) for text in made))

    run.journal.write(keep)
    return results + [f"TOO_MANY_READS: At most {MOST_READS} run in one turn."] * len(calls[MOST_READS:])


def remember(run: Run, worker: Worker) -> None:
    """Put what the reads left behind into the worker, which outlives this job."""
    findings = run.context.findings
    worker.people, worker.notes = sorted({*findings.people}), [*findings.notes]
    worker.pages = {number: {*pages} for number, pages in findings.pages.items()}


def recall(run: Run, worker: Worker) -> None:
    context = run.context
    context.findings.people += worker.people
    for note in worker.notes:
        context.note(note)
    for number, pages in worker.pages.items():
        context.findings.pages.setdefault(number, []).extend(pages)


def pool(run: Run, lead: Worker) -> None:
    """Give the lead notes that are true of the whole run: what one worker left unread, another may have read."""
    remember(run, lead)
    specialists = [worker for worker in run.journal.read(workers.of_run).values() if worker.name != LEAD]
    for worker in specialists:
        recall(run, worker)
    for number, pages in [*run.context.findings.pages.items()]:
        if any(worker.pages.get(number, {*pages}) != {*pages} for worker in (lead, *specialists)):
            with suppress(Problem):  # reading a page again rewrites the note from all the pages read
                ListPullRequestFiles(number=number, page=min(pages)).read(run.context)
    remember(run, lead)
