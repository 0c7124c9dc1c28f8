"""`approve` and `reject` with no id."""

import pytest

from tests.harness import reactions, replies


@pytest.fixture
def check(app, repo, pull):
    app.ask(pull, "merge")
    return repo.check_runs[0]


def offers(thread, check):
    return f"`@countersign approve {check.external_id}`: " in replies(thread)[-1]


@pytest.mark.parametrize(("words", "merged"), [("approve", True), ("Approve, thanks!", True), ("reject", False)])
def test_the_only_waiting_approval_needs_no_id(app, hub, pull, check, words, merged):
    assert f"approve {check.external_id}" in replies(pull)[0]
    comment = app.ask(pull, words, hub.writer)
    assert pull.merged is merged and check.buttons == [] and reactions(comment) == ["+1"]


def test_in_a_discussion(app, hub, repo, pull):
    discussion = hub.maintainer.open_discussion(repo, "Shall we ship it?")
    app.ask(discussion, f"merge #{pull.number}")
    app.ask(discussion, "approve")
    assert pull.merged


def test_other_words_never_approve(app, pull, check):
    for words in ("yes", "/approve", "/approve no-issue", "/lgtm", "ok", "approve this PR", "approve if CI passes"):
        app.ask(pull, words)
        assert not pull.merged and check.buttons == ["approve", "reject"], words
    assert "with no slash" in replies(pull)[2]


def test_two_that_wait_are_listed(app, repo, pull, check):
    app.ask(pull, "release v1.0.0")
    app.ask(pull, "approve")
    assert not pull.merged and not repo.releases
    assert offers(pull, check) and repo.check_runs[1].external_id in replies(pull)[-1]

    app.click(repo.check_runs[1], "reject")
    app.ask(pull, "approve")
    assert pull.merged


def test_an_approval_in_another_thread_is_not_meant(app, issue, pull, check):
    app.ask(issue, "approve")
    assert not pull.merged and "Nothing waits in this thread" in replies(issue)[0]


def test_one_that_took_the_place_of_another_needs_its_id(app, hub, repo, pull, check):
    app.ask(pull, "cancel")
    app.ask(pull, "squash and merge")
    app.ask(pull, "approve", hub.writer)
    assert not pull.merged and "took the place" in replies(pull)[-1] and offers(pull, repo.check_runs[1])


def test_what_an_automation_proposed_needs_its_id(app, hub, repo):
    app.configure(repo, "automations: [{event: pull_request.opened, request: merge}]")
    pull = hub.writer.open_pull(repo, "Fix", files={"a.py": "a = 1\n"}, branch="fix")
    app.settle()
    app.ask(pull, "approve")
    assert not pull.merged and "An automation proposed" in replies(pull)[-1] and offers(pull, repo.check_runs[0])


def test_a_comment_from_before_the_proposal_approves_nothing(app, hub, repo, pull):
    app.restart(working=False)
    hub.maintainer.comment(pull, "@countersign merge")
    hub.drain()
    hub.delivery_mode = "hold"
    hub.maintainer.comment(pull, "@countersign approve")
    app.restart()
    app.settle()
    hub.release_held()
    hub.drain()
    app.settle()
    assert not pull.merged and "not yet shown" in replies(pull)[-1]


def test_a_retried_job_finishes_the_approval_that_it_decided(app, hub, pull, check):
    hub.inject("error_after", "PUT", "*/merge")
    comment = app.ask(pull, "approve")
    assert pull.merged and reactions(comment) == ["+1"] and len(replies(pull)) == 1
