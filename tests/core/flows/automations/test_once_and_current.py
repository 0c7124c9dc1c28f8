"""A rule speaks once for one occasion, and its CI report follows other services' checks."""

import time
from types import SimpleNamespace

from core.flows.automations import outside_checks
from sandbox import acts
from tests.harness import replies


def test_two_labels_added_at_once_run_a_rule_once(app, hub, repo, issue, monkeypatch):
    rule = "event: issues.labeled, if: {label: [bug, question]}, request: 'comment \"Seen\"'"
    app.configure(repo, f"automations: [{{{rule}, allow: [add_issue_comment]}}]")
    app.settle()
    now = time.time()
    with monkeypatch.context() as patch:
        patch.setattr(acts, "time", SimpleNamespace(time=lambda: now))
        hub.maintainer.label(issue, "bug", "question")
    app.settle()
    assert len(replies(issue)) == 1


def test_the_report_follows_a_status(app, hub, repo, pull, monkeypatch):
    monkeypatch.setattr(outside_checks, "BATCH", 0.01)
    app.configure(repo, "automations: [{event: workflow_run.failed, request: why is CI failing}]")
    app.settle()
    hub.ci.status(pull, "coverage", "failure")
    hub.ci.run(pull, {"test": ("failure", "Error: broken")})
    app.settle()
    assert "coverage" in replies(pull)[0]
    hub.ci.status(pull, "coverage", "success")
    app.settle()
    [report] = replies(pull)
    assert "coverage" not in report and "Error: broken" in report
