"""Deliveries that never arrived, and periodic work."""

import time
from dataclasses import replace

import pytest

from core.flows import catch_up, periodic
from core.store import key_values, workers
from core.store.story import load
from tests.harness import replies


def run_chores(app):
    app.database.write(periodic.offer, starting=True)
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
    hub.stranger.comment(issue, "Me too")
    irrelevant = replace(hub.deliveries[-1], event="issues", action="pinned", headers={"X-GitHub-Delivery": "pin"})
    hub.deliveries += [replace(irrelevant, id=number) for number in range(1, 221)]
    hub.delivery_mode = "send"
    hub.inject("error", "GET", "/app/hook/deliveries", times=2)
    app.restart()
    run_chores(app)
    assert (issue.labels, len(fetched(hub))) == (["bug"], 2)


@pytest.fixture
def traffic(app, hub, missed):
    """Lists deliveries that arrived, two a second, between so many minutes ago and so many."""
    app.database.write(key_values.put, "born", 0)
    app.database.write(key_values.put, "deliveries_seen_to", 1)
    arrived, now = replace(missed("Me too"), status=200), time.time()
    hub.deliveries.clear()

    def traffic(start, end):
        for half in range(start * 120, end * 120, -1):
            hub.deliveries.append(replace(arrived, id=half, at=now - half / 2))
        hub.calls.clear()

    return traffic


def listings(hub):
    return [call.query for call in hub.calls if call.path == "/app/hook/deliveries"]


def test_a_time_out_that_is_listed_late_is_found(app, hub, issue, missed, traffic):
    traffic(25, 5)
    run_chores(app)
    traffic(5, 0)
    late = missed("@countersign label bug")
    late.at, late.status = late.at - 19 * 60, 0
    hub.deliveries.sort(key=lambda delivery: delivery.at)
    run_chores(app)
    assert issue.labels == ["bug"]


def test_a_look_that_is_cut_short_goes_on_where_it_stopped(app, hub, issue, missed, traffic, monkeypatch):
    missed('@countersign comment "First"').at -= 360
    traffic(5, 0)
    missed('@countersign comment "Second"')
    monkeypatch.setattr(catch_up, "PAGES_IN_A_TURN", 3)
    run_chores(app)
    one, two = replies(issue)
    assert "First" in one and "Second" in two
    assert len(listings(hub)) == 7
    assert app.rows("SELECT max(lease) FROM jobs WHERE kind = 'catch_up'")[0][0] >= 3


def test_a_cursor_that_github_refuses_does_not_block_later_looks(app, hub, issue, missed):
    missed("@countersign label bug")
    app.database.write(key_values.put, "look", {"started": 1, "seen_to": 1, "pages": 1, "cursor": "gone"})
    for _ in range(2):
        app.database.write(periodic.offer, starting=True)
        app.settle(failures=True)
    assert issue.labels == ["bug"]


@pytest.mark.parametrize(("age", "born"), [(catch_up.FRESH + 60, 0), (60, 1)])
def test_a_stale_request_or_one_from_before_this_database_is_left(app, hub, issue, missed, age, born):
    app.database.write(key_values.put, "born", born and time.time())
    app.database.write(key_values.forget, "caught_up")
    app.restart(working=False)
    missed("@countersign label bug").at -= age
    app.restart()
    run_chores(app)
    assert (issue.labels, fetched(hub)) == ([], set())


def test_all_processes_offers_make_one_job_a_period(app, monkeypatch):
    run_chores(app)
    app.restart(working=False)
    app.sql("DELETE FROM jobs")
    monkeypatch.setattr(periodic, "PERIODS", {"tidy": 10**9})
    for _ in range(3):
        app.database.write(periodic.offer, starting=False)
    assert [kind for (kind,) in app.rows("SELECT kind FROM jobs")] == ["tidy"]


def test_old_payloads_are_pruned_and_the_audit_trail_is_kept(app, issue):
    app.ask(issue, "label bug")
    for table in ("jobs", "runs"):
        app.sql(f"UPDATE {table} SET created_at = created_at - :age", age=periodic.KEEP_PAYLOADS + 1)
    story = app.story()
    app.database.write(workers.save, story.run.id, workers.Worker(name="lead"))
    app.ask(issue, "help")
    run_chores(app)
    assert len(app.rows("SELECT id FROM jobs WHERE kind = 'mention'")) == 1
    assert app.rows("SELECT name FROM workers") == []
    kept = app.database.read(load, story.run.id)
    assert (kept.actions, kept.trace, kept.run.request.text) == (story.actions, story.trace, story.run.request.text)
    assert kept.actions[0].state == "done"


def test_processes_that_start_together_fetch_a_delivery_once(app, hub, issue, missed):
    app.restart(working=False)
    missed("@countersign label bug")
    for _ in range(4):
        app.database.write(periodic.offer, starting=True)
    hub.latency = 0.1
    app.restart()
    app.settle()
    assert issue.labels == ["bug"]
    assert sum(call.path in fetched(hub) for call in hub.calls) == 1
