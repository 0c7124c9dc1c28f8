"""No write happens twice, whatever becomes of GitHub's answer."""

import time

import pytest

from core.actions import execute, reply_targets
from core.github import client, transport
from core.tools.builtin.comments import AddIssueComment
from tests.harness import BOT, reactions, replies


def applied(hub, method, ending):
    return sum(call.method == method and call.path.endswith(ending) for call in hub.writes)


@pytest.mark.parametrize("fault", ["error", "error_after"])
def test_each_write_of_a_command_happens_once(app, hub, issue, fault):
    faults = [hub.inject(fault, "POST", f"*/{what}") for what in ("labels", "comments", "reactions")]
    comment = app.ask(issue, 'label bug and comment "Seen"')
    assert [each.hits for each in faults] == [1, 1, 1]
    assert (applied(hub, "POST", "/labels"), len(replies(issue)), reactions(comment)) == (1, 1, ["+1"])


@pytest.mark.parametrize("fault", ["error", "error_after"])
def test_a_merge_its_check_run_and_its_reply_happen_once(app, hub, repo, pull, fault):
    calls = [("POST", "*/check-runs"), ("POST", "*/comments"), ("PUT", "*/merge"), ("PATCH", "*/comments/*")]
    faults = [hub.inject(fault, *call) for call in calls]
    app.ask(pull, "merge")
    [check] = repo.check_runs
    app.click(check)
    [reply] = replies(pull)
    assert [each.hits for each in faults] == [1, 1, 1, 1]
    assert pull.merged and "**Done:**" in reply and "approve" not in check.buttons


def test_a_write_that_timed_out_is_found(app, hub, issue, monkeypatch):
    monkeypatch.setattr(transport, "TIMEOUT", 2)
    hub.inject("hang_after", "POST", "*/comments", seconds=600)
    comment = app.ask(issue, 'comment "Seen"')
    assert (len(replies(issue)), reactions(comment)) == (1, ["+1"])


def test_a_write_that_lands_during_a_slow_read_back_is_not_sent_again(app, hub, issue, monkeypatch):
    app.services.settle_seconds, landed = 3, AddIssueComment.landed
    hub.inject("error", "POST", "*/comments")

    def slowly(tool, context, step):
        found = landed(tool, context, step)
        if not replies(issue):
            hub.bot.comment(issue, step.mark(tool.body))
            time.sleep(3)
        return found

    monkeypatch.setattr(AddIssueComment, "landed", slowly)
    app.ask(issue, 'comment "Seen"')
    assert len(replies(issue)) == 1


@pytest.mark.parametrize("text", ['comment "Seen"', "help"])
def test_a_stranger_s_copy_of_the_marker_is_no_evidence(app, hub, issue, text):
    hub.inject("error", "POST", "*/comments", times=None)
    hub.maintainer.comment(issue, f"@countersign {text}")
    body = hub.wait_for(lambda: next((c.body["body"] for c in hub.calls if c.status == 502), None), 30)
    hub.stranger.comment(issue, body)
    hub.faults.clear()
    app.settle()
    assert replies(issue) == [body]


@pytest.mark.parametrize(("fault", "dispatches"), [("error", 0), ("error_after", 1)])
def test_a_write_that_cannot_be_read_back_is_never_repeated(agent, model, hub, repo, issue, fault, dispatches):
    agent.configure(repo, "preset: ci-ops")
    hub.maintainer.push(repo, {".github/workflows/ci.yml": "on: workflow_dispatch"})
    model.script = [[("trigger_workflow", {"workflow": "ci.yml", "ref": "main"})]]
    agent.ask(issue, "kick off the CI workflow on main")
    hub.inject(fault, "POST", "*/dispatches")
    agent.click(repo.check_runs[0])
    assert len(repo.dispatches) == dispatches
    assert "Outcome unknown" in replies(issue)[-1]


@pytest.mark.parametrize(
    ("owner", "method", "text"),
    [(AddIssueComment, "execute", 'comment "Seen"'), (reply_targets.Conversation, "create", "help")],
)
def test_a_worker_that_pauses_and_loses_its_lease_cannot_write(app, hub, issue, monkeypatch, owner, method, text):
    send, paused, woke = getattr(owner, method), [], []

    def pausing(*arguments):
        if paused:
            return send(*arguments)
        paused.append(app.sql("UPDATE jobs SET state = 'pending', due_at = 0 WHERE kind = 'mention'"))
        hub.wait_for(lambda: replies(issue), 30)
        time.sleep(execute.STAMP_LASTS)
        try:
            return send(*arguments)
        finally:
            woke.append(True)

    monkeypatch.setattr(owner, method, pausing)
    app.ask(issue, text)
    hub.wait_for(lambda: woke, 30)
    assert [comment.author for comment in issue.comments] == ["maintainer", BOT]


def test_a_paced_job_does_not_spend_each_turn_on_the_same_edit(launch, hub, repo, pull):
    app = launch(policy="pace: {per_second: 2, burst: 1}")
    app.ask(pull, "merge")
    app.click(repo.check_runs[0])
    assert "**Done:**" in replies(pull)[0]
    assert [call.method for call in hub.writes] == ["POST", "POST", "PUT", "PATCH", "PATCH"]


def test_whenever_a_write_is_sent_the_journal_holds_it_and_all_before_it(app, hub, issue, monkeypatch):
    journal = []

    def watching(method, url, *others):
        if method == "POST" and "/issues/" in url:
            journal.append([state for (state,) in app.rows("SELECT state FROM actions ORDER BY position")])
        return transport.exchange(method, url, *others)

    monkeypatch.setattr(client, "exchange", watching)
    app.ask(issue, 'label bug and comment "Seen"')
    assert journal == [["sending", "ready"], ["done", "sending"], ["done", "done"]]


def test_a_command_whose_first_write_must_wait_is_journalled_all_the_same(app, hub, issue):
    hub.latency = 0.2
    hub.maintainer.comment(issue, "@countersign label bug")
    hub.wait_for(lambda: any(call.path.endswith("/permission") for call in hub.calls))
    app.sql("INSERT INTO installations (id, paced_until) VALUES (:id, 1e12)", id=issue.repo.installation.id)
    assert hub.wait_for(lambda: app.rows("SELECT state FROM actions")) == [("ready",)]
    assert issue.labels == []


def test_a_command_that_is_cancelled_during_its_write_stays_cancelled(app, hub, issue, monkeypatch):
    send = AddIssueComment.execute

    def cancelled_meanwhile(*arguments):
        hub.maintainer.comment(issue, "@countersign cancel")
        hub.wait_for(lambda: app.rows("SELECT id FROM runs WHERE state = 'cancelled'"))
        return send(*arguments)

    monkeypatch.setattr(AddIssueComment, "execute", cancelled_meanwhile)
    comment = app.ask(issue, 'comment "Seen"')
    assert app.rows("SELECT state FROM runs ORDER BY id")[0] == ("cancelled",)
    assert (app.rows("SELECT state FROM actions"), reactions(comment)) == ([("done",)], [])
