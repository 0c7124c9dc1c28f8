"""An order beside other commands, and beside people other than its giver."""

import pytest

from sandbox.state import Rules
from tests.core.flows.orders.time_travel import HOUR, MINUTE, later, standing
from tests.harness import replies


@pytest.fixture(autouse=True)
def required(repo):
    repo.protected["main"] = Rules(checks=["test"])


def order(app, pull, words="merge when green"):
    app.ask(pull, words)
    app.click(pull.repo.check_runs[-1])


def deletions(hub):
    return [call for call in hub.writes if call.method == "DELETE" and "/git/refs/" in call.path]


def test_one_approval_merges_when_green_and_then_deletes_the_branch(app, hub, repo, pull):
    order(app, pull, "merge when green and delete the branch")
    assert "Delete the branch `fix` once #1 is merged" in repo.check_runs[0].summary
    assert "without merging" not in repo.check_runs[0].summary
    app.restart()
    later(app, MINUTE)
    assert "fix" in repo.branches
    hub.ci.check(pull, "test")
    app.settle()
    assert pull.merged and "fix" not in repo.branches and len(deletions(hub)) == 1 and not standing(app)
    [reply] = replies(pull)
    assert reply.count("**Done:**") == 2


@pytest.mark.parametrize("words", ["Wait, this breaks Windows.", "@countersign cancel merge"])
def test_the_deletion_goes_with_its_merge(app, hub, repo, pull, words):
    order(app, pull, "merge when green and delete the branch")
    hub.writer.comment(pull, words)
    later(app, MINUTE)
    assert not standing(app) and len(replies(pull)) == 2 and replies(pull)[0].count("**Disarmed:**") == 2
    hub.ci.check(pull, "test")
    hub.maintainer.merge(pull)
    later(app, HOUR)
    assert "fix" in repo.branches


@pytest.mark.parametrize("is_gone", [True, False])
def test_a_branch_that_is_gone_or_has_moved_since_the_merge_is_not_deleted(app, hub, repo, pull, is_gone):
    order(app, pull, "merge when green and delete the branch")
    hub.delivery_mode = "hold"
    hub.ci.check(pull, "test")
    hub.maintainer.merge(pull)
    if is_gone:
        del repo.branches["fix"]
    else:
        hub.writer.push(repo, {"more.py": ""}, "fix")
    later(app, HOUR)
    assert not deletions(hub) and not standing(app)
    assert ("is already gone" if is_gone else "Now: The branch `fix` is at") in replies(pull)[0]


def test_a_thread_that_closes_later_is_not_locked_now(app, issue):
    app.ask(issue, 'close in 3 days and lock and comment "Is it still so?"')
    assert not issue.locked and standing(app) == ["armed"]
    assert "Is it still so?" in replies(issue)[0] and "comes after the closing of #1" in replies(issue)[1]


def test_no_merge_is_offered_for_a_head_that_the_same_request_replaces(app, hub, repo, pull):
    hub.maintainer.push(repo, {"other.py": ""})
    order(app, pull, "update the branch and merge when green")
    [reply] = replies(pull)
    assert "Ask for it again once the branch is updated" in reply and not standing(app)


@pytest.mark.parametrize(
    ("login", "words", "stops"),
    [
        ("stranger", "Please don't merge yet, I found a bug.", True),
        ("triager", "Hold on, this needs a changelog entry.", True),
        ("stranger", "Thanks! I can't wait. When is the next release?", False),
        ("passer-by", "Do not merge this.", False),
    ],
)
def test_its_author_or_a_triager_can_call_a_merge_off(app, hub, repo, login, words, stops):
    pull = hub.stranger.open_pull(repo, "Fix it", fork=True)
    order(app, pull)
    hub.person(login).comment(pull, words)
    hub.ci.check(pull, "test")
    app.settle()
    assert pull.merged is not stops and not standing(app)
    assert ("may be an objection" in replies(pull)[-1]) is stops


def test_it_says_once_that_workflows_wait_for_approval(app, hub, repo):
    pull = hub.stranger.open_pull(repo, "Fix it", fork=True)
    run = hub.ci.run(pull, {"test": (None, "")})
    run.status = "completed"
    run.conclusion = "action_required"
    order(app, pull)
    later(app, HOUR)
    _, alert = replies(pull)
    assert "`@countersign approve the workflow runs`" in alert
    app.ask(pull, "approve the workflow runs")
    app.click(repo.check_runs[-1])
    hub.ci.finish(run, "")
    later(app, HOUR)
    assert pull.merged


def test_classic_branch_protection_requires_checks_too(app, hub, repo, pull):
    repo.protected["main"] = Rules(checks=["test"], classic=True)
    hub.ci.check(pull, "lint")
    order(app, pull)
    later(app, HOUR)
    app.ask(pull, "status")
    assert "Required checks have not started: `test`" in replies(pull)[-1]
    hub.ci.status(pull, "test")
    app.settle()
    assert pull.merged


def test_it_says_when_no_check_comes(app, repo, pull):
    repo.protected.clear()
    order(app, pull)
    later(app, 5 * MINUTE)
    assert len(replies(pull)) == 1
    later(app, HOUR)
    assert "No check has succeeded" in replies(pull)[1] and standing(app) == ["armed"]


def test_the_reply_names_the_command_that_withdraws_only_its_order(app, repo, pull):
    app.ask(pull, "merge when green and remind me tomorrow")
    assert "`@countersign cancel reminder`" in replies(pull)[0]
    app.ask(pull, "cancel reminder")
    app.click(repo.check_runs[0])
    assert standing(app) == ["armed"] and "`@countersign cancel merge`" in replies(pull)[0]


def test_whoever_cannot_withdraw_an_order_is_told_that_it_stands(app, hub, pull):
    order(app, pull)
    app.ask(pull, "cancel", hub.triager)
    assert "This order still stands: Merge #1 when it is green" in replies(pull)[-1]


def test_a_merge_by_hand_ends_the_order_with_no_further_comment(app, hub, repo, pull):
    order(app, pull)
    repo.protected.clear()
    hub.maintainer.merge(pull)
    app.settle()
    [reply] = replies(pull)
    assert "#1 is already merged" in reply and not standing(app)


def test_a_backport_that_github_refuses_holds_up_no_other(app, hub, repo, pull):
    repo.protected.clear()
    for branch in ("1.x", "2.x"):
        hub.maintainer.push(repo, {"VERSION": branch}, branch)
    hub.maintainer.merge(pull)
    hub.inject("error", "POST", "*/git/refs", status=422)
    order(app, pull, "backport to 1.x and 2.x")
    assert [each.base for each in repo.pulls] == ["main", "2.x"]


@pytest.mark.parametrize(
    ("words", "advice"),
    [("don't merge", "cancel merge"), ("keep this open", "cancel close")],
)
def test_a_second_thought_that_is_no_command_gets_the_way_to_withdraw(app, pull, words, advice):
    app.ask(pull, words)
    assert advice in replies(pull)[0]
