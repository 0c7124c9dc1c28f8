"""A repository as jobs read it: its config and labels, which each process caches, and its people's roles."""

import threading
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from cachetools import Cache, TLRUCache, TTLCache

from core.config.parse import CONFIG_PATHS, effective_config, repository_config
from core.domain.config import Config, Policy
from core.domain.request import Repository
from core.domain.roles import Role
from core.errors import Problem
from core.github.app import Credentials
from core.github.pages import whole
from core.github.refusals import Refusal
from core.github.roles import live_role
from core.parallel import parallel
from core.tools.context import MANY_LABELS

T = TypeVar("T")
_CONFIG_READ_LIMIT = 1 << 20
_RAW = "application/vnd.github.raw+json"


def _labels_expire(_: object, entry: tuple[float, list[str]], now: float) -> float:
    _changed_at, labels = entry
    return now + (3600 if len(labels) > MANY_LABELS else 60)


class RepositoryCache:
    """Each entry holds for one `changed_at`: the time of the last webhook that told of a change to the repository."""

    def __init__(self, github: Credentials, policy: Policy) -> None:
        self.github = github
        self.policy = policy
        self._configs: Cache[int, Any] = TTLCache(4096, 300)
        self._labels: Cache[int, Any] = TLRUCache(2048, _labels_expire)
        self._lock = threading.Lock()

    def config(self, repository: Repository, changed_at: float) -> Config | Problem:
        """The effective config, or what is wrong with the file. It is read from the default branch only."""
        return self._cached(self._configs, repository.id, changed_at, lambda: self.read_config(repository))

    def read_config(self, repository: Repository, ref: str | None = None) -> Config | Problem:
        """Both spellings of the file's name are asked for in one round."""
        try:
            contents = parallel(*(partial(self.read_file, repository, path, ref) for path in CONFIG_PATHS))
            files = {path: data for path, data in zip(CONFIG_PATHS, contents, strict=True) if data is not None}
            return repository_config(files, self.policy)
        except Refusal:
            raise
        except Problem as invalid:
            return invalid

    def read_file(self, repository: Repository, path: str, ref: str | None = None) -> bytes | None:
        """About a megabyte of it at most."""
        data = bytearray()

        def keep(chunk: bytes) -> bool:
            data.extend(chunk)
            return len(data) > _CONFIG_READ_LIMIT

        try:
            self.github.reader(repository).download(keep, "contents/{path}", path, accept=_RAW, ref=ref)
        except Refusal as refusal:
            if refusal.code != "NOT_FOUND":
                raise
            return None
        return bytes(data)

    def labels(self, repository: Repository, changed_at: float, fresh: bool) -> list[str]:
        def load() -> list[str]:
            return [label["name"] for label in whole(self.github.reader(repository), "labels")]

        return self._cached(self._labels, repository.id, changed_at, load, fresh)

    def _cached(
        self, cache: Cache[int, Any], repository_id: int, changed_at: float, load: Callable[[], T], fresh: bool = False
    ) -> T:
        with self._lock:
            entry: tuple[float, T] | None = cache.get(repository_id)
        if fresh or entry is None or entry[0] != changed_at:
            entry = changed_at, load()
            with self._lock:
                cache[repository_id] = entry
        return entry[1]


class LiveRepository:
    """One job's view of a repository. Its config is read when first needed, and is then the same for the whole job."""

    def __init__(self, cache: RepositoryCache, repository: Repository, changed_at: float) -> None:
        self.api = cache.github.reader(repository)  # it cannot write
        self.changed_at = changed_at
        self._cache = cache
        self._repository = repository
        self._config: Config | Problem | None = None

    @property
    def config(self) -> Config:
        """While the file is invalid, the operator's defaults. Nothing is written under them but the reply."""
        found = self.read_config()
        return effective_config(None, self._cache.policy) if isinstance(found, Problem) else found

    @property
    def config_problem(self) -> Problem | None:
        found = self.read_config()
        return found if isinstance(found, Problem) else None

    def read_config(self) -> Config | Problem:
        if self._config is None:
            self._config = self._cache.config(self._repository, self.changed_at)
        return self._config

    def labels(self, fresh: bool = False) -> list[str]:
        return self._cache.labels(self._repository, self.changed_at, fresh)

    def file(self, path: str) -> bytes | None:
        """From the default branch, and never cached."""
        return self._cache.read_file(self._repository, path)

    def role_of(self, login: str) -> Role:
        """Never cached."""
        return live_role(self.api, login)
