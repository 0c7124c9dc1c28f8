"""Rules as they meet bots, late deliveries, talkative authors and mistakes in the config."""

import pytest

from core.commands.grammar import Scene, parse
from core.config.labeler import read_labeler
from core.config.parse import effective_config
from core.domain.call import Call
from core.domain.config import Policy
from core.errors import Problem
from core.flows.automations import events, runs
from sandbox.state import Comment
from tests.core.flows.automations.test_events import automate
from tests.core.flows.automations.test_rules import saying, settle
from tests.harness import replies

ON_A_PULL = Scene(number=1, is_pull=True, sender="maintainer", author="stranger", labels=list, has_model=False)
ON_REPLY = "event: issue_comment.created, if: {by: author, label: question}"


@pytest.fixture
def late(monkeypatch):
    monkeypatch.setattr(runs, "LATE", -1)


def test_the_labelers_serve_a_bots_pull_request_and_its_pushes(app, hub, repo, monkeypatch):
    monkeypatch.setattr(events, "QUIET", 0)
    hub.maintainer.create_label(repo, "size/XS")
    hub.maintainer.create_label(repo, "size/M")
    labelling = [f"event: pull_request.{event}, request: label by size" for event in ("opened", "synchronize")]
    automate(app, repo, *labelling, "event: pull_request.opened, request: label by size and label bug")
    pull = hub.person("dependabot[bot]").open_pull(repo, "Bump", files={"lock": "1\n"})
    app.settle()
    assert pull.labels == ["size/XS"]
    hub.person("formatter[bot]").push(pull, {"lock": "1\n" * 40})
    app.settle()
    assert pull.labels == ["size/M"]


def test_a_late_rule_does_not_act_on_a_label_that_has_come_off(late, app, hub, repo, issue):
    automate(app, repo, "event: issues.labeled, if: {label: [invalid, wontfix]}, request: close, allow: close_issue")
    hub.maintainer.label(issue, "wontfix")
    app.settle()
    assert issue.state == "closed"

    hub.maintainer.reopen(issue)
    hub.delivery_mode = "hold"
    hub.maintainer.label(issue, "invalid")
    hub.maintainer.unlabel(issue, "invalid")
    hub.release_held()
    app.settle()
    assert issue.state == "open"


def test_a_late_reply_leaves_a_label_that_was_put_on_again(late, app, hub, repo, issue):
    hub.maintainer.label(issue, "question")
    automate(app, repo, f"{ON_REPLY}, request: unlabel question, allow: remove_label")
    hub.delivery_mode = "hold"
    hub.stranger.comment(issue, "Here it is.")
    hub.maintainer.unlabel(issue, "question")
    hub.maintainer.label(issue, "question")
    issue.events[-1].created_at += 2
    hub.release_held()
    app.settle()
    assert issue.labels == ["question"]


def test_one_late_rule_does_not_overtake_another(late, app, hub, repo, issue):
    hub.maintainer.label(issue, "question")
    issue.events[-1].created_at -= 60
    automate(
        app, repo, f"{ON_REPLY}, request: unlabel question, allow: remove_label", f"{ON_REPLY}, request: label bug"
    )
    reply = Comment(issue, "stranger", "Here it is.")
    reply.created_at -= 30
    with hub.changing():
        hub.stranger.emit_comment(reply, "created")
    settle(app, hub)
    assert issue.labels == ["bug"]


def test_a_rule_asks_once_for_what_already_waits(app, hub, repo, issue):
    hub.maintainer.label(issue, "question")
    automate(app, repo, f"{ON_REPLY}, request: unlabel question")
    for text in ("Here it is.", "And more.", "One more thing."):
        hub.stranger.comment(issue, text)
        app.settle()
    assert (len(replies(issue)), len(repo.check_runs)) == (1, 1)
    app.click(repo.check_runs[0])
    assert issue.labels == []


def test_a_rule_asks_again_for_a_new_head(app, hub, repo, pull):
    automate(app, repo, "event: issue_comment.created, request: merge")
    for content in "12":
        hub.writer.push(pull, {"a": content})
        hub.writer.comment(pull, "Ready.")
        app.settle()
    assert len(repo.check_runs) == 2


@pytest.mark.parametrize("placeholder", ["{author}", "@{issue-author}"])
def test_a_rules_comment_can_address_the_author(app, hub, repo, issue, placeholder):
    automate(app, repo, saying(f"Hello {placeholder}, use the forum.", "issues.labeled"))
    hub.maintainer.label(issue, "question")
    app.settle()
    assert replies(issue)[0].startswith("Hello @stranger, use the forum.")


def test_config_names_the_rules_that_cannot_run(app, repo, issue):
    automate(
        app,
        repo,
        "event: issues.opened, request: lable bug",
        "event: issues.closed, request: label by paths",
        "event: issues.reopened, request: '@countersign label good first issue'",
        "event: pull_request.merged, request: propose the backport",
        "event: workflow_run.failed, request: why is CI failing",
        "event: schedule, request: stale",
    )
    app.ask(issue, "config")
    [reply] = replies(issue)
    assert "cannot run `lable bug`. That is not a command" in reply
    assert "cannot run `label by paths`. That command is for a pull request." in reply
    assert reply.count("cannot run") == 2


def test_an_order_on_a_closed_thread_does_not_call_it_reopened(app, hub, issue):
    app.ask(issue, "close in 14 days unless the author replies")
    hub.maintainer.close(issue)
    settle(app, hub)
    assert "Disarmed" in replies(issue)[-1]
    assert "reopened" not in replies(issue)[-1]


@pytest.mark.parametrize(
    ("text", "idle", "grace"),
    [
        ("stale after 30 days, close after 5", 30, 5),
        ("stale after 30 days and close after 2 weeks", 30, 14),
        ("stale after two months and close in a week", 60, 7),
        ("stale after 1 year of inactivity, then close them 10 days later", 365, 10),
        ("stale 30d; close after 7d", 30, 7),
    ],
)
def test_the_closing_time_of_stale_is_never_about_this_thread(text, idle, grace):
    assert parse(text, ON_A_PULL) == [Call("stale", {"days": idle, "days_before_close": grace})]


@pytest.mark.parametrize("time", ["in 12 hours", "on 2099-03-01"])
def test_stale_refuses_a_closing_time_that_it_cannot_count(app, issue, time):
    app.ask(issue, f"stale after 30 days and close {time}")
    assert "counts whole days" in replies(issue)[0]
    assert app.rows("SELECT id FROM orders") == []


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ("automations: [{event: issues.unlabeled, request: close}]", "No automation can run on `issues.unlabeled`"),
        ("automations: [{event: pull_request_target, request: close}]", "No automation can run"),
        ("automations: [{event: [issues.opened, schedule], request: close}]", "an entry for each"),
        ("automations: [{event: issues.closed, request: lock, allow: lock_issue}]", "`lock_conversation`"),
        ("automations: [{event: issues.closed, request: reopen, allow: reopen_issue}]", "`update_issue`"),
        ("stale: {stale-issue-label: stale}", "Write `label`"),
        ("stale: {days-before-pr-close: 3}", "Write `days_before_close`"),
        ("stale: {close-issue-message: Bye}", "Write `close_message`"),
        ("stale: {exempt-draft-pr: true}", "Write `exempt_drafts`"),
        ("stale: {exempt-all-pr-assignees: true}", "Write `exempt_assignees`"),
        ("stale: {operations-per-run: 100}", "no such setting"),
    ],
)
def test_a_name_from_elsewhere_gets_no_misleading_suggestion(config, message):
    with pytest.raises(Problem) as raised:
        effective_config(config.encode(), Policy())
    assert message in raised.value.markdown


@pytest.mark.parametrize(
    "text",
    ["version: 1\nlabels: [{label: docs, files: [docs/.*]}]", "enable: {prs: true}\nlabels: {bug: {include: x}}"],
)
def test_another_labelers_file_is_not_called_the_older_format(text):
    with pytest.raises(Problem, match="format of another labeler"):
        read_labeler(text.encode())
