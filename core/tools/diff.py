"""Comparing two texts line by line, with difflib, in bounded time."""

import re
from collections import Counter
from difflib import SequenceMatcher, unified_diff

from core.tools.arguments import refused

CONTEXT = 3  # unchanged lines around each change
MOST_PAIRS = 5_000_000  # of equal lines, which is about a second's work

_LINE = re.compile(r"[^\n]*\n|[^\n]+")  # with its line feed. Nothing else ends a line for Git


def unified(before: str, after: str) -> str:
    """The hunks that turn one text into another."""
    old = _LINE.findall(before)
    new = _LINE.findall(after)
    start, end = _common_ends(old, new)
    start = max(start - CONTEXT, 0)
    end = max(end - CONTEXT, 0)
    old, new = _middles(old, new, start, end)
    rows = []
    for row in list(unified_diff(old, new, n=CONTEXT))[2:]:  # the first two rows name the files
        if row.startswith("@@"):
            row = re.sub(r"(?<=[-+])\d+", lambda number: str(int(number[0]) + start), row)
        if not row.endswith("\n"):
            row += "\n\\ No newline at end of file\n"
        rows.append(row)
    return "".join(rows)


def counterparts(old: list[str], new: list[str]) -> dict[int, int]:
    """By the index of each new line, that of the old line which it keeps or replaces. Added lines are left out."""
    start, end = _common_ends(old, new)
    found = {at: at for at in range(start)}
    found |= {len(new) - back: len(old) - back for back in range(1, end + 1)}
    old, new = _middles(old, new, start, end)
    for _, old_start, old_end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        for at, origin in zip(range(new_start, new_end), range(old_start, old_end), strict=False):
            found[start + at] = start + origin
    return found


def _common_ends(old: list[str], new: list[str]) -> tuple[int, int]:
    """How many lines come before the first change, and after the last. difflib is slow, so it is spared those."""
    start = _common_start(old, new)
    end = _common_start(old[start:][::-1], new[start:][::-1])
    return start, end


def _common_start(old: list[str], new: list[str]) -> int:
    for at, (one, other) in enumerate(zip(old, new, strict=False)):
        if one != other:
            return at
    return min(len(old), len(new))


def _middles(old: list[str], new: list[str], start: int, end: int) -> tuple[list[str], list[str]]:
    """Both texts without so many lines at their start and end. Refuses what difflib would take too long to compare."""
    old = old[start : len(old) - end]
    new = new[start : len(new) - end]
    # difflib looks at every pair of equal lines, except for lines that make up over a hundredth of the text.
    times = Counter(new)
    most_times = len(new) // 100 + 1
    if sum(times[row] for row in old if times[row] <= most_times) > MOST_PAIRS:
        raise refused("These edits lie too far apart, in too repetitive a file, to compare.", "Propose each by itself.")
    return old, new
