import time

import pytest

from core.actions.receipt.render import utc
from core.domain import orders as limits
from core.store import retention
from tests.core.flows.orders.time_travel import DAY, later, standing
from tests.harness import replies

CLOSE = "close in 14 days unless the author replies"


def day_in(days):
    return utc(time.time() + days * DAY, "%Y-%m-%d")


def test_it_closes_on_its_day_whoever_else_has_written(app, hub, issue):
    app.ask(issue, CLOSE)
    assert f"Close #1 as not planned on {day_in(14)}" in replies(issue)[0]
    hub.person("passer-by").comment(issue, "Same here, keep it open.")
    hub.maintainer.comment(issue, "Could you attach the log?")
    app.ask(issue, "status")
    assert day_in(14) in replies(issue)[1]
    later(app, 13 * DAY)
    assert issue.state == "open"
    later(app, DAY)
    assert issue.state_reason == "not_planned" and "**Done:**" in replies(issue)[0] and not standing(app)


def test_the_authors_reply_disarms_it_at_once(app, hub, issue):
    app.ask(issue, "close in 14 days if no response")
    hub.stranger.comment(issue, "Thanks!")
    app.settle()
    assert "The author, `stranger`, has replied" in replies(issue)[1] and not standing(app)


CHANGES = {
    "has replied": lambda app, issue: app.hub.stranger.comment(issue, "Here is the log."),
    "has commented": lambda app, issue: app.hub.writer.comment(issue, "Let's keep this open."),
    "no longer has the triage role": lambda app, issue: app.hub.maintainer.set_role(issue.repo, "maintainer", None),
}


@pytest.mark.parametrize("why", CHANGES)
def test_what_no_webhook_told_is_found_before_it_fires(app, hub, issue, why):
    app.ask(issue, CLOSE)
    hub.delivery_mode = "hold"
    CHANGES[why](app, issue)
    later(app, 15 * DAY)
    assert issue.state == "open" and why in replies(issue)[-1]


def test_it_passes_the_gate_when_it_is_given_and_when_it_fires(app, hub, repo, issue):
    app.ask(issue, CLOSE)
    app.configure(repo, "require_approval: true")
    later(app, 15 * DAY)
    assert issue.state == "open" and "would now need approval" in replies(issue)[-1]
    app.ask(issue, CLOSE)
    assert not standing(app)
    app.click(repo.check_runs[-1])
    later(app, 15 * DAY)
    assert issue.state == "closed"


def test_it_waits_for_a_broken_config_to_be_mended(app, repo, issue):
    app.ask(issue, CLOSE)
    app.configure(repo, "nonsense: true")
    later(app, 14 * DAY)
    assert issue.state == "open" and "still stands" in replies(issue)[-1]
    app.configure(repo, "respond_to: triage")
    later(app, DAY)
    assert issue.state == "closed"


def test_a_reminder_comes_once_whatever_has_become_of_the_thread(app, hub, pull):
    app.ask(pull, "remind me in 2 weeks to test and merge this", hub.triager)
    hub.writer.push(pull, {"more.py": "x = 1\n"})
    hub.writer.close(pull)
    app.ask(pull, "cancel")  # by someone else
    app.database.write(retention.prune_old_runs, time.time() + 30 * DAY)
    assert app.rows("SELECT pruned FROM runs ORDER BY id")[0].pruned == 0
    hub.inject("error_after", "POST", "*/comments")
    later(app, 14 * DAY)
    later(app, 14 * DAY)
    [reminder] = [reply for reply in replies(pull) if "@triager" in reply]
    assert "remind you to test and merge this" in reminder and not pull.repo.check_runs


def test_a_reminder_on_a_date_in_a_discussion(app, hub, repo):
    discussion = hub.stranger.open_discussion(repo, "Plans")
    app.ask(discussion, f"remind me on {day_in(60)}")
    assert f"Remind `maintainer` on {day_in(60)} 09:00 UTC" in replies(discussion)[0]
    later(app, 61 * DAY)
    assert "@maintainer" in replies(discussion)[1]


def test_limits(app, issue, monkeypatch):
    monkeypatch.setattr(limits, "MOST_IN_A_THREAD", 2)
    app.ask(issue, "remind me on 2020-01-01. Remind me on 2099-02-30. Remind me in 3 years.")
    assert all(words in replies(issue)[0] for words in ("has passed", "no such day", "at most 366 days"))
    app.ask(issue, "remind me in 1 day. Remind me in 2 days. Remind me in 3 days.")
    assert standing(app) == ["armed"] * 2 and "TOO_MANY_ORDERS" in replies(issue)[1]
    app.ask(issue, "cancel")
    assert not standing(app) and replies(issue)[2].count("Cancelled the standing order") == 2


def test_orders_go_with_the_app(app, hub, repo, issue):
    app.ask(issue, f"{CLOSE} and remind me tomorrow")
    assert len(standing(app)) == 2
    hub.maintainer.uninstall(repo)
    app.settle()
    assert not app.rows("SELECT * FROM orders") and app.story().run.state == "cancelled"


@pytest.mark.parametrize("kept", [True, False])
def test_an_automation_gives_an_order_that_lasts_as_long_as_its_entry(app, hub, repo, issue, kept):
    app.configure(repo, f"automations: [{{event: issues.labeled, request: {CLOSE}, allow: [close_issue]}}]")
    hub.maintainer.label(issue, "question")
    app.settle()
    assert day_in(14) in replies(issue)[0]
    if not kept:
        app.configure(repo, "automations: []")
    later(app, 15 * DAY)
    assert issue.state == ("closed" if kept else "open")
