"""What each process does for its own copies of code: snapshots on disk, and files in memory.

A job would reach only one node.
"""

import time

from core.services import Services
from core.store import removals
from core.tools.cherry_pick.objects import forget_blobs, forget_old_blobs

TRIM_EVERY = 600  # seconds


class SnapshotUpkeep:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._followed: set[str] = set()  # the notices of removal that this process has acted on
        self._trim_due = 0.0

    def sweep(self) -> None:
        cache = self._services.snapshots
        for name, scope in self._services.database.read(removals.notices).items():
            if name in self._followed:
                continue
            forget_blobs()
            if cache.remove(scope.installation, scope.repository_id):
                self._followed.add(name)
        if time.monotonic() >= self._trim_due:
            self._trim_due = time.monotonic() + TRIM_EVERY
            cache.trim()
            forget_old_blobs()
