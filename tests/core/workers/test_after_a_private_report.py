"""Ordinary work goes on in a thread that has had a private report."""

import pytest

from core.workers.reviewing.privacy import asks_for_other_work
from tests.core.workers.scripts import FINISH, LABEL, answer, published
from tests.core.workers.test_reviewing import AFTER, BEFORE, SECURITY, TRUE, inline, review, script
from tests.harness import replies

QUESTION = [("finish", {"question": "Shall I label it a bug?"})]


@pytest.fixture
def repo(hub):
    return hub.add_repo("acme/widgets", files={"cart.py": BEFORE})


@pytest.fixture
def pull(hub, repo):
    return hub.stranger.open_pull(repo, "Divide", files={"cart.py": AFTER}, fork=True)


def make_a_private_report(agent, model, pull, person=None):
    script(model, [review(), FINISH])
    agent.ask(pull, SECURITY, person)


@pytest.mark.parametrize("request_", ["review this for bugs", "Yes, check this PR"])
def test_another_kind_of_review_is_posted(agent, model, pull, request_):
    make_a_private_report(agent, model, pull)
    script(model, [review(TRUE), FINISH])
    agent.ask(pull, request_)
    assert inline(pull) == [TRUE["body"]]


def test_the_reply_says_how_to_go_on_in_the_open(agent, model, pull):
    make_a_private_report(agent, model, pull)
    assert "`answer publicly`" in replies(pull)[-1]


def test_an_answer_for_someone_else_is_posted(agent, model, pull):
    make_a_private_report(agent, model, pull)
    script(model, answer("It divides."))
    agent.ask(pull, "answer their question")
    assert "It divides." in replies(pull)[-1]


def test_yes_goes_on_with_ones_own_request_past_someone_elses_report(agent, model, hub, pull):
    script(model, QUESTION, preset="issue-triage")
    agent.ask(pull, "sort this one out for me")
    make_a_private_report(agent, model, pull, hub.writer)
    script(model, [LABEL, FINISH], preset="issue-triage")
    agent.ask(pull, "Yes, do that")
    assert pull.labels == ["bug"]


@pytest.mark.parametrize(("reporter", "words"), [("maintainer", "Yes, go on"), ("writer", "No, what else is in it?")])
def test_but_not_past_ones_own_report_nor_to_ask_for_more(agent, model, hub, pull, reporter, words):
    script(model, QUESTION, preset="issue-triage")
    agent.ask(pull, "sort this one out for me")
    make_a_private_report(agent, model, pull, getattr(hub, reporter))
    script(model, answer("SECRET"))
    agent.ask(pull, words)
    assert "SECRET" not in published(hub) and agent.story().run.sealed


@pytest.mark.parametrize(
    "text", ["review this for more holes", "check it for other problems", "answer my question", "yes"]
)
def test_words_that_may_still_be_about_the_report(text):
    assert not asks_for_other_work(text)
