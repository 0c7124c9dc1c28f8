"""The same trail for `countersign runs`: as text that cannot steer a terminal, and as JSON."""

import json
from functools import cache

from jinja2 import Environment, PackageLoader
from pydantic_core import to_jsonable_python

from core.errors import Problem
from core.store import reports, runs
from core.store.database import Tx
from core.store.story import Story, load
from webapp.dashboard import display


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("webapp"), trim_blocks=True, lstrip_blocks=True, finalize=display.visible
    )
    templates.filters |= display.FILTERS | {
        "line": lambda text: " ".join(str(text).split()),
        # Every line of others' text is marked, so that none can pass for a line of the report.
        "quoted": lambda text: "\n".join(f"    | {line}" for line in text.splitlines()),
    }
    return templates


def listing(tx: Tx, chosen: reports.Filter, most: int) -> str:
    found = reports.latest(tx, chosen, most)
    # A job may have failed before it had a run, so it belongs to no repository or person.
    unfiltered = chosen in (reports.Filter(), reports.Filter(state="failed"))
    failed, count = reports.failed_jobs(tx, most) if unfiltered else ([], 0)
    page = _templates().get_template("terminal/runs.txt")
    return page.render(runs=found, failed=failed, count=count, delays=reports.delays(tx, chosen)).rstrip()


def told(tx: Tx, run_id: int) -> str:
    return _templates().get_template("terminal/run.txt").render(display.parts(_story(tx, run_id))).rstrip()


def exported(tx: Tx, run_id: int) -> str:
    story = to_jsonable_python(_story(tx, run_id), fallback=vars)
    story["run"]["route"] = json.loads(story["run"]["route"] or "null")
    return json.dumps(story.pop("run") | story)


def _story(tx: Tx, run_id: int) -> Story:
    if runs.get(tx, run_id) is None:
        raise Problem("NOT_FOUND", f"There is no run {run_id}.", "`countersign runs` lists the latest.")
    return load(tx, run_id)
