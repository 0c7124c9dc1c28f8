"""What one process shares between its jobs. Built once at start, and passed in."""

import threading
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any

from cachetools import TTLCache

from core.config.parse import load_policy
from core.domain.config import Policy
from core.errors import RetryLater, Unavailable
from core.github.app import App, Credentials, Identity
from core.github.refusals import Refusal
from core.models.chat import Models
from core.models.evaluator import Evaluator
from core.models.evaluator_choice import make_evaluator
from core.repository import RepositoryCache
from core.settings import Settings, bad_setting
from core.store import jobs, key_values
from core.store.connect import open_database
from core.store.database import Database
from core.store.listeners import Listeners
from core.store.permissions import StoredPermissions
from core.tools.catalog import token_permissions
from core.tools.snapshots.cache import SnapshotCache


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
    watched_repositories: frozenset[int] = frozenset()  # those with a standing order that a webhook can hurry
    _strangers: TTLCache[Any, float] = field(default_factory=lambda: TTLCache(20_000, 24 * 3600))
    _lock: threading.Lock = field(default_factory=threading.Lock)

    @cached_property
    def repository_cache(self) -> RepositoryCache:
        return RepositoryCache(self.github, self.policy)

    @cached_property
    def listeners(self) -> Listeners:
        by_default = self.policy.defaults.get("automations", [])
        return Listeners(self.database, {automation["event"] for automation in by_default})

    @cached_property
    def snapshots(self) -> SnapshotCache:
        return SnapshotCache(self.settings.countersign_home / "snapshots")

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

    def note_stranger(self, repository_id: int, login: str, at: float | None) -> None:
        """With no time, the person is one no longer."""
        with self._lock:
            if at:
                self._strangers[repository_id, login] = at
            elif (repository_id, login) in self._strangers:
                self._strangers.pop((repository_id, login), None)  # it may expire in between

    def last_seen_as_stranger(self, repository_id: int, login: str) -> float:
        """When this person was last found to have no say here."""
        with self._lock:
            return self._strangers.get((repository_id, login), 0.0)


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
        raise bad_setting("GITHUB_API_URL", f"could not be used: {error}", "Check it, and the network.") from error
    database.write(key_values.put, f"app:{app_id}", asdict(identity))
    return identity
