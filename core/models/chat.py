"""One request to a chat model. pydantic-ai is imported only by the first request."""

import asyncio
import threading
import time
from collections.abc import Callable, Coroutine, Sequence
from typing import TYPE_CHECKING, Any, cast

from core.errors import Problem
from core.models import failures, providers
from core.models.costs import Cost, Tokens, estimate_tokens, price_of
from core.models.endings import ending_of, thought_too_long
from core.models.failures import TimedOut
from core.settings import Settings

if TYPE_CHECKING:
    from pydantic_ai.messages import ModelMessage, ModelResponse
    from pydantic_ai.models import Model, ModelRequestParameters
    from pydantic_ai.settings import ModelSettings

WATCH_SECONDS = 1.0
# The most tokens in one answer. Thinking counts against the limit, but many other models refuse a limit that high.
USUAL_OUTPUT = 8192
THINKING_OUTPUT = 32_000


class Models:
    """The configured chat models. `public`: no prompt holds anything private, so a provider's errors may be logged."""

    def __init__(self, settings: Settings, public: bool = False) -> None:
        self._settings = settings
        self._public = public
        self._kept = threading.local()  # a provider's connections belong to one event loop, and so to one thread
        self._found_thinking: set[str] = set()  # the names of models whose thinking has used up the usual room
        self.configured = settings.countersign_model is not None

    def check(self) -> None:
        """Name what is missing, at start-up and without a request."""
        settings = self._settings
        if settings.countersign_model:
            providers.check(settings, "COUNTERSIGN_MODEL", settings.countersign_model)
        if settings.countersign_evaluator_model and not settings.has_system_one:
            providers.check(settings, "COUNTERSIGN_EVALUATOR_MODEL", settings.countersign_evaluator_model)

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
        price = self._dollars(model, Tokens(output=1000)) / 1000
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
        if providers.stores_by_default(target):
            settings = cast("ModelSettings", {**settings, "openai_store": False})
        call = model_request(target, messages, model_settings=settings, model_request_parameters=parameters)
        timed_call = asyncio.wait_for(call, deadline - time.monotonic())
        answer = self._kept.loop.run_until_complete(_watched(timed_call, watch))
        try:
            response: ModelResponse = answer.result()
        except TimeoutError:
            raise TimedOut from None
        except Exception as error:  # the SDKs do not check an answer's shape, so a wrong one can raise anything
            failures.log(name, error, quote=self._public)
            if getattr(error, "status_code", None) in (400, 413, 422):  # it may be the larger limit that was refused
                self._found_thinking.discard(name)
            raise failures.translate(name, error) from None
        response.finish_reason = ending_of(response)
        if thought_too_long(response) and settings["max_tokens"] >= USUAL_OUTPUT:
            self._found_thinking.add(name)
        if not response.usage.input_tokens:  # some servers report no usage
            response.usage.input_tokens = _estimate_input(messages, parameters)
        return response

    def cost(self, response: "ModelResponse", model: str | None = None) -> Cost:
        usage = response.usage
        tokens = Tokens(
            input=usage.input_tokens,
            output=usage.output_tokens or estimate_tokens(response.parts),
            cache_read=usage.cache_read_tokens,
            cache_write=usage.cache_write_tokens,
        )
        reported = float(usage.cost or 0)
        return Cost(tokens.input + tokens.output, max(self._dollars(model, tokens), reported))

    def worst_cost(self, input_tokens: int, max_tokens: int, model: str | None = None) -> float:
        """Dollars to reserve before a request. Writing to the prompt cache can cost more than plain input."""
        plain = Tokens(input_tokens, max_tokens)
        all_cached = Tokens(input_tokens, max_tokens, cache_write=input_tokens)
        return max(self._dollars(model, plain), self._dollars(model, all_cached))

    def _dollars(self, model: str | None, tokens: Tokens) -> float:
        return price_of(tokens, self._name(model), self._settings.countersign_model_url)

    def _name(self, model: str | None) -> str:
        name = model or self._settings.countersign_model
        if name:
            return name
        raise Problem("MODEL_FAILED", "No model is configured.", "The operator can set `COUNTERSIGN_MODEL`.")

    def _model(self, name: str) -> "Model":
        if not hasattr(self._kept, "loop"):
            self._kept.loop = asyncio.new_event_loop()
            self._kept.models = {}
        if name not in self._kept.models:
            self._kept.models[name] = providers.connect(self._settings, name)
        kept: Model = self._kept.models[name]
        return kept


def _estimate_input(messages: Sequence["ModelMessage"], parameters: "ModelRequestParameters") -> int:
    tools = [*parameters.function_tools, *parameters.output_tools]
    schemas = [(tool.name, tool.description, tool.parameters_json_schema) for tool in tools]
    return estimate_tokens([message.parts for message in messages]) + estimate_tokens(schemas)


async def _watched(call: Coroutine[Any, Any, Any], watch: Callable[[], None]) -> "asyncio.Task[Any]":
    """Run the call to its end, and `watch` every so often meanwhile. The task holds the call's result or its error."""
    task = asyncio.create_task(call)
    try:
        await asyncio.wait([task], timeout=WATCH_SECONDS)
        while not task.done():
            watch()
            await asyncio.wait([task], timeout=WATCH_SECONDS)
    finally:
        task.cancel()
        await asyncio.wait([task])
    return task
