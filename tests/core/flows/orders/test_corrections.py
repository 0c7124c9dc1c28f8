"""What is asked for after an order has been given, by a person or by a rule."""

import pytest

from core.actions import approve
from sandbox.state import Rules
from tests.core.flows.orders.test_merge_when_green import order
from tests.core.flows.orders.time_travel import DAY, HOUR, later, standing
from tests.harness import replies
from tests.webapp.process import until

RULE = """automations:
- event: issues.labeled
  if: {label: bug}
  request: close in 14 days unless the author replies
  allow: [close_issue]"""


@pytest.fixture(autouse=True)
def required(repo):
    repo.protected["main"] = Rules(checks=["test"])


@pytest.mark.parametrize("correction", ["squash and merge when green", "change the base to 1.x"])
def test_a_merge_waits_for_its_correction_and_goes_on_if_that_is_rejected(app, hub, repo, pull, correction):
    hub.maintainer.push(repo, {"version": "1"}, "1.x")
    order(app, pull)
    app.ask(pull, correction)
    waiting = repo.check_runs[-1]
    hub.ci.check(pull, "test")
    later(app, HOUR)
    assert not pull.merged and f"approval `{waiting.external_id}` waits to change that" in replies(pull)[-1]
    app.click(waiting, "reject")
    later(app, HOUR)
    assert pull.merge_method == "merge"


def test_a_correction_from_another_thread_counts_too(app, hub, issue, pull):
    order(app, pull)
    app.ask(issue, f"squash and merge #{pull.number} when green")
    hub.ci.check(pull, "test")
    later(app, HOUR)
    assert not pull.merged and "waits to change that" in replies(pull)[-1]


def test_an_approved_correction_is_what_happens_and_the_branch_still_goes(app, hub, repo, pull):
    order(app, pull, "merge when green and delete the branch")
    order(app, pull, "squash and merge when green")
    later(app, HOUR)
    hub.ci.check(pull, "test")
    later(app, HOUR)
    assert pull.merge_method == "squash" and "fix" not in repo.branches and not standing(app)


@pytest.mark.parametrize("by_hand", [False, True])
def test_a_rule_does_not_cut_short_the_time_that_a_person_gave(app, hub, repo, issue, by_hand):
    app.configure(repo, RULE)
    app.ask(issue, f"{'' if by_hand else 'label bug and '}close in 30 days unless the author replies")
    if by_hand:
        hub.triager.label(issue, "bug")
    later(app, 15 * DAY)
    assert issue.state == "open" and standing(app) == ["armed"]
    later(app, 16 * DAY)
    assert issue.state == "closed"


@pytest.mark.parametrize("words", ["close in 14 days unless we get a repro", "close in 2 weeks if there's no repro"])
def test_a_repro_from_anyone_keeps_it_open(app, hub, issue, words):
    app.ask(issue, words)
    assert standing(app) == ["armed"]
    hub.triager.comment(issue, "Run it twice.")
    later(app, 15 * DAY)
    assert issue.state == "open"


@pytest.mark.parametrize("words", ["merge tomorrow", "merge after #7"])
def test_a_proposal_says_that_it_leaves_out_a_condition(app, pull, words):
    app.ask(pull, words)
    assert "the app cannot wait for that" in replies(pull)[0]


def test_words_that_are_no_command_are_told_of_the_order_that_they_may_end(app, hub, issue):
    app.ask(issue, "close in 14 days")
    app.ask(issue, "keep this open", hub.writer)
    assert any("may call off this standing order" in reply and "cancel close" in reply for reply in replies(issue))


def test_status_tells_that_a_push_has_outdated_an_approval(app, hub, pull):
    app.ask(pull, "merge when green")
    app.ask(pull, "status")
    hub.writer.push(pull, {"more.py": ""})
    app.ask(pull, "status")
    assert "waits until" in replies(pull)[1] and "is out of date" in replies(pull)[2]


@pytest.mark.parametrize("words", ["approve all", "approve {} {}"])
def test_several_approvals_at_once_get_the_command_for_each(app, repo, pull, words):
    app.ask(pull, "merge when green")
    app.ask(pull, "release v1.0.0")
    ids = [check.external_id for check in repo.check_runs]
    app.ask(pull, words.format(*ids))
    assert not standing(app) and all(f"approve {each}`" in replies(pull)[-1] for each in ids)


def test_the_branch_still_goes_after_two_corrections(app, hub, repo, pull):
    order(app, pull, "merge when green and delete the branch")
    order(app, pull, "squash and merge when green")
    order(app, pull, "rebase and merge when green")
    later(app, HOUR)
    hub.ci.check(pull, "test")
    later(app, HOUR)
    assert pull.merge_method == "rebase" and "fix" not in repo.branches


@pytest.mark.parametrize("words", ["cancel merge", "reject"])
def test_withdrawing_a_correction_spares_the_branch(app, hub, repo, pull, words):
    order(app, pull, "merge when green and delete the branch")
    order(app, pull, "squash and merge when green")
    app.ask(pull, words)
    assert not standing(app)
    hub.ci.check(pull, "test")
    hub.maintainer.merge(pull)
    later(app, HOUR)
    assert "fix" in repo.branches


def test_a_correction_counts_in_the_thread_where_the_order_was_given(app, hub, issue, pull):
    order(app, issue, f"merge #{pull.number} when green")
    app.ask(issue, f"squash and merge #{pull.number} when green")
    hub.ci.check(pull, "test")
    later(app, HOUR)
    assert not pull.merged and "waits to change that" in replies(issue)[-1]


def test_a_merge_waits_between_the_click_on_its_correction_and_its_arming(app, hub, repo, pull, monkeypatch):
    order(app, pull)
    app.ask(pull, "squash and merge when green")
    execute = approve.execute

    def with_ci_ending_first(run, batch):
        hub.ci.check(pull, "test")
        until(lambda: pull.merged or app.rows("SELECT 1 FROM orders WHERE reason LIKE 'A correction%'"))
        execute(run, batch)

    monkeypatch.setattr(approve, "execute", with_ci_ending_first)
    app.click(repo.check_runs[-1])
    later(app, HOUR)
    assert pull.merge_method == "squash"


def test_a_rule_does_not_announce_a_closing_that_it_did_not_order(app, hub, repo, issue):
    rule = RULE.replace("replies", 'replies and comment "Two weeks to go."').replace("]", ", add_issue_comment]")
    app.configure(repo, rule)
    other = hub.stranger.open_issue(repo, "Another")
    app.ask(issue, "close in 30 days")
    hub.triager.label(issue, "bug")
    hub.triager.label(other, "bug")
    app.settle()
    assert "Two weeks to go." in "".join(replies(other)) and "Two weeks to go." not in "".join(replies(issue))


def test_only_those_who_object_and_may_cancel_are_told_how(app, hub, pull):
    order(app, pull)
    app.ask(pull, "lable bug")
    app.ask(pull, "keep this open", hub.triager)
    assert "may call off" not in "".join(replies(pull))


def test_a_timed_closing_that_is_not_understood_is_not_offered_as_a_plain_one(app, issue):
    app.ask(issue, 'close in 7 days with comment "No answer."')
    assert "`@countersign close in 14 days`" in replies(issue)[0] and "`@countersign close`" not in replies(issue)[0]
