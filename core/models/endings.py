"""How a model's answer ended: whole, cut off, refused or broken off."""

from typing import TYPE_CHECKING

from core.errors import Problem

if TYPE_CHECKING:
    from pydantic_ai.messages import FinishReason, ModelResponse

# Endings in the spellings of other servers, which pydantic-ai does not know. Any further one counts as an error.
_ENDINGS: dict["FinishReason", tuple[str, ...]] = {
    "stop": (
        "stop",
        "stop_sequence",
        "stop_token",
        "eos",
        "eos_token",
        "eot",
        "end",
        "end_turn",
        "end_of_turn",
        "complete",
        "completed",
        "finished",
        "done",
        "normal",
    ),
    "tool_call": ("tool_call", "tool_calls", "tool_use", "function_call", "function_calls"),
    "length": ("length", "model_length", "max_length", "max_tokens", "max_output_tokens", "token_limit"),
    "content_filter": ("content_filter", "content_filtered", "safety", "sensitive", "guardrail_intervened"),
}


class Unfinished(Problem):
    """The model stopped before the end of its answer, so no part of the answer can be used."""

    def __init__(self, cause: str, fix: str) -> None:
        super().__init__("MODEL_FAILED", cause, fix)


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


def ending_of(response: "ModelResponse") -> "FinishReason | None":
    """None if the server names no ending, as some never do."""
    given = (response.provider_details or {}).get("finish_reason")
    if response.finish_reason or not given:
        return response.finish_reason
    for ending, spellings in _ENDINGS.items():
        if str(given).lower() in spellings:
            return ending
    return "error"
