"""Reading a repository's `.tar.gz` within limits. Nothing is unpacked, so a name in it is only ever a string."""

import gzip
import io
import tarfile
import zlib
from collections.abc import Iterator
from typing import IO, cast

MOST_FILES = 50_000
MOST_BYTES = 300_000_000  # of all files together
LARGEST_FILE = 1_000_000  # bytes. A larger one is left out of a snapshot.
_MOST_ENTRIES = 2 * MOST_FILES  # folders are entries too
_ENTRY_OVERHEAD = 1024  # bytes of header and padding
# For a damaged map of a sparse file, `tarfile` raises the last two.
_DAMAGE = (tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError, ValueError, IndexError)


class NoSnapshot(Exception):
    """The repository is past the limits, or its archive cannot be had. The message says which."""


def require_within_limits(files: int, size: int) -> None:
    if files > MOST_FILES or size > MOST_BYTES:
        raise NoSnapshot(f"it has more than {MOST_FILES:,} files or {MOST_BYTES:,} bytes")


def regular_files(archive: IO[bytes]) -> Iterator[tuple[str, bytes]]:
    """Each file's path below the archive's one top folder, and its content. Links are passed over.

    Content stops one byte past LARGEST_FILE.
    """
    unpacked = _Capped(gzip.GzipFile(fileobj=archive, mode="rb"), MOST_BYTES + _MOST_ENTRIES * _ENTRY_OVERHEAD)
    files = 0
    size = 0
    try:
        with tarfile.open(fileobj=cast(IO[bytes], unpacked), mode="r|") as entries:
            for count, entry in enumerate(entries, 1):
                if count > _MOST_ENTRIES:
                    raise NoSnapshot(f"its archive has more than {_MOST_ENTRIES:,} entries")
                if not entry.isreg():
                    continue
                files += 1
                size += entry.size
                require_within_limits(files, size)
                path = entry.name.partition("/")[2]
                content = entries.extractfile(entry)
                if content and is_plain(path):
                    yield path, content.read(LARGEST_FILE + 1)
    except _DAMAGE as error:
        raise NoSnapshot("its archive is damaged") from error


def is_plain(path: str) -> bool:
    return path.isprintable() and not {"", ".", ".."} & set(path.split("/"))


class _Capped(io.RawIOBase):
    """Bounds all that is decompressed, which includes the headers that `tarfile` reads by itself."""

    def __init__(self, stream: gzip.GzipFile, most: int) -> None:
        self._stream = stream
        self._left = most

    def read(self, size: int = -1) -> bytes:
        piece = self._stream.read(size)
        self._left -= len(piece)
        if self._left < 0:
            raise NoSnapshot(f"its archive unpacks to more than {MOST_BYTES:,} bytes")
        return piece
