"""`stale` with the config's settings."""

import time

import pytest

from core.commands import stale
from core.flows.automations import schedules
from core.tools.builtin.issue_updates import CloseIssue
from tests.core.flows.automations import test_schedules
from tests.core.flows.automations.test_schedules import DAY, age
from tests.harness import replies

idle = test_schedules.idle
later = test_schedules.later
CLOSES = "allow: [add_issue_comment, close_issue]"


def sweep(app, repo, settings, entry=f"request: stale 30, {CLOSES}"):
    app.configure(repo, f"stale: {{{settings}}}\nautomations: [{{event: schedule, {entry}}}]")
    app.settle()


def age_pull(pull, days):
    age(pull, days)
    pull.repo.commits[pull.head_sha].created_at -= days * DAY
    for review in pull.reviews:
        review.created_at -= days * DAY


def test_the_label_and_the_message_go_on_and_activity_takes_the_label_off(idle, app, hub, repo, later):
    hub.maintainer.create_label(repo, "no activity")
    sweep(app, repo, "label: no activity, message: Still there?, days_before_close: 14")
    assert all(issue.labels == ["no activity"] and replies(issue)[0].startswith("Still there?") for issue in idle)
    later(1)
    hub.stranger.comment(idle[0], "Yes.")
    hub.stranger.edit(idle[1], body="More detail.")
    app.settle()
    assert idle[0].labels == []
    later(12)
    assert [(issue.state, issue.labels) for issue in idle] == [("open", []), ("open", []), ("open", ["no activity"])]
    later(2)
    assert ([issue.state for issue in idle], repo.check_runs) == (["open", "open", "closed"], [])
    later(20)
    assert idle[0].labels == ["no activity"]


def test_the_label_waits_with_a_warning_that_waits(idle, app, hub, repo):
    hub.maintainer.create_label(repo, "stale")
    sweep(app, repo, "label: stale", "request: stale 30")
    assert idle[1].labels == []
    app.click(repo.check_runs[0])
    assert (idle[1].labels, len(replies(idle[1]))) == (["stale"], 1)


@pytest.mark.parametrize(
    ("settings", "warned"),
    [
        ("only_labels: [bug, question]", [1, 0, 0]),
        ("any_of_labels: [bug, question]", [1, 1, 0]),
        ("exempt-labels: 'quest*', label: missing", [0, 1, 1]),
    ],
)
def test_labels_select(idle, app, repo, settings, warned):
    idle[0].labels = ["bug", "question"]
    idle[1].labels = ["bug"]
    sweep(app, repo, settings)
    assert [len(replies(issue)) for issue in idle] == warned


def test_pull_requests_are_closed_unless_pushed_to_or_reviewed(app, hub, repo, later):
    pulls = [hub.stranger.open_pull(repo, title, fork=True) for title in ("Pushed", "Reviewed", "Forgotten")]
    for pull in pulls:
        age_pull(pull, 40)
    sweep(app, repo, "pull_requests: true")
    assert all("This pull request" in replies(pull)[0] for pull in pulls)
    for pull in pulls:
        age_pull(pull, 1)
    hub.stranger.push(pulls[0], {"more": "1"})
    hub.writer.review(pulls[1], "Nearly.")
    for pull in pulls:
        hub.bot.comment(pull, "A report.")
        age_pull(pull, 8)
    later(9)
    assert [pull.state for pull in pulls] == ["open", "open", "closed"]


def test_a_push_or_an_exempt_label_while_the_closing_waits_spares_it(app, hub, repo):
    here = hub.maintainer.open_issue(repo, "Tidy up")
    pulls = [hub.writer.open_pull(repo, title) for title in ("Pushed", "Labelled", "Forgotten")]
    app.configure(repo, "stale: {exempt_labels: question}")
    for days in (70, 8):
        for pull in pulls:
            age_pull(pull, days)
        app.ask(here, "stale pull requests")
        if days == 8:
            hub.writer.push(pulls[0], {"more": "1"})
            hub.writer.label(pulls[1], "question")
        app.click(repo.check_runs[-1])
    assert [pull.state for pull in pulls] == ["open", "open", "closed"]


def test_a_reply_just_before_an_unasked_closing_stops_it(idle, app, hub, repo, later, monkeypatch):
    sweep(app, repo, "")
    execute = CloseIssue.execute

    def after_a_reply(tool, context, step):
        if tool.number == idle[1].number:
            hub.stranger.comment(idle[1], "Wait!").created_at = time.time() + 1
        return execute(tool, context, step)

    monkeypatch.setattr(CloseIssue, "execute", after_a_reply)
    later(8)
    assert [issue.state for issue in idle] == ["closed", "open", "closed"]


def test_an_entry_that_never_closes_lends_no_warning_to_one_that_does(idle, app, repo, later):
    nudges = f"request: stale 30, {CLOSES}, stale: {{days_before_close: never}}"
    sweep(app, repo, "", f"{nudges}}}, {{event: schedule, request: stale 50, {CLOSES}")
    later(20)
    assert {issue.state for issue in idle} == {"open"}
    assert "closed" not in replies(idle[0])[0]


def test_a_backlog_is_worked_off_and_closings_do_not_wait_for_it(app, hub, repo, later, monkeypatch):
    monkeypatch.setattr(stale, "MOST", 2)
    monkeypatch.setattr(schedules, "SELECTED_AMONG", 3)
    issues = [hub.stranger.open_issue(repo, "Old", labels=["bug"]) for _ in range(7)]
    for issue in issues:
        age(issue, 40)
    sweep(app, repo, "", f"request: stale 30, {CLOSES}, if: {{label: bug}}")
    later(8)
    assert [issue.state for issue in issues] == ["closed"] * 2 + ["open"] * 5
    assert [len(replies(issue)) for issue in issues] == [1] * 4 + [0] * 3


def test_the_days_that_a_warning_promised_hold_for_a_later_request(idle, app, hub, repo):
    here = hub.maintainer.open_issue(repo, "Tidy up")
    app.ask(here, "stale after 30 days and close after 14 days")
    app.click(repo.check_runs[0])
    assert "14 more days" in replies(idle[0])[0]
    assert app.rows("SELECT id FROM orders") == []
    for days, approvals in ((8, 1), (7, 2)):
        for issue in idle:
            age(issue, days)
        app.ask(here, "stale")
        assert len(repo.check_runs) == approvals


def test_the_closing_message_is_posted_once_and_only_with_a_closing(idle, app, hub, repo, later):
    sweep(app, repo, "close_message: Closed for now.", "request: stale 30, allow: [add_issue_comment]")
    later(8)
    assert "Closed for now." in repo.check_runs[-1].summary
    hub.stranger.comment(idle[1], "Still there.")
    hub.inject("error", "PATCH", f"*/issues/{idle[2].number}")
    app.click(repo.check_runs[-1])
    said = [sum(reply.startswith("Closed for now.") for reply in replies(issue)) for issue in idle]
    assert ([issue.state for issue in idle], said) == (["closed", "open", "closed"], [1, 0, 1])
