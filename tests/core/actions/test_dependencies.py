"""The writes of one request are judged together: a later one may depend on an earlier one."""

import pytest

from sandbox import Rules
from tests.core.workers.scripts import FINISH, rates
from tests.harness import replies

MERGE = ("merge_pull_request", {})
THANKS = ("add_issue_comment", {"body": "Merged, thanks!"})
ASK = "get this one in for me, and wrap it up"


def told(thread):
    return "\n".join(replies(thread))


def said(thread, words):
    """In a comment of its own, not in the preview of one."""
    return any(words in reply and "Comment on" not in reply for reply in replies(thread))


def put_on(hub, thread, label):
    if label not in thread.repo.labels:
        hub.maintainer.create_label(thread.repo, label)
    hub.maintainer.label(thread, label)


@pytest.mark.parametrize("rest", ["delete the branch", "close #1", 'comment "Merged, thanks!"'])
def test_what_follows_a_refused_merge_is_not_done(app, hub, repo, issue, pull, rest):
    put_on(hub, pull, "hold")
    app.ask(pull, f"merge and {rest}")
    assert not repo.check_runs and issue.state == "open" and not said(pull, "Merged, thanks!")
    assert "**Refused:** Merge #2." in told(pull) and "It may depend on “Merge #2”" in told(pull)


def test_a_label_does_not_depend_on_a_refused_merge(app, hub, pull):
    put_on(hub, pull, "hold")
    app.ask(pull, "merge and label bug")
    assert "bug" in pull.labels


@pytest.mark.parametrize("turn", [[MERGE, THANKS, FINISH], [THANKS, MERGE, FINISH]])
def test_a_model_is_told_what_was_not_done_and_may_propose_it_again(agent, model, hub, repo, pull, turn):
    agent.configure(repo, "preset: maintainer")
    put_on(hub, pull, "hold")
    model.script = [turn, [("add_issue_comment", {"body": "It is on hold."}), FINISH]]
    agent.ask(pull, ASK)
    assert not said(pull, "Merged, thanks!") and said(pull, "It is on hold.")
    results = [message["content"] for message in model.chats[-1].messages if message["role"] == "tool"]
    assert results[turn.index(THANKS)].startswith("SKIPPED") and results[turn.index(MERGE)].startswith("REFUSED")


@pytest.mark.parametrize("rest", ['comment "Assigned."', "merge"])
def test_what_follows_a_failed_write_is_neither_done_nor_offered(app, hub, repo, issue, pull, rest):
    app.ask(pull, f"assign @stranger and {rest}")
    assert [action.state for action in app.story().actions] == ["failed", "skipped"]
    assert not repo.check_runs and not said(pull, "Assigned.") and not app.rows("SELECT id FROM approvals")


@pytest.mark.parametrize("rest", ["delete the branch", 'comment "Merged, thanks!"'])
def test_what_follows_a_queued_merge_is_not_done(app, repo, pull, rest):
    repo.protected["main"] = Rules(merge_queue=True)
    app.ask(pull, f"merge and {rest}")
    [check] = repo.check_runs
    assert "Not part of this approval" in check.summary
    app.click(check)
    assert pull.state == "open" and "fix" in repo.branches and not said(pull, "Merged, thanks!")
    assert "merge queue" in told(pull) and "once #1 is merged" in told(pull)


def test_what_follows_auto_merge_is_not_done(agent, model, repo, pull):
    agent.configure(repo, "preset: maintainer")
    repo.protected["main"] = Rules(reviews=1)
    model.script = [[("enable_pull_request_auto_merge", {}), ("delete_branch", {"branch": "fix"}), FINISH], [FINISH]]
    agent.ask(pull, ASK)
    agent.click(repo.check_runs[0])
    assert pull.auto_merge and pull.state == "open" and "fix" in repo.branches


@pytest.mark.parametrize("words", ["delete the branch", "delete the branch and merge"])
def test_deleting_the_branch_of_an_open_pull_request_has_an_objection(app, repo, pull, words):
    app.ask(pull, words)
    [check] = repo.check_runs
    assert check.summary.startswith("⚠️") and "closes #1" in check.summary and "Merge #1" not in check.name
    app.click(check)
    assert pull.state == "closed" and "fix" not in repo.branches


def test_deleting_the_branch_after_the_merge_has_none(app, repo, pull):
    app.ask(pull, "merge and delete the branch")
    assert "⚠️" not in repo.check_runs[0].summary
    app.click(repo.check_runs[0])
    assert pull.merged and "fix" not in repo.branches


def test_a_release_is_not_made_from_before_the_merge(app, repo, pull):
    app.ask(pull, "merge and release v1.0.1")
    app.click(repo.check_runs[0])
    assert pull.merged and not repo.releases and "Merge first, then ask" in told(pull)


def test_a_closing_that_is_left_out_takes_its_comment_with_it(app, hub, repo, issue):
    app.configure(repo, "require_approval: {close_issue: true}")
    threads = [hub.stranger.open_issue(repo, title) for title in ("One", "Two", "Three")]
    app.ask(issue, 'close #2, #3 and #4 and comment "Closed in cleanup"')
    hub.writer.comment(threads[1], "keep this open")
    app.click(repo.check_runs[0])
    assert [each.state for each in threads] == ["closed", "open", "closed"]
    assert [said(each, "Closed in cleanup") for each in threads] == [True, False, True]


@pytest.mark.parametrize("config", ["{}", "require_approval: true", "require_approval: {update_issue: true}"])
@pytest.mark.parametrize(
    ("start", "words", "end"),
    [("open", "close and reopen", "open"), ("closed", "reopen and close", "closed")],
)
def test_a_state_is_judged_after_the_writes_before_it(app, hub, repo, issue, config, start, words, end):
    app.configure(repo, config)
    if start == "closed":
        hub.maintainer.close(issue)
    app.ask(issue, words)
    for check in repo.check_runs:
        app.click(check)
    assert issue.state == end and [action.state for action in app.story().actions] == ["done", "done"]
    assert "Already so" not in told(issue)


@pytest.mark.parametrize(
    ("label", "had", "words"),
    [
        ("hold", False, "label hold and unlabel hold"),
        ("hold", True, "unlabel hold and label hold"),
        ("lgtm", False, "label lgtm and unlabel lgtm"),
    ],
)
def test_a_label_is_judged_after_the_writes_before_it(app, hub, repo, issue, label, had, words):
    put_on(hub, issue, label)
    if not had:
        hub.maintainer.unlabel(issue, label)
    app.ask(issue, words)
    app.click(repo.check_runs[0])
    assert (label in issue.labels) == had and "Already so" not in told(issue)


def test_a_write_that_was_reversed_in_between_is_no_repeat(app, issue):
    app.ask(issue, "label bug and unlabel bug and label bug")
    assert issue.labels == ["bug"]


def test_one_approval_takes_a_hold_off_and_merges(app, hub, repo, pull):
    put_on(hub, pull, "hold")
    app.ask(pull, "/unhold\n@countersign merge")
    app.click(repo.check_runs[0])
    assert pull.merged and pull.labels == []


def test_a_merged_pull_request_is_not_offered_for_reopening(app, hub, repo, pull):
    app.configure(repo, "require_approval: true")
    hub.maintainer.merge(pull)
    app.ask(pull, "reopen")
    assert not repo.check_runs and "is merged" in told(pull)


@pytest.mark.parametrize("button", ["approve", "reject"])
def test_a_models_comment_waits_with_the_rest_of_its_turn(agent, model, repo, issue, button):
    turn = [("add_issue_comment", {"body": "Done, renamed."}), ("update_issue", {"title": "Crash on start"}), FINISH]
    model.script, model.judge = [turn], rates("issue-triage")
    agent.ask(issue, "give this a better title, and sort it out")
    assert not said(issue, "Done, renamed.")
    agent.click(repo.check_runs[0], button)
    assert said(issue, "Done, renamed.") == (button == "approve")
