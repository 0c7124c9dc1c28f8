"""`cancel merge`, `cancel backport to 1.x` and their like stop what they name, and leave the rest."""

import pytest

from tests.core.flows.orders.time_travel import DAY, MINUTE, later, standing
from tests.harness import replies


@pytest.fixture
def branches(hub, repo):
    for branch in ("1.x", "2.x", "3.x"):
        hub.maintainer.push(repo, {"VERSION": branch}, branch)


def bases(repo):
    return sorted(pull.base for pull in repo.pulls[1:])


def approve_all(app, repo):
    for check in [check for check in repo.check_runs if "approve" in check.buttons]:
        app.click(check)


def test_a_merge_that_waits_for_approval_is_cancelled_without_the_orders_beside_it(app, hub, repo, pull, branches):
    app.ask(pull, "merge when green and delete the branch and backport to 1.x and remind me tomorrow")
    app.ask(pull, "cancel merge")
    [check] = repo.check_runs
    assert check.buttons == [] and standing(app) == ["armed", "armed"]
    assert "Cancelled: Merge #1" in replies(pull)[1] and "Cancelled: Delete" in replies(pull)[1]
    app.click(check)
    hub.maintainer.merge(pull)
    later(app, DAY + MINUTE)
    approve_all(app, repo)
    assert "fix" in repo.branches and bases(repo) == ["1.x"] and "asked me to remind you" in "".join(replies(pull))


def test_cancelling_a_reminder_is_no_objection_to_a_merge_and_cancels_no_comment(app, repo, pull):
    app.ask(pull, 'merge and comment "Merged" and remind me tomorrow')
    app.ask(pull, "cancel reminder")
    app.click(repo.check_runs[0])
    assert pull.merged and not standing(app) and "says:\n\nMerged" in replies(pull)[-1]


def test_one_branch_of_an_order_is_withdrawn_and_the_merge_order_stands(app, hub, repo, pull, branches):
    app.ask(pull, "merge when green and backport to 1.x, 2.x and 3.x")
    app.click(repo.check_runs[0])
    app.ask(pull, "cancel backport to 1.x and 3.x")
    assert "backport of #1 to `1.x`, `3.x` once" in replies(pull)[-1]
    app.ask(pull, "cancel the 1.x backport")
    assert "no standing order or proposal for a backport to `1.x` here" in replies(pull)[-1]
    assert "**Standing order:** Propose the backport of #1 to `2.x`" in replies(pull)[0]
    hub.ci.check(pull, "test")
    later(app, MINUTE)
    later(app, MINUTE)
    approve_all(app, repo)
    assert pull.merged and bases(repo) == ["2.x"]


def test_one_branch_is_taken_out_of_an_approval(app, hub, repo, pull, branches):
    hub.maintainer.merge(pull)
    app.ask(pull, "backport to 1.x and 2.x")
    app.ask(pull, "cancel backport 1.x")
    [check] = repo.check_runs
    assert "into `1.x`" not in check.summary and "into `2.x`" in check.summary
    app.click(check)
    assert bases(repo) == ["2.x"] and check.conclusion == "success"


def test_a_cancel_waits_for_a_backport_that_is_still_being_worked_out(app, hub, repo, pull, branches):
    hub.maintainer.merge(pull)
    slow = hub.inject("hang", "GET", "*/git/trees/*", seconds=0.3)
    hub.maintainer.comment(pull, "@countersign backport to 1.x")
    hub.wait_for(lambda: slow.hits)
    app.ask(pull, "cancel backport")
    assert "Cancelled: Backport #1" in "".join(replies(pull))
    assert not any(check.buttons for check in repo.check_runs)


def test_a_branch_that_two_people_and_a_rule_name_is_proposed_once(app, hub, repo, pull, branches):
    app.configure(repo, "automations: [{event: pull_request.merged, request: backport to 1.x and 3.x}]")
    app.ask(pull, "backport to 1.x")
    app.ask(pull, "backport to 1.x and 2.x", hub.writer)
    hub.maintainer.merge(pull)
    app.settle()
    assert "".join(replies(pull)).count("as a pull request into") == 3
    approve_all(app, repo)
    assert bases(repo) == ["1.x", "2.x", "3.x"]
