"""Rules that must hold where two parts meet: tools that overlap, and things that change while a run waits."""

from queue import Queue

import pytest

from core.tools.builtin.personal import ListNotifications
from core.workers import hooks
from tests.core.workers.scripts import COMMENT, FINISH, LABEL, SEPARATELY, TRIAGE, rates, team
from tests.harness import replies
from tests.webapp.cli import shell

CLOSE = ("update_issue", {"state": "closed"})
NEW = ("create_issue", {"title": "Follow up", "labels": ["bug"], "assignees": ["writer"]})


@pytest.mark.parametrize(
    ("config", "call", "state"),
    [
        ("require_approval: {update_issue: auto}", CLOSE, "waiting"),
        ("require_approval: {update_issue: auto, close_issue: auto}", CLOSE, "done"),
        ("exclude: [close_issue]", CLOSE, "refused"),
        ("require_approval: {create_issue: auto}", NEW, "done"),
        ("require_approval: {create_issue: false, add_labels: true}", NEW, "waiting"),
        ("require_approval: {create_issue: false, add_assignees: true}", NEW, "waiting"),
        ("exclude: [add_labels]", NEW, "refused"),
        ("require_approval: {add_pull_request_comment: true}", ("add_issue_comment", {"body": "Hi"}), "waiting"),
    ],
)
def test_no_tool_is_a_way_round_the_policy_of_another(agent, model, repo, issue, config, call, state):
    agent.configure(repo, config)
    model.script, model.judge = [[call, FINISH]], rates("issue-triage")
    agent.ask(issue, TRIAGE)
    assert [action.state for action in agent.story().actions] == [state]


def test_a_tool_that_skips_the_evaluator_does_not_do_so_for_another(agent, model, repo, issue):
    agent.configure(repo, "require_approval: {update_issue: false, close_issue: auto}")
    model.script, model.judge = [[CLOSE, FINISH]], rates("issue-triage", intent=0.1)
    agent.ask(issue, TRIAGE)
    assert issue.state == "open"


def test_a_new_issue_cannot_bring_a_protected_label(agent, model, hub, repo, issue):
    hub.maintainer.create_label(repo, "deploy")
    agent.configure(repo, "require_approval: {create_issue: false}")
    model.script = [[("create_issue", {"title": "Ship", "labels": ["Deploy"]}), FINISH]]
    model.judge = rates("issue-triage")
    agent.ask(issue, TRIAGE)
    assert len(repo.issues) == 1 and "can drive automation" in replies(issue)[0]


def test_a_sub_issue_is_a_target_too(agent, model, hub, repo, issue):
    other = hub.stranger.open_issue(repo, "Unrelated")
    agent.configure(repo, "require_approval: {add_sub_issue: auto}")
    model.script, model.judge = [[("add_sub_issue", {"sub_issue": other.number}), FINISH]], rates("issue-triage")
    agent.ask(issue, TRIAGE)
    [action] = agent.story().actions
    assert action.state == "waiting" and f"#{other.number}" in action.decision.reason


@pytest.mark.parametrize(
    ("tool", "text"),
    [("add_labels", "label bug"), ("merge_pull_request", "merge"), ("add_pull_request_comment", 'comment "Hi"')],
)
def test_an_excluded_tool_is_not_reached_by_a_command(app, repo, pull, tool, text):
    app.configure(repo, f"exclude: [{tool}]")
    app.ask(pull, text)
    [reply] = replies(pull)
    assert (pull.labels, repo.check_runs) == ([], []) and "`exclude:`" in reply


@pytest.mark.parametrize("text", ["undo", "cancel", "approve {}"])
def test_an_automation_has_no_say_over_other_runs(app, hub, repo, issue, text):
    app.configure(repo, "require_approval: {close_issue: true}")
    app.ask(issue, "label bug and close")
    entry = f"{{event: issues.labeled, request: {text.format(repo.check_runs[0].external_id)}, allow: [remove_label]}}"
    app.configure(repo, f"automations: [{entry}]")
    hub.maintainer.label(issue, "question")
    app.settle()
    assert (issue.labels, issue.state, len(replies(issue))) == (["bug", "question"], "open", 1)
    assert "An automation cannot" in app.story().said("problem")[0]


def test_a_triagers_undo_has_a_triagers_authority(app, hub, repo, issue):
    hub.maintainer.create_label(repo, "hold")
    app.ask(issue, "label hold")
    app.ask(issue, "undo", hub.triager)
    assert issue.labels == ["hold"] and repo.check_runs[0].buttons == ["approve", "reject"]


def test_a_writer_who_may_not_ask_can_still_decide_by_comment(app, hub, repo, pull):
    app.configure(repo, "respond_to: admin")
    app.ask(pull, "merge")
    approve = f"approve {repo.check_runs[0].external_id}"
    app.ask(pull, f"{approve} and label bug", hub.writer)
    app.ask(pull, approve, hub.triager)
    assert (pull.merged, pull.labels, len(replies(pull))) == (False, [], 1)
    app.ask(pull, approve, hub.writer)
    assert pull.merged


def cut_short(app, hub, method, path, act):
    """Do `act`, and return while its job waits to try this write again."""
    fault = hub.inject("error", method, path, times=None)
    act()
    hub.wait_for(lambda: fault.hits and app.rows("SELECT id FROM jobs WHERE state = 'pending' AND failures > 0"))
    app.restart(working=False)
    hub.faults.clear()


@pytest.mark.parametrize(("change", "state"), [("role", "done"), ("config", "failed")])
def test_an_approving_comment_that_is_cut_short_is_carried_through(app, hub, repo, pull, change, state):
    app.ask(pull, "merge")
    run_id, approve = app.story().run.id, f"@countersign approve {repo.check_runs[0].external_id}"
    cut_short(app, hub, "PUT", "*/merge", lambda: hub.writer.comment(pull, approve))
    if change == "role":
        hub.maintainer.set_role(repo, "writer", None)
    else:
        app.configure(repo, "dryrum: true")
    app.restart()
    app.settle()
    assert app.rows("SELECT state FROM runs WHERE id = :id", id=run_id) == [(state,)]
    assert pull.merged == (state == "done") and "approve" not in repo.check_runs[0].buttons


def test_an_undo_button_that_is_cut_short_is_carried_through(app, hub, repo, issue):
    app.configure(repo, "require_approval: {add_labels: true}")
    app.ask(issue, "label bug")
    app.click(repo.check_runs[0])
    cut_short(app, hub, "DELETE", "*/labels/bug", lambda: hub.writer.click(repo.check_runs[0], "undo"))
    hub.maintainer.set_role(repo, "writer", None)
    app.restart()
    app.settle()
    assert issue.labels == [] and app.story().run.state == "done"


def test_a_run_resumes_only_for_someone_who_may_still_ask(agent, model, hub, repo, issue):
    model.script, model.judge = [[("create_label", {"name": "crash"})], [LABEL, FINISH]], rates("issue-triage")
    agent.ask(issue, TRIAGE, hub.writer)
    hub.maintainer.set_role(repo, "writer", None)
    agent.click(repo.check_runs[0])
    assert "crash" in repo.labels and issue.labels == []
    assert len(model.chats) == 1 and "may no longer ask" in replies(issue)[-1]


def test_a_run_resumes_with_the_role_that_its_requester_has_now(agent, model, hub, repo, issue):
    agent.configure(repo, "require_approval: {create_label: auto}")
    model.script = [[("close_issue", {})], [("create_label", {"name": "crash"}), FINISH]]
    model.judge = rates("issue-triage")
    agent.ask(issue, TRIAGE, hub.writer)
    hub.maintainer.set_role(repo, "writer", "triage")
    agent.click(repo.check_runs[0])
    assert "crash" not in repo.labels and "the requester has triage" in replies(issue)[-1]


def test_an_automation_that_was_taken_out_does_not_resume(agent, model, hub, repo):
    agent.configure(repo, f"automations: [{{event: issues.opened, request: {TRIAGE}, propose: close_issue}}]")
    model.script, model.judge = [[("close_issue", {})], [LABEL, FINISH]], rates("issue-triage")
    issue = hub.stranger.open_issue(repo, "It crashes")
    agent.settle()
    agent.configure(repo, "")
    agent.click(repo.check_runs[0])
    assert (issue.state, issue.labels) == ("closed", [])


@pytest.mark.parametrize(("read", "status", "posts"), [("get_repository", 0, 1), ("list_notifications", 3, 0)])
def test_after_a_personal_read_a_post_asks(hub, model, repo, issue, tmp_path, monkeypatch, read, status, posts):
    monkeypatch.setattr(ListNotifications, "read", lambda *_: "An embargoed advisory")
    model.script, model.judge = [[(read, {})], [COMMENT, FINISH]], rates("notification-inbox", "issue-triage")
    env = {"GITHUB_API_URL": hub.url, "GITHUB_TOKEN": hub.personal_token("maintainer")}
    where = ["--repo", repo.full_name, "--number", issue.number]
    result = shell.run(tmp_path, "ask", TRIAGE, *where, env=env | model.env() | model.evaluator_env())
    assert (result.exit_code, len(issue.comments)) == (status, posts)


def test_hooks_hear_no_words_of_a_sealed_run(agent, model, pull, monkeypatch):
    heard = Queue()
    monkeypatch.setattr(hooks, "_inboxes", lambda name: [heard] * (name == "on_worker_start"))
    model.script, model.judge = team("api", "ui"), rates("security-audit")
    agent.ask(pull, SEPARATELY)
    assert agent.story().run.sealed and [event.detail for event in heard.queue] == [""] * 3


def test_a_plan_is_not_shown_with_a_later_approval(agent, model, repo, issue):
    first, second = (
        ("edit_files", {"branch": name, "message": "Migrate", "edits": [{"path": "a.sql", "new": "--\n"}]})
        for name in ("one", "two")
    )
    model.script, model.judge = [["First the schema.", first], [second]], rates("pr-author")
    agent.ask(issue, "migrate the database schema")
    agent.click(repo.check_runs[0])
    assert ["First the schema." in check.summary for check in repo.check_runs] == [True, False]


def test_a_duplicate_is_closed_as_one_and_never_the_other_way_too(app, hub, repo, issue):
    later = hub.stranger.open_issue(repo, "It crashes too")
    app.ask(later, f"close as duplicate of #{issue.number}")
    assert (later.state, later.state_reason) == ("closed", "duplicate") and later.duplicate_of
    app.ask(issue, f"close as duplicate of #{later.number}")
    assert issue.state == "open" and "itself the duplicate" in replies(issue)[0]
