"""A request to a model that failed: whether to try again, what the requester is told, and what the log may hold."""

import re

import structlog

from core import logs
from core.errors import Problem, RetryLater, Unavailable

_USUAL_WAIT = 20  # seconds, for an overloaded model that names none
_LONGEST_WAIT = 600
_DETAIL_LOGGED = 500  # characters
_IDENTIFIER = re.compile(r"[\w.-]{1,64}", re.ASCII)
_log = structlog.get_logger()


class TimedOut(Unavailable):
    """Unlike a request that the provider refused, this one may be billed."""

    def __init__(self) -> None:
        super().__init__("The model did not answer in time")


def translate(name: str, error: Exception) -> Exception:
    """A Problem if the request will always fail, and otherwise RetryLater or Unavailable."""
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
        seconds = getattr(error, "retry_after", None) or _USUAL_WAIT
        return RetryLater(min(max(seconds, 1), _LONGEST_WAIT), "The model is overloaded or at its rate limit")
    if isinstance(error, errors.ModelTimeoutError) or status == 408:
        return TimedOut()
    if isinstance(error, errors.ModelConnectionError):
        return Unavailable("The model could not be reached")
    if isinstance(error, errors.ModelServerError | errors.ModelUnavailableError) or status >= 500:
        return Unavailable("The model's server failed")
    cause = f"The model refused the request (HTTP {status})." if status else "The model gave no usable answer."
    return failed(cause, "The operator can check that it supports tool calls, with `countersign doctor`.")


def log(name: str, error: Exception, quote: bool) -> None:
    """An error's own words may quote the prompt, so they are logged only with `quote`.

    A server may put such words in the error's type or code as well, so those are logged only if they look like names.
    """
    fields = {"status": getattr(error, "status_code", None)}
    for key in ("type", "code"):
        given = getattr(error, f"provider_error_{key}", None)
        fields[key] = given if _IDENTIFIER.fullmatch(str(given)) else None
    if quote:
        fields["detail"] = logs.scrubbed(error)[:_DETAIL_LOGGED]  # scrubbed first, since the cut could halve a secret
    _log.warning("model_failed", model=name, error=type(error).__name__, **fields)
