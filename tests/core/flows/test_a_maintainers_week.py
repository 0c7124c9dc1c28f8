"""Everyday turns of events, in which the app should not get in the way."""

from tests.core.flows.automations import test_schedules
from tests.harness import replies

idle = test_schedules.idle
later = test_schedules.later


def test_a_merge_by_hand_ends_the_approval_that_waited_for_it(app, hub, repo, pull):
    app.ask(pull, "merge")
    hub.maintainer.merge(pull)
    app.settle()
    assert repo.check_runs[0].buttons == [] and "since #1 has been merged" in replies(pull)[0]
    app.ask(pull, "delete the branch")
    app.ask(pull, "approve")
    assert "fix" not in repo.branches


def test_an_approval_for_more_than_the_merge_goes_on_waiting(app, hub, repo, pull):
    app.ask(pull, "merge and delete the branch")
    hub.maintainer.merge(pull)
    app.settle()
    assert repo.check_runs[0].buttons == ["approve", "reject"]


def test_unhold_lifts_the_holds_that_the_thread_has(app, hub, repo, pull):
    for name in ("hold", "do-not-merge/hold", "on hold", "wip"):
        hub.maintainer.create_label(repo, name)
    hub.maintainer.label(pull, "do-not-merge/hold", "on hold", "wip")
    app.ask(pull, "merge")
    assert "blocked by the labels" in replies(pull)[0]
    app.ask(pull, "unhold")
    app.ask(pull, "approve")
    assert pull.labels == ["wip"]


def test_help_leaves_out_what_the_config_excludes(app, repo, pull):
    app.configure(repo, "exclude: [merge_pull_request, lock_conversation]")
    app.ask(pull, "help")
    [text] = replies(pull)
    assert "- Merge:" not in text and "`lock`" not in text
    assert "`milestone 2.0`\n- State:" in text and "`release v1.2.3`\n\n**Questions**" in text


def test_status_says_that_a_rule_gave_an_order(app, hub, repo, issue):
    app.configure(repo, "automations: [{event: issues.labeled, request: close in 3 days, allow: [close_issue]}]")
    app.settle()
    hub.maintainer.label(issue, "question")
    app.settle()
    app.ask(issue, "status")
    assert "Standing order by a rule in the config: Close #1" in replies(issue)[-1]


def test_stales_messages_mention_each_threads_author(idle, app, repo, later):
    idle[1].author = "writer"
    app.configure(
        repo,
        """
stale: {message: "{author}, is this still so?", close_message: "Closing, {author}."}
automations: [{event: schedule, request: stale 30, allow: [add_issue_comment, close_issue]}]
""",
    )
    app.settle()
    later(8)
    for issue in idle:
        warning, closing = replies(issue)
        assert warning.startswith(f"@{issue.author}, is this") and closing.startswith(f"Closing, @{issue.author}.")


def test_undo_takes_back_the_request_before_the_rule_that_it_set_off(app, repo, issue):
    app.configure(repo, "automations: [{event: issues.closed, request: label wontfix}]")
    app.settle()
    app.ask(issue, "close")
    app.ask(issue, "undo")
    assert (issue.state, issue.labels) == ("open", ["wontfix"])
    app.ask(issue, "undo")
    assert (issue.state, issue.labels) == ("open", [])
