"""What GitHub's error answers mean."""

import re
import time
from collections.abc import Mapping
from http.client import responses
from math import ceil
from typing import Any
from urllib.parse import unquote, urlsplit

from core.errors import Problem, RateLimited, Unavailable
from core.github.transport import Response
from core.text.outbound import code
from core.text.secrets import redact

_INPUT = ("VALIDATION_FAILED", "Correct the request and ask again.")
_MOVED = ("MOVED", "It was renamed or transferred. Ask again where it is now.")
_DIVERTED = ("REDIRECTED", "The operator should check the API's address, and any proxy on the way to it.")
_MISSING = ("NOT_FOUND", "Check the name or number, and that the App is installed on this repository.")
_OLD_VERSION = ("API_VERSION", "The operator should upgrade Countersign.")
_BY_STATUS = {
    301: _MOVED,
    302: _DIVERTED,
    303: _DIVERTED,
    304: _DIVERTED,
    307: _MOVED,
    308: _MOVED,
    401: ("UNAUTHORIZED", "The operator should check the credentials with `countersign doctor`."),
    403: ("FORBIDDEN", "Check that the repository is not archived, the thread not locked and the App not suspended."),
    404: _MISSING,
    405: ("NOT_ALLOWED", "Resolve that on GitHub, then ask again."),
    409: ("CONFLICT", "Look at the current state, then ask again."),
    410: _MISSING,
    451: ("FORBIDDEN", "GitHub has blocked this for legal reasons. Its notice is on the repository's page."),
}
_GRAPHQL_STATUS = {
    "NOT_FOUND": 404,
    "FORBIDDEN": 403,
    "INSUFFICIENT_SCOPES": 403,
    "RATE_LIMIT": 429,
    "RATE_LIMITED": 429,
}
_LASTING = re.compile(r"\b(archived|locked|suspended|disabled|enabled|upgrade|workflows?)\b", re.IGNORECASE)
_VERSION = re.compile(rb"api.version", re.IGNORECASE)
_SEARCH = re.compile(r"(/api/v3)?/search/")


class Refusal(Problem):
    """GitHub said no, and changed nothing."""

    def __init__(self, code: str, cause: str, fix: str, status: int, wanted: str = "") -> None:
        super().__init__(code, cause, fix)
        self.status = status
        self.wanted = wanted  # the permissions that the call needs, as in `a=read, b=write; c=read`
        self.answer: dict[str, Any] = {}  # GitHub's body, where that is a JSON object

    @property
    def is_lasting(self) -> bool:
        """Whether GitHub gave a reason that no other token and no wait would change."""
        return bool(_LASTING.search(self.cause))

    def accepts(self, held: Mapping[str, str]) -> bool:
        """Whether these permissions should do, as far as GitHub said. Semicolons part its alternatives."""
        for alternative in self.wanted.split(";"):
            needed = re.findall(r"(\w+)=(\w+)", alternative)
            if all(held.get(name) in (level, "write") for name, level in needed):
                return True
        return False


def missing_permission(wanted: str) -> Refusal:
    return Refusal(
        "FORBIDDEN",
        f"The App lacks the permission {code(wanted)}.",
        "Add it in the App's settings on GitHub, then accept the change on the installation.",
        403,
        wanted,
    )


def limit_of(response: Response) -> str:
    """Which of GitHub's rate limits a call counted against: `core`, `search`, `graphql` or another."""
    if _SEARCH.match(urlsplit(response.url).path):  # a secondary limit comes without the header
        return "search"
    return response.header("x-ratelimit-resource") or "core"


def refuses_version(response: Response) -> bool:
    return response.status in (400, 410) and bool(_VERSION.search(response.body))


def http_error(response: Response) -> Exception:
    answer = _answer(response)
    details = [e.get("message") or f"{e.get('field')} {e.get('code')}" for e in _objects(answer.get("errors"))]
    message = ": ".join([str(answer.get("message") or responses.get(response.status, "no reason given")), *details])
    if response.status == 404:
        message = f"{message}: {unquote(urlsplit(response.url).path)}"
    error = _classify(response.status, message, response)
    if isinstance(error, Refusal):
        error.answer = answer
    return error


def graphql_error(errors: list[dict[str, Any]], response: Response) -> Exception:
    message = "; ".join(str(error.get("message")) for error in errors)
    # An error with no type is GitHub's own failure, such as a time-out, unless it is about the query's text.
    ours = errors[0].get("type") or errors[0].get("locations")
    return _classify(_GRAPHQL_STATUS.get(errors[0].get("type", ""), 422 if ours else 502), message, response)


def _answer(response: Response) -> dict[str, Any]:
    try:
        body = response.json()
    except Unavailable:
        return {}
    return body if isinstance(body, dict) else {}


def _objects(errors: Any) -> list[dict[str, Any]]:
    listed = errors if isinstance(errors, list) else []
    return [error if isinstance(error, dict) else {"message": str(error)} for error in listed]


def _classify(status: int, message: str, response: Response) -> Exception:
    if status >= 500:
        return Unavailable(f"GitHub answered {status}")
    if status in (403, 429) and (limited := _rate_limit(status, message, response)):
        return _search_refused(limited) if limit_of(response) == "search" else limited
    wanted = response.header("x-accepted-github-permissions")
    if status == 403 and wanted and "not accessible" in message:
        return missing_permission(wanted)
    name, fix = _OLD_VERSION if refuses_version(response) else _BY_STATUS.get(status, _INPUT)
    return Refusal(name, f"GitHub answered {status}: {code(redact(message)[:400].rstrip('.'))}.", fix, status)


def _rate_limit(status: int, message: str, response: Response) -> RateLimited | None:
    if response.header("retry-after").isdecimal():
        return RateLimited(float(response.header("retry-after")), "GitHub's secondary rate limit")
    if response.header("x-ratelimit-remaining") == "0":
        wait = max(1.0, float(response.header("x-ratelimit-reset") or 0) - time.time())
        return RateLimited(wait, "GitHub's rate limit", whole_installation=limit_of(response) == "core")
    if status == 429 or "rate limit" in message.lower():
        return RateLimited(60, "GitHub's secondary rate limit")
    return None


def _search_refused(limited: RateLimited) -> Refusal:
    """Other calls still work, so the request goes on without this search."""
    fix = f"Go on without searching, or search again in {ceil(limited.seconds)} seconds."
    return Refusal("RATE_LIMITED", "GitHub's limit on searches is spent.", fix, 429)
