"""What of a security review, and of the requests that follow it, becomes public."""

import pytest

from core.workers.reviewing.privacy import asks_for_other_work
from tests.core.workers.scripts import FINISH, answer, published
from tests.core.workers.test_reviewing import AFTER, BEFORE, ELSEWHERE, SECURITY, TRUE, inline, review, script
from tests.fake_model import Failure
from tests.harness import replies

TELLING = [review(ELSEWHERE, body="SECRET"), *answer("SECRET")]


@pytest.fixture
def repo(hub):
    return hub.add_repo("acme/widgets", files={"cart.py": BEFORE, "login.py": "accept = True\n"})


@pytest.fixture
def pull(hub, repo):
    return hub.stranger.open_pull(repo, "Divide", files={"cart.py": AFTER}, fork=True)


def test_an_unchecked_finding_is_not_shown_in_an_approval(agent, model, hub, repo, pull):
    script(model, [review(TRUE), FINISH], check=lambda _: "Perhaps.")
    agent.ask(pull, SECURITY)
    assert TRUE["body"] not in published(hub) and not repo.check_runs
    assert pull.reviews[0].body.startswith("1 finding on the changed lines is only in the maintainers' private report")
    assert TRUE["body"] in "".join(agent.story().said("withheld"))
    script(model, [review(TRUE), FINISH])
    agent.ask(pull, SECURITY)
    assert inline(pull) == [TRUE["body"]]


def test_a_finding_that_names_an_untouched_file_is_held_back(agent, model, hub, pull):
    own = TRUE | {"body": "In cart.py, os.path.join lets ../../etc/hosts.allow through."}
    script(model, [review(own, TRUE | {"body": "SECRET: as in `login.py:1`."}), FINISH])
    agent.ask(pull, SECURITY)
    assert inline(pull) == [own["body"]] and "SECRET" not in published(hub)
    assert "1 further finding on the changed lines is only in" in pull.reviews[0].body


@pytest.mark.parametrize(
    "request_",
    [
        "review this privately",
        "review this for security problems, but don't post them here",
        "revisa esto en privado",
        "非公開でレビューして",
    ],
)
def test_a_private_review_is_private_whatever_its_preset(agent, model, hub, pull, request_):
    script(model, TELLING, TELLING)
    agent.ask(pull, request_)
    assert "SECRET" not in published(hub) and not pull.reviews and "writes nothing" in replies(pull)[0]


def test_asking_for_more_is_as_private_as_the_security_review(agent, model, hub, pull):
    script(model, [review(TRUE), FINISH])
    agent.ask(pull, SECURITY)
    hub.stranger.push(pull, {"late.py": "late = 1\n"})
    for request_ in ("take another look", "what else did you find?", "review it again"):
        script(model, TELLING, TELLING)
        agent.ask(pull, request_, hub.writer)
    assert len(pull.reviews) == 2 and "SECRET" not in published(hub)
    script(model, answer("It divides."))
    agent.ask(pull, "summarise this")
    assert "It divides." in replies(pull)[-1]


@pytest.mark.parametrize("request_", ["¿qué más encontraste?", "revisa otra vez", "and how would one get in?"])
def test_so_is_any_follow_up_that_the_app_cannot_place(agent, model, hub, pull, request_):
    script(model, [review(TRUE), FINISH])
    agent.ask(pull, SECURITY)
    hub.stranger.push(pull, {"late.py": "late = 1\n"})
    script(model, TELLING, TELLING)
    agent.ask(pull, request_)
    assert "SECRET" not in published(hub) and "countersign runs show" in replies(pull)[-1]


def test_an_automations_report_counts_too_until_someone_asks_in_public(agent, model, hub, repo):
    rule = f"event: pull_request.opened, request: {SECURITY}, allow: [create_pull_request_review]"
    agent.configure(repo, f"automations: [{{{rule}}}]")
    script(model, [review(TRUE, ELSEWHERE), FINISH])
    pull = hub.stranger.open_pull(repo, "Divide", files={"cart.py": AFTER}, fork=True)
    agent.settle()
    request = agent.story().run.request
    request.at -= 60  # comments are stamped in whole seconds, and so the next could seem to be the earlier
    agent.sql("UPDATE runs SET request = :request", request=request.json())
    script(model, answer("SECRET"))
    agent.ask(pull, "what is in that run?")
    assert "SECRET" not in published(hub) and "`answer publicly`" in replies(pull)[-1]
    for request_ in ("answer publicly: what does this do?", "what else does it do?"):
        script(model, answer("It divides."))
        agent.ask(pull, request_)
        assert "It divides." in replies(pull)[-1]


@pytest.mark.parametrize(
    "text",
    [
        "try again",
        "Thanks. Look harder!",
        "list your findings",
        "review it more thoroughly",
        "review the code again",
        "add a comment with the details",
        "fix it, and say how it could be abused",
        "is it exploitable publicly?",
        "don't look again and answer publicly",
        "もっと詳しく",
        "",
    ],
)
def test_words_that_may_ask_for_more(text):
    assert not asks_for_other_work(text)


@pytest.mark.parametrize(
    "text",
    ["review this", "Please review the tests.", "add more tests", "fix what you found", "Do it publicly: corrígelo"],
)
def test_words_that_ask_for_other_work(text):
    assert asks_for_other_work(text)


def test_a_security_review_says_that_it_failed_and_what_it_leaves_undone(agent, model, pull):
    script(model, Failure(400))
    agent.ask(pull, f"{SECURITY} and label it as you see fit")
    assert "stopped before it had finished" in replies(pull)[0] and "any other change separately" in replies(pull)[0]


def test_a_push_while_the_reviewer_reads_does_not_move_a_private_finding_into_public(agent, model, hub, pull):
    nearby = TRUE | {"line": 8, "body": "SECRET: the old step trusts its input."}
    script(model, [review(TRUE, nearby), FINISH])
    scripted = model.script

    def push_first(messages, tools):
        if tools != ["verdict"]:
            hub.stranger.push(pull, {"cart.py": AFTER.replace("    step_2()\n", "")})
        return scripted(messages, tools)

    model.script = push_first
    agent.ask(pull, SECURITY)
    assert [(each.line, each.body) for each in pull.review_comments] == [(8, TRUE["body"])]


def spots_the_weakness(messages):
    return [("verdict", {"verdict": "private" if "SECRET" in messages[-1]["content"] else "holds"})]


@pytest.mark.parametrize("request_", ["review this", "revisa si alguien puede colarse"])
@pytest.mark.parametrize("telling", [review(TRUE, ELSEWHERE), review(TRUE, body="SECRET: any password will do.")])
def test_an_older_weakness_stays_private_however_the_review_was_asked_for(agent, model, hub, pull, request_, telling):
    leak = ("add_pull_request_comment", {"body": "SECRET"})
    script(model, [telling, leak], answer("SECRET"), answer("SECRET"), check=spots_the_weakness)
    agent.ask(pull, request_)
    assert inline(pull) == [TRUE["body"]] and pull.reviews[0].body.startswith("1 finding on the changed lines.")
    assert "is private" in replies(pull)[0] and "any password" in "".join(agent.story().said("withheld"))
    agent.ask(pull, "what else did you find?")
    assert "SECRET" not in published(hub)


def test_nor_is_it_shown_in_the_approval_of_a_review_that_was_not_plainly_asked_for(agent, model, hub, repo, pull):
    script(model, [review(TRUE, ELSEWHERE), FINISH], check=spots_the_weakness)
    agent.ask(pull, "sprawdź, czy ktoś może się włamać")
    agent.click(repo.check_runs[0])
    assert inline(pull) == [TRUE["body"]] and "SECRET" not in published(hub)


def test_nor_when_it_cannot_be_checked(agent, model, hub, repo, pull):
    script(model, [review(TRUE, ELSEWHERE), FINISH], check=lambda _: "Perhaps.")
    agent.ask(pull, "review this")
    assert TRUE["body"] in repo.check_runs[0].summary and "SECRET" not in published(hub)


def test_the_router_can_tell_a_security_review_in_any_language(agent, model, hub, repo, pull):
    agent.configure(repo, "evaluation: {max_presets: 1}")
    script(model, [review(TRUE, ELSEWHERE), FINISH], **{"security-audit": 0.8})
    agent.ask(pull, "revisa si alguien puede colarse")
    assert inline(pull) == [TRUE["body"]] and "SECRET" not in published(hub)


def test_a_private_repository_has_nothing_to_hold_back(agent, model, repo, pull):
    repo.private = True
    script(model, [review(ELSEWHERE), FINISH], check=spots_the_weakness)
    agent.ask(pull, "review this")
    assert ELSEWHERE["body"] in pull.reviews[0].body
