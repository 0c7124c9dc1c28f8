"""Choose the evaluator that the settings call for."""

from core.models.chat import Models
from core.models.chat_evaluator import Chat
from core.models.evaluator import Evaluator
from core.models.system_one import SystemOne
from core.settings import Settings

JEV = "jev-1.14.0"  # pinned, because thresholds do not carry over between versions


def make_evaluator(settings: Settings, models: Models) -> Evaluator | None:
    url = settings.countersign_evaluator_url
    model = settings.countersign_evaluator_model
    services = [
        ("https://api.typesafe.ai", JEV, settings.typesafe_api_key),
        ("https://ai-gateway.vercel.sh/typesafe", f"typesafe-ai/{JEV}", settings.ai_gateway_api_key),
    ]
    for home, usual_model, key in services:
        if key and (url is None or f"{url}/".startswith(f"{home}/")):  # a key goes only to its own service
            return SystemOne(url or home, model or usual_model, key)
    if url:
        return SystemOne(url, model or JEV, settings.countersign_evaluator_key)
    return Chat(models, model) if model or models.configured else None
