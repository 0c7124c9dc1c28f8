"""Making a snapshot from GitHub: the commit's tree says what there is, and its archive brings the content."""

import time
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from core.errors import Problem, RetryLater, Unavailable
from core.github.client import Client
from core.tools.git_trees import EXECUTABLE, REGULAR
from core.tools.snapshots import archive, snapshot
from core.tools.snapshots.archive import NoSnapshot

LONGEST_DOWNLOAD = 60  # seconds


def download(api: Client, commit: str, file: Path) -> None:
    """A repository also serves the commits of its pull requests from forks, so no other repository is called."""
    try:
        blobs = _blobs(api, commit)
        with TemporaryFile(dir=file.parent) as packed:
            _fetch_archive(api, commit, packed)
            packed.seek(0)
            snapshot.write(file, archive.regular_files(packed), blobs)
    except (Problem, RetryLater, Unavailable) as error:
        raise NoSnapshot("GitHub did not send its archive") from error


def _blobs(api: Client, commit: str) -> dict[str, str | None]:
    """Each file's blob id, or None if it is too large. Raises NoSnapshot for a repository past the limits."""
    tree = api.get("git/trees/{}", commit, recursive=1)
    if tree["truncated"]:
        raise NoSnapshot("it has more files than GitHub lists")
    files = [entry for entry in tree["tree"] if entry["mode"] in (REGULAR, EXECUTABLE)]
    archive.require_within_limits(len(files), sum(entry["size"] for entry in files))
    return {entry["path"]: entry["sha"] if entry["size"] <= archive.LARGEST_FILE else None for entry in files}


def _fetch_archive(api: Client, commit: str, packed: IO[bytes]) -> None:
    deadline = time.monotonic() + LONGEST_DOWNLOAD

    def keep(piece: bytes) -> None:
        if packed.tell() + len(piece) > archive.MOST_BYTES:
            raise NoSnapshot(f"its archive has more than {archive.MOST_BYTES:,} bytes")
        if time.monotonic() > deadline:
            raise NoSnapshot(f"its archive took more than {LONGEST_DOWNLOAD} seconds")
        packed.write(piece)

    api.download(keep, "tarball/{}", commit)
