"""What people say, and what else speaks against a waiting write, is shown or voids it. The reply says so plainly."""

import time

import pytest

from core.text.cmark import rendered
from tests.core.actions.test_dependencies import ASK, put_on, told
from tests.core.workers.scripts import FINISH, published
from tests.harness import replies

SAYING = {
    "comment": lambda person, pull, words: person.comment(pull, words),
    "review": lambda person, pull, words: person.review(pull, words),
    "diff comment": lambda person, pull, words: person.review_comment(pull, words),
}


@pytest.fixture
def asking(app, repo):
    app.configure(repo, "require_approval: {close_issue: true}")
    return app


@pytest.mark.parametrize("place", SAYING)
@pytest.mark.parametrize(
    ("command", "words"), [("close", "Keep this open"), ("merge", "Do NOT merge this, it breaks prod")]
)
def test_words_against_it_void_it_wherever_they_stand(asking, hub, repo, pull, place, command, words):
    asking.ask(pull, command)
    SAYING[place](hub.writer, pull, words)
    asking.click(repo.check_runs[0])
    assert pull.state == "open" and "`writer` has commented on #1" in told(pull)


@pytest.mark.parametrize("command", ["close", "merge"])
def test_courtesy_and_strangers_void_nothing(asking, hub, repo, pull, command):
    asking.ask(pull, command)
    hub.writer.comment(pull, "LGTM, thanks")
    hub.stranger.comment(pull, "Wait, don't!")
    asking.ask(pull, "status")
    asking.ask(pull, f"approve {asking.rows('SELECT id FROM approvals')[0][0]}")
    assert pull.state == "closed"


def test_a_plain_remark_does_not_void_a_merge(app, hub, repo, pull):
    app.ask(pull, "merge")
    hub.writer.comment(pull, "I tested this on Linux and it works.")
    app.click(repo.check_runs[0])
    assert pull.merged


@pytest.mark.parametrize("words", ["This breaks prod.", "I don't think this is ready"])
def test_a_warning_is_no_plain_remark(app, hub, repo, pull, words):
    app.ask(pull, "merge")
    hub.writer.comment(pull, words)
    app.click(repo.check_runs[0])
    assert not pull.merged


def test_the_requester_can_take_a_merge_back_where_they_asked_for_it(app, hub, repo, issue, pull):
    app.ask(issue, "merge #2")
    hub.maintainer.comment(issue, "Wait, don't merge!")
    app.click(repo.check_runs[0], person=hub.writer)
    assert not pull.merged


def test_deleting_the_request_voids_a_merge(app, hub, repo, pull):
    hub.maintainer.delete_comment(app.ask(pull, "merge"))
    app.click(repo.check_runs[0], person=hub.writer)
    assert not pull.merged and "request has been deleted" in told(pull)


def test_a_reject_that_was_not_carried_out_speaks_against_a_closing(asking, hub, repo, issue):
    asking.ask(issue, "close")
    asking.ask(issue, f"reject {asking.story().approvals[0].id}", hub.triager)
    asking.click(repo.check_runs[0])
    assert issue.state == "open"


def test_a_second_request_for_changes_voids_a_merge(app, hub, repo, pull):
    hub.maintainer.review(pull, "", "CHANGES_REQUESTED")
    app.ask(pull, "merge")
    hub.maintainer.review(pull, "", "CHANGES_REQUESTED")
    app.click(repo.check_runs[0])
    assert not pull.merged


def test_an_approving_review_of_an_older_commit_is_marked(app, hub, repo, pull):
    hub.maintainer.review(pull, "", "APPROVED")
    reviewed = pull.head_sha
    hub.writer.push(pull, {"more.txt": "more"})
    app.ask(pull, "merge")
    assert f"`maintainer` approved an older commit, {reviewed[:7]}" in repo.check_runs[0].summary


def test_a_head_that_moved_after_the_request_speaks_against_a_label(app, hub, repo, pull):
    hub.maintainer.create_label(repo, "ok-to-test")
    app.settle()
    app.restart(working=False)
    hub.maintainer.comment(pull, "@countersign label ok-to-test")
    time.sleep(1.1)  # GitHub's times are whole seconds
    hub.writer.push(pull, {"more.txt": "more"})
    app.restart()
    app.settle()
    assert "head moved after the request" in repo.check_runs[0].summary


def test_a_label_that_starts_a_merge_has_a_merges_objections(app, hub, repo, pull):
    hub.maintainer.create_label(repo, "automerge")
    put_on(hub, pull, "hold")
    hub.maintainer.review(pull, "No", "CHANGES_REQUESTED")
    hub.ci.check(pull, "test", "failure")
    app.ask(pull, "label automerge")
    [action] = app.story().actions
    assert [words in " ".join(action.plan.objections) for words in ("`hold`", "changes", "`test`")] == [True] * 3
    hub.ci.status(pull, "cla", "pending")
    app.click(repo.check_runs[-1])
    assert "automerge" in pull.labels


def test_objections_and_the_receipt_are_two_lists(app, hub, pull):
    hub.maintainer.review(pull, "No", "CHANGES_REQUESTED")
    app.ask(pull, "label bug and merge")
    assert rendered(replies(pull)[0]).count("<ul>") == 2


def test_a_changed_fact_is_told_as_what_happened(asking, hub, repo, issue):
    asking.ask(issue, "close")
    hub.writer.close(issue)
    hub.writer.reopen(issue)
    hub.stranger.edit(issue, body="More.")
    asking.click(repo.check_runs[0])
    assert "#1 was closed and reopened" in told(issue) and "Someone has edited" in told(issue)
    assert "Nobody has" not in told(issue)


@pytest.mark.parametrize("advice", ["Take that off first", "take it out of `exclude:`"])
def test_a_void_approval_says_what_would_help(app, hub, repo, pull, advice):
    app.ask(pull, "merge")
    if "exclude" in advice:
        app.configure(repo, "exclude: [merge_pull_request]")
    else:
        put_on(hub, pull, "hold")
    app.click(repo.check_runs[0])
    assert advice in told(pull) and "fresh proposal" not in told(pull)


def test_a_failure_after_an_approval_is_one_sentence(app, repo, issue, pull):
    app.configure(repo, "require_approval: true")
    app.ask(pull, "assign @stranger")
    app.click(repo.check_runs[0])
    assert replies(pull)[-1].startswith("`maintainer` approved `") and "but it did not go through" in replies(pull)[-1]


def test_a_failed_edit_names_a_file_that_exists(agent, model, repo, pull):
    agent.configure(repo, "preset: maintainer")
    edits = [{"path": "src/fix.py", "old": "absent", "new": "present"}]
    model.script = [[("edit_files", {"branch": "fix", "message": "Mend", "edits": edits})], [FINISH]]
    agent.ask(pull, ASK)
    assert "`old` does not occur in `src/fix.py`" in told(pull)


def test_an_automation_keeps_advice_on_tools_in_the_audit_trail(agent, model, hub, repo):
    entry = "{event: issues.opened, request: sort this out sensibly, allow: [add_labels], propose: [close_issue]}"
    agent.configure(repo, f"automations: [{entry}]")
    model.script = [[("close_issue", {}), ("finish", {"missing_tool": "merge_pull_request"})]]
    hub.stranger.open_issue(repo, "Spam")
    agent.settle()
    assert repo.check_runs and "did not have the tool" not in published(hub)
    assert any("did not have the tool" in problem for problem in agent.story().said("problem"))
