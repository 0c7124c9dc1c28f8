import pytest

from core.models.chat import Models
from core.models.evaluator_choice import make_evaluator
from core.settings import Settings

KEYS = {"typesafe_api_key": "typesafe", "ai_gateway_api_key": "vercel"}


def made(**given):
    settings = Settings(**given)
    return make_evaluator(settings, Models(settings))


@pytest.mark.parametrize(
    ("given", "base", "model", "key"),
    [
        (KEYS, "https://api.typesafe.ai", "jev-1.14.0", "typesafe"),
        ({"ai_gateway_api_key": "vercel"}, "https://ai-gateway.vercel.sh/typesafe", "typesafe-ai/jev-1.14.0", "vercel"),
        (KEYS | {"countersign_evaluator_model": "jev-2"}, "https://api.typesafe.ai", "jev-2", "typesafe"),
        (KEYS | {"countersign_evaluator_url": "http://judge.test/v1/"}, "http://judge.test", "jev-1.14.0", None),
        (
            KEYS | {"countersign_evaluator_url": "https://api.typesafe.ai.test", "countersign_evaluator_key": "own"},
            "https://api.typesafe.ai.test",
            "jev-1.14.0",
            "own",
        ),
    ],
)
def test_a_key_goes_only_to_its_own_service(given, base, model, key):
    evaluator = made(countersign_model="openai:x", **given)
    assert not evaluator.is_chat
    assert (evaluator.url, evaluator.model) == (f"{base}/v1/systemone", model)
    assert (evaluator.key and evaluator.key.get_secret_value()) == key


def test_without_jev_the_chat_model_judges_if_there_is_one():
    assert made(countersign_model="openai:large").is_chat
    assert made(countersign_model="openai:large", countersign_evaluator_model="openai:small").model == "openai:small"
    assert made() is None
