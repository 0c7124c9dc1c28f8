"""Credentials: the App with its installations' tokens, or a person's token. Each hands out clients."""

from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from threading import Lock
from typing import Any, Protocol

from cryptography.hazmat.primitives.serialization import load_pem_private_key
from githubkit import GitHubCore
from githubkit.auth.app import AppAuth
from githubkit.cache import MemCacheStrategy

from core.domain.request import Repository
from core.errors import Problem, RetryLater, Unavailable
from core.github.client import Client, GetOnlyClient
from core.github.tokens import PermissionStore, Scope, Tokens
from core.parallel import parallel

PUSH = ("contents",)  # what the token of a `push_reader` could write to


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

    def push_reader(self, repository: Repository) -> Client:
        """Sees what GitHub shows only to those who can push: merge settings and draft releases. Never for a model."""

    def writer(self, repository: Repository, permissions: Collection[str]) -> Client:
        """For the executor alone."""

    def mint_ahead(self, repository: Repository, *writes: Collection[str]) -> None:
        """Get the read token, and a write token for each set of permissions, in one round trip."""


class App:
    def __init__(
        self,
        api_url: str,
        app_id: int,
        private_key: str,
        usable: Callable[[], frozenset[str]],
        store: PermissionStore | None = None,
    ) -> None:
        self.api_url = api_url
        self.quota: dict[int, int] = {}  # calls left this hour, by installation
        self.api = Client(api_url, _Jwt(app_id, private_key), may_write=True)  # as the App itself: no repository
        self.tokens = Tokens(self.api, {} if store is None else store, usable)

    def identify(self) -> Identity:
        """Ask GitHub who the App is. Its permissions then stand in for those of installations not yet heard of."""
        registration = self.api.get("/app")
        self.tokens.assumed = registration.get("permissions")
        return Identity.of(registration)

    def reader(self, repository: Repository) -> Client:
        return self._client(Client, repository, (), may_write=False)

    def push_reader(self, repository: Repository) -> Client:
        return self._client(GetOnlyClient, repository, PUSH, may_write=False)

    def writer(self, repository: Repository, permissions: Collection[str]) -> Client:
        return self._client(Client, repository, permissions, may_write=bool(permissions))

    def lister(self, installation: int) -> Client:
        """Can list an installation's repositories, and read none of them."""
        scope = Scope(installation, None)
        return Client(self.api_url, partial(self.tokens.get, scope), recover=partial(self.tokens.recover, scope))

    def mint_ahead(self, repository: Repository, *writes: Collection[str]) -> None:
        def mint_if_possible(scope: Scope) -> None:
            # It may never be needed. If it is, it is asked for again, and the failure is reported there.
            with suppress(Problem, RetryLater, Unavailable):
                self.tokens.get(scope)

        reading = _scope(repository, ())
        writing = {_scope(repository, permissions) for permissions in writes} - {reading}
        parallel(partial(self.tokens.get, reading), *(partial(mint_if_possible, scope) for scope in writing))

    def forget(self, installation: int) -> None:
        """Drop an installation's tokens."""
        self.tokens.forget(installation)

    def _client(self, kind: type[Client], repository: Repository, writes: Collection[str], may_write: bool) -> Client:
        scope = _scope(repository, writes)
        return kind(
            self.api_url,
            partial(self.tokens.get, scope),
            repository.name,
            may_write=may_write,
            on_quota=partial(self.quota.__setitem__, repository.installation),
            repository_id=repository.id,
            recover=partial(self.tokens.recover, scope),
        )


def _scope(repository: Repository, writes: Collection[str]) -> Scope:
    return Scope(repository.installation, repository.id, frozenset(writes))


class _Jwt:
    """The App's own token, which githubkit signs and keeps.

    It is handed to the client as a plain token. Left to itself, githubkit chooses a credential by the look of the URL,
    and would send this one for a file whose path ends in `/installation`.
    """

    def __init__(self, app_id: int, private_key: str) -> None:
        # Given as text, the key would be checked again for each signature, which takes far longer than signing.
        key: Any = load_pem_private_key(private_key.encode(), None)
        self._cache = MemCacheStrategy()
        self._auth = AppAuth(GitHubCore(cache_strategy=self._cache), app_id, key)
        self._lock = Lock()

    def __call__(self, renew: bool) -> str:
        with self._lock:
            if renew:
                self._cache.cleanup()
            return self._auth.get_jwt()


@dataclass(frozen=True)
class PersonalToken:
    """GitHub cannot narrow it, so the reader's client refuses to send writes."""

    api_url: str
    token: str = field(repr=False)

    def reader(self, repository: Repository) -> Client:
        return Client(self.api_url, lambda _: self.token, repository.name)

    def push_reader(self, repository: Repository) -> Client:
        return GetOnlyClient(self.api_url, lambda _: self.token, repository.name)

    def writer(self, repository: Repository, permissions: Collection[str]) -> Client:
        return Client(self.api_url, lambda _: self.token, repository.name, may_write=True)

    def mint_ahead(self, repository: Repository, *writes: Collection[str]) -> None:
        """There is nothing to mint."""
