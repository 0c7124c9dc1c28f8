"""From a model's name and the settings to pydantic-ai's client for it."""

import os
import threading
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from core.errors import Problem
from core.models import failures
from core.settings import Settings, bad_setting

if TYPE_CHECKING:
    from pydantic_ai.models import Model

import_lock = threading.Lock()  # pydantic-ai's modules import each other, which breaks if two threads start at once


def vendor_of(provider: str) -> str:
    """Whose key and prices apply. pydantic-ai has a provider for each of OpenAI's APIs."""
    return "openai" if provider in ("openai-chat", "openai-responses") else provider


def check(settings: Settings, setting: str, name: str) -> None:
    """Raise a Problem if the model that `setting` names lacks its provider, or that provider's key."""
    if settings.countersign_model_url:
        return
    provider, _, model = name.partition(":")
    if not model:
        fix = "Write it as `anthropic:NAME` or `openai:NAME`, or set `COUNTERSIGN_MODEL_URL` for your own server."
        raise bad_setting(setting, "names no provider", fix)
    vendor = vendor_of(provider)
    keys = {"anthropic": settings.anthropic_api_key, "openai": settings.openai_api_key}
    if vendor in keys and not keys[vendor]:
        raise bad_setting(f"{vendor.upper()}_API_KEY", "is not set", f"Set it, since `{setting}` is `{name}`.")


def connect(settings: Settings, name: str) -> "Model":
    """Makes no request. Raises a Problem if the model cannot be set up."""
    with import_lock:
        os.environ.setdefault("PYDANTIC_AI_NO_BANNER", "1")
        from pydantic_ai import UserError

        try:
            check(settings, "model", name)
            return _client(settings, name)
        except Problem as problem:
            raise Problem("MODEL_FAILED", problem.cause, problem.fix) from None
        except (UserError, ImportError, ValueError) as error:
            failures.log(name, error, quote=True)  # it has seen no prompt
            fix = "The operator can check its name, its provider's key and package; the log has details."
            raise Problem("MODEL_FAILED", f"The model `{name}` cannot be set up.", fix) from None


def _client(settings: Settings, name: str) -> "Model":
    from pydantic_ai.models import infer_model

    provider = name.partition(":")[0]
    url = settings.countersign_model_url
    if url:
        from pydantic_ai.models.openai import OpenAIChatModel
        from pydantic_ai.profiles.openai import OpenAIModelProfile
        from pydantic_ai.providers.openai_compatible import OpenAICompatibleProvider

        # Some servers ignore `max_completion_tokens`; all of them know `max_tokens`.
        profile = OpenAIModelProfile(openai_chat_supports_max_completion_tokens=False)
        base = url.removesuffix("/chat/completions")
        key = settings.countersign_model_key
        return OpenAIChatModel(
            name, provider=OpenAICompatibleProvider("own", base_url=base, api_key=key, profile=profile)
        )
    if provider == "anthropic":
        from pydantic_ai.providers.anthropic import AnthropicProvider

        anthropic = AnthropicProvider(api_key=settings.anthropic_api_key, base_url=settings.anthropic_base_url)
        return infer_model(name, lambda _: anthropic)
    if vendor_of(provider) == "openai":
        from pydantic_ai.providers.openai import OpenAIProvider

        openai = OpenAIProvider(api_key=settings.openai_api_key, base_url=settings.openai_base_url)
        return infer_model(name, lambda _: openai)
    return infer_model(name)


def stores_by_default(target: "Model") -> bool:
    """OpenAI keeps each response unless it is told not to. Other servers may refuse a request that says so."""
    return target.system in ("openai", "azure") or urlsplit(target.base_url or "").hostname == "api.openai.com"
