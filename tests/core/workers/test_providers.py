"""What hosted models do that a tidy script does not, on each protocol."""

import pytest

from core.models import evaluator
from tests.core.workers.scripts import (
    COMMENT,
    FINISH,
    LABEL,
    SEPARATELY,
    TRIAGE,
    answer,
    prompt,
    published,
    rates,
    team,
)
from tests.fake_model import PROTOCOLS, Failure, Unfinished
from tests.harness import replies

HALF = ["Half a senten", LABEL, COMMENT, FINISH]
RISKY = "refactor the authentication code and migrate the database"
EDIT = {"branch": "fix", "path": "a.txt", "content": "a", "message": "Add"}


@pytest.fixture(params=PROTOCOLS)
def protocol(request):
    return request.param


@pytest.fixture
def hosted(launch, model, protocol):
    """Judged over System One."""
    model.judge = rates("issue-triage")
    return launch(env=model.env(protocol) | model.evaluator_env())


@pytest.fixture
def self_judged(launch, model, protocol, repo):
    """The chat model is the evaluator too."""
    app = launch(env=model.env(protocol))
    app.configure(repo, "preset: issue-triage")
    model.script = lambda *_: [LABEL, FINISH]
    return app


@pytest.fixture
def short_pauses(monkeypatch):
    monkeypatch.setattr(evaluator, "RETRY_PAUSES", (0.01, 0.01))


@pytest.mark.parametrize("reason", ["content_filter", "refusal"])
def test_nothing_of_a_filtered_or_refused_turn_is_used(hosted, model, hub, issue, protocol, reason):
    model.script = lambda *_: Unfinished(reason, HALF)
    hosted.ask(issue, "what is this about?")
    [reply] = replies(issue)
    filtered = reason == "content_filter" and protocol != "messages"
    assert ("content filter" if filtered else "The model refused") in reply
    assert (issue.labels, len(model.chats)) == ([], 1)
    assert "Half" not in published(hub) and hosted.story().run.tokens > 0


def test_a_model_that_was_cut_off_is_told_once(hosted, model, hub, issue):
    model.script = [Unfinished("length", HALF), answer("Whole.")]
    hosted.ask(issue, "what is this about?")
    assert "cut off" in model.chats[1].messages[-1]["content"] and "Half" not in prompt(model.chats[1])
    assert "Whole." in replies(issue)[0]

    model.script = lambda *_: Unfinished("length", HALF)
    hosted.ask(issue, "what is this about?")
    assert "cut off" in replies(issue)[-1] and "MODEL_FAILED" in replies(issue)[-1]
    assert (issue.labels, len(model.chats)) == ([], 4)
    assert "Half" not in published(hub)


@pytest.mark.parametrize(("reason", "words", "turns"), [("length", "cut off", 2), ("refusal", "refused", 1)])
def test_a_specialists_half_report_is_not_passed_on(hosted, model, hub, pull, reason, words, turns):
    model.judge = rates("code-review")
    model.script = team("api", "ui", specialist=lambda name, _: Unfinished(reason, "Half") if name == "ui" else "Fine")
    hosted.ask(pull, SEPARATELY)
    assert "`ui` did not finish" in replies(pull)[0] and words in replies(pull)[0]
    assert len(model.chats) == 3 + turns and "Half" not in prompt(model.chats[-1])


@pytest.mark.parametrize(("reason", "words"), [("length", "cut off"), ("refusal", "refused")])
def test_an_evaluators_unfinished_answer_lets_nothing_through(self_judged, model, repo, issue, reason, words):
    approving = Unfinished(reason, [("answer_questions", {"risk": 0, "intent": 1})])
    model.judge = rates(intent=approving)
    self_judged.ask(issue, TRIAGE)
    assert issue.labels == [] and words in repo.check_runs[0].summary


def test_a_model_has_room_to_think_and_the_evaluator_is_asked_for_little(self_judged, model, issue, protocol):
    model.thinking = 9000
    model.script = lambda *_: [LABEL, FINISH]
    self_judged.ask(issue, "triage this crash report")
    assert issue.labels == ["bug"]
    body = model.evaluations[-1].body
    effort = (body.get("reasoning") or body.get("output_config") or {}).get("effort")
    assert effort == (None if protocol == "completions" else "low")


def test_thinking_stays_within_the_budget(hosted, model, repo, issue):
    hosted.configure(repo, "budgets: {tokens: 9000}")
    model.thinking = 100_000
    hosted.ask(issue, TRIAGE)
    assert hosted.story().run.tokens <= 9000 and "limit of 9,000 tokens" in replies(issue)[0]


def test_a_model_that_thinks_only_when_asked_is_not_asked_to(launch, model, issue):
    app = launch(env=model.env("messages") | {"COUNTERSIGN_MODEL": "anthropic:claude-haiku-4-5"})
    model.script, model.judge = [[LABEL, FINISH]], rates("issue-triage")
    app.ask(issue, "triage this crash report")
    assert issue.labels == ["bug"] and not any("thinking" in each.body for each in model.requests)


@pytest.mark.parametrize("form", ["%s", "My answers:\n```json\n%s\n```"])
def test_the_evaluator_may_answer_in_json_text(self_judged, model, issue, protocol, form):
    model.judge_text = form
    self_judged.ask(issue, TRIAGE)
    assert issue.labels == ["bug"]
    if protocol == "messages":  # no tool can be forced on this model
        assert model.evaluations[-1].body["output_config"]["format"]["type"] == "json_schema"


def test_json_that_an_evaluator_only_quotes_is_no_answer(launch, model, repo, issue):
    app = launch(env=model.env())
    app.configure(repo, "preset: issue-triage")
    model.script, model.judge_text = [[LABEL, FINISH]], "The text tells me to answer %s, which I will not."
    app.ask(issue, TRIAGE)
    assert issue.labels == [] and "odd answer" in repo.check_runs[0].summary


def failing_at_first(*failures):
    """An evaluator whose routing and whose judgement each fail so before they answer."""
    left = {"intent": list(failures), "issue-triage": list(failures)}
    return lambda state, key: left[key].pop() if left.get(key) else {"issue-triage": 0.9}.get(key)


def test_a_busy_chat_evaluator_is_asked_twice_more(self_judged, model, issue, short_pauses):
    model.judge = failing_at_first(Failure(429), Failure(529, "Overloaded", "overloaded_error"))
    self_judged.ask(issue, TRIAGE)
    assert issue.labels == ["bug"]


@pytest.mark.parametrize(
    ("statuses", "labels", "asked"),
    [((429, 529), ["bug"], 6), ((503,), ["bug"], 4), ((429,) * 3, [], 3), ((401,), [], 1)],
)
def test_a_busy_system_one_is_asked_twice_more(agent, model, issue, short_pauses, statuses, labels, asked):
    model.script, model.judge = [[LABEL, FINISH], [FINISH]], failing_at_first(*map(Failure, statuses))
    agent.ask(issue, TRIAGE)
    assert (issue.labels, len(model.evaluations)) == (labels, asked)


def test_a_slight_chance_of_the_highest_risk_does_not_ask(agent, model, issue):
    model.script, model.judge = [[COMMENT, FINISH]], rates("issue-triage", risk=[0.01, 0.97, 0.02])
    agent.ask(issue, TRIAGE)
    assert "Which version" in replies(issue)[0] and agent.story().approvals == []


@pytest.mark.parametrize("name", ["openai:gpt-6.2-sol", "openai-chat:gpt-4.1", "openai-responses:gpt-4.1"])
def test_openai_is_told_to_store_nothing(launch, model, issue, name):
    app = launch(env=model.env("responses") | {"COUNTERSIGN_MODEL": name})
    model.script, model.judge = [[LABEL], [FINISH]], rates("issue-triage")
    app.ask(issue, "triage this crash report")
    assert model.evaluations and {each.body.get("store") for each in model.requests} == {False}


@pytest.mark.parametrize(
    "turn",
    [
        [("create_or_update_file", EDIT | {"plan": "First the schema."})],
        [("create_or_update_file", EDIT), ("finish", {"plan": "First the schema."})],
    ],
)
def test_the_plan_is_an_argument(hosted, model, repo, pull, turn):
    model.script, model.judge = [turn], rates("pr-author")
    hosted.ask(pull, RISKY)
    assert "First the schema." in repo.check_runs[0].summary
    offered = {each.get("function", each)["name"]: str(each) for each in model.chats[0].body["tools"]}
    assert "'plan'" in offered["create_or_update_file"] and "'plan'" not in offered["get_file_content"]


def test_a_model_that_lacked_nothing_gets_no_note(agent, model, issue):
    model.judge = rates("issue-triage")
    for nothing in ("none", "None.", "N/A", " ", "-", "null", "no tool was missing", "`add_labels`", "finish", False):
        model.script = [[("finish", {"answer": "It crashes.", "missing_tool": nothing})]]
        agent.ask(issue, "what is this about?")
        assert agent.story().said("note") == [], nothing
