"""A write that may report an earlier one does not happen before it."""

import pytest

from tests.core.workers.scripts import FINISH, LABEL, answer, rates
from tests.harness import replies

RENAME = ("update_issue", {"title": "Crash on start"})
DONE = ("add_issue_comment", {"body": "Done, renamed."})


def said(thread, words):
    """In a comment of its own, not in the preview of one."""
    return any(words in reply and "Comment on" not in reply for reply in replies(thread))


@pytest.mark.parametrize("button", ["approve", "reject"])
def test_a_models_writes_after_a_waiting_one_wait_with_it(agent, model, repo, issue, button):
    model.script, model.judge = [[RENAME, DONE, LABEL, FINISH]], rates("issue-triage")
    agent.ask(issue, "give this a better title, and sort it out")
    assert not said(issue, "Done, renamed.") and issue.labels == []
    [check] = repo.check_runs
    agent.click(check, button)
    approved = button == "approve"
    assert [issue.title == "Crash on start", said(issue, "Done, renamed."), issue.labels == ["bug"]] == [approved] * 3


def test_an_answer_beside_a_rejected_write_says_that_it_was_only_proposed(agent, model, repo, issue):
    model.script, model.judge = [[RENAME, *answer("Done, renamed.")]], rates("issue-triage")
    agent.ask(issue, "what is this about? Give it a better title")
    agent.click(repo.check_runs[0], "reject")
    answers = [reply for reply in replies(issue) if "Done, renamed." in reply]
    assert answers and all("only proposed" in reply for reply in answers)


def test_a_commands_comment_waits_for_what_comes_before_it_and_its_label_does_not(app, repo, issue):
    app.configure(repo, "require_approval: {close_issue: true}")
    app.ask(issue, 'close and label bug and comment "Closed, thanks."')
    assert issue.labels == ["bug"] and not said(issue, "Closed, thanks.")
    app.click(repo.check_runs[0])
    assert issue.state == "closed" and said(issue, "Closed, thanks.")


def test_a_dry_run_says_that_it_would_wait(app, repo, issue):
    app.configure(repo, "dry_run: true\nrequire_approval: {close_issue: true}")
    app.ask(issue, 'close and comment "Closed, thanks."')
    assert replies(issue)[0].count("Would wait") == 2


def test_a_stale_warning_does_not_wait_for_those_on_other_issues(app, hub, repo):
    other, own = (hub.stranger.open_issue(repo, title) for title in ("Older", "Old"))
    request = hub.maintainer.comment
    app.settle()
    app.restart(working=False)
    request(own, "@countersign stale")
    for age, each in ((200, other), (100, own)):
        each.updated_at -= age * 24 * 3600
    app.restart()
    app.settle()
    assert [(each.plan.target, each.state) for each in app.story().actions] == [
        (other.number, "waiting"),
        (own.number, "done"),
    ]
