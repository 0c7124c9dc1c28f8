"""A review that cannot be posted, the words beside one, and the request that follows it."""

import pytest

from tests.core.workers.scripts import FINISH, answer, prompt, published
from tests.core.workers.test_reviewing import AFTER, BEFORE, ELSEWHERE, FALSE, SECURITY, TRUE, review, script
from tests.fake_model import Failure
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


def test_no_answer_is_posted_beside_a_review_that_could_not_be_checked(agent, model, hub, repo, pull):
    script(model, [review(TRUE), *answer("BOGUS")], check=lambda _: Failure(400))
    agent.ask(pull, "review this")
    assert len(repo.check_runs) == 1 and "BOGUS" not in published(hub)


def test_nor_a_plan_in_its_approval(agent, model, hub, repo, pull):
    script(model, [review(TRUE, FALSE, event="APPROVE", plan="Release the BOGUS lock."), FINISH])
    agent.ask(pull, "fix the API and the UI, and give feedback on this PR")
    assert "write_plan_first" in agent.story().run.route
    assert len(repo.check_runs) == 1 and "BOGUS" not in published(hub)


def test_nor_after_one_that_lost_a_finding_and_was_then_refused(agent, model, hub, pull):
    script(model, [review(FALSE, TRUE | {"body": "ghp_" + "a1B2" * 9})], answer("BOGUS"))
    agent.ask(pull, "review this")
    assert "looks like a credential" in replies(pull)[0] and "BOGUS" not in published(hub)


def test_an_automation_has_no_reply_so_its_review_points_to_the_private_report(agent, model, hub, repo):
    rule = f"{{event: pull_request.opened, request: {SECURITY}, allow: [create_pull_request_review]}}"
    agent.configure(repo, f"automations: [{rule}]")
    script(model, [review(TRUE, ELSEWHERE), FINISH])
    pull = hub.stranger.open_pull(repo, "Divide", files={"cart.py": AFTER}, fork=True)
    agent.settle()
    assert f"`countersign runs show {agent.story().run.id}`" in pull.reviews[0].body and "SECRET" not in published(hub)


def test_a_fix_after_a_review_starts_with_its_findings(agent, model, pull):
    script(model, [review(TRUE), FINISH])
    agent.ask(pull, "review this")
    script(model, [FINISH], preset="pr-author")
    agent.ask(pull, "fix that")
    assert TRUE["body"] in prompt(model.chats[0])
