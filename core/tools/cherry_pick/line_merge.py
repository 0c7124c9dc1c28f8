"""The three-way merge of one file's bytes. Encodings and line ends play no part, and are kept as they are."""

from collections.abc import Iterator
from io import BytesIO
from typing import NamedTuple

from core.tools.cherry_pick.histogram import Effort, Lines, hunks

_SNIFFED = 8_000  # bytes in which Git looks for a zero


class _Edit(NamedTuple):
    start: int  # in the base
    stop: int
    side: str
    lines: Lines


def is_binary(content: bytes) -> bool:
    return b"\0" in content[:_SNIFFED]


def lines_of(content: bytes) -> list[bytes]:
    """Each with its line feed. Nothing else ends a line for Git."""
    return BytesIO(content).readlines()


def merge_lines(base: bytes, ours: bytes, theirs: bytes, effort: Effort) -> bytes | None:
    """Both sides' changes together. None if they change the same lines, or adjacent ones, in different ways."""
    original = lines_of(base)
    edits = [*_edits(original, lines_of(ours), "ours", effort), *_edits(original, lines_of(theirs), "theirs", effort)]
    agreed = []
    for group in _touching(edits):
        start = group[0].start
        stop = max(edit.stop for edit in group)
        versions = []
        for side in {edit.side for edit in group}:
            versions.append(_applied(original, [edit for edit in group if edit.side == side], start, stop))
        if versions[0] != versions[-1]:
            return None
        agreed.append(_Edit(start, stop, "both", versions[0]))
    return b"".join(_applied(original, agreed, 0, len(original)))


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
