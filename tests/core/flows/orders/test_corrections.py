"""What is asked for after an order has been given, by a person or by a rule."""

import pytest

from sandbox.state import Rules
from tests.core.flows.orders.test_merge_when_green import order
from tests.core.flows.orders.time_travel import DAY, HOUR, later, standing
from tests.harness import replies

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
