"""A typo in the config stops the writes, and whoever asks for one is told of it."""

import pytest
from structlog.testing import capture_logs

from tests.core.flows.automations.test_events import automate
from tests.harness import replies

RULE = "event: issues.opened, request: label bug"
TYPO = "slash_comands: true\n"


def test_an_event_is_logged_and_is_not_made_up_for(app, hub, repo):
    automate(app, repo, RULE)
    automate(app, repo, RULE, more=TYPO)
    with capture_logs() as lines:
        issue = hub.stranger.open_issue(repo, "It crashes")
        app.settle()
    assert any(line["event"] == "config_invalid" and "slash_comands" in line["cause"] for line in lines)
    automate(app, repo, RULE)
    assert issue.labels == []


@pytest.mark.parametrize("line", ["/close", "/accept"])
@pytest.mark.parametrize("was_on", [True, False])
def test_a_slash_command_is_told_of_the_typo_if_it_worked_before(app, hub, repo, issue, was_on, line):
    automate(app, repo, RULE, more=f"slash_commands: {was_on}\nshortcuts: {{accept: label bug}}")
    automate(app, repo, RULE, more=TYPO)
    hub.maintainer.comment(issue, line)
    hub.stranger.comment(issue, line)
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
