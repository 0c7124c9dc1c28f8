"""Installation tokens: narrowed to one repository, minted when first needed, and kept only in this process's memory."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from threading import Condition
from typing import Protocol

from cachetools import TTLCache, cachedmethod

from core.errors import StoreUnavailable, Unavailable, Unreachable
from core.github.client import Client
from core.github.refusals import Refusal, missing_permission

Permissions = Mapping[str, str]  # each one's level, by its name

KEPT_SECONDS = 50 * 60  # of a token's hour
YOUNG_SECONDS = 10.0  # for which GitHub may not yet know a new token, or its permissions
SHORTEST_PAUSE = 0.25
LONGEST_PAUSE = 2.0


@dataclass(frozen=True)
class Scope:
    """What a token is for. It reads all that the tools may read, and writes only to `writes`."""

    installation: int
    repository_id: int | None  # with none, it can list the installation's repositories and read none of them
    writes: frozenset[str] = frozenset()


@dataclass(frozen=True)
class _Token:
    text: str = field(repr=False)
    permissions: Permissions
    minted_at: float

    @property
    def age(self) -> float:
        return time.monotonic() - self.minted_at


class PermissionStore(Protocol):
    """What each installation was last known to grant."""

    def get(self, installation: int, /) -> Permissions | None: ...

    def __setitem__(self, installation: int, granted: Permissions, /) -> None: ...


class Tokens:
    """GitHub mints a narrowed token only from permissions that the installation has, so those must be known.

    Reading them first would cost each cold request a round trip. So they are taken from the store, or else assumed to
    be the App's own, and are read only when GitHub's answer shows that to be wrong.
    """

    def __init__(self, app_api: Client, store: PermissionStore, usable: Callable[[], frozenset[str]]) -> None:
        """`usable` gives all the permissions that a token may hold."""
        self.assumed: Permissions | None = None  # the App's own permissions, once they are known
        self.young_seconds = YOUNG_SECONDS
        self._app_api = app_api
        self._store = store
        self._usable = usable
        self._cache: TTLCache[Scope, _Token] = TTLCache(20_000, KEPT_SECONDS)
        self._turn = Condition()  # threads that want the same token wait for one of them to mint it

    def get(self, scope: Scope, renew: bool = False) -> str:
        """`renew` says that GitHub has refused the last one."""
        with self._turn:
            # A young one is the replacement that another thread has minted meanwhile.
            if renew and not self._is_young(self._cache.get(scope)):
                self._cache.pop(scope, None)
        return self._token(scope).text

    def recover(self, scope: Scope, refusal: Refusal) -> bool:
        """After a 401 or a 403: do what may help, and say whether the call is worth another try."""
        with self._turn:
            token = self._cache.get(scope)
        if token is None or refusal.is_lasting:
            return False
        if not refusal.accepts(token.permissions):
            return self._widen(scope, token)
        if not self._is_young(token):
            return False
        time.sleep(min(max(token.age / 2, SHORTEST_PAUSE), LONGEST_PAUSE))
        return True

    def forget(self, installation: int) -> None:
        with self._turn:
            for scope in [scope for scope in self._cache if scope.installation == installation]:
                self._cache.pop(scope, None)

    def known_permissions(self, installation: int) -> Permissions | None:
        """Without asking GitHub."""
        return self._store.get(installation) or self.assumed

    def note_permissions(self, installation: int, granted: Permissions) -> None:
        if self._store.get(installation) != granted:
            self._store[installation] = granted

    def read_permissions(self, installation: int) -> Permissions:
        try:
            granted: Permissions = self._app_api.get("/app/installations/{}", installation)["permissions"]
        except Refusal as refusal:
            if refusal.status == 404:
                raise _not_installed() from refusal
            raise
        self.note_permissions(installation, granted)
        return granted

    def _is_young(self, token: _Token | None) -> bool:
        return token is not None and token.age < self.young_seconds

    def _widen(self, scope: Scope, token: _Token) -> bool:
        """Drop a token that lacks a permission which the installation has gained. False if it has gained none."""
        if self._narrowed(scope, self.read_permissions(scope.installation)).keys() <= token.permissions.keys():
            return False
        self.forget(scope.installation)
        return True

    @cachedmethod(lambda self: self._cache, key=lambda self, scope: scope, condition=lambda self: self._turn)
    def _token(self, scope: Scope) -> _Token:
        try:
            return self._mint(scope)
        except Refusal as refusal:
            if refusal.status in (404, 422):
                raise _not_installed() from refusal
            raise
        except StoreUnavailable:
            raise
        except Unavailable as outage:
            # The call that needs the token has not been sent, so it is not a write in doubt.
            raise Unreachable(str(outage)) from outage

    def _mint(self, scope: Scope) -> _Token:
        known = self.known_permissions(scope.installation)
        if known and not _lacking(scope, known):
            try:
                return self._ask_for(scope, known)
            except Refusal as refusal:
                if refusal.status != 422:
                    raise
        granted = self.read_permissions(scope.installation)
        if lacking := _lacking(scope, granted):
            raise missing_permission(", ".join(f"{name}=write" for name in lacking))
        return self._ask_for(scope, granted)

    def _ask_for(self, scope: Scope, granted: Permissions) -> _Token:
        permissions = self._narrowed(scope, granted)
        answer = self._app_api.send(
            "POST",
            "/app/installations/{}/access_tokens",
            scope.installation,
            repository_ids=[scope.repository_id] if scope.repository_id else None,
            permissions=permissions,
        )
        return _Token(answer["token"], permissions, time.monotonic())

    def _narrowed(self, scope: Scope, granted: Permissions) -> dict[str, str]:
        if scope.repository_id is None:
            return {"metadata": "read"}
        names = sorted(self._usable().intersection(granted))
        return {name: "write" if name in scope.writes else "read" for name in names}


def _lacking(scope: Scope, granted: Permissions) -> list[str]:
    return sorted(name for name in scope.writes if granted.get(name) != "write")


def _not_installed() -> Refusal:
    """Never NOT_FOUND, which callers take to mean that what they asked for does not exist."""
    fix = "Install it there, then ask again."
    return Refusal("NOT_INSTALLED", "The App is not installed on this repository.", fix, 403)
