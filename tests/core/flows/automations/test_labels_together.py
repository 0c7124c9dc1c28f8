"""Labels that come together, or with the issue itself."""

import itertools
import time
from types import SimpleNamespace

import pytest

from sandbox import acts
from tests.harness import replies

SAYS = "request: 'comment \"Seen\"', allow: [add_issue_comment]"


@pytest.fixture
def ticking(app, repo, issue, monkeypatch):
    """A rule on two labels. GitHub stamps each change of a thread a second after the last."""
    app.configure(repo, f"automations: [{{event: issues.labeled, if: {{label: [bug, question]}}, {SAYS}}}]")
    app.settle()
    seconds = itertools.count(int(time.time()))
    monkeypatch.setattr(acts, "time", SimpleNamespace(time=lambda: next(seconds)))


@pytest.mark.parametrize("order", [list, reversed])
def test_labels_added_together_run_a_rule_once_whatever_their_times(app, hub, issue, ticking, order):
    hub.delivery_mode = "hold"
    hub.maintainer.label(issue, "bug", "question")
    for delivery in [*order(hub.held), *hub.held]:
        hub.redeliver(delivery, True)
    app.settle()
    assert len(replies(issue)) == 1


def test_labels_added_one_after_the_other_run_it_for_each(app, hub, issue, ticking):
    with hub.changing():
        hub.maintainer.label(issue, "bug")
        hub.maintainer.label(issue, "question")
    app.settle()
    assert len(replies(issue)) == 2


def test_a_rule_on_new_issues_sees_a_templates_labels(app, hub, repo):
    app.configure(repo, f"automations: [{{event: issues.opened, if: {{without_label: '*'}}, {SAYS}}}]")
    app.settle()
    issues = [hub.stranger.open_issue(repo, "It crashes", labels=labels) for labels in ([], ["bug"])]
    app.settle()
    assert [len(replies(issue)) for issue in issues] == [1, 0]
