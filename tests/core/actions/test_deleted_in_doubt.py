"""A comment arrives, GitHub's answer is lost, and a person deletes it before it is read back."""

import pytest

from core.actions import execute, posts
from tests.harness import BOT, replies


@pytest.fixture
def deleted(hub, issue, monkeypatch):
    """The app's first comment, once a person has deleted it."""
    gone = []
    read_back = execute.read_back

    def after_the_person(*arguments):
        if not gone:
            gone.append(next(comment for comment in issue.comments if comment.author == BOT))
            hub.writer.delete_comment(gone[0])
            hub.drain()
        return read_back(*arguments)

    monkeypatch.setattr(execute, "read_back", after_the_person)
    monkeypatch.setattr(posts, "read_back", after_the_person)
    hub.inject("error_after", "POST", "*/comments")
    return gone


def test_a_dictated_comment_is_not_posted_again(app, issue, deleted):
    app.ask(issue, 'comment "Fixed in 2.1."')
    [receipt] = replies(issue)
    assert deleted and "Someone has deleted it since" in receipt and "Fixed in 2.1." not in receipt
    app.ask(issue, "undo")
    assert "Left alone" in replies(issue)[-1]


def test_a_reply_is_not_posted_again(app, repo, issue, deleted):
    app.ask(issue, "help")
    assert deleted and replies(issue) == [] and repo.check_runs == []


def test_a_persons_comment_with_a_marker_counts_for_nothing(app, hub, issue):
    hub.stranger.delete_comment(hub.stranger.comment(issue, "Hello\n\n<!-- countersign:0123456789abcdef -->"))
    hub.drain()
    assert app.rows("SELECT name FROM facts WHERE name LIKE 'deleted:%'") == []


def test_the_comment_of_a_closing_is_not_posted_again(app, pull, issue, deleted):
    app.ask(issue, f"close as duplicate of #{pull.number}")
    assert deleted and issue.state == "closed"
    assert not any(reply.startswith("Duplicate of") for reply in replies(issue))
