"""One request to a chat model, and what it costs. pydantic-ai is imported only by the first request."""

import asyncio
import os
import re
import threading
import time
from collections.abc import Callable, Coroutine, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, cast
from urllib.parse import urlsplit

import structlog
from pydantic_core import to_json

from core import logs
from core.errors import Problem, RetryLater, Unavailable
from core.settings import Settings, bad_setting

if TYPE_CHECKING:
    from pydantic_ai.messages import FinishReason, ModelMessage, ModelResponse
    from pydantic_ai.models import Model, ModelRequestParameters
    from pydantic_ai.settings import ModelSettings

# Dollars for a million tokens in and out, for a model with no known price. High, so that budgets still bind.
UNKNOWN_PRICE = (10.0, 50.0)
BYTES_PER_TOKEN = 3  # errs on the side of more tokens
WATCH_SECONDS = 1.0
# The most tokens in one answer. Thinking counts against the limit, but many other models refuse a limit that high.
USUAL_OUTPUT = 8192
THINKING_OUTPUT = 32_000

# Endings in the spellings of other servers, which pydantic-ai does not know. Any further one counts as an error.
_ENDINGS: dict["FinishReason", tuple[str, ...]] = {
    "stop": (
        *("stop", "stop_sequence", "stop_token", "eos", "eos_token", "eot", "end", "end_turn", "end_of_turn"),
        *("complete", "completed", "finished", "done", "normal"),
    ),
    "tool_call": ("tool_call", "tool_calls", "tool_use", "function_call", "function_calls"),
    "length": ("length", "model_length", "max_length", "max_tokens", "max_output_tokens", "token_limit"),
    "content_filter": ("content_filter", "content_filtered", "safety", "sensitive", "guardrail_intervened"),
}

_VENDORS = {"openai-chat": "openai", "openai-responses": "openai"}
_IDENTIFIER = re.compile(r"[\w.-]{1,64}", re.ASCII)
_importing = threading.Lock()  # pydantic-ai's modules import each other, which breaks if two threads start at once
_log = structlog.get_logger()


@dataclass(frozen=True)
class Cost:
    tokens: int = 0
    dollars: float = 0.0

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(self.tokens + other.tokens, self.dollars + other.dollars)

    def __sub__(self, other: "Cost") -> "Cost":
        return Cost(self.tokens - other.tokens, self.dollars - other.dollars)

    def share(self, among: int) -> "Cost":
        return Cost(self.tokens // among, self.dollars / among)


class TimedOut(Unavailable):
    """Unlike a request that the provider refused, this one may be billed."""

    def __init__(self) -> None:
        super().__init__("The model did not answer in time")


class Unfinished(Problem):
    """The model stopped before the end of its answer, so no part of the answer can be used."""

    def __init__(self, cause: str, fix: str) -> None:
        super().__init__("MODEL_FAILED", cause, fix)


class Models:
    """The configured chat models. `public`: no prompt holds anything private, so a provider's errors may be logged."""

    def __init__(self, settings: Settings, public: bool = False) -> None:
        self._settings, self._public = settings, public
        self._kept = threading.local()  # a provider's connections belong to one event loop, and so to one thread
        self._found_thinking: set[str] = set()  # the names of models whose thinking has used up the usual room
        self.configured = settings.countersign_model is not None

    def check(self) -> None:
        """Name what is missing, at start-up and without a request."""
        settings = self._settings
        if settings.countersign_model:
            self._check("COUNTERSIGN_MODEL", settings.countersign_model)
        if settings.countersign_evaluator_model and not settings.has_system_one:
            self._check("COUNTERSIGN_EVALUATOR_MODEL", settings.countersign_evaluator_model)

    def request(
        self,
        messages: Sequence["ModelMessage"],
        tools: Sequence[dict[str, Any]],
        *,
        model: str | None = None,
        timeout: float,
        max_tokens: int = 4096,
        watch: Callable[[], None] = lambda: None,
    ) -> "ModelResponse":
        """Send one request, once. Raises Problem if it will always fail, and otherwise RetryLater or Unavailable.

        `watch` is called while the answer is awaited, and ends the request by raising.
        """
        deadline = time.monotonic() + timeout
        name = self._name(model)
        self._model(name)  # imports pydantic-ai, one thread at a time
        from pydantic_ai.models import ModelRequestParameters
        from pydantic_ai.tools import ToolDefinition

        definitions = [
            ToolDefinition(
                name=tool["name"],
                description=tool["description"],
                parameters_json_schema=tool["parameters"],
                strict=False,
            )
            for tool in tools
        ]
        parameters = ModelRequestParameters(function_tools=definitions)
        return self._send(name, messages, parameters, {"max_tokens": max_tokens}, deadline, watch)

    def request_object(
        self,
        instructions: str,
        prompt: str,
        shape: dict[str, Any],
        *,
        model: str | None = None,
        timeout: float,
        max_tokens: int,
    ) -> "ModelResponse":
        """Ask for one JSON object, with little thinking. `shape` is written like a tool. Raises as `request` does.

        pydantic-ai chooses how to ask: by a forced call of that tool, or by the provider's own structured output.
        """
        deadline = time.monotonic() + timeout
        name = self._name(model)
        settings: ModelSettings = {"max_tokens": max_tokens}
        if self._is_known_to_think(name):  # for another model, naming an effort would turn thinking on
            settings["thinking"] = "low"
        from pydantic_ai import ModelRequest, ToolDefinition
        from pydantic_ai.models import ModelRequestParameters
        from pydantic_ai.output import OutputObjectDefinition

        tool = ToolDefinition(
            name=shape["name"],
            description=shape["description"],
            parameters_json_schema=shape["parameters"],
            strict=False,
            kind="output",
        )
        parameters = ModelRequestParameters(
            output_mode="auto",
            output_tools=[tool],
            output_object=OutputObjectDefinition(shape["parameters"], name=shape["name"]),
            allow_text_output=False,
        )
        messages = [ModelRequest.user_text_prompt(prompt, instructions=instructions)]
        return self._send(name, messages, parameters, settings, deadline, watch=lambda: None)

    def thinks(self, model: str | None = None) -> bool:
        """Whether the model thinks without being asked to, by its profile or by what this process has seen."""
        name = self._name(model)
        return name in self._found_thinking or self._is_known_to_think(name)

    def _is_known_to_think(self, name: str) -> bool:
        profile = self._model(name).profile
        return bool(profile.get("thinking_always_enabled") or profile.get("thinking_enabled_by_default"))

    def affordable_output(self, left: Cost, model: str | None = None) -> int:
        """How many tokens the model can write for what is left of a budget."""
        price = self._dollars(model, 0, 1000, 0, 0) / 1000
        return min(left.tokens, int(left.dollars / price)) if price else left.tokens

    def _send(
        self,
        name: str,
        messages: Sequence["ModelMessage"],
        parameters: "ModelRequestParameters",
        settings: "ModelSettings",
        deadline: float,
        watch: Callable[[], None],
    ) -> "ModelResponse":
        from pydantic_ai.direct import model_request

        target = self._model(name)
        # `cache` becomes each provider's own settings: for Anthropic, instructions, tools and the conversation.
        settings = {**settings, "max_retries": 0, "timeout": max(deadline - time.monotonic(), 0), "cache": True}
        if _stores_by_default(target):
            settings = cast("ModelSettings", {**settings, "openai_store": False})
        call = model_request(target, messages, model_settings=settings, model_request_parameters=parameters)
        answer = self._kept.loop.run_until_complete(
            _watched(asyncio.wait_for(call, deadline - time.monotonic()), watch)
        )
        try:
            response: ModelResponse = answer.result()
        except TimeoutError:
            raise TimedOut from None
        except Exception as error:  # the SDKs do not check an answer's shape, so a wrong one can raise anything
            self._note(name, error, quote=self._public)
            if getattr(error, "status_code", None) in (400, 413, 422):  # it may be the larger limit that was refused
                self._found_thinking.discard(name)
            raise _translated(name, error) from None
        response.finish_reason = _ending(response)
        if thought_too_long(response) and settings["max_tokens"] >= USUAL_OUTPUT:
            self._found_thinking.add(name)
        if not response.usage.input_tokens:
            tools = [*parameters.function_tools, *parameters.output_tools]
            schemas = [(tool.name, tool.description, tool.parameters_json_schema) for tool in tools]
            response.usage.input_tokens = _tokens([message.parts for message in messages]) + _tokens(schemas)
        return response

    def cost(self, response: "ModelResponse", model: str | None = None) -> Cost:
        usage = response.usage
        written = usage.output_tokens or _tokens(response.parts)
        dollars = self._dollars(model, usage.input_tokens, written, usage.cache_read_tokens, usage.cache_write_tokens)
        return Cost(usage.input_tokens + written, max(dollars, float(usage.cost or 0)))

    def worst_cost(self, input_tokens: int, max_tokens: int, model: str | None = None) -> float:
        """Dollars to reserve before a request. Writing to the prompt cache can cost more than plain input."""
        return max(self._dollars(model, input_tokens, max_tokens, 0, stored) for stored in (0, input_tokens))

    def _dollars(self, model: str | None, read: int, written: int, cached: int, stored: int) -> float:
        with _importing:
            from genai_prices import Usage, calc_price

        name = self._name(model)
        url = self._settings.countersign_model_url
        usage = Usage(input_tokens=read, output_tokens=written, cache_read_tokens=cached, cache_write_tokens=stored)
        with suppress(LookupError, ValueError):
            if url:
                return float(calc_price(usage, name, provider_api_url=url).total_price)
            provider, _, name = name.partition(":")
            return float(calc_price(usage, name, provider_id=_VENDORS.get(provider, provider)).total_price)
        return (read * UNKNOWN_PRICE[0] + written * UNKNOWN_PRICE[1]) / 1e6

    def _name(self, model: str | None) -> str:
        if name := model or self._settings.countersign_model:
            return name
        raise Problem("MODEL_FAILED", "No model is configured.", "The operator can set `COUNTERSIGN_MODEL`.")

    def _check(self, setting: str, name: str) -> None:
        if self._settings.countersign_model_url:
            return
        provider, _, model = name.partition(":")
        if not model:
            fix = "Write it as `anthropic:NAME` or `openai:NAME`, or set `COUNTERSIGN_MODEL_URL` for your own server."
            raise bad_setting(setting, "names no provider", fix)
        vendor = _VENDORS.get(provider, provider)
        if vendor in ("anthropic", "openai") and not getattr(self._settings, f"{vendor}_api_key"):
            raise bad_setting(f"{vendor.upper()}_API_KEY", "is not set", f"Set it, since `{setting}` is `{name}`.")

    def _model(self, name: str) -> "Model":
        if not hasattr(self._kept, "loop"):
            self._kept.loop = asyncio.new_event_loop()
            self._kept.models = {}
        if name not in self._kept.models:
            with _importing:
                os.environ.setdefault("PYDANTIC_AI_NO_BANNER", "1")
                from pydantic_ai import UserError

                try:
                    self._check("model", name)
                    self._kept.models[name] = _connect(self._settings, name)
                except Problem as problem:
                    raise Problem("MODEL_FAILED", problem.cause, problem.fix) from None
                except (UserError, ImportError, ValueError) as error:
                    self._note(name, error, quote=True)  # it has seen no prompt
                    fix = "The operator can check its name, its provider's key and package; the log has details."
                    raise Problem("MODEL_FAILED", f"The model `{name}` cannot be set up.", fix) from None
        kept: Model = self._kept.models[name]
        return kept

    def _note(self, name: str, error: Exception, quote: bool) -> None:
        """An error's own words may quote the prompt, and a server may put those in its type or code as well."""
        facts = {"status": getattr(error, "status_code", None)}
        for key in ("type", "code"):
            given = getattr(error, f"provider_error_{key}", None)
            facts[key] = given if _IDENTIFIER.fullmatch(str(given)) else None
        if quote:
            facts["detail"] = logs.scrubbed(error)[:500]  # first, since the cut could halve a secret
        _log.warning("model_failed", model=name, error=type(error).__name__, **facts)


def unfinished(response: "ModelResponse") -> Unfinished | None:
    """Why the answer stopped early, if it did."""
    details = response.provider_details or {}
    if response.finish_reason == "length":
        return Unfinished("The model's answer was cut off at its length limit.", "Ask for a smaller part of the work.")
    if "refusal" in details or details.get("finish_reason") == "refusal":
        return Unfinished("The model refused to answer.", "Put the request in other words, or use a command.")
    if response.finish_reason == "content_filter":
        cause = "The provider's content filter stopped the model's answer."
        return Unfinished(cause, "Put the request in other words, or use a command.")
    if response.finish_reason == "error" or response.state != "complete":
        return Unfinished("The provider broke off the model's answer.", "Ask again later.")
    return None


def thought_too_long(response: "ModelResponse") -> bool:
    """Whether thinking used up the answer's room. That is how a model with no known profile shows that it thinks."""
    shows_thinking = bool(response.thinking or response.usage.details.get("reasoning_tokens"))
    said_nothing = not (response.text or response.tool_calls)
    return response.finish_reason == "length" and (shows_thinking or said_nothing)


def _ending(response: "ModelResponse") -> "FinishReason | None":
    """None if the server names no ending, as some never do."""
    given = (response.provider_details or {}).get("finish_reason")
    if response.finish_reason or not given:
        return response.finish_reason
    for ending, spellings in _ENDINGS.items():
        if str(given).lower() in spellings:
            return ending
    return "error"


def _stores_by_default(target: "Model") -> bool:
    """OpenAI keeps each response unless it is told not to. Other servers may refuse a request that says so."""
    return target.system in ("openai", "azure") or urlsplit(target.base_url or "").hostname == "api.openai.com"


async def _watched(call: Coroutine[Any, Any, Any], watch: Callable[[], None]) -> "asyncio.Task[Any]":
    task = asyncio.create_task(call)
    try:
        while not (await asyncio.wait([task], timeout=WATCH_SECONDS))[0]:
            watch()
    finally:
        task.cancel()
        await asyncio.wait([task])
    return task


def _connect(settings: Settings, name: str) -> "Model":
    from pydantic_ai.models import infer_model

    provider = name.partition(":")[0]
    if url := settings.countersign_model_url:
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
    if _VENDORS.get(provider, provider) == "openai":
        from pydantic_ai.providers.openai import OpenAIProvider

        openai = OpenAIProvider(api_key=settings.openai_api_key, base_url=settings.openai_base_url)
        return infer_model(name, lambda _: openai)
    return infer_model(name)


def _tokens(value: Any) -> int:
    return len(to_json(value, fallback=str)) // BYTES_PER_TOKEN + 1


def _translated(name: str, error: Exception) -> Exception:
    from pydantic_ai import exceptions as errors

    def failed(cause: str, fix: str) -> Problem:
        return Problem("MODEL_FAILED", cause, fix)

    status = getattr(error, "status_code", 0)
    if isinstance(error, errors.ModelQuotaExceededError) or status == 402:
        return failed("The model's account has no credit left.", "The operator can add credit with the provider.")
    if isinstance(error, errors.ModelContextWindowExceededError) or status == 413:
        return failed("The conversation is too long for the model.", "Ask for a smaller part of the work.")
    if isinstance(error, errors.ModelAuthenticationError) or status in (401, 403):
        return failed("The model's provider refused access.", "The operator can check its API key.")
    if isinstance(error, errors.ModelNotFoundError) or status == 404:
        return failed(f"The provider has no model `{name}`.", "The operator can check the model's name and URL.")
    if isinstance(error, errors.ModelRateLimitError | errors.ModelOverloadedError) or status in (429, 529):
        seconds = getattr(error, "retry_after", None) or 20
        return RetryLater(min(max(seconds, 1), 600), "The model is overloaded or at its rate limit")
    if isinstance(error, errors.ModelTimeoutError) or status == 408:
        return TimedOut()
    if isinstance(error, errors.ModelConnectionError):
        return Unavailable("The model could not be reached")
    if isinstance(error, errors.ModelServerError | errors.ModelUnavailableError) or status >= 500:
        return Unavailable("The model's server failed")
    cause = f"The model refused the request (HTTP {status})." if status else "The model gave no usable answer."
    return failed(cause, "The operator can check that it supports tool calls, with `countersign doctor`.")
