"""What ranking looks up in a snapshot: its words, the words of its paths, and where each name is defined.

The index is a SQLite file. Its full-text search stems words, matches phrases and scores by BM25.
"""

import re
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Literal, NamedTuple

from core.tools.file_kinds import FileKind, kind_of
from core.tools.locate.definitions import defined_in
from core.tools.snapshots.snapshot import Snapshot, open_read_only

SUFFIX = ".index1"  # its number goes up when the contents change, so that an older index is not used

_SCHEMA = """
PRAGMA journal_mode = OFF;
CREATE TABLE files (id INTEGER PRIMARY KEY, path TEXT, kind INTEGER);
CREATE TABLE definitions (name TEXT, file INTEGER, PRIMARY KEY (name, file)) WITHOUT ROWID;
CREATE VIRTUAL TABLE contents USING fts5(words, content='', tokenize='porter unicode61');
CREATE VIRTUAL TABLE paths USING fts5(words, content='', tokenize='porter unicode61');
"""
# The capital that starts a further word in `camelCase` or `HTTPServer`.
_HUMP = re.compile(r"[A-Z](?:(?<=[a-z0-9].)|(?<=[A-Z].)(?=[a-z]{2}))")


class File(NamedTuple):
    path: str
    kind: FileKind


def spaced(text: str) -> str:
    """SQLite parts words at underscores. With this, `maxRetries` is "max retries" just as `max_retries` is."""
    return _HUMP.sub(lambda capital: " " + capital[0], text)


def write(file: Path, snapshot: Snapshot) -> None:
    with closing(sqlite3.connect(file)) as database:
        database.executescript(_SCHEMA)
        for number, (path, text) in enumerate(snapshot.files()):
            kind = kind_of(path)
            database.execute("INSERT INTO files VALUES (?, ?, ?)", (number, path, kind))
            stem = path.removesuffix(Path(path).suffix)
            database.execute("INSERT INTO paths (rowid, words) VALUES (?, ?)", (number, spaced(stem)))
            database.execute("INSERT INTO contents (rowid, words) VALUES (?, ?)", (number, spaced(text)))
            if kind == FileKind.SOURCE:
                names = {name.lower() for name in defined_in(text)}
                database.executemany("INSERT INTO definitions VALUES (?, ?)", [(name, number) for name in names])
        database.commit()


class Index:
    """It knows a file by a number."""

    def __init__(self, file: Path) -> None:
        self._database = open_read_only(file)

    def close(self) -> None:
        self._database.close()

    def files(self) -> dict[int, File]:
        rows = self._database.execute("SELECT id, path, kind FROM files")
        return {number: File(path, FileKind(kind)) for number, path, kind in rows}

    def scores(self, table: Literal["contents", "paths"], phrase: str) -> list[tuple[int, float]]:
        """The BM25 score of each file that holds these words in a row."""
        quoted = '"' + phrase.replace('"', " ") + '"'
        query = f"SELECT rowid, -bm25({table}) FROM {table} WHERE {table} MATCH ?"
        return self._database.execute(query, (quoted,)).fetchall()

    def defining(self, name: str) -> list[int]:
        rows = self._database.execute("SELECT file FROM definitions WHERE name = ?", (name.lower(),))
        return [number for (number,) in rows]
