"""How far an outsider's shortcut may go against what others did."""

import pytest

from core.tools.label_policy import says_whose_turn_it_is
from tests.harness import reactions, replies

CONFIG = """
shortcuts:
  ready: {do: label bug and unlabel question, who: anyone}
  unsure: {do: label question and unlabel bug, who: author}
  clean: {do: "label bug, unlabel question and unlabel documentation", who: author}
  free: {do: release-assignment, who: anyone}
  claim: {do: assign me, who: anyone}
  drop: {do: close as not planned, who: author}
  done: {do: close, who: author}
  soon: {do: milestone 2.0, who: anyone}
  later: {do: milestone 3.0, who: anyone}
  feature: {do: label enhancement and unlabel bug, who: author}
  unblock: {do: label bug and unlabel hold, who: author}
  theirs: {do: assign the author, who: anyone}
  pass: {do: reassign to writer, who: anyone}
  look: {do: request a review from @triager, who: author}
"""


@pytest.fixture(autouse=True)
def configured(app, repo):
    repo.milestones = ["2.0", "3.0"]
    app.configure(repo, CONFIG)


def is_refused(thread):
    return "undo a maintainer's change" in replies(thread)[-1]


def test_only_the_author_swaps_a_maintainers_label(app, hub, issue):
    hub.maintainer.label(issue, "question")
    app.ask(issue, "ready", hub.person("visitor"))
    assert issue.labels == ["question"] and is_refused(issue)
    app.ask(issue, "ready", hub.stranger)
    assert issue.labels == ["bug"]


def test_a_swap_takes_off_one_label_of_a_maintainers_at_most(app, hub, issue):
    hub.maintainer.label(issue, "question", "documentation")
    app.ask(issue, "clean", hub.stranger)
    assert issue.labels == ["question", "documentation"] and is_refused(issue)


def test_swapping_ones_own_label_does_not_bring_back_one_that_a_maintainer_removed(app, hub, issue):
    app.ask(issue, "ready", hub.stranger)
    hub.maintainer.unlabel(issue, "bug")
    app.ask(issue, "unsure", hub.stranger)
    app.ask(issue, "ready", hub.stranger)
    assert issue.labels == ["question"] and is_refused(issue)


def test_only_its_holder_frees_an_issue(app, hub, issue):
    visitor = hub.person("visitor")
    app.ask(issue, "claim", visitor)
    app.ask(issue, "free", hub.stranger)
    assert issue.assignees == ["visitor"] and "already assigned to `visitor`" in replies(issue)[0]
    assert reactions(app.ask(issue, "free", visitor)) == ["+1"] and issue.assignees == []


def test_a_maintainers_reason_for_closing_stays(app, hub, issue):
    hub.maintainer.close(issue, "completed")
    app.ask(issue, "drop", hub.stranger)
    assert issue.state_reason == "completed" and is_refused(issue)


def test_a_milestone_can_be_moved_until_a_maintainer_sets_it(app, hub, issue):
    app.ask(issue, "soon", hub.stranger)
    app.ask(issue, "later", hub.stranger)
    assert issue.milestone == 2
    app.ask(issue, "milestone 2.0")
    app.ask(issue, "later", hub.stranger)
    assert issue.milestone == 1 and is_refused(issue)


def test_a_later_shortcut_does_not_hide_who_reopened(app, hub, issue):
    app.ask(issue, "done", hub.stranger)
    app.ask(issue, "reopen")
    app.ask(issue, "soon", hub.stranger)
    app.ask(issue, "done", hub.stranger)
    assert issue.state == "open" and is_refused(issue)


def test_the_author_does_not_swap_a_maintainers_verdict(app, hub, issue):
    hub.maintainer.label(issue, "bug")
    app.ask(issue, "feature", hub.stranger)
    assert issue.labels == ["bug"] and is_refused(issue)


def test_which_labels_say_whose_turn_it_is():
    turns = ["waiting-on-author", "S-waiting-on-author", "status: needs info", "Changes Requested", "info-needed"]
    turns += ["awaiting response", "pending-author", "needs-repro", "⏳ Waiting for OP", "pr: author action"]
    verdicts = ["bug", "wontfix", "invalid", "priority/low", "area/authorization", "blocked", "status: declined"]
    assert [label for label in turns + verdicts if says_whose_turn_it_is(label)] == turns


def test_no_part_is_done_of_a_shortcut_that_would_need_approval(app, hub, repo, issue):
    hub.maintainer.create_label(repo, "hold")
    hub.stranger.label(issue, "hold")
    app.ask(issue, "unblock", hub.stranger)
    assert issue.labels == ["hold"] and "Refused" in replies(issue)[0] and not repo.check_runs


@pytest.mark.parametrize("shortcut", ["theirs", "pass"])
def test_nobody_takes_a_held_issue_for_someone_else(app, hub, issue, shortcut):
    app.ask(issue, "claim", hub.person("visitor"))
    app.ask(issue, shortcut, hub.person("friend"))
    assert issue.assignees == ["visitor"] and "already assigned" in replies(issue)[0]


def test_a_review_request_that_a_maintainer_withdrew_stays_withdrawn(app, hub, repo):
    pull = hub.stranger.open_pull(repo, "Fix it", fork=True)
    app.ask(pull, "look", hub.stranger)
    app.ask(pull, "remove @triager as a reviewer")
    app.ask(pull, "look", hub.stranger)
    assert pull.requested_reviewers == [] and is_refused(pull)
