"""A pick as its approver sees it: a diff for each text file, and the ids of whatever is not text."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from core.errors import Problem
from core.tools.cherry_pick.objects import AT_ONCE, Objects, too_large
from core.tools.cherry_pick.pick import Pick
from core.tools.cherry_pick.renames import find_renames
from core.tools.context import Context
from core.tools.diff import unified
from core.tools.git_trees import EXECUTABLE, REGULAR, SUBMODULE, SYMLINK, File, Read, is_binary
from core.tools.shape import redact_lines
from core.tools.show import block, names

MOST_SHOWN = 50_000  # bytes. The rest of a check run's summary is for the message, the pull request and the grounds

_MODES = {REGULAR: "a regular file", EXECUTABLE: "executable", SYMLINK: "a symbolic link", SUBMODULE: "a submodule"}


class _Change(NamedTuple):
    path: str
    origin: str  # its path before
    old: File | None
    new: File | None

    @property
    def keeps_its_content(self) -> bool:
        return self.old is not None and self.new is not None and self.old.sha == self.new.sha

    @property
    def compared(self) -> list[File]:
        """The versions that its diff is made from. There are none if it can have no diff."""
        files = [file for file in (self.old, self.new) if file]
        return files if all(file.is_readable for file in files) and not self.keeps_its_content else []


def shown(context: Context, pick: Pick) -> str:
    read = partial(_read, Objects(context), pick)
    changes = _changes(pick, read)
    # Files are read a few at a time, so that a diff that is far too large is not read to its end.
    parts: list[str] = []
    for start in range(0, len(changes), AT_ONCE):
        some = changes[start : start + AT_ONCE]
        files = [file for change in some for file in change.compared]
        contents = dict(zip(files, read(files), strict=True))
        parts += [f"{_heading(change)}\n\n{_difference(change, contents)}".strip() for change in some]
        if len("\n\n".join(parts).encode()) > MOST_SHOWN:
            raise too_large(f"An approver is shown the whole diff, and this one is over {MOST_SHOWN:,} bytes.")
    return "\n\n".join(parts)


def _read(objects: Objects, pick: Pick, files: Sequence[File]) -> list[bytes]:
    """From GitHub, but for the files that were merged here."""
    stored = [file for file in files if file.sha not in pick.contents]
    contents = pick.contents | dict(zip([file.sha for file in stored], objects.read(stored), strict=True))
    return [contents[file.sha] for file in files]


def _changes(pick: Pick, read: Read) -> list[_Change]:
    """A renamed file is one change, under its new path."""
    moved = find_renames(pick.before, pick.after, pick.before.keys() - pick.after.keys(), read).moved
    origins = {new: old for old, new in moved.items()}
    changes = []
    for path in pick.paths:
        if path not in moved:
            origin = origins.get(path, path)
            changes.append(_Change(path, origin, pick.before.get(origin), pick.after.get(path)))
    return changes


def _heading(change: _Change) -> str:
    path, origin, old, new = change
    remarks = []
    if origin != path:
        remarks.append(f"renamed from {names([origin])}")
    if old is None or new is None:
        remarks.append("deleted" if old else "new")
    if old and new and old.mode != new.mode:
        remarks.append(f"was {_mode(old)}, and is now {_mode(new)}")
    elif (file := new or old) and file.mode != REGULAR:
        remarks.append(_mode(file))
    return f"{names([path])} ({'; '.join(remarks)})" if remarks else names([path])


def _mode(file: File) -> str:
    return f"{_MODES.get(file.mode, 'a file')}, mode {file.mode}"


def _difference(change: _Change, contents: dict[File, bytes]) -> str:
    path, _, old, new = change
    if change.keeps_its_content:
        return ""
    versions = [contents[file] for file in change.compared]
    if not versions or any(map(is_binary, versions)):
        return f"Binary, or not shown as text. Before: {_by_id(old)}. After: {_by_id(new)}."
    texts = [version.decode(errors="backslashreplace") for version in versions]
    try:
        patch = unified(texts[0] if old else "", texts[-1] if new else "")
    except Problem:
        raise too_large(f"{names([path])} is too long and repetitive to show its diff.") from None
    return block(redact_lines(patch), "diff") if patch else ""


def _by_id(file: File | None) -> str:
    if file is None:
        return "nothing"
    return f"the commit {file.sha}" if file.mode == SUBMODULE else f"the blob {file.sha}, of {file.size:,} bytes"
