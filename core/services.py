"""What one process shares between its jobs. Built once at start, and passed in."""

import threading
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from functools import cached_property, partial
from typing import Any, TypeVar

from cachetools import Cache, TLRUCache, TTLCache

from core.config.parse import CONFIG_PATHS, load_policy, repository_config
from core.domain.config import Config, Policy
from core.domain.request import Repository
from core.errors import Problem, RetryLater, Unavailable
from core.github.app import App, Credentials, Identity
from core.github.pages import whole
from core.github.refusals import Refusal
from core.models.chat import Models
from core.models.evaluator import Evaluator
from core.models.evaluator_choice import make_evaluator
from core.parallel import parallel
from core.settings import Settings, bad_setting
from core.store import jobs, key_values
from core.store.connect import open_database
from core.store.database import Database
from core.store.permissions import StoredPermissions
from core.tools.catalog import token_permissions
from core.tools.context import MANY_LABELS

T = TypeVar("T")
_CONFIG_READ_LIMIT = 1 << 20
_RAW = "application/vnd.github.raw+json"


def _labels_expire(_: object, entry: tuple[float, list[str]], now: float) -> float:
    return now + (3600 if len(entry[1]) > MANY_LABELS else 60)


def _peek(cache: Cache[Any, T], key: Any) -> T | None:
    """The cache's own `get` looks the key up twice."""
    try:
        return cache[key]
    except KeyError:
        return None


@dataclass
class Services:
    settings: Settings
    policy: Policy
    database: Database
    github: Credentials
    identity: Identity
    login: str  # whom our writes appear under
    settle_seconds: float = 12  # GitHub may still apply a write for ten seconds after it was sent
    work_waiting: threading.Event = field(default_factory=threading.Event)  # wakes this process's relay
    _configs: TTLCache[Any, Any] = field(default_factory=lambda: TTLCache(4096, 300))
    _labels: Cache[Any, Any] = field(default_factory=lambda: TLRUCache(2048, _labels_expire))
    _strangers: TTLCache[Any, float] = field(default_factory=lambda: TTLCache(20_000, 24 * 3600))
    _lock: threading.Lock = field(default_factory=threading.Lock)

    @cached_property
    def models(self) -> Models:
        return Models(self.settings)

    @cached_property
    def evaluator(self) -> Evaluator | None:
        return make_evaluator(self.settings, self.models)

    @property
    def app(self) -> App:
        assert isinstance(self.github, App), "only a server acts as the App"
        return self.github

    @cached_property
    def mention(self) -> str:
        return f"@{self.identity.slug}".lower()

    @cached_property
    def _accounts(self) -> frozenset[str]:
        return frozenset(map(str.lower, self.policy.accounts))

    def serves(self, account: str, account_id: int) -> bool:
        return account_id == self.identity.owner_id or account.lower() in self._accounts

    def enqueue(self, *new: jobs.NewJob) -> bool:
        """Store jobs durably. False if all had been seen."""
        added = self.database.write(lambda tx: [jobs.add(tx, job) for job in new])
        self.wake_relay()
        return any(added)

    def wake_relay(self) -> None:
        if not self.work_waiting.is_set():  # in a storm it is, and setting it takes a lock
            self.work_waiting.set()

    def config(self, repository: Repository, changed_at: float) -> Config | Problem:
        """The effective config, or what is wrong with the file. It is read from the default branch only."""
        return self._cached(self._configs, repository.id, changed_at, lambda: self.read_config(repository))

    def read_config(self, repository: Repository, ref: str | None = None) -> Config | Problem:
        """Both spellings of the file's name are asked for in one round."""
        try:
            contents = parallel(*(partial(self._config_file, repository, path, ref) for path in CONFIG_PATHS))
            files = {path: data for path, data in zip(CONFIG_PATHS, contents, strict=True) if data is not None}
            return repository_config(files, self.policy)
        except Refusal:
            raise
        except Problem as invalid:
            return invalid

    def _config_file(self, repository: Repository, path: str, ref: str | None) -> bytes | None:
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

    def has_config(self, repository: Repository, changed_at: float) -> bool:
        with self._lock:
            entry = _peek(self._configs, repository.id)
        return entry is not None and entry[0] == changed_at

    def note_stranger(self, repository_id: int, login: str, at: float | None) -> None:
        """With no time, the person is one no longer."""
        with self._lock:
            if at:
                self._strangers[repository_id, login] = at
            elif (repository_id, login) in self._strangers:
                self._strangers.pop((repository_id, login), None)  # it may expire in between

    def stranger_at(self, repository_id: int, login: str) -> float:
        """When this person was last found to have no say here."""
        with self._lock:
            return _peek(self._strangers, (repository_id, login)) or 0.0

    def _cached(
        self, cache: Cache[int, Any], repository_id: int, changed_at: float, load: Callable[[], T], fresh: bool = False
    ) -> T:
        """One entry for each repository, so that each push does not leave another behind."""
        with self._lock:
            entry: tuple[float, T] | None = _peek(cache, repository_id)
        if fresh or entry is None or entry[0] != changed_at:
            entry = changed_at, load()
            with self._lock:
                cache[repository_id] = entry
        return entry[1]


def start(settings: Settings) -> Services:
    """Check the settings against the database and GitHub, and act as the App."""
    settings.require_app()
    assert settings.github_app_id is not None
    policy = load_policy(settings.countersign_policy)
    Models(settings).check()
    database = open_database(settings)
    app = App(
        settings.github_api_url,
        settings.github_app_id,
        settings.private_key,
        token_permissions,
        StoredPermissions(database),
    )
    identity = _identify(app, database, settings.github_app_id)
    return Services(settings, policy, database, app, identity, f"{identity.slug}[bot]")


def _identify(app: App, database: Database, app_id: int) -> Identity:
    """The last answer stands in while GitHub is down, so that deliveries can still be stored."""
    try:
        identity = app.identify()
    except Refusal as refusal:
        raise bad_setting(
            "GITHUB_APP_ID",
            f"and `GITHUB_PRIVATE_KEY` were refused. {refusal.cause.removesuffix('.')}",
            "Take both from the same App's settings page, and check this machine's clock and `GITHUB_API_URL`.",
        ) from refusal
    except (Unavailable, RetryLater) as error:
        if known := database.read(key_values.get, f"app:{app_id}"):
            return Identity(**known)
        raise bad_setting("GITHUB_API_URL", f"does not answer: {error}", "Check it, and the network.") from error
    database.write(key_values.put, f"app:{app_id}", asdict(identity))
    return identity
