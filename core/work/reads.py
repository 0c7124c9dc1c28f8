"""A worker's reads, and what they leave behind."""

import json
from collections.abc import Sequence
from functools import partial

from core.errors import Problem
from core.github.wire import parallel
from core.route.grammar import Call
from core.run import Run
from core.store import runs
from core.store.database import Tx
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
            return run_read(tool, context)
        except Problem as problem:
            return str(problem)

    results = parallel(*(partial(one, call) for call in calls[:MOST_READS]))

    def keep(tx: Tx, run_id: int) -> None:
        # Before any model sees the results.
        if context.findings.sealed:
            runs.seal(tx, run_id)
        made = [f"{call.name} {json.dumps(call.args, ensure_ascii=False)[:300]}" for call in calls[:MOST_READS]]
        runs.log(tx, run_id, *(runs.Entry("read", text, worker) for text in made))

    run.write(keep)
    return results + [f"TOO_MANY_READS: At most {MOST_READS} run in one turn."] * len(calls[MOST_READS:])


def notes(run: Run) -> list[runs.Entry]:
    """What was not read. Stored when a worker ends or parks, since a later read may make a note untrue."""
    return [runs.Entry("note", note) for note in run.context.findings.notes]
