"""Credentials: the App's JWT, installation tokens narrowed to one repository, or a person's token."""

import time
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache, lru_cache, partial
from threading import Condition
from typing import Any, Protocol

import jwt
from cachetools import TTLCache, cachedmethod
from cachetools.keys import hashkey
from cryptography.hazmat.primitives.serialization import load_pem_private_key
from msgspec import Struct

from core.github.client import Client
from core.github.refusals import Refusal, missing_permission
from core.request.request import Repository
from core.tools.catalog import app_permissions, tools

Scope = tuple[tuple[str, str], ...]
RECENT = 30  # seconds for which a token is handed out again without a look at its installation's permissions


@dataclass(frozen=True)
class Identity:
    id: int
    slug: str  # the handle that people mention
    owner: str
    owner_id: int

    @classmethod
    def of(cls, app: dict[str, Any]) -> "Identity":
        owner = app["owner"]  # an enterprise has a slug in place of a login
        return cls(app["id"], app["slug"], owner.get("login") or owner["slug"], owner["id"])


class Credentials(Protocol):
    def reader(self, repository: Repository) -> Client: ...

    def writer(self, repository: Repository, permissions: Collection[str]) -> Client: ...


@cache
def _usable() -> frozenset[str]:
    """All that a token may hold. Other permissions have no read level, or reach beyond the repository.

    GitHub needs `members` to resolve a team as a reviewer. No token of ours may ever edit a workflow.
    """
    return frozenset({*app_permissions(tools()), "members"} - {"workflows"})


@cache
def _narrowed(granted: tuple[str, ...], writes: tuple[str, ...]) -> Scope:
    return tuple((name, "write" if name in writes else "read") for name in sorted(_usable().intersection(granted)))


class App:
    """Tokens stay in this process's memory, and are dropped when GitHub refuses one."""

    def __init__(self, api_url: str, app_id: int, private_key: str) -> None:
        self.api_url = api_url
        self.quota: dict[int, int] = {}  # calls left this hour, by installation
        self._app_id = app_id
        self._key: Any = load_pem_private_key(private_key.encode(), None)
        self._turn = Condition()
        self._jwts: TTLCache[Any, str] = TTLCache(1, 5 * 60)
        self._grants: TTLCache[Any, dict[str, str]] = TTLCache(20_000, 5 * 60)
        self._tokens: TTLCache[Any, str] = TTLCache(20_000, 50 * 60)
        self._recent = lru_cache(4096)(self._narrowed_token)
        self.api = Client(api_url, self._as_app, may_write=True)  # as the App itself: no repository

    def reader(self, repository: Repository) -> Client:
        return self._client(repository.installation, repository, ())

    def writer(self, repository: Repository, permissions: Collection[str]) -> Client:
        """For the executor alone."""
        return self._client(repository.installation, repository, permissions)

    def lister(self, installation: int) -> Client:
        """Can list an installation's repositories, and read none of them."""
        return Client(self.api_url, _Token(self, installation, None, ()))

    def forget(self, installation: int) -> None:
        with self._turn:
            self._grants.pop(hashkey(installation), None)
            for key in [key for key in self._tokens if key[0] == installation]:
                self._tokens.pop(key, None)
        self._recent.cache_clear()

    def token(self, installation: int, repository_id: int | None, writes: tuple[str, ...], renew: bool) -> str:
        try:
            if not renew:
                return self._recent(installation, repository_id, writes, time.monotonic() // RECENT)
            self.forget(installation)
            return self._narrowed_token(installation, repository_id, writes)
        except Refusal as refusal:
            if refusal.status == 422 and not renew:  # a permission may have been withdrawn
                return self.token(installation, repository_id, writes, True)
            if refusal.status not in (404, 422):
                raise
            # Never NOT_FOUND, which callers take to mean that what they asked for does not exist.
            cause, fix = "The App is not installed on this repository.", "Install it there, then ask again."
            raise Refusal("NOT_INSTALLED", cause, fix, 403) from refusal

    def _client(self, installation: int, repository: Repository, writes: Collection[str]) -> Client:
        return Client(
            self.api_url,
            _Token(self, installation, repository.id, tuple(writes)),
            repository.name,
            may_write=bool(writes),
            on_quota=partial(self.quota.__setitem__, installation),
            repository_id=repository.id,
        )

    def _narrowed_token(
        self, installation: int, repository_id: int | None, writes: tuple[str, ...], _period: float = 0
    ) -> str:
        scope = (("metadata", "read"),) if repository_id is None else self._scope(installation, writes)
        return self._token(installation, repository_id, scope)

    def _scope(self, installation: int, writes: tuple[str, ...]) -> Scope:
        granted = self._granted(installation)
        if any(granted.get(name) != "write" for name in writes):
            self.forget(installation)  # it may have been granted a moment ago
            granted = self._granted(installation)
            if lacking := [f"{name}=write" for name in writes if granted.get(name) != "write"]:
                raise missing_permission(", ".join(lacking))
        return _narrowed(tuple(granted), writes)

    def _as_app(self, renew: bool) -> str:
        if renew:  # the cache's clock stands still while a machine sleeps
            with self._turn:
                self._jwts.clear()
        return self._jwt()

    @cachedmethod(lambda self: self._jwts, condition=lambda self: self._turn)
    def _jwt(self) -> str:
        now = int(time.time())
        return jwt.encode({"iat": now - 60, "exp": now + 9 * 60, "iss": str(self._app_id)}, self._key, "RS256")

    @cachedmethod(lambda self: self._grants, condition=lambda self: self._turn)
    def _granted(self, installation: int) -> dict[str, str]:
        return dict(self.api.get("/app/installations/{}", installation)["permissions"])

    @cachedmethod(lambda self: self._tokens, condition=lambda self: self._turn)
    def _token(self, installation: int, repository_id: int | None, scope: Scope) -> str:
        answer = self.api.send(
            "POST",
            "/app/installations/{}/access_tokens",
            installation,
            repository_ids=[repository_id] if repository_id else None,
            permissions=dict(scope),
        )
        return str(answer["token"])


class _Token(Struct):
    """One client's, which lasts no longer than a job."""

    app: App
    installation: int
    repository_id: int | None
    writes: tuple[str, ...]
    held: str = ""

    def __call__(self, renew: bool) -> str:
        if renew or not self.held:
            self.held = self.app.token(self.installation, self.repository_id, self.writes, renew)
        return self.held

    def __repr__(self) -> str:
        return "<token>"


@dataclass(frozen=True)
class PersonalToken:
    """GitHub cannot narrow it, so the reader's client refuses to send writes."""

    api_url: str
    token: str

    def reader(self, repository: Repository) -> Client:
        return Client(self.api_url, lambda _: self.token, repository.name)

    def writer(self, repository: Repository, permissions: Collection[str]) -> Client:
        return Client(self.api_url, lambda _: self.token, repository.name, may_write=True)
