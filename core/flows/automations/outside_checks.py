"""A check or status from another service ends no workflow run, and yet a CI report has to follow it."""

import time
from contextlib import suppress
from dataclasses import replace

from core.flows.automations.queueing import ci_refresh_job
from core.github.payloads import Id, Malformed, Numbered, Part, Text
from core.services import Services
from core.store import ci_reports

RESULTS = {("check_run", "completed"), ("status", "")}  # by event and action
RESULT_EVENTS = {name for name, _ in RESULTS}
BATCH = 10.0  # seconds within which the checks that end share one refresh


class _App(Part):
    id: Id = 0
    slug: Text = ""


class _CheckRun(Part):
    head_sha: Text = ""
    app: _App | None = None


class _Repository(Part):
    id: Id = 0


class _Result(Part):
    """Enough of a `check_run` or `status` delivery to tell which commit has a result."""

    action: Text = ""
    check_run: _CheckRun | None = None
    state: Text = ""
    sha: Text = ""
    repository: _Repository | None = None
    installation: Numbered | None = None


def follow_outside_checks(services: Services, body: bytes) -> None:
    with suppress(Malformed):
        result = _Result.read(body)
        commit = _commit_of(services, result)
        if not (commit and result.repository and result.installation):
            return
        repository_id = result.repository.id
        batch, elapsed = divmod(time.time(), BATCH)
        for number in services.database.read(ci_reports.followed, repository_id, commit):
            occasion = f"{commit}:{batch:.0f}"
            job = ci_refresh_job(occasion, result.installation.id, repository_id, commit, number)
            services.enqueue(replace(job, delay=BATCH - elapsed))


def _commit_of(services: Services, result: _Result) -> str:
    """Empty for what has not ended, for the app's own check runs, and for the jobs of a workflow run."""
    check = result.check_run
    if check is None:
        return "" if result.state == "pending" else result.sha
    is_outside = check.app is not None and check.app.id != services.identity.id and check.app.slug != "github-actions"
    return check.head_sha if is_outside and result.action == "completed" else ""
