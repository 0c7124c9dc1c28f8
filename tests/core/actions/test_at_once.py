"""What a person typed and could do by hand happens at once, and so does undoing it."""

import pytest

from tests.core.workers.scripts import FINISH
from tests.harness import reactions, replies


def test_a_triager_closes_and_reopens(app, hub, repo, issue):
    comment = app.ask(issue, "close as not planned", hub.triager)
    assert (issue.state, issue.state_reason, reactions(comment)) == ("closed", "not_planned", ["+1"])
    app.ask(issue, "reopen", hub.triager)
    assert (issue.state, repo.check_runs, replies(issue)) == ("open", [], [])


def test_undo_reaches_the_threads_that_the_request_named(app, repo, issue, pull):
    app.ask(issue, "close #2")
    assert pull.state == "closed"
    app.ask(issue, "undo")
    assert (pull.state, repo.check_runs) == ("open", [])


@pytest.mark.parametrize("setting", ["true", "{close_issue: true}"])
def test_the_config_can_make_it_wait(app, repo, issue, setting):
    app.configure(repo, f"require_approval: {setting}")
    app.ask(issue, "close")
    assert issue.state == "open" and len(repo.check_runs) == 1


def test_an_unsure_closing_waits_whatever_the_evaluator_says(agent, repo, issue):
    agent.ask(issue, "close\n\nOnly if nobody minds.")
    assert issue.state == "open" and len(repo.check_runs) == 1


def test_a_models_closing_and_its_deleting_of_the_apps_comment_wait(agent, model, repo, issue):
    agent.ask(issue, 'comment "Oops"')
    model.judge = lambda state, key: {"issue-triage": 0.9}.get(key)
    model.script = [[("delete_issue_comment", {"comment_id": issue.comments[1].id}), ("close_issue", {}), FINISH]]
    agent.ask(issue, "tidy this up and get rid of it")
    reasons = [action.decision.reason for action in agent.story().actions if action.state == "waiting"]
    assert len(reasons) == 2 and not any("comes after" in reason for reason in reasons)


@pytest.mark.parametrize(("asker", "is_gone"), [("triager", True), ("maintainer", False)])
def test_a_triager_takes_back_only_their_own_comment_at_once(app, hub, issue, asker, is_gone):
    app.ask(issue, 'comment "Oops"', hub.person(asker))
    app.ask(issue, "undo", hub.triager)
    assert (not any("says:" in reply for reply in replies(issue))) == is_gone


@pytest.mark.parametrize("label", ["hold", "not ready to merge"])
def test_a_hold_goes_on_at_once_and_undo_does_not_lift_it(app, hub, repo, pull, label):
    hub.maintainer.create_label(repo, label)
    app.ask(pull, f'label "{label}"')
    app.ask(pull, "undo")
    assert pull.labels == [label] and len(repo.check_runs) == 1
