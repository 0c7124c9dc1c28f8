"""Undo, by comment and by button."""

from tests.harness import replies


def test_it_walks_back_one_request_at_a_time(app, issue):
    app.ask(issue, "label bug")
    app.ask(issue, "unlabel bug, label question and assign me")
    app.ask(issue, "undo")
    assert (issue.labels, issue.assignees) == (["bug"], [])
    app.ask(issue, "undo")
    assert issue.labels == [] and replies(issue) == []
    app.ask(issue, "undo")
    assert "nothing to undo" in replies(issue)[0]


def test_it_leaves_what_was_there_before_or_changed_since(app, hub, issue):
    hub.writer.label(issue, "bug")
    app.ask(issue, "label bug and question")
    hub.writer.unlabel(issue, "question")
    hub.writer.label(issue, "question")
    app.ask(issue, "undo")
    assert issue.labels == ["bug", "question"] and "Left alone" in replies(issue)[0]


def test_deleting_a_comment_passes_the_gate_and_can_be_tried_again(app, repo, issue):
    app.configure(repo, "require_approval: {delete_issue_comment: true}")
    app.ask(issue, 'comment "Oops"')
    app.ask(issue, "undo")
    app.ask(issue, "cancel")
    assert "Oops" in replies(issue)[0]
    app.ask(issue, "undo")
    app.click(repo.check_runs[1])
    assert not any("says:" in reply for reply in replies(issue))


def test_after_a_rejected_undo_the_next_goes_further_back(app, repo, issue):
    app.configure(repo, "require_approval: {delete_issue_comment: true}")
    app.ask(issue, "label bug")
    app.ask(issue, 'comment "Oops"')
    app.ask(issue, "undo")
    app.click(repo.check_runs[0], "reject")
    app.ask(issue, "undo")
    assert issue.labels == [] and len(repo.check_runs) == 1
    assert "Oops" in replies(issue)[0]


def test_the_button_reopens_once_however_often_it_is_pressed(app, hub, repo, issue):
    app.configure(repo, "require_approval: {close_issue: true}")
    app.ask(issue, "close")
    app.click(repo.check_runs[0])
    assert repo.check_runs[0].buttons == ["undo"]
    app.click(repo.check_runs[0], "undo", hub.triager)
    assert issue.state == "closed"
    hub.writer.click(repo.check_runs[0], "undo")
    app.click(repo.check_runs[0], "undo", hub.writer)
    assert [event.event for event in issue.events] == ["closed", "reopened"]


def test_a_branch_comes_back_and_a_merge_does_not(app, repo, pull):
    head = pull.head_sha
    app.ask(pull, "merge and delete the branch")
    app.click(repo.check_runs[0])
    app.ask(pull, "undo")
    app.click(repo.check_runs[1])
    assert repo.branches["fix"] == head and pull.merged
    assert "cannot be undone: Merge #1" in replies(pull)[1]


def test_a_title_comes_back(agent, model, repo, issue):
    model.judge = lambda state, key: {"issue-triage": 0.9}.get(key)
    model.script = [[("update_issue", {"title": "Crash on start"}), ("finish", {})]]
    agent.ask(issue, "give this a better title")
    agent.click(repo.check_runs[0])
    assert issue.title == "Crash on start"
    agent.click(repo.check_runs[0], "undo")
    assert issue.title == "It crashes"
