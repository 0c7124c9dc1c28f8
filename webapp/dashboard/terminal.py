"""The audit trail for `countersign runs`: as text that cannot steer a terminal, and as JSON."""

import json
from functools import cache

from jinja2 import Environment, PackageLoader
from pydantic_core import to_jsonable_python

from core.errors import Problem
from core.store import reports, runs
from core.store.database import Tx
from core.store.story import load
from webapp.dashboard import display


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("webapp"), trim_blocks=True, lstrip_blocks=True, finalize=display.visible
    )
    templates.filters.update(display.FILTERS, line=_one_line, quoted=_quoted)
    return templates


def _one_line(text: object) -> str:
    return " ".join(str(text).split())


def _quoted(text: str) -> str:
    """Every line of others' text is marked, so that none can pass for a line of the report."""
    return "\n".join(f"    | {line}" for line in text.splitlines())


def listing(tx: Tx, chosen: reports.Filter, most: int) -> str:
    found = reports.latest(tx, chosen, most)
    # A job may have failed before it had a run, so it belongs to no repository or person.
    unfiltered = chosen in (reports.Filter(), reports.Filter(state="failed"))
    failed, count = reports.failed_jobs(tx, most) if unfiltered else ([], 0)
    outcomes = reports.outcomes(tx, found)
    delays = reports.delays(tx, chosen)
    page = _templates().get_template("terminal/runs.txt")
    return page.render(runs=found, outcomes=outcomes, failed=failed, count=count, delays=delays).rstrip()


def run_as_text(tx: Tx, run_id: int) -> str:
    _require_run(tx, run_id)
    context = display.template_context(tx, run_id)
    return _templates().get_template("terminal/run.txt").render(context).rstrip()


def run_as_json(tx: Tx, run_id: int) -> str:
    _require_run(tx, run_id)
    story = to_jsonable_python(load(tx, run_id), fallback=vars)
    run = story.pop("run")
    run["route"] = json.loads(run["route"] or "null")
    return json.dumps(run | story)


def _require_run(tx: Tx, run_id: int) -> None:
    if runs.get(tx, run_id) is None:
        raise Problem("NOT_FOUND", f"There is no run {run_id}.", "`countersign runs` lists the latest.")
