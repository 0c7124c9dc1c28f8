"""Which repositories' automations listen for which events, kept in memory so that dropping a delivery reads nothing."""

import threading
import time

from core.store import subscriptions
from core.store.database import Database

FRESH = 1.0  # seconds after which another process's change is seen


class Listeners:
    def __init__(self, database: Database, everywhere: set[str]) -> None:
        """`everywhere`: the events of the operator's default automations."""
        self._database = database
        self._everywhere = everywhere
        self._by_repository: dict[int, list[str]] = {}
        self._good_until = 0.0
        self._lock = threading.Lock()

    @property
    def is_fresh(self) -> bool:
        return time.monotonic() < self._good_until

    def hear(self, repository_id: int, trigger: str) -> bool:
        """As of the last `refresh`."""
        events = self._by_repository.get(repository_id, ())
        return trigger in events or subscriptions.ANY in events or trigger in self._everywhere

    def forget(self) -> None:
        """Call this after changing a subscription."""
        with self._lock:
            self._good_until = 0.0

    def refresh(self) -> None:
        """Raises StoreUnavailable. What was last read may be hours old, and a delivery dropped by it would be lost."""
        with self._lock:
            if self.is_fresh:
                return
            self._by_repository = self._database.read(subscriptions.by_repository)
            self._good_until = time.monotonic() + FRESH
