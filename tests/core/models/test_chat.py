import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from pydantic_ai import ModelRequest, ModelResponse, RequestUsage, TextPart, ToolReturnPart

from core.errors import Problem, RetryLater, Unavailable
from core.models.chat import Models
from core.models.costs import Cost
from core.settings import Settings
from tests.fake_model import Failure

ASK = [ModelRequest.user_text_prompt("Label it", instructions="Be brief.")]
TOOLS = [{"name": "add_labels", "description": "Add labels.", "parameters": {"type": "object", "properties": {}}}]
CLAUDE, GPT, OWN = "anthropic:claude-haiku-4-5", "openai:gpt-6.2-sol", "llama3:8b"


def connect(model, name):
    settings = Settings(
        countersign_model=name,
        countersign_model_url=f"{model.url}/v1" if name == OWN else None,
        anthropic_api_key="key-anthropic",
        anthropic_base_url=model.url,
        openai_api_key="key-openai",
        openai_base_url=f"{model.url}/v1",
    )
    return Models(settings)


@pytest.mark.parametrize(
    ("name", "path", "sent_name", "keys"),
    [
        (CLAUDE, "/v1/messages", "claude-haiku-4-5", ["key-anthropic"]),
        (GPT, "/v1/responses", "gpt-6.2-sol", ["key-openai"]),
        (OWN, "/v1/chat/completions", OWN, []),
    ],
)
def test_a_tool_call_and_its_result(model, monkeypatch, name, path, sent_name, keys):
    monkeypatch.setenv("OPENAI_API_KEY", "key-stray")
    model.script = [[("add_labels", {"labels": ["bug"]})], "Done."]
    models = connect(model, name)
    first = models.request(ASK, TOOLS, timeout=60)
    (call,) = first.tool_calls
    assert (call.tool_name, call.args_as_dict()) == ("add_labels", {"labels": ["bug"]})
    result = ModelRequest([ToolReturnPart("add_labels", "added", call.tool_call_id)], instructions="Be brief.")
    second = models.request([*ASK, first, result], TOOLS, timeout=60)
    assert second.text == "Done."
    sent = model.chats[1]
    assert (sent.path, sent.body["model"], sent.tools) == (path, sent_name, ["add_labels"])
    assert [message["role"] for message in sent.messages] == ["system", "user", "assistant", "tool"]
    assert [key for key in ("key-anthropic", "key-openai", "key-stray") if key in str(sent.headers)] == keys


def test_anthropic_caches_instructions_tools_and_conversation(model):
    model.script = ["Hi."]
    connect(model, CLAUDE).request(ASK, TOOLS, timeout=60)
    body = model.chats[0].body
    assert [part["cache_control"]["type"] for part in (body["system"][-1], body["tools"][-1], body)] == [
        "ephemeral"
    ] * 3


def test_an_object_is_asked_for_by_a_forced_call_and_the_length_limited(model):
    model.script = [[("add_labels", {})]]
    connect(model, OWN).request_object("Be brief.", "Label it", TOOLS[0], timeout=60, max_tokens=50)
    assert (model.chats[0].body["tool_choice"], model.chats[0].body["max_tokens"]) == ("required", 50)


@pytest.mark.parametrize(
    ("name", "failure", "kind", "words"),
    [
        *[(name, Failure(401, "Bad key key-openai"), Problem, "refused access") for name in (CLAUDE, GPT, OWN)],
        *[(name, Failure(404), Problem, "has no model") for name in (CLAUDE, GPT, OWN)],
        *[(name, Failure(429), RetryLater, "rate limit") for name in (CLAUDE, GPT, OWN)],
        *[(name, Failure(500), Unavailable, "server failed") for name in (CLAUDE, GPT, OWN)],
        (CLAUDE, Failure(529, "Overloaded", "overloaded_error"), RetryLater, "overloaded"),
        (CLAUDE, Failure(400, "Your credit balance is too low", "invalid_request_error"), Problem, "no credit"),
        (CLAUDE, Failure(400, "prompt is too long: 9 tokens > 8", "invalid_request_error"), Problem, "too long"),
        (GPT, Failure(429, "You exceeded your current quota", "insufficient_quota"), Problem, "no credit"),
        (GPT, Failure(400, "Too many tokens", "context_length_exceeded"), Problem, "too long"),
        (OWN, Failure(400, "No tools"), Problem, "HTTP 400"),
        *[(name, Failure(200, body=b"<html>"), Problem, "no usable answer") for name in (CLAUDE, GPT, OWN)],
        *[(name, Failure(200, body=b"{}"), Problem, "no usable answer") for name in (CLAUDE, GPT, OWN)],
    ],
)
def test_a_failure_is_classed_and_not_retried(model, capsys, name, failure, kind, words):
    model.failure = failure
    with pytest.raises(kind, match=words) as caught:
        connect(model, name).request(ASK, TOOLS, timeout=60)
    assert len(model.requests) == 1
    assert "key-openai" not in f"{caught.value} {capsys.readouterr()}"


def test_the_providers_wait_is_kept(model):
    model.failure = Failure(429, headers={"retry-after": "7"})
    with pytest.raises(RetryLater) as caught:
        connect(model, OWN).request(ASK, [], timeout=60)
    assert caught.value.seconds == 7


def test_a_deadline_ends_the_request_and_the_next_one_works(model):
    model.script, model.delay = (lambda *_: "Hi."), 60
    models = connect(model, OWN)
    with pytest.raises(Unavailable, match="in time"):
        models.request(ASK, [], timeout=0.2)
    model.delay = 0
    assert models.request(ASK, [], timeout=60).text == "Hi."


def test_threads_do_not_mix_their_answers(model):
    model.script = lambda messages, _: messages[-1]["content"]
    models, words = connect(model, OWN), [str(number) for number in range(40)]
    with ThreadPoolExecutor(8) as pool:
        answers = pool.map(lambda word: models.request([ModelRequest.user_text_prompt(word)], [], timeout=60), words)
        assert [answer.text for answer in answers] == words


def test_known_prices_count_the_cache(model):
    usage = RequestUsage(input_tokens=100_000, cache_read_tokens=90_000, output_tokens=1000)
    models = connect(model, CLAUDE)  # $1 in, $0.10 cached, $1.25 to cache and $5 out, for a million
    assert models.cost(ModelResponse([TextPart("x")], usage=usage)) == Cost(101_000, pytest.approx(0.024))
    assert models.worst_cost(100_000, 1000) == pytest.approx(0.13)


@pytest.mark.parametrize("name", [OWN, "anthropic:unheard-of", "unheard-of:model"])
def test_an_unknown_price_is_high(model, name):
    assert connect(model, name).worst_cost(100_000, 1000) == pytest.approx(1.05)


def test_unreported_tokens_are_estimated(model):
    model.script, model.usage = ["word " * 600], False
    models = connect(model, OWN)
    cost = models.cost(models.request([ModelRequest.user_text_prompt("word " * 6000)], [], timeout=60))
    assert cost == Cost(pytest.approx(11_000, rel=0.02), pytest.approx(0.15, rel=0.05))


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"countersign_model": CLAUDE, "openai_api_key": "k"}, "ANTHROPIC_API_KEY"),
        ({"countersign_model": "gpt-6"}, "COUNTERSIGN_MODEL"),
        ({"countersign_model": CLAUDE, "anthropic_api_key": "k", "countersign_evaluator_model": GPT}, "OPENAI_API_KEY"),
    ],
)
def test_the_start_up_check_names_what_is_missing(settings, named):
    with pytest.raises(Problem, match=f"BAD_SETTING: `{named}`"):
        Models(Settings(**settings)).check()


@pytest.mark.parametrize(("name", "words"), [(None, "No model"), ("unheard-of:model", "cannot be set up")])
def test_a_model_that_cannot_work_is_a_lasting_failure(name, words):
    with pytest.raises(Problem, match=f"MODEL_FAILED: .*{words}"):
        Models(Settings(countersign_model=name)).request(ASK, [], timeout=60)


def test_starting_up_imports_nothing_heavy():
    program = f"""
import sys
from core.config.parse import effective_config, load_policy
from core.models.evaluator_choice import make_evaluator
from core.models.chat import Models
from core.settings import Settings
settings = Settings(countersign_model="{CLAUDE}", anthropic_api_key="k")
Models(settings).check()
make_evaluator(settings, Models(settings))
effective_config(None, load_policy(None))
print(sys.modules.keys() & {{"pydantic_ai", "genai_prices", "yaml", "core.tools.catalog"}})
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"
