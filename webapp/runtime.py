"""What runs behind a process's web app. It is empty until the App has credentials."""

import secrets
import threading
from contextlib import suppress

import structlog
from filelock import FileLock, Timeout

from core import logs, services
from core.config.parse import load_policy
from core.errors import StoreUnavailable
from core.models.chat import Models
from core.settings import Settings, bad_setting
from core.store import jobs, key_values
from core.store.connect import open_database
from core.store.database import Tx
from tasks import broker
from tasks.node import Node

log = structlog.get_logger()

QUOTA_EVERY = 2.0  # seconds


class Runtime:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.services: services.Services | None = None
        self.node: Node | None = None
        self.setup_token: str | None = None
        self.has_had_a_delivery = False  # at the webhook. One that catch-up fetched does not count.
        self._only_one = FileLock(settings.countersign_home / "serve.lock", thread_local=False)
        self._stopped = threading.Event()

    def await_setup(self) -> None:
        """Check all that needs no App now, so that nothing is left to go wrong once one has been registered."""
        load_policy(self.settings.countersign_policy)
        Models(self.settings).check()
        if self.settings.broker_url:
            broker.require_driver(self.settings.broker_url)
        database = open_database(self.settings)
        database.close()
        if database.embedded:
            self.own_the_home()
        self.setup_token = secrets.token_urlsafe(24)

    def start(self, settings: Settings, working: bool | None = None) -> None:
        """By default it works on jobs itself only if there is no broker to hand them to."""
        logs.hide(settings.secrets())
        working = settings.broker_url is None if working is None else working
        started = services.start(settings)
        if started.database.embedded:
            self.own_the_home()
            started.database.write(jobs.sweep, everything=True)  # whoever held them is gone
        self.node = Node(started, working)
        self.node.start()
        self.settings = settings
        self.services = started
        if working:
            threading.Thread(target=self._attend, args=(started, self.node), name="attendant", daemon=True).start()

    def move_to(self, address: str) -> None:
        assert self.services is not None
        self.settings = self.settings.model_copy(update={"countersign_url": address})
        self.services.settings = self.settings

    def stop(self) -> None:
        self._stopped.set()
        if self.node:
            self.node.stop()
        self._only_one.release(force=True)

    def own_the_home(self) -> None:
        try:
            self._only_one.acquire(timeout=3)
        except Timeout:
            fix = "Stop it, give this one another folder, or share the work through `DATABASE_URL`."
            raise bad_setting("COUNTERSIGN_HOME", "is in use by another `countersign serve`", fix) from None

    def _attend(self, started: services.Services, node: Node) -> None:
        """Load what the first command needs. Then keep storing GitHub's quota, which `/metrics` reports."""
        self._stopped.wait(0.2)  # so that the start is not slowed by these imports
        try:
            from core.tools.catalog import tools

            tools()
        except Exception:  # the first job will meet it too, and report it
            log.exception("warming_failed")
        told: dict[int, int] = {}
        while not self._stopped.wait(QUOTA_EVERY):
            if news := dict(started.app.quota.copy().items() - told.items()):
                with suppress(StoreUnavailable):
                    started.database.write(_note_quota, news)
                    told |= news


def _note_quota(tx: Tx, quota: dict[int, int]) -> None:
    for installation, left in sorted(quota.items()):
        key_values.put(tx, f"quota:{installation}", left)
