"""What a maintainer reads in replies and check runs."""

import pytest

from tests.harness import replies


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("label #99 as bug", "There is no issue or pull request #99 here."),
        ("close #99", "There is no issue or pull request #99 here."),
        ("close as duplicate of #99", "There is no issue or pull request #99 here."),
        ("why is CI failing on #99", "#99 is not a pull request."),
        ("request a review from @writer", "`writer` opened #1, and so cannot review it."),
        ("assign @nobody", "**Failed:** Assign `nobody` to #1."),
    ],
)
def test_an_error_names_what_is_wrong(app, pull, text, said):
    app.ask(pull, text)
    assert said in replies(pull)[0] and app.story().run.state == "failed"


@pytest.mark.parametrize(("text", "title"), [("merge", "Merge #1"), ("squash and merge", "Squash and merge #1")])
def test_one_action_is_one_plain_line(app, repo, pull, text, title):
    app.ask(pull, text)
    [check] = repo.check_runs
    assert replies(pull)[0].startswith(f"⏳ **Waiting:** {title}. This is hard to undo.\n\n")
    assert check.name == f"Countersign: {title} · {check.external_id}"
    assert ("with a merge commit" in check.summary) == (text == "merge")


def test_where_no_reply_can_be_posted_the_check_run_and_the_trail_remain(app, hub, repo, issue):
    app.configure(repo, "require_approval: {close_issue: true}")
    hub.inject("error", "POST", "*/comments", times=None, status=403)
    app.ask(issue, "close")
    failures = [entry.text for entry in app.story().trace if entry.kind == "post_failed"]
    assert replies(issue) == [] and "locked" in failures[0]
    app.click(repo.check_runs[0])
    assert issue.state == "closed"


def test_several_actions_are_a_list(app, pull):
    app.ask(pull, "label bug and merge")
    assert [line[:3] for line in replies(pull)[0].splitlines()[:3]] == ["- ✅", "- ⏳", ""]


def test_with_no_check_run_the_reply_shows_each_action_once(app, repo, pull):
    app.configure(repo, "check_runs: false")
    app.ask(pull, "label bug and merge")
    assert [replies(pull)[0].count(said) for said in ("Add the label", "Merge #1", "hard to undo")] == [1, 1, 1]


@pytest.mark.parametrize("approvers", ["others", "writers"])
def test_the_check_run_says_if_the_requester_cannot_approve(app, repo, pull, approvers):
    app.configure(repo, f"approvers: {approvers}")
    app.ask(pull, "merge")
    assert ("other than the requester" in repo.check_runs[0].summary) == (approvers == "others")
