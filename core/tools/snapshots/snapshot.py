"""One snapshot: a SQLite file that is written once, and then only read."""

import sqlite3
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from pathlib import Path

from core.tools.file_kinds import kind_of
from core.tools.git_trees import blob_id, is_binary
from core.tools.snapshots.archive import LARGEST_FILE

_SCHEMA = """
PRAGMA journal_mode = OFF;
CREATE TABLE files (id INTEGER PRIMARY KEY, path TEXT UNIQUE, kind INTEGER, text TEXT);
CREATE INDEX reading_order ON files (kind, path);
CREATE TABLE left_out (path TEXT PRIMARY KEY, blob TEXT);
"""


class Snapshot:
    """It stays readable until it is closed, even if its file is deleted meanwhile."""

    def __init__(self, file: Path) -> None:
        self.file = file
        self._database = open_read_only(file)

    def close(self) -> None:
        self._database.close()

    def text(self, path: str) -> str | None:
        """None says only that the snapshot lacks it: the file may be large, binary, a link, or left out."""
        row = self._database.execute("SELECT text FROM files WHERE path = ?", (path,)).fetchone()
        return row[0] if row else None

    def files(self) -> Iterator[tuple[str, str]]:
        """Each path and its text, source first."""
        return self._database.execute("SELECT path, text FROM files ORDER BY kind, path")

    def paths(self) -> list[str]:
        return [path for (path,) in self._database.execute("SELECT path FROM files ORDER BY path")]

    def left_out(self) -> dict[str, str | None]:
        """The files that it lacks and that may be text, each with its blob's id, or None if it is too large."""
        return dict(self._database.execute("SELECT path, blob FROM left_out ORDER BY path"))


def open_read_only(file: Path) -> sqlite3.Connection:
    return sqlite3.connect(f"{file.absolute().as_uri()}?mode=ro&immutable=1", uri=True)


def write(file: Path, contents: Iterable[tuple[str, bytes]], blobs: Mapping[str, str | None] | None = None) -> None:
    """Store the text files among `contents`.

    `blobs` has the id of each file in the commit. A repository's `.gitattributes` can omit files from its archive, or
    rewrite them there, so only what matches its id is kept.
    """
    left_out = dict(blobs or {})
    with closing(sqlite3.connect(file)) as database:
        database.executescript(_SCHEMA)
        for path, content in contents:
            blob = blobs.get(path) if blobs else None
            if blob and not _is_blob(content, blob):
                continue
            is_storable = len(content) <= LARGEST_FILE and (blob or blobs is None)
            text = decoded(content) if is_storable else None
            if text is not None:
                row = (path, kind_of(path), text)
                database.execute("INSERT OR IGNORE INTO files (path, kind, text) VALUES (?, ?, ?)", row)
            if text is not None or _holds_no_text(content):  # nobody misses a binary file in a search
                left_out.pop(path, None)
        database.executemany("INSERT INTO left_out VALUES (?, ?)", left_out.items())
        database.commit()


def decoded(content: bytes) -> str | None:
    """None for what is not UTF-8 text."""
    if b"\0" in content:
        return None
    try:
        return as_read(content.decode())
    except UnicodeDecodeError:
        return None


def as_read(text: str) -> str:
    """A model reads a file without its byte-order mark, and with LF line ends."""
    return text.removeprefix("\ufeff").replace("\r\n", "\n")


def _holds_no_text(content: bytes) -> bool:
    """Git takes UTF-16 for binary too."""
    return is_binary(content) and not content.startswith((BOM_UTF16_LE, BOM_UTF16_BE))


def _is_blob(content: bytes, blob: str) -> bool:
    """An archive has CRLF where the attribute `eol` asks for it, which makes no difference to a reader."""
    return blob_id(content) == blob or blob_id(content.replace(b"\r\n", b"\n")) == blob
