"""A typo in the config stops the writes, and loses nothing that the last valid config listened for."""

import pytest

from core.flows.automations import events
from tests.core.flows.automations.test_events import automate
from tests.harness import replies
from tests.webapp.process import until

RULE = "event: issues.opened, request: label bug"
TYPO = "slash_comands: true\n"


@pytest.fixture(autouse=True)
def quick_looks(monkeypatch):
    monkeypatch.setattr(events, "_LOOK_AGAIN", 0.05)


def test_a_rule_runs_once_the_config_is_mended(app, hub, repo):
    automate(app, repo, RULE)
    automate(app, repo, RULE, more=TYPO)
    issue = hub.stranger.open_issue(repo, "It crashes")
    until(lambda: app.rows("SELECT 1 FROM jobs WHERE kind = 'activity' AND scheduled_at > created_at"))
    assert issue.labels == []
    app.configure(repo, f"automations: [{{{RULE}}}]")
    app.settle()
    assert issue.labels == ["bug"]


def test_an_event_does_not_wait_for_ever(app, hub, repo, monkeypatch):
    monkeypatch.setattr(events, "PATIENCE", 0.2)
    automate(app, repo, RULE)
    automate(app, repo, RULE, more=TYPO)
    issue = hub.stranger.open_issue(repo, "It crashes")
    app.settle()
    assert issue.labels == []


@pytest.mark.parametrize("was_on", [True, False])
def test_a_slash_command_is_told_of_the_typo_if_it_worked_before(app, hub, repo, issue, was_on):
    automate(app, repo, RULE, more=f"slash_commands: {was_on}")
    automate(app, repo, RULE, more=TYPO)
    hub.maintainer.comment(issue, "/close")
    hub.stranger.comment(issue, "/close")
    app.settle()
    assert issue.state == "open"
    assert ["slash_comands" in reply for reply in replies(issue)] == [True] * was_on


def test_config_names_the_labels_and_the_file_that_rules_lack(app, repo, issue):
    more = "stale: {label: inactive}\nshortcuts: {ok: label bug and label acepted}"
    rules = ["event: issues.opened, request: label needs-triag", "event: pull_request.opened, request: label by paths"]
    automate(app, repo, *rules, more=more)
    app.ask(issue, "config")
    [reply] = replies(issue)
    assert all(f"`{name}` does not exist" in reply for name in ("inactive", "acepted", "needs-triag"))
    assert "`bug` does not exist" not in reply and "no `.github/labeler.yml`" in reply
