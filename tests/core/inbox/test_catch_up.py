"""Deliveries that never arrived, and periodic work."""

import time
from dataclasses import replace

import pytest

from core.inbox import catch_up, chores
from core.receipt.story import load
from core.store import facts, workers
from tests.harness import replies


def run_chores(app):
    app.database.write(chores.offer, starting=True)
    app.settle()


@pytest.fixture
def missed(app, hub, issue):
    """Makes a comment whose delivery fails."""
    run_chores(app)

    def missed(text):
        hub.delivery_mode = "fail"
        hub.maintainer.comment(issue, text)
        hub.delivery_mode = "send"
        return hub.last_delivery("issue_comment")

    return missed


def fetched(hub):
    return {call.path for call in hub.calls if call.path.startswith("/app/hook/deliveries/")}


def test_missed_requests_are_recovered_at_start_once_and_in_order(app, hub, issue, missed):
    first = missed('@countersign comment "First"')
    missed('@countersign comment "Second"')
    app.restart()
    hub.wait_for(lambda: len(replies(issue)) == 2, 30)
    run_chores(app)
    assert hub.redeliver(first).status == 200
    one, two = replies(issue)
    assert "First" in one and "Second" in two


def test_only_what_matters_is_fetched_from_a_long_and_shaky_list(app, hub, issue, missed):
    app.restart(working=False)
    missed("@countersign label bug")
    missed("@countersign help")
    hub.redeliver(hub.deliveries[-1])
    hub.delivery_mode = "fail"
    comment = hub.stranger.comment(issue, "Me too")
    hub.stranger.delete_comment(comment)
    hub.deliveries += [replace(hub.deliveries[-1], id=number) for number in range(1, 221)]
    hub.delivery_mode = "send"
    hub.inject("error", "GET", "/app/hook/deliveries", times=2)
    app.restart()
    run_chores(app)
    assert (issue.labels, len(fetched(hub))) == (["bug"], 2)


@pytest.mark.parametrize(("age", "born"), [(catch_up.FRESH + 60, 0), (60, 1)])
def test_a_stale_request_or_one_from_before_this_database_is_left(app, hub, issue, missed, age, born):
    app.database.write(facts.put, "born", born and time.time())
    app.database.write(facts.forget, "caught_up")
    app.restart(working=False)
    missed("@countersign label bug").at -= age
    app.restart()
    run_chores(app)
    assert (issue.labels, fetched(hub)) == ([], set())


def test_all_processes_offers_make_one_job_a_period(app, monkeypatch):
    run_chores(app)
    app.restart(working=False)
    app.sql("DELETE FROM jobs")
    monkeypatch.setattr(chores, "PERIODS", {"tidy": 10**9})
    for _ in range(3):
        app.database.write(chores.offer, starting=False)
    assert [kind for (kind,) in app.rows("SELECT kind FROM jobs")] == ["tidy"]


def test_old_payloads_are_pruned_and_the_audit_trail_is_kept(app, issue):
    app.ask(issue, "label bug")
    for table in ("jobs", "runs"):
        app.sql(f"UPDATE {table} SET created_at = created_at - :age", age=chores.KEEP_PAYLOADS + 1)
    story = app.story()
    app.database.write(workers.save, story.run.id, workers.Worker(name="lead"))
    app.ask(issue, "help")
    run_chores(app)
    assert len(app.rows("SELECT id FROM jobs WHERE kind = 'mention'")) == 1
    assert app.rows("SELECT name FROM workers") == []
    assert app.database.read(load, story.run.id) == story and story.actions[0].state == "done"


def test_processes_that_start_together_fetch_a_delivery_once(app, hub, issue, missed):
    app.restart(working=False)
    missed("@countersign label bug")
    for _ in range(4):
        app.database.write(chores.offer, starting=True)
    hub.latency = 0.1
    app.restart()
    app.settle()
    assert issue.labels == ["bug"]
    assert sum(call.path in fetched(hub) for call in hub.calls) == 1
