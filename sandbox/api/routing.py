"""What every API call goes through: the log, faults, credentials, rate limits, permissions and paging."""

import json
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import nullcontext
from datetime import datetime
from typing import TYPE_CHECKING, Any, TypeVar
from urllib.parse import unquote, urlencode

import jwt
from flask import Blueprint, Response, request

from sandbox.faults import Call, primary_limit, secondary_limit
from sandbox.people import Person
from sandbox.shapes import Shapes
from sandbox.state import Discussion, Issue, Pull, Record, Refusal, Repo, Token, invalid

if TYPE_CHECKING:
    from sandbox.hub import Sandbox

T = TypeVar("T")
R = TypeVar("R", bound=Record)
View = Callable[..., Any]

VERSIONS = ("2022-11-28", "2026-03-10")
THREADS = "issues pull_requests"
blueprint = Blueprint("api", __name__)


class Body(dict[str, Any]):
    """A JSON object whose missing fields are the caller's mistake."""

    def __missing__(self, name: str) -> Any:
        raise Refusal(422, f'Invalid request.\n\n"{name}" wasn\'t supplied.')


def found(thing: T | None) -> T:
    if thing is None:
        raise Refusal(404)
    return thing


def by_id(records: Iterable[R], wanted: int) -> R:
    return found(next((record for record in records if record.id == wanted), None))


def one_of(name: str, value: T, allowed: Iterable[Any]) -> T:
    if value not in allowed:
        raise invalid(name, f"{value} is not a valid {name}")
    return value


class Api:
    """One call, as a view sees it."""

    token: Token
    repo: Repo
    actor: Person

    def __init__(self) -> None:
        self.hub: Sandbox = request.environ["sandbox.hub"]
        self.query = request.args.to_dict()
        self.call = Call(request.method, request.environ["sandbox.path"], self.query)
        self.version = request.headers.get("X-GitHub-Api-Version", VERSIONS[0])
        self.shapes = Shapes(self.hub, legacy=self.version == VERSIONS[0])
        self.headers: dict[str, str] = {}
        self.body = Body()
        self.writing = request.method != "GET"

    def read_body(self) -> None:
        try:
            self.call.body = json.loads(request.get_data() or "{}", object_hook=Body)
        except ValueError:
            raise Refusal(400, "Problems parsing JSON") from None
        if isinstance(self.call.body, Body):
            self.body = self.call.body
        if request.path.endswith("/graphql") and "query" in self.body:
            self.writing = self.body["query"].lstrip().startswith("mutation")

    def authenticate(self, needs: str) -> None:
        credential = request.headers.get("Authorization", "").partition(" ")[2]
        if needs == "jwt":
            return self.check_jwt(credential)
        token = self.hub.tokens.get(credential)
        if token is None or token.expires_at <= time.time():
            raise Refusal(401, "Bad credentials" if credential else "Requires authentication")
        self.token, self.actor = token, self.hub.person(token.login)
        self.call.actor, self.call.permissions = token.login, token.permissions
        if time.time() < self.hub.minted_at.get(credential, 0) + self.hub.token_lag:
            status = self.hub.token_lag_status
            raise Refusal(status, "Bad credentials" if status == 401 else "Resource not accessible by integration")
        if token.installation and token.installation.suspended:
            raise Refusal(403, "This installation has been suspended")
        return self.spend_quota(token.installation.node_id if token.installation else token.login)

    def check_jwt(self, credential: str) -> None:
        try:
            options: Any = {"require": ["iat", "exp", "iss"], "verify_iss": False}
            claims = jwt.decode(credential, self.hub.key.public_key(), ["RS256"], options)
        except jwt.PyJWTError as error:
            raise Refusal(401, f"A JSON web token could not be decoded: {error}") from None
        if str(claims["iss"]) not in (str(self.hub.app.id), self.hub.app.client_id):
            raise Refusal(401, "'Issuer' claim ('iss') does not name this App")
        if claims["exp"] > time.time() + 600:
            raise Refusal(401, "'Expiration time' claim ('exp') is too far in the future")

    def resource(self) -> str:
        """Name the limit that this call counts against."""
        if request.path == "/search/code":
            return "code_search"
        if request.path.startswith("/search/"):
            return "search"
        return "graphql" if request.path in ("/graphql", "/api/graphql") else "core"

    def spend_quota(self, account: str) -> None:
        hub, now = self.hub, time.time()
        resource = self.resource()
        limit = hub.search_limits.get(resource, hub.rate_limit)
        bucket = account if resource == "core" else f"{account} {resource}"
        used, reset = hub.quotas.get(bucket, (0, 0))
        if reset < now:
            used, reset = 0, now + (60 if resource in hub.search_limits else 3600)
        used += request.path != "/rate_limit"
        hub.quotas[bucket] = used, reset
        self.quota = {
            "limit": limit,
            "used": used,
            "remaining": max(0, limit - used),
            "reset": int(reset),
        }
        self.headers |= {f"X-RateLimit-{name.title()}": str(value) for name, value in self.quota.items()}
        self.headers["X-RateLimit-Resource"] = resource
        if used > limit and request.path != "/rate_limit":
            raise primary_limit(self.headers, reset)
        if self.writing and hub.writes_per_minute:
            recent = hub.recent_writes[account] = [at for at in hub.recent_writes.get(account, []) if at > now - 60]
            if len(recent) >= hub.writes_per_minute:
                raise secondary_limit(self.headers, recent[0] + 60 - now)
            recent.append(now)

    def covers(self, repo: Repo) -> bool:
        """Tell whether the token was issued for this repository."""
        if self.token.installation is None:
            return repo.allows(self.token.login, "read")
        ids = self.token.repository_ids
        return repo.installation is self.token.installation and (ids is None or repo.id in ids)

    def enter(self, repo: Repo | None, permissions: str, role: str = "write") -> None:
        self.repo = found(repo if repo and (self.covers(repo) or not repo.private) else None)
        self.require(permissions, role)
        if self.writing and self.repo.archived:
            raise Refusal(403, "Repository was archived so is read-only.")

    def require(self, permissions: str, role: str = "read") -> None:
        """Refuse unless the token has one of these permissions or, for a person's write, the role."""
        level = "write" if self.writing else "read"
        if self.token.permissions is None:
            if self.writing and not self.repo.allows(self.token.login, role):
                raise Refusal(403, "Resource not accessible by personal access token")
            return
        granted = self.token.permissions if self.covers(self.repo) else {}
        if not any(granted.get(name) in (level, "write") for name in permissions.split()):
            self.headers["X-Accepted-GitHub-Permissions"] = "; ".join(f"{name}={level}" for name in permissions.split())
            raise Refusal(403, "Resource not accessible by integration")

    @property
    def can_push(self) -> bool:
        granted = self.token.permissions
        return granted.get("contents") == "write" if granted else self.repo.allows(self.token.login, "write")

    def thread(self, number: int) -> Issue:
        thread = self.repo.threads.get(number)
        thread = found(None if isinstance(thread, Discussion) else thread)
        if self.writing:
            self.require("pull_requests" if isinstance(thread, Pull) else "issues")
        return thread

    def pull(self, number: int) -> Pull:
        thread = self.repo.threads.get(number)
        return found(thread if isinstance(thread, Pull) else None)

    def since(self) -> float:
        try:
            return datetime.fromisoformat(self.query.get("since", "1970-01-01T00:00:00Z")).timestamp()
        except ValueError:
            raise invalid("since", "The since parameter needs to be in ISO 8601 format") from None

    def per_page(self) -> int:
        return max(1, min(100, request.args.get("per_page", 30, int)))

    def link(self, relation: str, **query: object) -> str:
        return f'<{self.hub.url}{self.call.path}?{urlencode(self.query | query)}>; rel="{relation}"'

    def page(self, items: Sequence[T], shape: Callable[[T], Any], key: str | None = None) -> Any:
        size, page = self.per_page(), max(1, request.args.get("page", 1, int))
        last = -(-len(items) // size)
        pages = {"prev": page - 1, "first": 1} if page > 1 else {}
        pages |= {"next": page + 1, "last": last} if page < last else {}
        if pages:
            self.headers["Link"] = ", ".join(self.link(relation, page=number) for relation, number in pages.items())
        shown = [shape(item) for item in items[(page - 1) * size : page * size]]
        return {"total_count": len(items), key: shown} if key else shown

    def answer(self, view: Callable[[], Any]) -> Response:
        hub = self.hub
        with hub.lock:
            hub.calls.append(self.call)
            fault = next((fault for fault in list(hub.faults) if fault.strikes(self.call)), None)
        if hub.latency:
            time.sleep(hub.latency)
        result: Any = None
        try:
            if self.version not in VERSIONS:
                raise Refusal(400, f"The API version {self.version} is not supported.")
            if self.version in hub.ended_versions:
                raise Refusal(410, "Gone")
            self.read_body()
            if not fault or fault.kind.endswith("_after"):
                with hub.changing(background=True) if self.writing else nullcontext(), hub.lock:
                    result = self.encode(view())
                    if self.writing and self.call.actor and result.status_code < 300:
                        hub.writes.append(self.call)
        except Refusal as refusal:
            result = self.encode((refusal.body, refusal.status))
        if fault:
            if fault.kind.startswith("hang"):
                hub.server.stopped.wait(fault.seconds)
            self.headers.setdefault("X-RateLimit-Remaining", str(hub.rate_limit))
            self.headers.setdefault("X-RateLimit-Resource", self.resource())
            injected = fault.refusal(self.headers)
            result = self.encode((injected.body, injected.status))
        response: Response = result
        response.headers.update(self.headers)
        self.call.status = response.status_code
        return response

    def encode(self, result: Any) -> Response:
        content, status = result if isinstance(result, tuple) else (result, 204 if result is None else 200)
        if content is None or isinstance(content, bytes):
            return Response(content, status, mimetype="application/octet-stream")
        return Response(json.dumps(content), status, content_type="application/json; charset=utf-8")


def route(rule: str, needs: str = "token") -> Callable[[View], View]:
    """Register "METHOD /path" for callers with a "token", the App's "jwt", or "nothing"."""
    method, path = rule.split(" ")

    def register(view: View) -> View:
        def endpoint(**arguments: Any) -> Response:
            api = Api()
            decoded = {name: unquote(value) if isinstance(value, str) else value for name, value in arguments.items()}

            def run() -> Any:
                if needs != "nothing":
                    api.authenticate(needs)
                return view(api, **decoded)

            return api.answer(run)

        blueprint.add_url_rule(
            path, rule.replace(".", "_"), endpoint, methods=[method], provide_automatic_options=False
        )
        return view

    return register


def repo_route(rule: str, permissions: str, role: str = "write") -> Callable[[View], View]:
    """Register "METHOD /path" below a repository, which may be named by its id or by a former name."""
    method, _, path = rule.partition(" ")

    def register(view: View) -> View:
        @route(f"{method} /repos/<repository_owner>/<repository_name>{path}")
        def entered(api: Api, repository_owner: str, repository_name: str, **arguments: Any) -> Any:
            if repository_owner == "-":
                repo = next((repo for repo in api.hub.repos if str(repo.id) == repository_name), None)
            else:
                repo = api.hub.find_repo(full_name := f"{repository_owner}/{repository_name}")
                if repo is None and (moved := api.hub.former_names.get(full_name.lower())):
                    rest = "".join(f"/{part}" for part in request.full_path.rstrip("?").split("/")[4:])
                    api.headers["Location"] = url = f"{api.hub.url}/repositories/{moved.id}{rest}"
                    return {"message": "Moved Permanently", "url": url}, 307 if api.writing else 301
            api.enter(repo, permissions, role)
            return view(api, **arguments)

        return view

    return register
