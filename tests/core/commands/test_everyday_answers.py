"""What a maintainer hears when an everyday command meets an awkward thread."""

import time

import pytest

from core.text.label_names import unknown
from tests.harness import reactions, replies


def test_a_reply_that_a_locked_thread_refuses_is_shown_in_a_check_run(app, hub, repo, issue):
    hub.maintainer.lock(issue)
    comment = app.ask(issue, "label nosuch")
    [check] = repo.check_runs
    assert "`nosuch` does not exist" in check.summary and "locked" in check.summary
    assert (check.conclusion, check.buttons) == ("neutral", [])
    assert reactions(comment) == ["confused"] and not replies(issue)


def test_what_shows_itself_in_a_locked_thread_needs_no_check_run(app, hub, repo, issue):
    hub.maintainer.lock(issue)
    hub.inject("error", "POST", "*/reactions", times=None, status=403)
    app.ask(issue, "label bug")
    assert issue.labels == ["bug"] and not repo.check_runs


def test_one_word_approves_in_a_locked_thread_once_the_check_run_is_there(app, hub, repo, pull):
    hub.maintainer.lock(pull)
    assert reactions(app.ask(pull, "merge")) == ["eyes"] and len(repo.check_runs) == 1
    app.sql("UPDATE posts SET sent_at = :at", at=time.time() + 60)
    app.ask(pull, "approve")
    assert not pull.merged and "not yet shown" in repo.check_runs[-1].summary
    app.sql("UPDATE posts SET sent_at = :at", at=time.time() - 60)
    app.ask(pull, "approve")
    assert pull.merged


def test_agreeing_in_other_words_approves_nothing_and_names_the_command(app, pull):
    app.ask(pull, "merge")
    for words in ("yes please", "approved", "approve this PR"):
        app.ask(pull, words)
        assert "approves nothing" in replies(pull)[-1] and "`@countersign approve " in replies(pull)[-1]
    assert not pull.merged


def test_a_triager_is_not_sent_to_fetch_an_id_that_they_cannot_use(app, hub, issue):
    app.ask(issue, "lock", hub.triager)
    app.ask(issue, "pin", hub.triager)
    app.ask(issue, "reject", hub.triager)
    assert "needs write access" in replies(issue)[-1] and "`cancel`" in replies(issue)[-1]


def test_a_void_approval_says_that_someone_pushed(app, hub, repo, pull):
    app.ask(pull, "merge")
    head = hub.stranger.push(pull, {"more.txt": "more"})
    app.click(repo.check_runs[-1])
    assert f"pushed to #{pull.number} since, and its head is now {head[:7]}." in replies(pull)[-1]


def test_a_bare_name_without_the_members_permission_gets_advice(app, pull):
    app.ask(pull, "r? core")
    assert "`core` is no collaborator" in replies(pull)[0] and "`r? @acme/core`" in replies(pull)[0]


def test_an_update_that_is_needless_or_impossible_opens_no_approval(app, hub, repo):
    pull = hub.stranger.open_pull(repo, "Fix", files={"README.md": "theirs"})
    app.ask(pull, "update the branch")
    hub.maintainer.push(repo, {"README.md": "ours"})
    app.ask(pull, "update the branch")
    needless, impossible = replies(pull)
    assert "is up to date with `main`" in needless and "conflicts with `main`" in impossible
    assert not repo.check_runs


@pytest.mark.parametrize(
    ("status", "conclusion", "said"),
    [("completed", "action_required", "`approve the workflow runs`"), ("in_progress", None, "still running")],
)
def test_a_rerun_says_why_there_is_nothing_to_rerun_yet(app, hub, pull, status, conclusion, said):
    run = hub.ci.run(pull, {})
    run.status = status
    run.conclusion = conclusion
    app.ask(pull, "/retest")
    assert said in replies(pull)[0]


def test_undoing_a_reopening_brings_the_reason_back(app, issue):
    for words in ("close as not planned", "reopen", "undo"):
        app.ask(issue, words)
    assert (issue.state, issue.state_reason) == ("closed", "not_planned")


def test_an_unknown_label_is_answered_with_its_group():
    assert unknown("area/zzzzzzzzzz", ["bug", "area/api", "area/cli"]).fix.endswith("`area/api`, `area/cli`.")


def test_a_comment_in_a_discussion_is_undone_at_once(app, hub, repo):
    discussion = hub.stranger.open_discussion(repo, "How?")
    app.ask(discussion, 'comment "Like so."')
    assert len(replies(discussion)) == 1
    app.ask(discussion, "undo")
    assert not replies(discussion) and not repo.check_runs
