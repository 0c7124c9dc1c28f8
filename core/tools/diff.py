"""Unified diffs: which lines a review may comment on, and which files to read first."""

import re
from collections import Counter
from difflib import SequenceMatcher, unified_diff
from typing import Any, Literal, NamedTuple

from core.tools.arguments import refused
from core.tools.shape import clip, redact_lines

Side = Literal["LEFT", "RIGHT"]

PATCH_BUDGET = 36_000  # characters of patches in one result
CONTEXT = 3  # unchanged lines around each change
MOST_PAIRS = 5_000_000  # of equal lines, which is about a second's work

_HUNK = re.compile(r"@@ -(\d{1,12})(?:,\d+)? \+(\d{1,12})(?:,\d+)? @@", re.ASCII)
_GENERATED = re.compile(
    r"(^|/)(vendor|node_modules|third_party|dist|generated|__generated__|__snapshots__)/"
    r"|(\.lock|-lock\.(json|yaml)|go\.sum|\.min\.(js|css)|\.map|\.snap|\.svg|\.pb\.\w+|_pb2\.pyi?|[._]generated\.\w+)$"
)
_TEST = re.compile(r"(^|/)(tests?|spec|__tests__|testdata|fixtures)/|(^|/)test_|[._](test|spec)\.")
_PROSE_OR_DATA = re.compile(r"\.(md|rst|txt|csv|tsv|jsonl?|po)$")


class Line(NamedTuple):
    hunk: int
    old: int | None  # None for an added line
    new: int | None  # None for a removed line
    text: str


def lines(patch: str) -> list[Line]:
    """The lines of one file's patch, with their numbers before and after."""
    found, hunk, old, new = [], 0, 0, 0
    for row in patch.split("\n"):  # not splitlines: a form feed does not end a line for git
        if header := _HUNK.match(row):
            hunk, old, new = hunk + 1, int(header[1]), int(header[2])
        elif hunk and row[:1] in (" ", "+", "-"):
            found.append(Line(hunk, None if row[0] == "+" else old, None if row[0] == "-" else new, row[1:]))
            old, new = old + (row[0] != "+"), new + (row[0] != "-")
    return found


def commentable(patch: str, side: Side, first: int, last: int) -> bool:
    """Whether GitHub takes a comment on these lines: both ends must be in one hunk."""
    hunks = {(line.new if side == "RIGHT" else line.old): line.hunk for line in lines(patch)}
    return first <= last and first in hunks and hunks[first] == hunks.get(last)


def numbered(patch: str) -> str:
    """A patch with each line's number in front, since models miscount from hunk headers."""
    rows, hunk = [], 1
    for line in lines(patch):
        rows += ["..."] * (line.hunk != hunk)
        sign = "+" if line.old is None else "-" if line.new is None else " "
        rows.append(f"{line.old if line.new is None else line.new}{sign}{line.text}")
        hunk = line.hunk
    return "\n".join(rows)


def unified(before: str, after: str) -> str:
    """The hunks that turn one text into another."""
    old, new = (re.findall(r"[^\n]*\n|[^\n]+", text) for text in (before, after))
    start, end = _common_ends(old, new)
    start, end = max(start - CONTEXT, 0), max(end - CONTEXT, 0)
    old, new = old[start : len(old) - end], new[start : len(new) - end]
    _require_comparable(old, new)

    def moved(row: str) -> str:
        return re.sub(r"(?<=[-+])\d+", lambda at: str(int(at[0]) + start), row) if row.startswith("@@") else row

    rows = [moved(row) for row in unified_diff(old, new, n=CONTEXT)][2:]
    return "".join(row if row.endswith("\n") else f"{row}\n\\ No newline at end of file\n" for row in rows)


def counterparts(old: list[str], new: list[str]) -> dict[int, int]:
    """By the index of each new line, that of the old line which it keeps or replaces. Added lines are left out."""
    start, end = _common_ends(old, new)
    found = {at: at for at in range(start)}
    found |= {len(new) - back: len(old) - back for back in range(1, end + 1)}
    old, new = old[start : len(old) - end], new[start : len(new) - end]
    _require_comparable(old, new)
    for _, old_start, old_end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        for at, origin in zip(range(new_start, new_end), range(old_start, old_end), strict=False):
            found[start + at] = start + origin
    return found


def _common_ends(old: list[str], new: list[str]) -> tuple[int, int]:
    """How many lines come before the first change, and after the last. difflib is slow, so it is spared those."""
    start = _alike(old, new)
    return start, _alike(old[start:][::-1], new[start:][::-1])


def _alike(old: list[str], new: list[str]) -> int:
    for at, (one, other) in enumerate(zip(old, new, strict=False)):
        if one != other:
            return at
    return min(len(old), len(new))


def _require_comparable(old: list[str], new: list[str]) -> None:
    """difflib is quadratic in lines that repeat, apart from those that make up over a hundredth of the text."""
    times = Counter(new)
    if sum(times[row] for row in old if times[row] <= len(new) // 100 + 1) > MOST_PAIRS:
        raise refused("These edits lie too far apart, in too repetitive a file, to compare.", "Propose each by itself.")


def reading_order(file: dict[str, Any]) -> int:
    """Source, then tests, then docs and data, then what was removed or generated."""
    path = file["filename"]
    if _GENERATED.search(path):
        return 4
    return 3 if file["status"] == "removed" else 2 if _PROSE_OR_DATA.search(path) else 1 if _TEST.search(path) else 0


def file_pages(files: list[dict[str, Any]], budget: int = PATCH_BUDGET) -> list[list[dict[str, Any]]]:
    """Changed files in reading order, in pages of about `budget` characters. A long patch comes in parts."""
    pages: list[list[dict[str, Any]]] = [[]]
    used = 0
    for file in sorted(files, key=reading_order):
        entry = {"path": file["filename"], "change": f"{file['status']} +{file['additions']} -{file['deletions']}"}
        if file.get("previous_filename"):
            entry["was"] = file["previous_filename"]
        parts = _parts(file.get("patch") or "", budget // 2)
        for index, part in enumerate(parts, 1):
            size = len(part) + len(entry["path"]) + 60
            if pages[-1] and used + size > budget:
                pages.append([])
                used = 0
            used += size
            patch = {"patch": part} if part else {"no_patch": "Binary, too large, or only renamed."}
            pages[-1].append(entry | patch | ({"part": f"{index} of {len(parts)}"} if len(parts) > 1 else {}))
    return pages


def _parts(patch: str, size: int) -> list[str]:
    parts: list[list[str]] = [[]]
    used = 0
    for row in numbered(redact_lines(patch)).split("\n"):
        row = row if len(row) <= 1_000 else clip(row, 1_000)
        if used + len(row) > size:
            parts.append([])
            used = 0
        parts[-1].append(row)
        used += len(row) + 1
    return ["\n".join(part) for part in parts]
