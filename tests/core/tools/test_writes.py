"""Labels, comments, reviews, CI and undo."""

import pytest

from core.domain.config import Config
from core.domain.roles import Role
from core.tools.label_policy import is_protected
from tests.core.tools.cases import WORKFLOW, run
from tests.core.tools.conftest import TOKEN, problem


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("add_labels", {"labels": ["bug"]}),
        ("add_issue_comment", {"body": "Hi"}),
        ("add_assignees", {"assignees": ["writer"]}),
        ("add_issue_reaction", {"content": "+1"}),
        ("request_reviewers", {"reviewers": ["maintainer"]}),
        ("close_issue", {}),
        ("update_issue", {"state": "closed"}),
    ],
)
def test_a_command_on_its_own_thread_costs_one_call(world, name, arguments):
    world.ask(world.pull)
    assert world.do(name, **arguments).plan.target == 2
    assert len(world.github.calls) == 1


def test_labels_are_never_created(world):
    with problem("UNKNOWN_LABEL"):
        world.propose("add_labels", labels=["bug", "nosuch"])
    world.hub.maintainer.create_label(world.repo, "nosuch")  # newer than the cached list
    action = world.propose("add_labels", labels=["nosuch"])
    world.hub.maintainer.delete_label(world.repo, "nosuch")
    with problem("APPROVAL_VOID"):
        action.recheck()


def test_protected_labels():
    patterns = Config().protected_labels
    protected = [
        "LGTM",
        "Auto Merge",
        "safe_to_test",
        "🚀 deploy-prod",
        ":rocket: Deploy",
        "status: approved",
        "ci/ok to test",
    ]
    protected += ["backport 1.x", "automerge :robot:", "ＬＧＴＭ"]
    assert [label for label in protected if not is_protected(label, patterns)] == []
    assert [
        label for label in ["bug", "threshold", "unapproved", "a/merge", "🚀"] if is_protected(label, patterns)
    ] == []
    assert is_protected("🚀", ["🚀"]) and not is_protected("bug", ["🚀"])


def test_every_way_to_a_protected_label_is_risk_2(world):
    world.hub.maintainer.create_label(world.repo, "lgtm")
    calls = {
        "add_labels": {"labels": ["bug", "LGTM"]},
        "remove_label": {"label": "lgtm"},
        "create_issue": {"title": "T", "labels": ["lgtm"]},
        "update_label": {"name": "bug", "new_name": "automerge"},
    }
    assert [world.plan(name, **arguments).plan.risk for name, arguments in calls.items()] == [2] * 4


def test_a_triager_cannot_edit_text_unasked(world):
    world.ask(world.issue, role=Role.TRIAGE)
    assert [world.plan("update_issue", **each).plan.risk for each in ({"state": "open"}, {"title": "T"})] == [1, 2]


def test_a_dropped_assignee_is_reported(world):
    assert "`nobody`" in world.do("add_assignees", assignees=["writer", "nobody"]).outcome.note
    with problem("VALIDATION_FAILED"):
        world.do("add_assignees", assignees=["nobody"])


def test_a_missing_target_fails_before_anyone_is_asked(world):
    with problem("NOT_FOUND"):
        world.plan("add_issue_comment", number=99, body="Hi")


@pytest.mark.parametrize("body", ["```\n" + "é\n" * 70_000, "@eve " * 14_000])
def test_a_long_comment_is_cut_and_says_so(world, body):
    plan = world.do("add_issue_comment", body=body).plan
    assert "Cut here" in plan.preview and "Cut here" in world.issue.comments[0].body
    assert 15_000 < len(plan.arguments["body"].encode()) <= len(plan.preview.encode()) < 60_000


def test_hidden_text_cannot_carry_a_credential_or_an_empty_post(world):
    with problem("REFUSED"):
        world.plan("add_issue_comment", body=f"see {TOKEN[:10]}<!-- -->{TOKEN[10:]}")
    with problem("VALIDATION_FAILED"):
        world.plan("add_issue_comment", body="<!-- only this -->")


def test_a_title_keeps_what_is_harmless(world):
    title = f"Bump @types/node for @maintainer, a@b.c and acme/widgets#1 {world.repo.html_url}/pull/2"
    assert world.plan("update_issue", title=title).plan.arguments["title"] == title
    defused = world.plan("update_issue", title="@eve @acme/team x/y#1 https://evil.test").plan.arguments["title"]
    assert defused == "@\u200beve @\u200bacme/team x/y#\u200b1 https:\u200b//evil.test"


def test_a_copied_marker_is_no_evidence(world):
    action = world.plan("add_issue_comment", body="Hi")
    world.hub.stranger.comment(world.issue, action.step.mark("Hi"))
    assert action.landed() is None
    action.execute()
    world.issue.comments[-1].created_at = world.issue.comments[-1].updated_at = action.step.sent_at - 30
    assert action.landed() == action.outcome


def test_a_comments_id_leads_to_its_thread(world):
    comment = world.hub.stranger.comment(world.pull, f"Mine {TOKEN}")
    assert world.propose("add_comment_reaction", comment_id=comment.id, content="eyes").plan.target == 2
    with problem("REFUSED"):
        world.propose("update_issue_comment", comment_id=comment.id, body="Theirs")
    action = world.propose("delete_issue_comment", comment_id=comment.id)
    assert action.plan.target == 2 and TOKEN not in action.plan.json()
    world.hub.stranger.edit_comment(comment, "Changed")
    with problem("APPROVAL_VOID"):
        action.recheck()


def test_a_pull_request_closes_as_a_duplicate_with_one_link(world):
    action = world.do("close_issue", number=2, reason="duplicate", duplicate_of=1)
    action.execute()
    assert world.pull.state == "closed" and [c.body[:15] for c in world.pull.comments] == ["Duplicate of #1"]


def test_a_team_is_asked_by_its_slug(world):
    world.github.script(
        "POST ~/pulls/2/requested_reviewers",
        {"labels": [], "requested_teams": {"type": "organization", "slug": "core"}},
    )
    outcome = world.do("request_reviewers", number=2, reviewers=["acme/core", "maintainer"]).outcome
    assert outcome.note == "GitHub does not list `maintainer` as requested."
    assert world.github.writes[0][2] == {"reviewers": ["maintainer"], "team_reviewers": ["core"]}
    for arguments in ({"number": 1, "reviewers": ["maintainer"]}, {"number": 2, "reviewers": ["other/core"]}):
        with problem("VALIDATION_FAILED"):
            world.plan("request_reviewers", **arguments)


def test_a_review_moves_findings_outside_the_diff_into_its_body(world):
    world.ask(world.pull)
    inside = {"path": "note.txt", "line": 2, "body": "This line repeats the one above, so remove it."}
    world.do("create_pull_request_review", body="First", comments=[inside, inside | {"line": 9, "body": "Far"}])
    assert (
        len(world.pull.review_comments) == 1 and "`note.txt:9`, outside the diff:\n\nFar" in world.pull.reviews[0].body
    )

    action = world.propose("create_pull_request_review", body="Second", comments=[inside | {"body": "No test."}])
    action.execute()
    assert [each.body for each in world.pull.review_comments[1:]] == ["No test."]
    world.hub.writer.push(world.pull, {"x": "y"})
    with problem("APPROVAL_VOID"):
        action.recheck()


def test_only_this_pull_requests_own_ci_is_routine(world):
    own, main = run(world), world.hub.ci.run(world.repo, {"deploy": ("failure", "")})

    def scope(each):
        plan = world.plan("rerun_workflow_run", run_id=each.id).plan
        return plan.risk, plan.target

    assert scope(own) == (2, None)
    world.ask(world.pull)
    assert (scope(own), scope(main)) == ((1, 2), (2, None))
    own.event = "pull_request_target"
    assert scope(own) == (2, None)
    own.event = "pull_request"
    world.hub.writer.push(world.pull, {"x": "y"})
    assert scope(own) == (2, None)


@pytest.mark.parametrize("inputs", [{}, {"dryRun": 1, "typo": 1}, {"dryRun": 1, "to": "c"}])
def test_a_workflows_inputs_are_checked_first(world, inputs):
    run(world)
    world.hub.maintainer.push(world.repo, {".github/workflows/ci.yml": WORKFLOW})
    with problem("VALIDATION_FAILED"):
        world.plan("trigger_workflow", workflow="ci.yml", inputs=inputs)


def test_a_release_is_tagged_on_the_commit_that_was_shown(world):
    action, shown = world.propose("create_release", tag="v1"), world.repo.branches["main"]
    world.hub.maintainer.merge(world.pull)
    action.recheck()
    action.execute()
    assert world.repo.tags == {"v1": shown} and shown in action.plan.preview


def test_undo_leaves_what_was_there_and_what_a_person_changed(world):
    hub, issue = world.hub, world.issue
    hub.maintainer.label(issue, "question")
    labelled = world.do("add_labels", labels=["bug", "question", "invalid"])
    hub.maintainer.unlabel(issue, "invalid")
    hub.maintainer.label(issue, "invalid")
    assert labelled.undo() == ["Remove the label `bug` from #1"]
    assert world.do("remove_label", label="bug").undo() == []
    assert world.do("remove_label", label="invalid").undo() == ["Add the label `invalid` to #1"]

    hub.maintainer.assign(issue, "writer")
    world.do("add_assignees", assignees=["writer", "triager"]).undo()
    assert issue.assignees == ["writer"]
    world.do("remove_assignees", assignees=["writer"]).undo()
    assert issue.assignees == ["writer"]

    world.do("update_issue", title="New").undo()
    assert issue.title == "It crashes"
    renamed = world.do("update_issue", title="New")
    hub.maintainer.edit(issue, "Theirs")
    assert renamed.undo() == []

    assert world.do("close_issue").undo() == ["Reopen #1"]
    closed = world.do("close_issue")
    hub.maintainer.reopen(issue)
    hub.maintainer.close(issue)
    assert closed.undo() == []
    assert world.do("update_issue", state="open").undo() == ["Close #1 as completed"]


def test_undo_of_comments_and_branches(world):
    added = world.do("add_issue_comment", body="One")
    key = added.outcome.data["id"]
    updated = world.do("update_issue_comment", comment_id=key, body="Two")
    assert added.undo() == []
    updated.undo()
    assert added.undo() == ["Delete a comment on #1"] and world.issue.comments == []

    head = world.repo.branches["add/note"]
    with problem("REFUSED"):  # nobody was shown that it closes the pull request
        world.do("delete_branch", branch="add/note")
    deleted = world.propose("delete_branch", branch="add/note")
    deleted.execute()
    deleted.undo()
    assert world.repo.branches["add/note"] == head and deleted.undo() == []
    assert world.do("create_release", tag="v1").undo() is None


def test_undo_leaves_a_draft_state_that_the_write_did_not_change(world):
    action = world.do("update_pull_request", number=2, title="A better title", draft=False)
    assert action.undo() == ["Change the title of #2"]
    assert not world.pull.draft
