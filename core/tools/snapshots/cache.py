"""The snapshots on one node's disk, which its threads and processes share.

Each is `INSTALLATION/REPOSITORY_ID/COMMIT.files`, perhaps with an index beside it. A file gets its name only once it
is whole, and its time of modification is when it was last used.
"""

import glob
import os
import shutil
import sqlite3
import threading
import time
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import structlog
from cachetools import TTLCache
from filelock import FileLock

from core.domain.request import Repository
from core.tools.snapshots.archive import NoSnapshot

log = structlog.get_logger()

MOST_BYTES = 2_000_000_000
MOST_FILES = 400  # snapshots and indexes
KEPT_UNUSED = 24 * 3600  # seconds
BUILT_AT_ONCE = 4
LONGEST_WAIT = 90  # seconds, for another thread or process to finish building
RETRY_AFTER = 300  # seconds for which a failure is remembered
_ABANDONED_AFTER = 3600  # seconds, after which a half-built file is taken to be left by a crash
_BUILDING = ".building"


class _Entry(NamedTuple):
    used_at: float
    size: int
    path: Path


class SnapshotCache:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._failures: TTLCache[Path, str] = TTLCache(1024, RETRY_AFTER)
        self._removed_at: dict[Path, float] = {}  # by folder
        self._lock = threading.Lock()

    def place_of(self, repository: Repository, commit: str) -> Path:
        if not (commit.isascii() and commit.isalnum()):
            raise NoSnapshot("GitHub gave no usable id for its commit")
        return self.folder / str(repository.installation) / str(repository.id) / f"{commit}.files"

    def has(self, file: Path) -> bool:
        """Asking counts as a use."""
        try:
            os.utime(file)
        except OSError:
            return False
        return True

    def ensure(self, file: Path, build: Callable[[Path], None], wanted_since: float) -> None:
        """Have `build` write the file unless it is there, once however many ask together. Raises NoSnapshot.

        `wanted_since` is when the job that asks began, by `time.monotonic`. A removal since then bars it.
        """
        if self.has(file):
            return
        self._raise_recent_failure(file)
        try:
            self._make_folders(file, wanted_since)
            with self._turn_to_build(file):
                if not self.has(file):
                    self._raise_recent_failure(file)
                    self._build(file, build)
        except OSError as error:  # which a wait that timed out is too
            log.warning("no_snapshot", cause=str(error))
            raise NoSnapshot("the server could not store it") from error

    def _make_folders(self, file: Path, wanted_since: float) -> None:
        of_repository, of_installation = file.parents[:2]
        with self._lock:
            removals = [self._removed_at.get(of_repository), self._removed_at.get(of_installation)]
            if any(at is not None and at >= wanted_since for at in removals):
                raise NoSnapshot("the repository's data is being removed")
            for folder in (self.folder.parent, self.folder, of_installation, of_repository):
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)

    def _turn_to_build(self, file: Path) -> FileLock:
        """All files share a few locks, which bounds the disk and memory that building takes."""
        slot = zlib.crc32(bytes(file)) % BUILT_AT_ONCE
        return FileLock(self.folder / f"{slot}.lock", timeout=LONGEST_WAIT, mode=0o600)

    def _build(self, file: Path, build: Callable[[Path], None]) -> None:
        """In the repository's own folder, so that removing the repository also ends what is being built for it."""
        try:
            with TemporaryDirectory(_BUILDING, dir=file.parent, ignore_cleanup_errors=True) as folder:
                draft = Path(folder) / file.name
                draft.touch(0o600)
                build(draft)
                draft.replace(file)
        except (NoSnapshot, OSError, sqlite3.Error) as error:
            log.warning("no_snapshot", cause=str(error))
            cause = str(error) if isinstance(error, NoSnapshot) else "the server could not store it"
            with self._lock:
                self._failures[file] = cause
            raise NoSnapshot(cause) from error
        self.trim()

    def _raise_recent_failure(self, file: Path) -> None:
        with self._lock:
            cause = self._failures.get(file)
        if cause:
            raise NoSnapshot(cause)

    def trim(self) -> None:
        """Delete what is old or half-built, and then the least recently used until the rest is within the limits."""
        now = time.time()
        size = 0
        kept = 0
        for entry in sorted(self._entries(), reverse=True):
            age = now - entry.used_at
            if entry.path.suffix == _BUILDING:
                if age > _ABANDONED_AFTER:
                    shutil.rmtree(entry.path, ignore_errors=True)
            elif age > KEPT_UNUSED or size + entry.size > MOST_BYTES or kept == MOST_FILES:
                self.discard(entry.path)
            else:
                size += entry.size
                kept += 1

    def _entries(self) -> list[_Entry]:
        entries = []
        for name in glob.iglob("*/*/*", root_dir=self.folder):  # noqa: PTH207 (pathlib's fails on a folder that goes)
            path = self.folder / name
            with suppress(OSError):  # another process has deleted it
                status = path.stat()
                entries.append(_Entry(status.st_mtime, status.st_size, path))
        return entries

    def discard(self, file: Path) -> None:
        with suppress(OSError):
            file.unlink()

    def remove(self, installation: int, repository_id: int | None) -> bool:
        """One repository's snapshots or, without one, all of the installation's. False if some are still there."""
        folder = self.folder / str(installation)
        if repository_id is not None:
            folder /= str(repository_id)
        with self._lock:
            self._removed_at[folder] = time.monotonic()
        shutil.rmtree(folder, ignore_errors=True)
        return not os.path.lexists(folder)
