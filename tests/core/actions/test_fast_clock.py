"""The app's clock runs 20 minutes fast for a moment, and is then corrected."""

import sys
import time
from contextlib import contextmanager

import pytest

from core.store import jobs
from tests.harness import reactions, replies

PACES = {"default": "{}", "the operator's": "pace: {per_second: 1, burst: 20}"}


@contextmanager
def fast_clock(*modules):
    """For these modules alone, so that the sandbox keeps the right time."""

    class Fast:
        def __getattr__(self, name):
            return getattr(time, name)

        def time(self):
            return time.time() + 20 * 60

    with pytest.MonkeyPatch.context() as patch:
        for module in modules:
            patch.setattr(sys.modules[module], "time", Fast())
        yield


@pytest.mark.parametrize("pace", PACES)
def test_writes_go_on(launch, hub, issue, pace):
    app = launch(policy=PACES[pace])
    with fast_clock("core.store.pacing"):
        app.ask(issue, "label bug")
    hub.maintainer.comment(issue, "@countersign label question")
    app.settle(timeout=15)
    assert issue.labels == ["bug", "question"]


def test_a_delivery_that_was_stored_then_is_run(app, hub, issue):
    app.restart(working=False)
    with fast_clock("core.store.jobs"):
        hub.maintainer.comment(issue, "@countersign label bug")
    app.restart()
    app.settle(timeout=15)
    assert issue.labels == ["bug"]


def test_a_lease_from_then_runs_out_in_its_usual_time(app, hub, issue, monkeypatch):
    monkeypatch.setattr(jobs, "LEASE", 1.0)
    app.restart(working=False)
    hub.maintainer.comment(issue, "@countersign label bug")
    [(job_id,)] = app.rows("SELECT id FROM jobs WHERE kind = 'mention'")
    app.sql("UPDATE jobs SET state = 'queued' WHERE id = :id", id=job_id)
    with fast_clock("core.store.jobs"):
        assert app.database.write(jobs.claim, job_id, "quick")  # by a worker that then dies
    app.restart()
    app.settle(timeout=15)
    assert issue.labels == ["bug"]


def test_a_rate_limit_from_then_keeps_its_length(app, hub, issue):
    hub.inject("secondary_limit", "POST", "*/labels", seconds=2)
    with fast_clock("core.store.pacing"):
        hub.maintainer.comment(issue, "@countersign label bug")
        hub.wait_for(lambda: app.rows("SELECT id FROM installations WHERE paused_until > 0"))
    app.settle(timeout=15)
    assert issue.labels == ["bug"]


@pytest.mark.parametrize("fault", ["error", "error_after"])
@pytest.mark.parametrize("text", ['comment "Seen"', "help"])
def test_a_write_in_doubt_from_then_is_made_once(app, hub, issue, text, fault):
    app.ask(issue, "label bug")
    injected = hub.inject(fault, "POST", "*/comments")
    with fast_clock("core.actions.execute", "core.store.posts"):
        comment = hub.maintainer.comment(issue, f"@countersign {text}")
        hub.wait_for(lambda: injected.hits)
    app.settle(timeout=15)
    assert len(replies(issue)) == 1
    assert text == "help" or reactions(comment) == ["+1"]


def test_a_comment_in_doubt_is_found_while_the_clock_is_still_fast(app, hub, issue):
    hub.inject("error_after", "POST", "*/comments")
    with fast_clock("core.actions.execute", "core.store.clock"):
        app.ask(issue, 'comment "Seen"')
    assert len(replies(issue)) == 1
