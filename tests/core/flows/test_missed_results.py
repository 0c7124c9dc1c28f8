"""Another service's check ends while the app is down, and a CI report has to follow it."""

import pytest

from core.flows import catch_up
from core.flows.automations import outside_checks
from tests.core.flows.test_catch_up import fetched, run_chores
from tests.harness import replies


@pytest.fixture
def report(app, hub, repo, pull, monkeypatch):
    monkeypatch.setattr(outside_checks, "BATCH", 0.01)
    app.configure(repo, "automations: [{event: workflow_run.failed, request: why is CI failing}]")
    run_chores(app)
    hub.ci.status(pull, "coverage", "failure")
    hub.ci.run(pull, {"test": ("failure", "Error: broken")})
    app.settle()
    assert "coverage" in replies(pull)[0]


def test_the_latest_results_are_fetched_after_the_requests(app, hub, pull, report, monkeypatch):
    monkeypatch.setattr(catch_up, "MOST_RESULTS", 1)
    hub.delivery_mode = "fail"
    hub.ci.status(pull, "coverage", "pending")
    hub.ci.status(pull, "coverage", "success")
    hub.maintainer.comment(pull, "@countersign label bug")
    result, request = hub.deliveries[-2:]
    hub.delivery_mode = "send"
    run_chores(app)
    assert pull.labels == ["bug"] and "coverage" not in replies(pull)[0]
    numbers = [call.path.rpartition("/")[2] for call in hub.calls if call.path in fetched(hub)]
    assert numbers == [str(request.id), str(result.id)]


def test_none_is_fetched_where_no_report_follows(app, hub, pull):
    run_chores(app)
    hub.delivery_mode = "fail"
    hub.ci.status(pull, "coverage", "success")
    hub.delivery_mode = "send"
    run_chores(app)
    assert not fetched(hub)
