"""A mention works wherever people write, and is answered there."""

import pytest

from tests.harness import BOT, reactions, replies

STATUS = "@countersign status"


@pytest.mark.parametrize("opening", ["open_issue", "open_pull", "open_discussion"])
def test_a_new_threads_body(app, hub, repo, opening):
    own, strangers = (getattr(person, opening)(repo, "Title", STATUS) for person in (hub.maintainer, hub.stranger))
    app.settle()
    hub.maintainer.edit(own, body=f"{STATUS} please")
    app.settle()
    assert (len(replies(own)), replies(strangers)) == (1, [])


@pytest.mark.parametrize("opening", ["open_issue", "open_pull"])
def test_a_routine_command_in_a_body_gets_its_reaction_there(app, hub, repo, opening):
    thread = getattr(hub.maintainer, opening)(repo, "Title", "It crashes.\n\n@countersign label bug")
    app.settle()
    assert (thread.labels, reactions(thread), replies(thread)) == (["bug"], ["+1"], [])


def test_a_review(app, hub, pull):
    review = hub.maintainer.review(pull, "@countersign label bug", "APPROVED")
    hub.maintainer.review(pull, STATUS)
    app.settle()
    assert (pull.labels, reactions(review), len(replies(pull))) == (["bug"], ["+1"], 1)


def test_a_review_comment_is_answered_in_its_own_thread(app, hub, pull):
    first = hub.maintainer.review_comment(pull, "@countersign label bug")
    hub.maintainer.review_comment(pull, STATUS, reply_to=first)
    app.settle()
    [answer] = [comment for comment in pull.review_comments if comment.author == BOT]
    assert (pull.labels, reactions(first), answer.reply_to, replies(pull)) == (["bug"], ["+1"], first, [])


def test_an_approval_updates_the_answer_in_a_review_thread(app, hub, repo, pull):
    hub.maintainer.review_comment(pull, "@countersign merge")
    app.settle()
    app.click(repo.check_runs[0])
    [answer] = [comment for comment in pull.review_comments if comment.author == BOT]
    assert pull.merged and "Done" in answer.body


def test_a_discussion_comment_is_answered_under_its_first_comment(app, hub, repo):
    discussion = hub.stranger.open_discussion(repo, "How?")
    first = hub.maintainer.comment(discussion, STATUS)
    hub.maintainer.comment(discussion, STATUS, reply_to=first)
    app.settle()
    assert [comment.reply_to for comment in discussion.comments if comment.author == BOT] == [first, first]


def test_a_discussion_can_act_on_an_issue_and_carry_an_approval(app, hub, repo, issue):
    discussion = hub.stranger.open_discussion(repo, "How?")
    comment = app.ask(discussion, f"label #{issue.number} bug")
    assert (issue.labels, reactions(comment)) == (["bug"], ["+1"])
    app.configure(repo, "require_approval: {close_issue: true}")
    app.ask(discussion, f"close #{issue.number}")
    app.click(repo.check_runs[0])
    [answer] = replies(discussion)
    assert issue.state == "closed" and "Done" in answer


@pytest.mark.parametrize("place", ["discussion", "review thread"])
def test_an_answer_whose_response_was_lost_is_not_posted_twice(app, hub, repo, pull, place):
    if place == "discussion":
        thread = hub.stranger.open_discussion(repo, "How?")
        fault, comments = hub.inject("error_after", "POST", "*/graphql"), thread.comments
        hub.maintainer.comment(thread, STATUS)
    else:
        fault, comments = hub.inject("error_after", "POST", "*/replies"), pull.review_comments
        hub.maintainer.review_comment(pull, STATUS)
    app.settle()
    assert (fault.hits, [comment.author for comment in comments].count(BOT)) == (1, 1)


def test_a_request_whose_reply_in_a_discussion_was_deleted_is_still_answered(app, hub, repo):
    discussion = hub.stranger.open_discussion(repo, "How?")
    first = hub.maintainer.comment(discussion, "Like this.")
    app.restart(working=False)
    hub.maintainer.delete_comment(hub.maintainer.comment(discussion, STATUS, reply_to=first))
    app.restart()
    app.settle()
    assert len(replies(discussion)) == 1
