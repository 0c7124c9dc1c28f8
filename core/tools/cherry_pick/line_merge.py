"""The three-way merge of one file's bytes. Encodings and line ends play no part, and are kept as they are."""

from collections.abc import Iterator
from io import BytesIO
from typing import NamedTuple

from core.tools.cherry_pick.histogram import Effort, Lines, hunks


class _Edit(NamedTuple):
    start: int  # in the base
    stop: int
    side: str
    lines: Lines


class Part(NamedTuple):
    """A stretch of the merged file, as each side would have it."""

    ours: Lines
    theirs: Lines
    is_one_sided: bool = False  # one side changed it, and the other takes that change

    @classmethod
    def shared(cls, lines: Lines) -> "Part":
        return cls(lines, lines)

    @property
    def is_conflict(self) -> bool:
        return self.ours != self.theirs


def lines_of(content: bytes) -> list[bytes]:
    """Each with its line feed. Nothing else ends a line for Git."""
    return BytesIO(content).readlines()


def merge_lines(base: bytes, ours: bytes, theirs: bytes, effort: Effort) -> bytes | None:
    """Both sides' changes together. None if they change the same lines, or adjacent ones, in different ways."""
    merged: list[bytes] = []
    for part in parts_of(base, ours, theirs, effort):
        if part.is_conflict:
            return None
        merged += part.ours
    return b"".join(merged)


def parts_of(base: bytes, ours: bytes, theirs: bytes, effort: Effort) -> Iterator[Part]:
    original = lines_of(base)
    edits = [*_edits(original, lines_of(ours), "ours", effort), *_edits(original, lines_of(theirs), "theirs", effort)]
    done = 0
    for group in _touching(edits):
        start = group[0].start
        stop = max(edit.stop for edit in group)
        versions = []
        for side in sorted({edit.side for edit in group}):  # ours first
            versions.append(_applied(original, [edit for edit in group if edit.side == side], start, stop))
        yield Part.shared(original[done:start])
        yield Part(versions[0], versions[-1], is_one_sided=len(versions) == 1)
        done = stop
    yield Part.shared(original[done:])


def _edits(old: Lines, new: Lines, side: str, effort: Effort) -> Iterator[_Edit]:
    for hunk in hunks(old, new, effort):
        yield _Edit(hunk.old.start, hunk.old.stop, side, new[hunk.new.start : hunk.new.stop])


def _touching(edits: list[_Edit]) -> list[list[_Edit]]:
    """The edits in order, in groups that have no unchanged line between them."""
    groups: list[list[_Edit]] = []
    reach = -1
    for edit in sorted(edits):
        if edit.start > reach:
            groups.append([])
        groups[-1].append(edit)
        reach = max(reach, edit.stop)
    return groups


def _applied(original: Lines, edits: list[_Edit], start: int, stop: int) -> list[bytes]:
    """A stretch of the original, with the edits that lie in it."""
    result: list[bytes] = []
    done = start
    for edit in edits:
        result += original[done : edit.start]
        result += edit.lines
        done = edit.stop
    return [*result, *original[done:stop]]
