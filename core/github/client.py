"""GitHub's REST and GraphQL APIs, with one credential and escaped path arguments.

A path is a template. `{}` takes one segment (a label, a number) and `{path}` may span several (a file, a branch).
Paths without a leading slash are below the client's repository: `client.get("issues/{}/labels", 12)`.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import count
from typing import Any
from urllib.parse import quote, urlencode

from core.errors import Problem
from core.github.refusals import Refusal, graphql_error, http_error, limit_of
from core.github.transport import Guard, Response, Sink, exchange
from core.github.versions import in_served_version
from core.text.outbound import code

JSON = "application/vnd.github+json"
NULL = object()  # for `send`: a field that is sent as null, which clears it
_SLOT = re.compile(r"\{(path)?\}")
_MUTATION = re.compile(r"\bmutation\b")  # anywhere, since comments and fragments may come first


def fill(template: str, *arguments: object) -> str:
    values = iter(arguments)

    def escape(slot: re.Match[str]) -> str:
        value = str(next(values))
        if value.isascii() and value.isalnum():
            return value
        if {"", ".", ".."} & set(value.split("/") if slot[1] else [value]):
            raise Problem(
                "VALIDATION_FAILED",
                f"{code(value)} cannot be used as a name or path.",
                "Write it without empty, `.` or `..` segments.",
            )
        return quote(value, safe="/" if slot[1] else "")

    return _SLOT.sub(escape, template)


@dataclass(frozen=True)
class Client:
    api_url: str
    token: Callable[[bool], str]  # called with True once GitHub has refused the last one
    repository: str = ""
    may_write: bool = False
    on_quota: Callable[[int], None] | None = None
    repository_id: int = 0  # by which GitHub redirects once the repository is renamed
    guard: Guard | None = None
    before_write: Callable[[], None] | None = None  # called once for each call that writes
    recover: Callable[[Refusal], bool] | None = None  # after a 401 or a 403: whether another try may help

    def current_token(self) -> str:
        return self.token(False)

    def guarded_by(self, guard: Guard) -> "Client":
        return replace(self, guard=guard)

    def calling_before_writes(self, before_write: Callable[[], None]) -> "Client":
        return replace(self, before_write=before_write)

    def get(self, path: str, /, *arguments: object, **query: Any) -> Any:
        return self.call("GET", self.url(path, *arguments, **query)).json()

    def find(self, path: str, /, *arguments: object, **query: Any) -> Any:
        """Like `get`, but None for what does not exist."""
        try:
            return self.get(path, *arguments, **query)
        except Refusal as refusal:
            if refusal.code != "NOT_FOUND":
                raise
            return None

    def page(self, path: str, /, *arguments: object, **query: Any) -> tuple[Any, bool]:
        """One page, and whether there is another."""
        response = self.call("GET", self.url(path, *arguments, **query))
        return response.json(), bool(response.linked("next"))

    def every(self, path: str, /, *arguments: object, under: str | None = None, **query: Any) -> Iterator[Any]:
        """The items of all pages, fetched as they are needed. `under` names the list in an enveloped answer."""
        for page in count(1):
            found, more = self.page(path, *arguments, per_page=100, page=page, **query)
            yield from found[under] if under else found
            if not more:
                return

    def download(self, sink: Sink, path: str, /, *arguments: object, accept: str = JSON, **query: Any) -> None:
        """A raw body in pieces. No token follows a redirect to a download link."""
        response = self.call("GET", self.url(path, *arguments, **query), accept=accept, sink=sink)
        if response.status == 302:
            response = exchange("GET", response.header("location"), {}, sink=sink)
            if not response.is_success:
                raise http_error(response)

    def send(self, method: str, path: str, /, *arguments: object, **body: Any) -> Any:
        """One write, never resent. Fields that are None are left out."""
        self._begin_write()
        given = {name: None if value is NULL else value for name, value in body.items() if value is not None}
        return self.call(method, self.url(path, *arguments), given or None).json()

    def graphql(self, query: str, /, **variables: Any) -> Any:
        is_write = bool(_MUTATION.search(query))
        if is_write:
            self._begin_write()
        url = self.api_url.removesuffix("/v3") + "/graphql"
        while True:
            response = self.call("POST", url, {"query": query, "variables": variables})
            answer = response.json()
            if not answer.get("errors"):
                return answer["data"]
            error = graphql_error(answer["errors"], response)
            may_repeat = not is_write or _never_began(answer)
            if not (may_repeat and self._recovers_from(error)):
                raise error

    def url(self, path: str, /, *arguments: object, **query: Any) -> str:
        if not path.startswith("/"):
            path = f"/repos/{self.repository}/{path}".removesuffix("/")
        given = query and {k: str(v).lower() if isinstance(v, bool) else v for k, v in query.items() if v is not None}
        return self.api_url + fill(path, *arguments) + (f"?{urlencode(given)}" if given else "")

    def call(self, method: str, url: str, body: Any = None, accept: str = JSON, sink: Sink | None = None) -> Response:
        """Only an answer that shows that nothing happened can earn another try: a refused token, or a redirect."""
        renewed = False
        while True:
            response = self._exchange(method, url, body, accept, sink)
            leads_to_a_download = sink is not None and response.status == 302 and response.header("location")
            if response.is_success or leads_to_a_download:
                return response
            if self._was_renamed(url, response):
                url = response.header("location")
                continue
            error = http_error(response)
            if self._recovers_from(error):
                continue
            if response.status != 401 or renewed:
                raise error
            self.token(True)  # a new one
            renewed = True

    def _exchange(self, method: str, url: str, body: Any, accept: str, sink: Sink | None) -> Response:
        token = self.current_token()

        def send(version: str) -> Response:
            headers = {"Authorization": f"Bearer {token}", "Accept": accept, "X-GitHub-Api-Version": version}
            return exchange(method, url, headers, body, self.guard, sink)

        response = in_served_version(self.api_url, send)
        left = response.header("x-ratelimit-remaining")
        if self.on_quota and left.isdecimal() and limit_of(response) == "core":
            self.on_quota(int(left))
        return response

    def _was_renamed(self, url: str, response: Response) -> bool:
        """The only redirect that a token follows leads to this same repository, by its id."""
        by_id = f"{self.api_url}/repositories/{self.repository_id}/"
        leads_there = f"{response.header('location')}/".startswith(by_id)
        return response.status in (301, 307) and leads_there and not f"{url}/".startswith(by_id)

    def _recovers_from(self, error: Exception) -> bool:
        if not isinstance(error, Refusal) or error.status not in (401, 403):
            return False
        return self.recover is not None and self.recover(error)

    def _begin_write(self) -> None:
        if not self.may_write:
            raise _read_only()
        if self.before_write:
            self.before_write()


class GetOnlyClient(Client):
    """For reading with a token that could write. Nothing but a GET leaves it, by any method."""

    def call(self, method: str, url: str, body: Any = None, accept: str = JSON, sink: Sink | None = None) -> Response:
        if method != "GET":
            raise _read_only()
        return super().call(method, url, body, accept, sink)


def _read_only() -> Problem:
    return Problem("READ_ONLY", "A write was tried outside the executor.", "Declare the tool as a write.")


def _never_began(answer: dict[str, Any]) -> bool:
    """An error below a mutation's own field is about its result, and so comes after its effect."""
    at_the_top = all(len(error.get("path") or []) <= 1 for error in answer["errors"])
    return at_the_top and not any((answer.get("data") or {}).values())
