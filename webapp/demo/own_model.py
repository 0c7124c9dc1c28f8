"""The visitor's own model, for `countersign demo --model`."""

import os
from urllib.request import getproxies_environment

from pydantic import SecretStr

from core.errors import Problem
from core.models.chat import Models
from core.settings import Settings

# The starts of the names of the settings that choose a chat model and an evaluator.
_MODEL_SETTINGS = ("countersign_model", "countersign_evaluator", "anthropic_", "openai_", "typesafe_", "ai_gateway_")


def own_model_env(settings: Settings) -> dict[str, str]:
    """The variables that lead the app to this model. Raises a Problem if there is none, or it lacks its key."""
    if not settings.countersign_model:
        fix = (
            "Set it to `anthropic:NAME` with `ANTHROPIC_API_KEY`, to `openai:NAME` with `OPENAI_API_KEY`, or to a name "
            "that `COUNTERSIGN_MODEL_URL` serves. Or leave out `--model`, and the demo uses a scripted one."
        )
        raise Problem("BAD_SETTING", "`--model` uses your own model, but `COUNTERSIGN_MODEL` is not set.", fix)
    Models(settings).check()
    env = _proxies()
    for name in settings.model_fields_set:
        if name.startswith(_MODEL_SETTINGS):
            value = getattr(settings, name)
            env[name.upper()] = value.get_secret_value() if isinstance(value, SecretStr) else value
    return env


def _proxies() -> dict[str, str]:
    """A hosted model may be behind a proxy. The sandbox never is."""
    env = {name: value for name, value in os.environ.items() if name.upper().endswith("_PROXY")}
    direct = ",".join(filter(None, [getproxies_environment().get("no"), "127.0.0.1"]))
    return env | {"NO_PROXY": direct, "no_proxy": direct}
