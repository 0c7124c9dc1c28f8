"""A request whose delivery failed is read again before it runs."""

from contextlib import contextmanager

import pytest

from tests.core.flows.test_catch_up import run_chores
from tests.core.workers.scripts import FINISH, LABEL, TRIAGE, rates
from tests.harness import BOT, replies

LATE = "reached the app late"
SOURCES = ["comment", "review", "review_comment", "body", "discussion", "discussion_comment"]


@contextmanager
def failing(app):
    run_chores(app)
    app.hub.drain()
    app.hub.delivery_mode = "fail"
    yield
    app.hub.delivery_mode = "send"


def write(hub, repo, pull, source, text):
    """The words, and the thread that they stand in."""
    person = hub.maintainer
    if source in ("body", "discussion"):
        thread = (person.open_issue if source == "body" else person.open_discussion)(repo, "A request", text)
        return thread, thread
    if source == "discussion_comment":
        thread = hub.stranger.open_discussion(repo, "A question")
        return person.comment(thread, text), thread
    return getattr(person, source)(pull, text), pull


def said(thread):
    posts = [*thread.comments, *getattr(thread, "review_comments", [])]
    return "\n".join(post.body for post in posts if post.author == BOT)


@pytest.mark.parametrize("fate", ["untouched", "edited", "deleted", "cancelled"])
@pytest.mark.parametrize("source", SOURCES)
def test_each_kind_of_source(app, hub, repo, issue, pull, source, fate):
    with failing(app):
        words, thread = write(hub, repo, pull, source, f"@countersign label #{issue.number} bug")
    if fate == "edited":
        words.body = "On second thought, no."
    elif fate == "cancelled":
        app.ask(thread, "cancel")
    elif fate == "deleted" and words is thread:
        del repo.threads[thread.number]
    elif fate == "deleted" and source == "review":
        pull.reviews.remove(words)
    elif fate == "deleted":
        hub.maintainer.delete_comment(words)
    run_chores(app)
    assert issue.labels == (["bug"] if fate == "untouched" else [])
    assert (LATE in said(thread)) is (fate in ("edited", "cancelled"))
    assert len(repo.check_runs) == (fate in ("edited", "cancelled"))


@pytest.mark.parametrize("also_failed", [False, True])
@pytest.mark.parametrize(
    ("person", "later", "asks"),
    [
        ("maintainer", "@countersign unlabel bug", True),
        ("writer", "@countersign remove the bug label", True),
        ("maintainer", "@countersign undo", True),
        ("maintainer", "@countersign actually that was the wrong call", True),
        ("maintainer", "Never mind, it works as designed.", True),
        ("maintainer", "@countersign label question", False),
        ("maintainer", "@countersign what does the widget do?", False),
        ("writer", "@countersign cancel", False),
        ("stranger", "@countersign unlabel bug", False),
    ],
)
def test_a_later_comment(app, hub, issue, person, later, asks, also_failed):
    with failing(app):
        hub.maintainer.comment(issue, "@countersign label bug")
        hub.delivery_mode = "fail" if also_failed else "send"
        hub.person(person).comment(issue, later)
    app.settle()
    run_chores(app)
    assert (LATE in said(issue), "bug" in issue.labels) == (asks, not asks)


def test_a_later_change_by_hand_asks_and_an_earlier_one_does_not(app, hub, repo, issue, pull):
    hub.writer.label(pull, "bug")
    hub.writer.unlabel(pull, "bug")
    with failing(app):
        hub.maintainer.comment(pull, f"@countersign label #{issue.number} bug")
        hub.maintainer.comment(pull, "@countersign label bug")
    hub.writer.label(issue, "bug")
    hub.writer.unlabel(issue, "bug")
    hub.writer.label(pull, "question")
    run_chores(app)
    assert (issue.labels, pull.labels) == ([], ["question", "bug"])
    app.click(repo.check_runs[0])
    assert issue.labels == ["bug"]


@pytest.mark.parametrize("changed", [False, True])
def test_a_models_request_asks_after_any_change_by_a_person(agent, model, hub, issue, changed):
    model.script = [[LABEL, FINISH]]
    model.judge = rates("issue-triage")
    with failing(agent):
        hub.maintainer.comment(issue, f"@countersign {TRIAGE}")
    if changed:
        hub.writer.label(issue, "question")
    run_chores(agent)
    assert (LATE in said(issue), "bug" in issue.labels) == (changed, not changed)


def test_a_failed_command_and_its_failed_cancel(app, hub, issue):
    with failing(app):
        hub.maintainer.comment(issue, "@countersign label bug")
        hub.maintainer.comment(issue, "@countersign cancel")
    run_chores(app)
    assert issue.labels == [] and replies(issue)


def test_a_failed_undo_does_not_reach_past_the_failed_command_that_it_meant(app, hub, issue):
    app.ask(issue, "label question")
    with failing(app):
        hub.maintainer.comment(issue, "@countersign label bug")
        hub.maintainer.comment(issue, "@countersign undo")
    run_chores(app)
    assert issue.labels == ["question"]


def test_a_recovered_cancel_spares_what_was_asked_after_it(app, hub, repo, pull):
    with failing(app):
        hub.maintainer.comment(pull, "@countersign cancel")
    app.ask(pull, "merge")
    run_chores(app)
    assert repo.check_runs[0].buttons == ["approve", "reject"] and "Nothing was cancelled" in said(pull)


@pytest.mark.parametrize("later", ["nothing", "click", "reject {}", "cancel", "stranger"])
@pytest.mark.parametrize("by", ["click", "comment"])
def test_a_recovered_approval_gives_way_to_a_later_no(app, hub, repo, pull, by, later):
    app.ask(pull, "merge")
    [check] = repo.check_runs
    with failing(app):
        if by == "click":
            hub.writer.click(check, "approve")
        else:
            hub.writer.comment(pull, f"@countersign approve {check.external_id}")
        if later == "click":
            hub.maintainer.click(check, "reject")
        elif later == "stranger":
            hub.stranger.click(check, "reject")
            hub.stranger.comment(pull, f"@countersign reject {check.external_id}")
        elif later != "nothing":
            hub.maintainer.comment(pull, f"@countersign {later.format(check.external_id)}")
    run_chores(app)
    assert pull.merged is (later in ("nothing", "stranger"))
    assert check.buttons == []


def test_an_edited_approval_approves_nothing_and_says_so(app, hub, repo, pull):
    app.ask(pull, "merge")
    with failing(app):
        comment = hub.maintainer.comment(pull, f"@countersign approve {repo.check_runs[0].external_id}")
    hub.maintainer.edit_comment(comment, "Not yet.")
    run_chores(app)
    assert not pull.merged and "Nothing was approved" in replies(pull)[-1] and LATE in replies(pull)[-1]


def test_a_redelivery_by_hand_is_known_by_its_age(app, hub, issue, monkeypatch):
    monkeypatch.setattr("core.flows.late.overtaken.LATE", 0)
    with failing(app):
        comment = hub.maintainer.comment(issue, "@countersign label bug")
    failed = hub.last_delivery("issue_comment")
    hub.maintainer.delete_comment(comment)
    hub.redeliver(failed)
    app.settle()
    assert (issue.labels, replies(issue)) == ([], [])


def test_or_by_a_later_request_that_came_first(app, hub, issue):
    with failing(app):
        hub.maintainer.comment(issue, "@countersign label bug")
    failed = hub.last_delivery("issue_comment")
    app.ask(issue, "cancel")
    hub.redeliver(failed)
    app.settle()
    assert issue.labels == [] and LATE in said(issue)


def test_a_recovered_click_that_raced_with_the_decision_gets_no_reply_of_its_own(app, hub, repo, pull, monkeypatch):
    monkeypatch.setattr("core.flows.clicks.DOUBLE_CLICK", 0)  # so that it is fetched long after the decision
    app.ask(pull, "merge")
    with failing(app):
        hub.writer.click(repo.check_runs[0], "approve")
    app.click(repo.check_runs[0])
    run_chores(app)
    assert app.rows("SELECT count(*) FROM jobs WHERE kind = 'click'") == [(2,)]
    assert pull.merged and len(replies(pull)) == 1
