"""Changing a closing's reason, and what `undo` takes back and leaves alone."""

import pytest

from tests.harness import replies


@pytest.mark.parametrize(
    ("before", "words", "after"),
    [("not_planned", "close as completed", "completed"), ("completed", "close as not planned", "not_planned")],
)
def test_a_named_reason_replaces_the_earlier_one_and_undo_puts_that_back(app, hub, issue, before, words, after):
    hub.writer.close(issue, before)
    app.ask(issue, words)
    assert (issue.state, issue.state_reason) == ("closed", after)
    app.ask(issue, "undo")
    assert (issue.state, issue.state_reason) == ("closed", before)


def test_a_plain_close_leaves_the_reason_alone(app, hub, issue):
    hub.writer.close(issue, "not_planned")
    app.ask(issue, "close")
    assert issue.state_reason == "not_planned" and "Already so" in replies(issue)[0]


def test_undo_leaves_what_a_person_has_set_again_on_an_issue(app, hub, repo, issue):
    repo.milestones = ["2.0"]
    repo.issue_types = ["Bug"]
    app.ask(issue, "milestone 2.0, set type Bug and pin")
    for milestone, name, pinned in ((None, None, False), (1, "Bug", True)):
        hub.writer.set_milestone(issue, milestone)
        hub.writer.set_type(issue, name)
        hub.writer.set_pinned(issue, pinned)
    app.ask(issue, "undo")
    assert (issue.milestone, issue.type, issue.pinned) == (1, "Bug", True)
    assert replies(issue)[-1].count("Left alone") == 3


def test_undo_leaves_what_a_person_has_set_again_on_a_pull_request(app, hub, repo, pull):
    hub.maintainer.push(repo, {"a.txt": "a"}, "stable")
    app.ask(pull, "change the base to stable and mark as draft")
    app.click(repo.check_runs[0])
    hub.writer.ready_for_review(pull)
    hub.writer.convert_to_draft(pull)
    hub.writer.edit(pull, base="main")
    hub.writer.edit(pull, base="stable")
    app.ask(pull, "undo")
    assert pull.draft and len(repo.check_runs) == 1 and replies(pull)[-1].count("Left alone") == 2


def test_undo_goes_back_through_its_own_changes(app, repo, issue):
    repo.milestones = ["2.0", "3.0"]
    for words in ("milestone 2.0", "milestone 3.0", "undo", "undo"):
        app.ask(issue, words)
    assert issue.milestone is None


def test_undo_removes_the_comment_that_marks_a_duplicate(app, hub, issue, pull):
    app.ask(pull, f"close as duplicate of #{issue.number}", hub.triager)
    assert pull.state == "closed" and "Duplicate of" in replies(pull)[0]
    app.ask(pull, "undo", hub.triager)
    assert pull.state == "open" and replies(pull) == []


def test_undo_withdraws_a_review_request(app, repo, pull):
    repo.teams = ["core"]
    app.ask(pull, "request a review from @triager and @acme/core")
    assert (pull.requested_reviewers, pull.requested_teams) == (["triager"], ["core"])
    app.ask(pull, "undo")
    assert (pull.requested_reviewers, pull.requested_teams) == ([], [])
