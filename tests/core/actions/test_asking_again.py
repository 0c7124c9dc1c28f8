"""A second request while the first one's approval waits, and what `approve` then means."""

import pytest

from tests.harness import reactions, replies


def test_a_merge_ends_the_approval_of_another_kind_of_merge(app, repo, pull):
    app.ask(pull, "merge")
    app.ask(pull, "squash and merge")
    app.ask(pull, "release v1.0.0")
    merge, squash, release = repo.check_runs
    app.click(squash)
    assert pull.merged and merge.buttons == [] and release.buttons == ["approve", "reject"]
    assert "No longer needed" in replies(pull)[0] and len(replies(pull)) == 3


def test_whoever_withdrew_one_approval_needs_no_id_for_the_next(app, pull):
    for words in ("merge", "cancel", "squash and merge", "approve"):
        app.ask(pull, words)
    assert pull.merge_method == "squash"


def test_a_void_approve_gets_no_thumbs_up_and_the_next_needs_no_id(app, hub, pull):
    app.ask(pull, "merge")
    hub.writer.push(pull, {"more.py": "more = 1\n"})
    comment = app.ask(pull, "approve", hub.writer)
    assert reactions(comment) == ["confused"] and "did not go through" in replies(pull)[-1]
    app.ask(pull, "merge")
    assert reactions(app.ask(pull, "approve", hub.writer)) == ["+1"] and pull.merged


def test_an_approve_whose_write_fails_gets_no_thumbs_up(app, hub, pull):
    app.ask(pull, "merge")
    hub.inject("error", "PUT", "*/merge", status=405, times=None)
    assert reactions(app.ask(pull, "approve")) == ["confused"] and not pull.merged


def test_from_another_thread_it_gets_a_reply(app, hub, repo, issue, pull):
    app.ask(pull, "merge")
    hub.inject("error", "PUT", "*/merge", status=405, times=None)
    comment = app.ask(issue, f"approve {repo.check_runs[0].external_id}")
    assert reactions(comment) == [] and "says what came of it" in replies(issue)[0]


def test_the_same_request_opens_no_second_approval(app, hub, repo, pull):
    app.ask(pull, "merge")
    app.ask(pull, "please merge this", hub.writer)
    [check] = repo.check_runs
    assert "Already waiting" in replies(pull)[1] and f"approve {check.external_id}" in replies(pull)[1]
    app.ask(pull, "approve")
    assert pull.merged and check.buttons == []


@pytest.mark.parametrize("change", ["push", "objection"])
def test_one_that_can_no_longer_go_through_is_replaced(app, hub, repo, pull, change):
    app.ask(pull, "merge")
    if change == "push":
        hub.writer.push(pull, {"more.py": "more = 1\n"})
    else:
        hub.writer.comment(pull, "Please don't merge this yet.")
    app.ask(pull, "merge")
    old, new = repo.check_runs
    assert old.buttons == [] and "Replaced" in replies(pull)[0]
    app.ask(pull, "approve")
    assert not pull.merged and "took the place" in replies(pull)[-1] and old.external_id not in replies(pull)[-1]
    app.ask(pull, f"approve {new.external_id}")
    assert pull.merged


def test_prows_review_commands_leave_a_merge_waiting(app, hub, pull):
    app.ask(pull, "merge")
    hub.writer.comment(pull, "/lgtm\n/approve")
    app.ask(pull, "approve")
    assert pull.merged


def test_cancel_points_to_what_someone_else_asked_for(app, hub, repo, pull):
    app.ask(pull, "merge", hub.triager)
    app.ask(pull, "merge")
    app.ask(pull, "cancel")
    assert f"reject {repo.check_runs[0].external_id}" in replies(pull)[-1]


def test_a_release_that_is_asked_for_again_takes_the_newer_commit(app, hub, repo, issue):
    app.ask(issue, "release v1.0.0")
    app.ask(issue, "release v1.0.0")
    assert len(repo.check_runs) == 1
    newer = hub.maintainer.push(repo, {"fix.py": "fixed = True\n"})
    app.ask(issue, "release v1.0.0")
    old, new = repo.check_runs
    app.click(new)
    assert old.buttons == [] and repo.releases[0].target_commitish == newer
