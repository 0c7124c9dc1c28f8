"""A cancelled job has not failed."""

from tests.core.flows.automations.test_ci_comment import push
from tests.core.flows.automations.test_events import automate
from tests.harness import replies


def test_the_standing_report_says_cancelled(app, repo, pull):
    automate(app, repo, "event: workflow_run.failed, request: why is CI failing")
    push(app, pull, "failure", "Error: broken")
    push(app, pull, "cancelled")
    [report] = replies(pull)
    assert report.startswith("1 check was cancelled on") and "failed" not in report


def test_it_starts_no_report_alone(app, repo, pull):
    automate(app, repo, "event: pull_request.synchronize, request: why is CI failing")
    app.restart(working=False)
    app.hub.writer.push(pull, {"a": "1"})
    app.hub.ci.run(pull, {"test": ("cancelled", "")})
    app.restart()
    app.settle()
    assert replies(pull) == []
