"""Schedules, and `stale`."""

import pytest

from core.flows.automations import schedules
from core.store.jobs import NewJob
from tests.harness import replies

DAY = 24 * 3600
STALE = "automations: [{event: schedule, request: stale 30, allow: add_issue_comment%s}]"


def age(issue, days):
    for record in (issue, *issue.comments, *issue.events):
        record.created_at -= days * DAY
        record.updated_at -= days * DAY


@pytest.fixture
def idle(hub, repo):
    issues = [hub.stranger.open_issue(repo, f"Old {n}") for n in range(3)]
    for issue in issues:
        age(issue, 40)
    return issues


@pytest.fixture
def later(app, repo, monkeypatch):
    """Lets days pass, and the clock strike."""

    def later(days):
        for issue in repo.issues:
            age(issue, days)
        monkeypatch.setattr(schedules, "MONDAY", schedules.MONDAY - days * DAY)
        app.services.enqueue(NewJob(f"clock:at {schedules.MONDAY}", "clock"))
        app.settle()

    return later


def test_stale_warns_once_and_then_asks_to_close_all_at_once(idle, app, hub, repo, later):
    fresh = hub.stranger.open_issue(repo, "New")
    app.configure(repo, STALE % "")
    app.settle()
    later(3)
    assert [len(replies(issue)) for issue in (*idle, fresh)] == [1, 1, 1, 0]
    assert repo.check_runs == []

    hub.stranger.comment(idle[2], "Still broken.")
    later(5)
    later(1)
    [check] = repo.check_runs
    assert f"approve {check.external_id}" in replies(idle[0])[-1]
    app.ask(idle[0], f"approve {check.external_id}")
    assert [(issue.state, issue.state_reason) for issue in idle] == [("closed", "not_planned")] * 2 + [("open", None)]

    later(25)
    assert len(replies(idle[2])) == 2


def test_a_rejected_closing_is_not_proposed_again(idle, app, repo, later):
    app.configure(repo, STALE % "")
    app.settle()
    later(8)
    app.click(repo.check_runs[0], "reject")
    later(40)
    assert len(repo.check_runs) == 1
    assert {issue.state for issue in idle} == {"open"}


def test_rejected_warnings_are_not_proposed_again(idle, app, repo, later):
    app.configure(repo, "automations: [{event: schedule, request: stale 30}]")
    app.settle()
    app.click(repo.check_runs[0], "reject")
    later(1)
    assert (len(repo.check_runs), replies(idle[1])) == (1, [])


def test_a_reply_after_the_proposal_keeps_the_issue_open(idle, app, hub, repo, later):
    app.configure(repo, STALE % "")
    app.settle()
    later(8)
    hub.stranger.comment(idle[1], "Wait, this still happens.")
    app.click(repo.check_runs[0])
    assert [issue.state for issue in idle] == ["closed", "open", "closed"]


def test_the_condition_selects_and_a_milestone_exempts(idle, app, repo):
    repo.milestones.append("1.0")
    idle[0].labels, idle[1].labels, idle[1].milestone = ["question"], ["question"], 1
    app.configure(repo, STALE % ", if: {label: question}")
    app.settle()
    assert [len(replies(issue)) for issue in idle] == [1, 0, 0]


def test_a_schedule_from_before_the_start_runs_once_however_many_processes_look(idle, hub, repo, launch):
    hub.maintainer.push(repo, {".github/countersign.yml": STALE % ""})
    app, _ = launch(), launch()
    app.settle()
    app.restart()
    app.services.enqueue(NewJob("clock:again", "clock"))
    hub.wait_for(lambda: all(map(replies, idle)))
    app.settle()
    assert app.rows("SELECT count(*) FROM runs")[0][0] == 1


def test_as_a_command_it_asks_before_writing_on_other_threads(idle, app, hub, repo):
    here = hub.maintainer.open_issue(repo, "Tidy up")
    app.ask(here, "stale")
    assert "No issue is due" in replies(here)[0]
    app.ask(here, "stale after 30 days")
    assert not any(map(replies, idle))
    app.click(repo.check_runs[0])
    assert all("no activity for 30 days" in replies(issue)[0] for issue in idle)


def test_a_dry_run_leaves_idle_issues_idle(app, repo, idle):
    app.configure(repo, f"{STALE % ''}\ndry_run: true")
    app.settle()
    assert [action.state for action in app.story().actions] == ["dry_run"] * 3
    assert not any(issue.comments for issue in idle)
