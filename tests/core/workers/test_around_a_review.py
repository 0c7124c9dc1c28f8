"""A review that cannot be posted, the words beside one, and the request that follows it."""

import pytest

from tests.core.workers.scripts import FINISH, answer, prompt, published
from tests.core.workers.test_reviewing import AFTER, BEFORE, FALSE, TRUE, review, script
from tests.harness import replies

CANNOT_POST = "You cannot post a review here"


@pytest.fixture
def repo(hub):
    return hub.add_repo("acme/widgets", files={"cart.py": BEFORE})


@pytest.fixture
def pull(hub, repo):
    return hub.writer.open_pull(repo, "Divide", files={"cart.py": AFTER}, branch="divide")


@pytest.mark.parametrize("config", ["preset: repo-explorer", "exclude: [create_pull_request_review]", None])
def test_a_review_that_cannot_be_posted_is_asked_for_as_an_answer(agent, model, hub, repo, pull, config):
    if config:
        agent.configure(repo, config)
    else:
        hub.maintainer.merge(pull)
    script(model, answer("Line 9 divides by zero."))
    agent.ask(pull, "review this")
    assert CANNOT_POST in prompt(model.chats[0]) and "The review is your answer" not in prompt(model.chats[0])
    assert "Line 9 divides by zero." in replies(pull)[0]


def test_a_review_is_still_posted_if_its_preset_was_only_plausible(agent, model, pull):
    script(model, [review(TRUE), FINISH], preset="repo-explorer", **{"code-review": 0.3})
    agent.ask(pull, "review this")
    assert CANNOT_POST not in prompt(model.chats[0]) and len(pull.reviews) == 1


def test_a_dropped_finding_does_not_come_back_as_a_question_and_the_reply_says_what_is_missing(agent, model, hub, pull):
    script(model, [review(FALSE), ("finish", {"answer": "Not with that BOGUS lock.", "question": "Why BOGUS?"})])
    agent.ask(pull, "review this, and is it fast enough?")
    assert "BOGUS" not in published(hub) and "ask it by itself" in replies(pull)[0]


def test_a_fix_after_a_review_starts_with_its_findings(agent, model, pull):
    script(model, [review(TRUE), FINISH])
    agent.ask(pull, "review this")
    script(model, [FINISH], preset="pr-author")
    agent.ask(pull, "fix that")
    assert TRUE["body"] in prompt(model.chats[0])
