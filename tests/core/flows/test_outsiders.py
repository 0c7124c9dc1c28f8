"""Shortcuts with `who`, as contributors use them."""

import pytest

from core.flows import outsiders
from tests.harness import reactions, replies

CONFIG = """
shortcuts:
  ready: {do: label waiting-on-review and unlabel waiting-on-author, who: author}
  claim: {do: assign me, who: anyone}
  unclaim: {do: unassign me, who: anyone}
  bug: {do: label bug, who: anyone}
  done: {do: close, who: author}
  again: {do: reopen, who: author}
  go: {do: unlabel hold, who: anyone}
  hello: {do: 'comment "Welcome, {sender}."', who: anyone}
  private: label bug
"""


@pytest.fixture
def repo(hub, repo):
    for label in ("waiting-on-review", "waiting-on-author", "hold"):
        if not repo.find_label(label):
            hub.maintainer.create_label(repo, label)
    hub.maintainer.push(repo, {".github/countersign.yml": CONFIG})
    return repo


@pytest.fixture
def visitor(hub):
    return hub.person("visitor")


def test_anyone_claims_and_gives_up_an_issue(app, issue, visitor):
    comment = app.ask(issue, "claim", visitor)
    assert issue.assignees == ["visitor"] and reactions(comment) == ["+1"] and not replies(issue)
    app.ask(issue, "unclaim", visitor)
    assert issue.assignees == []
    app.ask(issue, "claim this issue, please", visitor)
    assert issue.assignees == ["visitor"]


def test_an_issue_that_someone_holds_cannot_be_taken(app, hub, issue, visitor):
    app.ask(issue, "claim", visitor)
    app.ask(issue, "claim", hub.stranger)
    assert issue.assignees == ["visitor"] and "already assigned to `visitor`" in replies(issue)[0]


def test_the_author_hands_the_turn_back_each_time(app, hub, issue, visitor):
    for _ in range(2):
        hub.maintainer.label(issue, "waiting-on-author")
        app.ask(issue, "ready", visitor)
        assert issue.labels == ["waiting-on-author"]
        app.ask(issue, "ready", hub.stranger)
        assert issue.labels == ["waiting-on-review"] and not replies(issue)
        hub.maintainer.unlabel(issue, "waiting-on-review")


@pytest.mark.parametrize("through_the_app", [False, True])
def test_what_a_maintainer_did_stays(app, hub, issue, through_the_app):
    for shortcut in ("claim", "bug"):
        app.ask(issue, shortcut, hub.stranger)
    if through_the_app:
        app.ask(issue, "unassign @stranger, unlabel bug and close")
    else:
        hub.maintainer.unassign(issue, "stranger")
        hub.maintainer.unlabel(issue, "bug")
        hub.maintainer.close(issue)
    for shortcut in ("claim", "bug", "again"):
        app.ask(issue, shortcut, hub.stranger)
        assert "undo a maintainer's change" in replies(issue)[-1]
    assert (issue.assignees, issue.labels, issue.state, len(replies(issue))) == ([], [], "closed", 3)


def test_an_author_can_take_back_their_own_closing(app, hub, issue):
    app.ask(issue, "done", hub.stranger)
    assert issue.state == "closed"
    app.ask(issue, "again", hub.stranger)
    assert issue.state == "open"


def test_what_would_wait_is_refused_and_opens_no_approval(app, hub, repo, visitor):
    issue = visitor.open_issue(repo, "Held by its template", labels=["hold"])
    app.ask(issue, "go", visitor)
    assert issue.labels == ["hold"] and "Refused" in replies(issue)[0]
    app.configure(repo, CONFIG + "require_approval: true")
    app.ask(issue, "bug", visitor)
    assert issue.labels == ["hold"] and not repo.check_runs and not app.rows("SELECT * FROM approvals")


def test_all_else_from_an_outsider_is_ignored(agent, model, hub, issue):
    for words in (
        *("private", "label bug", "help", "undo", "claim and label bug", "claim #2", "explain this crash"),
        *("claim if nobody else wants it", "claim?", "claim, and then explain the crash"),
    ):
        comment = agent.ask(issue, words, hub.stranger)
        assert reactions(comment) == [], words
    assert (issue.assignees, issue.labels, replies(issue), model.requests) == ([], [], [], [])
    assert not agent.rows("SELECT * FROM runs")


def test_only_the_sentence_is_kept_of_the_comment(app, issue, visitor):
    app.ask(issue, "hello\n\ncc @octocat", visitor)
    assert replies(issue)[0].startswith("Welcome, @visitor.") and app.story().run.request.text == "hello"


def test_its_label_starts_no_rule(app, hub, repo, issue, visitor):
    rule = "automations: [{event: issues.labeled, if: {label: bug}, request: label question}]"
    app.configure(repo, CONFIG + rule)
    app.ask(issue, "bug", visitor)
    hub.drain()
    app.settle()
    assert issue.labels == ["bug"]


def test_past_the_rate_a_person_is_told_once(app, hub, issue, visitor, monkeypatch):
    monkeypatch.setattr(outsiders, "MOST_FOR_ONE", 2)
    for _ in range(5):
        app.ask(issue, "hello", visitor)
    assert ["Welcome" in reply for reply in replies(issue)] == [True, True, False]
    assert "RATE_LIMITED" in replies(issue)[2]
    app.ask(issue, "claim", hub.stranger)
    assert issue.assignees == ["stranger"]
