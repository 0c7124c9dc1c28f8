"""Across the catalog: what is shown to an approver is what is checked at the click."""

from types import SimpleNamespace

import pytest

from core.actions.receipt.render import render
from core.domain.writes import Decision
from core.errors import Problem
from core.store.actions import Action
from core.tools.catalog import ALIASES, tools
from core.tools.declare import Ground, Write
from core.tools.grounds import differences
from tests.core.tools.cases import BOT, GIST, WRITES
from tests.core.tools.conftest import problem


def push_to_the_pull(w):
    w.hub.writer.push(w.pull, {"other.txt": "new"})


def edit_the_comment(w):
    w.hub.maintainer.edit_comment(w.issue.comments[0], "Something else")


def edit_the_release(w):
    w.repo.releases[0].name = "Renamed"


def edit_the_gist(w):
    w.github.script(f"GET {GIST}", {"owner": BOT, "description": "Something else"})


def describe_the_label(w):
    w.repo.labels["bug"].description = "Something else"


def label_again(w):
    w.hub.writer.unlabel(w.issue, "kind/C# 100%")
    w.hub.writer.label(w.issue, "kind/C# 100%")


def rerun(w):
    w.repo.runs[-1].attempt += 1


# For each write's case: what someone may do while it waits, after which it must not go through.
MEANWHILE = {
    "create_branch": lambda w: w.hub.writer.push(w.repo, {"a": "b"}, "topic"),
    "delete_branch": push_to_the_pull,
    "create_or_update_file": lambda w: w.hub.writer.push(w.pull, {"app/installation": "theirs"}),
    "edit_files": lambda w: w.hub.writer.push(w.repo, {"a.txt": "theirs"}),
    "backport_pull_request": lambda w: w.hub.writer.push(w.repo, {"note.txt": "theirs\n"}, "1.x"),
    "revert_pull_request": lambda w: w.hub.writer.push(w.repo, {"note.txt": "theirs\n"}),
    "create_issue": lambda w: w.hub.maintainer.delete_label(w.repo, "bug"),
    "update_issue": lambda w: w.hub.stranger.edit(w.issue, body="More details"),
    "close_issue": lambda w: w.hub.maintainer.close(w.repo.issues[-1]),
    "set_issue_type": lambda w: setattr(w.issue, "type", "Task"),
    "lock_conversation": lambda w: w.hub.writer.lock(w.issue),
    "unlock_conversation": lambda w: w.hub.writer.unlock(w.issue),
    "pin_issue": lambda w: setattr(w.issue, "pinned", True),
    "unpin_issue": lambda w: setattr(w.issue, "pinned", False),
    "update_issue_comment": edit_the_comment,
    "delete_issue_comment": edit_the_comment,
    "delete_discussion_comment": lambda w: w.hub.writer.edit_comment(w.repo.discussions[0].comments[0], "Not so"),
    "add_assignees": lambda w: w.hub.maintainer.assign(w.issue, "writer"),
    "remove_assignees": lambda w: w.hub.maintainer.unassign(w.issue, "writer"),
    "add_labels": lambda w: w.hub.maintainer.delete_label(w.repo, "bug"),
    "remove_label": label_again,
    "create_label": lambda w: w.hub.maintainer.create_label(w.repo, "perf"),
    "update_label": describe_the_label,
    "delete_label": describe_the_label,
    "create_pull_request": lambda w: w.hub.writer.push(w.repo, {"a": "c"}, "topic"),
    "update_pull_request": lambda w: w.hub.writer.edit(w.pull, title="Theirs"),
    "update_pull_request_branch": push_to_the_pull,
    "merge_pull_request": lambda w: w.hub.maintainer.review(w.pull, "No", "CHANGES_REQUESTED"),
    "enable_pull_request_auto_merge": lambda w: w.hub.maintainer.label(w.pull, "hold"),
    "disable_pull_request_auto_merge": lambda w: w.github.scripts.clear(),
    "dequeue_pull_request": push_to_the_pull,
    "create_pull_request_review": push_to_the_pull,
    "reply_to_review_comment": lambda w: w.hub.maintainer.edit_comment(w.pull.review_comments[0], "Why three?"),
    "resolve_review_thread": lambda w: w.hub.writer.review_comment(w.pull, "No", reply_to=w.pull.review_comments[0]),
    "request_reviewers": push_to_the_pull,
    "remove_reviewers": push_to_the_pull,
    "approve_workflow_runs": push_to_the_pull,
    "trigger_workflow": lambda w: w.hub.writer.push(w.repo, {"a": "b"}),
    "cancel_workflow_run": rerun,
    "rerun_workflow_run": rerun,
    "create_commit_status": lambda w: w.hub.ci.status(w.pull, "cla", "failure"),
    "create_release": lambda w: w.repo.tags.update(v1=w.pull.head_sha),
    "update_release": edit_the_release,
    "delete_release": edit_the_release,
    "update_gist": edit_the_gist,
    "delete_gist": edit_the_gist,
}
# These add something new and overwrite nothing. On a pull request they are pinned to its head all the same.
ONLY_ADD = {
    *("add_issue_comment", "add_discussion_comment", "add_issue_reaction", "add_comment_reaction", "add_sub_issue"),
    *("create_gist", "create_gist_comment", "create_repository", "fork_repository", "mark_notification_read"),
}


def test_each_write_says_what_it_rests_on():
    writes = {name for name, tool in tools().items() if issubclass(tool, Write)}
    assert writes - ALIASES.keys() == MEANWHILE.keys() | ONLY_ADD


@pytest.mark.parametrize("name", MEANWHILE)
def test_what_is_shown_is_checked(world, name):
    action = world.propose(name, **next(WRITES[name](world)))
    plan = action.plan
    waiting = Action(batch="", plan=plan, decision=Decision(verdict="ask", reason="It asks."), state="waiting")
    run = SimpleNamespace(request=world.context.request)
    story = SimpleNamespace(run=run, approvals=[SimpleNamespace(created_at=0)], said=lambda *_: [])
    shown = render("prompt", story=story, batch=[waiting])

    assert len({ground.name for ground in plan.grounds}) == len(plan.grounds)
    assert [ground for ground in plan.grounds if not ground.text or ground.text not in shown] == []
    if plan.target == world.pull.number:
        assert world.pull.head_sha in shown
    for ground in plan.grounds:
        others = [each for each in plan.grounds if each is not ground]
        if ground.against:
            assert differences(others, plan.grounds) == [ground.text]
        elif ground.value is not None:
            assert differences(plan.grounds, others) == [f"This no longer holds: {ground.text}"]

    action.recheck()
    MEANWHILE[name](world)
    with pytest.raises(Problem) as raised:
        action.recheck()
    assert raised.value.code in ("APPROVAL_VOID", "ALREADY_SO")


@pytest.mark.parametrize(
    ("name", "arguments"), [("add_issue_comment", {"body": "Hi"}), ("add_issue_reaction", {"content": "+1"})]
)
def test_a_write_with_no_grounds_of_its_own_is_pinned_to_the_head(world, name, arguments):
    action = world.propose(name, number=world.pull.number, **arguments)
    push_to_the_pull(world)
    with problem("APPROVAL_VOID"):
        action.recheck()


def test_only_a_changed_fact_or_a_new_objection_is_a_difference():
    fact = Ground(name="head", value="a", text="At a.")
    objection = Ground(name="red", text="It is red.", against=True)
    remark = Ground(name="checks", text="Two passed.")
    assert differences([fact, objection, remark], [fact]) == []
    assert differences([], [fact, remark]) == []
    assert differences([fact], [fact, objection]) == ["It is red."]
    moved = Ground(name="head", value="b", text="At b.")
    assert differences([fact], [moved]) == ["This no longer holds: At a.", "Now: At b."]


def test_titles_name_the_value(world):
    world.repo.milestones.append("v2")
    world.repo.branches["stable"] = world.repo.branches["main"]
    calls = [
        ("update_issue", {"milestone": 1}, "Set the milestone of #1 to `v2`"),
        ("update_issue", {"state": "closed", "title": "T"}, "Close #1 and change the title of #1"),
        ("update_pull_request", {"number": 2, "base": "stable"}, "Change the base of #2 to `stable`"),
        ("update_pull_request", {"number": 2, "draft": True}, "Mark #2 as a draft"),
        ("update_label", {"name": "bug", "new_name": "defect"}, "Change the label `bug`: the name to `defect`"),
    ]
    assert [world.plan(name, **arguments).plan.title for name, arguments, _ in calls] == [title for *_, title in calls]


def test_a_draft_release_is_not_called_hard_to_undo(world):
    assert "even a draft" in world.plan("create_release", tag="v1", draft=True).plan.why_risky


def test_being_behind_speaks_against_a_merge(world):
    action = world.propose("merge_pull_request", number=2)
    world.github.amend("GET ~/pulls/2", {"mergeable_state": "behind"})
    assert world.propose("merge_pull_request", number=2).plan.objections == ["#2 is behind its base."]
    with problem("APPROVAL_VOID"):
        action.recheck()
