"""Findings that a model puts in the wrong place: outside its review, or on a line where they cannot stand."""

import pytest

from tests.core.workers.scripts import FINISH, answer, prompt, published
from tests.core.workers.test_reviewing import AFTER, BEFORE, SECURITY, TRUE, inline, review, reviewed, script
from tests.harness import replies

OUTSIDE_THE_REVIEW = {
    "as text": lambda words: [words],
    "as the answer": lambda words: [answer(words)],
    "beside the review": lambda words: [[review(TRUE), *answer(words)]],
    "beside the calls": lambda words: [[words, review(TRUE), FINISH]],
    "as a question": lambda words: [[review(TRUE), ("finish", {"question": f"{words} Shall I fix it?"})]],
    "as a comment": lambda words: [[("add_pull_request_comment", {"body": words}), FINISH], [FINISH]],
}


@pytest.fixture
def repo(hub):
    return hub.add_repo("acme/widgets", files={"cart.py": BEFORE})


@pytest.fixture
def pull(hub, repo):
    return hub.writer.open_pull(repo, "Divide", files={"cart.py": AFTER})


@pytest.mark.parametrize("where", OUTSIDE_THE_REVIEW)
@pytest.mark.parametrize("verdict", ["holds", "fails", "private"])
def test_words_outside_the_review_are_posted_only_if_they_hold(agent, model, hub, pull, where, verdict):
    script(model, *OUTSIDE_THE_REVIEW[where]("Any password is accepted."))
    model.check_words = lambda _: verdict
    agent.ask(pull, "review this, and tell me what you think of the login")
    assert ("Any password" in published(hub)) == (verdict == "holds")
    assert agent.story().run.sealed == (verdict == "private")


def test_a_review_that_was_all_that_was_asked_for_gets_no_closing_words(agent, model, hub, pull):
    script(model, ["Let me post.", review(TRUE), FINISH])
    agent.ask(pull, "review this")
    assert inline(pull) == [TRUE["body"]] and "Let me post" not in published(hub)
    assert not any(request.words_to_check for request in model.requests)


@pytest.mark.parametrize("slip", [{"path": "b/cart.py"}, {"line": 400}, {"line": 30, "side": "LEFT"}])
def test_a_finding_on_no_line_can_be_put_right(agent, model, pull, slip):
    script(model, [review(TRUE | slip), FINISH], [review(TRUE), FINISH])
    agent.ask(pull, "review this")
    assert inline(pull) == [TRUE["body"]] and len(pull.reviews) == 1 and "misplaced" not in replies(pull)[0]


def test_so_can_one_on_an_old_line_that_a_push_has_broken(agent, model, hub, pull):
    reviewed(agent, model, pull)
    hub.writer.push(pull, {"cart.py": AFTER.replace("step_30()", "step_30(year)")})
    broken = {"path": "cart.py", "body": "The caller passes no year."}
    script(model, [review(broken | {"line": 1}), FINISH], [review(broken | {"line": 30}), FINISH])
    agent.ask(pull, "review again")
    assert inline(pull) == [TRUE["body"], broken["body"]]


def test_a_removed_guard_is_reported_on_the_line_that_it_guarded(agent, model, hub, repo):
    hub.maintainer.push(repo, {"views.py": "def drop(user):\n    log()\n    require_admin(user)\n    db.drop()\n"})
    files = {"views.py": "def drop(user):\n    log()\n    db.drop()\n"}
    pull = hub.stranger.open_pull(repo, "Tidy", files=files, fork=True)
    unguarded = {"path": "views.py", "line": 3, "body": "Anyone can now drop it."}
    script(model, [review(unguarded, unguarded | {"line": 1, "body": "SECRET"}), FINISH], preset="security-audit")
    agent.ask(pull, SECURITY)
    assert inline(pull) == [unguarded["body"]] and "SECRET" not in published(hub)


@pytest.mark.parametrize(("ending", "is_covered"), [("py", False), ("csv", True)])
def test_source_that_was_not_read_does_not_count_as_reviewed(agent, model, hub, repo, ending, is_covered):
    files = {f"part_{number}.{ending}": "value = compute('some long argument')\n" * 300 for number in range(8)}
    pull = hub.writer.open_pull(repo, "Large", files=files)
    script(model, [review(), FINISH], [review(), FINISH])
    agent.ask(pull, "review this")
    agent.ask(pull, "review again")
    assert ("nothing new to review" in replies(pull)[-1]) == is_covered
    assert len(pull.reviews) == (1 if is_covered else 2) and "not_read" in prompt(model.chats[0])


@pytest.mark.parametrize("config", ["", "budgets: {turns: 1}"])
def test_a_misplaced_finding_that_is_not_mended_costs_no_other(agent, model, repo, pull, config):
    agent.configure(repo, config)
    script(model, [review(TRUE, TRUE | {"line": 400, "body": "Elsewhere."}), FINISH], [FINISH])
    agent.ask(pull, "review this")
    assert inline(pull) == [TRUE["body"]] and "misplaced" not in replies(pull)[-1]


def test_a_review_that_lost_a_misplaced_finding_can_be_asked_for_again(agent, model, pull):
    script(model, [review(TRUE | {"line": 400}), FINISH], [FINISH])
    agent.ask(pull, "review this")
    script(model, [review(TRUE), FINISH])
    agent.ask(pull, "review again")
    assert inline(pull) == [TRUE["body"]]


def test_the_reply_says_why_a_question_is_withheld(agent, model, pull):
    script(model, [("finish", {"question": "Which part shall I review?"})])
    model.check_words = lambda _: "fails"
    agent.ask(pull, "review this")
    [reply] = replies(pull)
    assert "did not pass the check" in reply and "did not ask for an answer" not in reply
