"""Automations on comments, reviews, labels, closings and merges."""

import pytest

from core.config.parse import effective_config
from core.domain.automation import Automation
from core.domain.config import Policy
from core.errors import Problem
from core.flows.automations.queueing import digest
from core.text.title_patterns import fits_title
from tests.core.flows.automations.test_events import automate
from tests.harness import replies


def settle(app, hub):
    """The app's own writes come back as webhooks, which may start more."""
    for _ in range(3):
        app.settle()
        hub.drain()
    app.settle()


def saying(word, event, condition=""):
    return f"event: {event}, request: 'comment \"{word}\"', allow: add_issue_comment, if: {{{condition}}}"


def said(thread):
    return [reply.split()[0] for reply in replies(thread)]


def test_the_authors_reply_takes_a_label_off(app, hub, repo, issue):
    hub.maintainer.label(issue, "needs-repro")
    rule = "event: issue_comment.created, request: unlabel needs-repro, allow: remove_label"
    automate(app, repo, f"{rule}, if: {{by: author, label: needs-repro}}")
    hub.writer.comment(issue, "Any news?")
    app.settle()
    assert issue.labels == ["needs-repro"]
    hub.stranger.comment(issue, "Here it is.")
    app.settle()
    assert (issue.labels, replies(issue)) == ([], [])


def test_each_comment_of_a_person_counts_once(app, hub, repo, issue, pull):
    automate(app, repo, saying("Noted", "issue_comment.created", "by: others, kind: issue"))
    hub.writer.comment(issue, "Me too.")
    hub.redeliver(hub.last_delivery("issue_comment"), new_guid=True)
    hub.writer.comment(issue, "Still.")
    hub.stranger.comment(issue, "I opened this.")
    hub.person("coverage[bot]").comment(issue, "90%")
    hub.stranger.comment(pull, "Nice.")
    settle(app, hub)
    assert (said(issue), said(pull)) == (["Noted", "Noted"], [])


def test_a_comment_on_a_pull_request_is_tested_on_its_base_and_paths(app, hub, repo, pull):
    on_src = saying("Source", "issue_comment.created", "base: main, paths: src")
    automate(app, repo, on_src, saying("Docs", "issue_comment.created", "paths: docs"))
    hub.stranger.comment(pull, "Nice.")
    app.settle()
    assert said(pull) == ["Source"]


def test_a_review_is_tested_on_its_verdict_and_its_giver(app, hub, repo, pull):
    automate(app, repo, saying("Yes", "pull_request_review.submitted", "review: Approved, by: maintainer"))
    hub.stranger.review(pull, state="APPROVED")
    hub.maintainer.review(pull, "No.", "CHANGES_REQUESTED")
    app.settle()
    assert said(pull) == []
    hub.maintainer.review(pull, state="APPROVED")
    app.settle()
    assert said(pull) == ["Yes"]


def test_a_merge_is_no_closing_and_counts_whoever_makes_it(app, hub, repo):
    events = ("merged", "closed", "reopened")
    automate(app, repo, *(saying(event, f"pull_request.{event}") for event in events))
    closed, by_a_bot, by_the_app = (hub.stranger.open_pull(repo, "Fix", fork=True) for _ in range(3))
    hub.maintainer.close(closed)
    hub.maintainer.reopen(closed)
    hub.person("queue[bot]").merge(by_a_bot)
    app.ask(by_the_app, "merge")
    app.click(repo.check_runs[0])
    settle(app, hub)
    assert (said(closed), said(by_a_bot), said(by_the_app)[1:]) == (["closed", "reopened"], ["merged"], ["merged"])


def test_a_closing_counts_unless_a_rule_made_it(app, hub, repo, issue):
    closes_spam = "event: issues.opened, request: close, allow: close_issue, if: {title: '[spam]'}"
    rules = [closes_spam, saying("Bye", "issues.closed"), saying("Again", "issues.reopened")]
    automate(app, repo, *rules, more="require_approval: {close_issue: auto}")
    spam = hub.stranger.open_issue(repo, "[SPAM] Buy now")
    app.ask(issue, "close")
    settle(app, hub)
    hub.maintainer.reopen(issue)
    settle(app, hub)
    assert (said(issue), spam.state, said(spam)) == (["Bye", "Again"], "closed", [])


@pytest.mark.parametrize("kind", ["issues", "pull_request"])
def test_a_label_on_request_starts_rules_once_and_a_rules_label_starts_none(app, hub, repo, issue, pull, kind):
    thread = issue if kind == "issues" else pull
    event = f"{kind}.labeled"
    adds = f"event: {event}, request: label question, if: {{label: bug}}"
    automate(app, repo, adds, saying("Bug", event, "label: bug"), saying("Question", event, "label: question"))
    app.ask(thread, "label bug")
    settle(app, hub)
    first = next(each for each in hub.deliveries if each.action == "labeled")
    hub.redeliver(first, new_guid=True)
    app.ask(thread, "label question")  # it is there already
    hub.redeliver([each for each in hub.deliveries if each.action == "labeled"][1], new_guid=True)
    settle(app, hub)
    assert thread.labels == ["bug", "question"]
    assert (said(thread).count("Bug"), said(thread).count("Question")) == (1, 0)


def test_a_newcomers_first_issue_and_first_pull_request(app, hub, repo):
    first = "first_time_contributor: true"
    automate(app, repo, saying("Welcome", "issues.opened", first), saying("Welcome", "pull_request.opened", first))
    threads = [
        hub.stranger.open_issue(repo, "One"),
        hub.stranger.open_pull(repo, "One", fork=True),
        hub.stranger.open_issue(repo, "Two"),
        hub.stranger.open_pull(repo, "Two", fork=True),
        hub.writer.open_issue(repo, "Mine"),
    ]
    app.settle()
    assert [len(replies(thread)) for thread in threads] == [1, 1, 0, 0, 0]


def test_an_absent_label_is_about_the_whole_item(app, hub, repo, issue):
    other = hub.stranger.open_issue(repo, "Another", labels=["area/cli"])
    automate(app, repo, saying("Where?", "issues.labeled", "label: bug, without_label: 'area/*'"))
    hub.maintainer.label(issue, "bug")
    hub.maintainer.label(other, "bug")
    app.settle()
    assert (said(issue), said(other)) == (["Where?"], [])


def test_a_rule_holds_from_the_moment_of_its_push(app, hub, repo, issue):
    app.settle()
    app.restart(working=False)
    hub.stranger.comment(issue, "Before.")
    app.configure(repo, "automations: [{event: issue_comment.created, request: label bug}]")
    hub.stranger.comment(issue, "After.")
    app.restart()
    app.settle()
    assert issue.labels == ["bug"]


def test_with_no_such_rule_these_events_cost_no_job_no_call_and_no_read(app, hub, repo, issue, pull, monkeypatch):
    automate(app, repo, "event: issues.opened, request: label bug")
    monkeypatch.setattr("core.store.listeners.FRESH", 3600)
    app.services.listeners.forget()
    hub.stranger.comment(issue, "This one has the listeners read.")
    monkeypatch.setattr("core.store.subscriptions.by_repository", None)
    calls = len(hub.calls)
    hub.stranger.comment(issue, "Hello.")
    hub.maintainer.review(pull, state="APPROVED")
    hub.maintainer.label(pull, "bug")
    hub.maintainer.close(pull)
    hub.maintainer.reopen(pull)
    hub.maintainer.close(issue)
    assert [each.status for each in hub.deliveries[-6:]] == [200] * 6
    assert len(hub.calls) == calls


@pytest.mark.parametrize(
    ("pattern", "title", "fits"),
    [
        ("[bug]", "[Bug] It crashes", True),
        ("[bug]", "A bug", False),
        ("crash", "It crashes", True),
        ("fix*", "Fix: the crash", True),
        ("fix*", "A prefix", False),
        ("*?", "Why?", True),
        ("*?", "Why", False),
        ("/^(feat|fix)\\b/", "feat(cli): more", True),
        ("/^(feat|fix)\\b/", "features", False),
    ],
)
def test_titles(pattern, title, fits):
    assert fits_title(pattern, title) == fits


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("event: issues.opened, if: {title: '^fix'}", "between slashes"),
        ("event: issues.opened, if: {title: '/(fix/'}", "not a usable regular expression"),
        ("event: issues.opened, if: {title: '/(a{9999}){9999}/'}", "counts multiply"),
        ("event: issues.opened, if: {review: approved}", "has no review"),
        ("event: schedule, if: {by: author}", "Nobody causes"),
        ("event: issues.closed, if: {by: [autor]}", "Did you mean `author`"),
    ],
)
def test_mistakes_are_named(entry, message):
    with pytest.raises(Problem, match=f"line 2.*{message}"):
        effective_config(f"automations:\n- {{request: label bug, {entry}}}".encode(), Policy())


def test_an_entry_without_the_later_keys_keeps_its_digest():
    entry = Automation.model_validate({"event": "issues.opened", "request": "triage", "if": {"label": "bug"}})
    assert digest(entry) == "20d6629204bf8c68"


def test_rules_on_reviews_and_replies_take_turns_with_a_label(app, hub, repo, pull):
    asks = "event: pull_request_review.submitted, request: label question, if: {review: changes_requested}"
    answers = "event: issue_comment.created, request: unlabel question, allow: remove_label, if: {by: author}"
    automate(app, repo, asks, answers)
    seen = []
    for _ in range(2):
        hub.maintainer.review(pull, "Why?", "CHANGES_REQUESTED")
        app.settle()
        seen.append(list(pull.labels))
        hub.writer.comment(pull, "Because.")
        app.settle()
        seen.append(list(pull.labels))
    assert seen == [["question"], [], ["question"], []]


def test_a_shortcuts_label_starts_rules_only_for_a_maintainer(app, hub, repo, issue):
    other = hub.stranger.open_issue(repo, "Another")
    automate(app, repo, saying("Seen", "issues.labeled"), more="shortcuts: {oops: {do: label bug, who: anyone}}")
    app.ask(issue, "oops", hub.stranger)
    app.ask(other, "oops")
    settle(app, hub)
    assert (issue.labels, said(issue), said(other)) == (["bug"], [], ["Seen"])
