"""What happens between an order and its time."""

import pytest

from sandbox.state import Rules
from tests.core.flows.orders.test_merge_when_green import order
from tests.core.flows.orders.time_travel import DAY, HOUR, MINUTE, later, standing
from tests.harness import reactions, replies


@pytest.fixture
def required(repo):
    repo.protected["main"] = Rules(checks=["test"])


@pytest.mark.parametrize(("hours", "merges"), [(71, True), (73, False)])
def test_the_wait_for_a_re_run_counts_from_the_failure(app, hub, pull, required, hours, merges):
    hub.ci.check(pull, "test", None)
    order(app, pull)
    later(app, 70 * HOUR)
    hub.ci.check(pull, "test", "failure")
    later(app, hours * HOUR)
    hub.ci.check(pull, "test")
    app.settle()
    assert pull.merged == merges and not standing(app)


def test_a_required_check_that_never_starts_is_told_of(app, hub, pull, required):
    hub.ci.check(pull, "lint", None)
    order(app, pull)
    later(app, HOUR)
    assert len(replies(pull)) == 1  # it may come after the one that runs
    hub.ci.check(pull, "lint")
    later(app, HOUR)
    assert "Required checks have not started: `test`" in replies(pull)[1] and standing(app) == ["armed"]


@pytest.mark.parametrize(("title", "merges"), [("WIP: Fix the crash", False), ("Draft the notes on wiping", True)])
def test_a_title_can_be_a_hold(app, hub, pull, required, title, merges):
    order(app, pull)
    hub.writer.edit(pull, title=title)
    hub.ci.check(pull, "test")
    app.settle()
    assert pull.merged == merges and not standing(app)


@pytest.mark.parametrize(
    ("words", "merges"), [("LGTM, one nit for later", True), ("LGTM once the typo is fixed", False)]
)
def test_the_awaited_review_disarms_it_only_with_a_reservation(app, hub, repo, pull, words, merges):
    repo.protected["main"] = Rules(checks=["test"], reviews=1)
    hub.ci.check(pull, "test")
    order(app, pull)
    hub.maintainer.review(pull, words, "APPROVED")
    app.settle()
    assert pull.merged == merges and not standing(app)


def test_an_objection_that_no_webhook_told_of_soon_takes_it_out_of_the_queue(app, hub, repo, pull):
    repo.protected["main"] = Rules(checks=["test"], merge_queue=True)
    hub.ci.check(pull, "test")
    order(app, pull)
    later(app, 2 * HOUR)
    hub.delivery_mode = "hold"
    hub.writer.comment(pull, "Wait, this breaks the build.")
    later(app, 31)
    assert not pull.queued and not standing(app)


def test_status_shows_what_a_reminder_is_about_and_calls_nobody(app, issue):
    app.ask(issue, "remind me tomorrow to ask @writer about the logs")
    app.ask(issue, "status")
    assert "UTC `to ask @writer about the logs`" in replies(issue)[1]


def test_a_reminder_is_refused_in_a_locked_thread_unless_the_request_unlocks_it(app, hub, repo, issue):
    hub.maintainer.lock(issue)
    comment = app.ask(issue, "remind me tomorrow")
    assert not standing(app) and reactions(comment) == ["confused"] and "#1 is locked" in repo.check_runs[0].summary
    app.ask(issue, "unlock and remind me tomorrow")
    assert standing(app) == ["armed"]


def test_a_lock_beside_a_reminder_is_left_out(app, issue):
    app.ask(issue, "lock and remind me tomorrow")
    assert not issue.locked and "was not locked" in replies(issue)[0]


def test_a_reminder_in_a_thread_that_was_locked_since_goes_into_the_earlier_reply(app, hub, issue):
    app.ask(issue, "remind me tomorrow to check the logs")
    hub.maintainer.lock(issue)
    later(app, DAY + MINUTE)
    [reply] = replies(issue)
    assert "⏰ @maintainer, on " in reply and "remind you to check the logs" in reply
