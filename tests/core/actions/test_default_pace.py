"""With no `pace` in the policy, an installation keeps within GitHub's 80 writes a minute and 500 an hour."""

import time
from bisect import bisect_left
from types import SimpleNamespace

import pytest

from core.store import pacing
from tests.core.store.conftest import database, empty_url  # noqa: F401
from tests.core.workers.scripts import LABEL, TRIAGE, answer, rates
from tests.harness import reactions, replies


@pytest.fixture
def app(launch):
    return launch(policy="accounts: [other]")


def have_written(app, repo, writes, seconds_ago):
    rows = [{"id": repo.installation.id, "at": time.time() - seconds_ago}] * writes
    app.database.write(lambda tx: tx.many("INSERT INTO recent_writes (installation, at) VALUES (:id, :at)", rows))


def wait_until_put_off(app, hub, kind):
    sql = "SELECT due_at FROM jobs WHERE kind = :kind AND state = 'pending' AND lease > 0"
    return hub.wait_for(lambda: app.rows(sql, kind=kind), 30)[0].due_at - time.time()


def test_a_burst_in_a_quiet_hour_is_not_slowed_until_the_minute_is_nearly_full(app, hub, repo):
    issues = [hub.stranger.open_issue(repo, "It crashes") for _ in range(45)]
    for issue in issues[:30]:
        hub.maintainer.comment(issue, "@countersign label bug")
    app.settle()
    assert len(hub.writes) == 60
    assert app.rows("SELECT id FROM jobs WHERE kind = 'mention' AND lease > 1") == []

    for issue in issues[30:]:
        hub.maintainer.comment(issue, "@countersign label bug")
    assert wait_until_put_off(app, hub, "mention") > 0
    hub.wait_for(lambda: not app.rows("SELECT id FROM jobs WHERE state IN ('queued', 'running')"))
    assert len(hub.writes) == 72


def test_a_full_hour_holds_back_requests_but_no_click_and_no_other_installation(app, hub, repo, issue, pull):
    app.ask(pull, "merge")
    have_written(app, repo, 450, seconds_ago=600)
    hub.maintainer.comment(issue, "@countersign label bug")
    assert 2900 < wait_until_put_off(app, hub, "mention") < 3100

    other = hub.stranger.open_issue(hub.add_repo("other/gadgets"), "It crashes")
    hub.maintainer.comment(other, "@countersign label bug")
    hub.maintainer.click(repo.check_runs[0], "approve")
    hub.wait_for(lambda: pull.merged and other.labels)
    assert issue.labels == []


def test_automations_leave_room_for_people(app, hub, repo):
    app.configure(repo, "automations: [{event: issues.opened, request: label bug}]")
    app.settle()
    have_written(app, repo, 300, seconds_ago=600)
    issue = hub.stranger.open_issue(repo, "Spam")
    wait_until_put_off(app, hub, "automation")
    comment = hub.maintainer.comment(issue, "@countersign label question")
    hub.wait_for(lambda: reactions(comment))
    assert issue.labels == ["question"]


def test_each_call_of_an_action_is_counted(app, hub, repo, pull):
    hub.maintainer.label(pull, "bug", "question")
    app.ask(pull, "merge and delete the branch")
    app.click(repo.check_runs[0])
    app.ask(hub.stranger.open_issue(repo, "Odd"), "close as a duplicate of #1")
    assert len(hub.writes) > 2 * len(app.rows("SELECT id FROM actions"))
    assert len(app.rows("SELECT at FROM recent_writes")) == len(hub.writes)


def test_an_operators_pace_replaces_both_limits(launch, hub, repo, issue):
    app = launch(policy="pace: {per_second: 100}")
    have_written(app, repo, 500, seconds_ago=0)
    app.ask(issue, "label bug")
    assert issue.labels == ["bug"]


def test_no_window_of_a_busy_afternoon_holds_too_many(database, monkeypatch):  # noqa: F811
    clock = SimpleNamespace(now=1_000_000.0)
    monkeypatch.setattr(pacing, "time", SimpleNamespace(time=lambda: clock.now))

    def write_flat_out(tx):
        times = []
        while len(times) < 1100:
            wait = pacing.charge(tx, 7, None, "decision")
            if not wait:
                times.append(clock.now)
            clock.now += wait + 0.01
        return times

    times = database.write(write_flat_out)
    for seconds, limit in ((60, 80), (3600, 500)):
        busiest = max(bisect_left(times, start + seconds) - index for index, start in enumerate(times))
        assert 0.9 * limit < busiest <= limit


def test_waiting_for_the_pace_does_not_use_up_a_model_runs_time(launch, model, hub, repo, issue):
    app = launch(policy="{}", env=model.env() | model.evaluator_env())

    def script(messages, tools):
        if messages[-1]["role"] == "tool":
            return answer("It is a bug.")
        have_written(app, repo, 450, seconds_ago=600)
        return [LABEL]

    model.script = script
    model.judge = rates("issue-triage")
    hub.maintainer.comment(issue, f"@countersign {TRIAGE}")
    hub.wait_for(lambda: app.rows("SELECT id FROM jobs WHERE due_at > :later", later=time.time() + 2000), 30)

    fifty_minutes_pass = {"seconds": 3010}
    app.sql("UPDATE runs SET deadline = deadline - :seconds", **fifty_minutes_pass)
    app.sql("UPDATE recent_writes SET at = at - :seconds", **fifty_minutes_pass)
    app.sql("UPDATE installations SET paced_until = paced_until - :seconds", **fifty_minutes_pass)
    app.sql("UPDATE jobs SET due_at = due_at - :seconds WHERE state = 'pending'", **fifty_minutes_pass)
    app.settle()
    assert issue.labels == ["bug"]
    assert "It is a bug." in replies(issue)[0]
