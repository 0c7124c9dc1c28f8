"""What GitHub's error answers mean."""

import time
from http.client import responses
from typing import Any
from urllib.parse import unquote, urlsplit

from core.errors import Problem, RateLimited, Unavailable
from core.github.transport import Response
from core.text.outbound import code
from core.text.secrets import redact

_INPUT = ("VALIDATION_FAILED", "Correct the request and ask again.")
_MOVED = ("MOVED", "It was renamed or transferred. Ask again where it is now.")
_MISSING = ("NOT_FOUND", "Check the name or number, and that the App is installed on this repository.")
_BY_STATUS = {
    301: _MOVED,
    307: _MOVED,
    401: ("UNAUTHORIZED", "The operator should check the credentials with `countersign doctor`."),
    403: ("FORBIDDEN", "Check that the repository is not archived, the thread not locked and the App not suspended."),
    404: _MISSING,
    405: ("NOT_ALLOWED", "Resolve that on GitHub, then ask again."),
    409: ("CONFLICT", "Look at the current state, then ask again."),
    410: _MISSING,
}
_GRAPHQL_STATUS = {"NOT_FOUND": 404, "FORBIDDEN": 403, "INSUFFICIENT_SCOPES": 403, "RATE_LIMITED": 429}


class Refusal(Problem):
    """GitHub said no, and changed nothing."""

    def __init__(self, code: str, cause: str, fix: str, status: int) -> None:
        super().__init__(code, cause, fix)
        self.status = status


def missing_permission(wanted: str) -> Refusal:
    return Refusal(
        "FORBIDDEN",
        f"The App lacks the permission {code(wanted)}.",
        "Add it in the App's settings on GitHub, then accept the change on the installation.",
        403,
    )


def http_error(response: Response) -> Exception:
    try:
        body = response.json()
        details = [e.get("message") or f"{e.get('field')} {e.get('code')}" for e in _objects(body.get("errors"))]
        message = ": ".join([str(body["message"]), *details])
    except (Unavailable, KeyError, AttributeError):
        message = responses.get(response.status, "no reason given")
    if response.status == 404:
        message = f"{message}: {unquote(urlsplit(response.url).path)}"
    return _classify(response.status, message, response)


def graphql_error(errors: list[dict[str, Any]], response: Response) -> Exception:
    message = "; ".join(str(error.get("message")) for error in errors)
    # An error with no type is GitHub's own failure, such as a time-out, unless it is about the query's text.
    ours = errors[0].get("type") or errors[0].get("locations")
    return _classify(_GRAPHQL_STATUS.get(errors[0].get("type", ""), 422 if ours else 502), message, response)


def _objects(errors: Any) -> list[dict[str, Any]]:
    listed = errors if isinstance(errors, list) else []
    return [error if isinstance(error, dict) else {"message": str(error)} for error in listed]


def _classify(status: int, message: str, response: Response) -> Exception:
    if status >= 500:
        return Unavailable(f"GitHub answered {status}")
    if status in (403, 429):
        if response.header("retry-after").isdigit():
            return RateLimited(float(response.header("retry-after")), "GitHub's secondary rate limit")
        if response.header("x-ratelimit-remaining") == "0":
            return RateLimited(
                max(1.0, float(response.header("x-ratelimit-reset") or 0) - time.time()), "GitHub's rate limit"
            )
        if status == 429 or "rate limit" in message.lower():
            return RateLimited(60, "GitHub's secondary rate limit")
        if "not accessible" in message and (wanted := response.header("x-accepted-github-permissions")):
            return missing_permission(wanted)
    name, fix = _BY_STATUS.get(status, _INPUT)
    return Refusal(name, f"GitHub answered {status}: {code(redact(message)[:400].rstrip('.'))}.", fix, status)
