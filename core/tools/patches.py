"""The patches that GitHub gives: which lines a review may comment on, and which files to read first."""

import re
from enum import IntEnum
from typing import Any, Literal, NamedTuple

from core.tools.file_kinds import FileKind, kind_of
from core.tools.shape import clip, redact_lines

Side = Literal["LEFT", "RIGHT"]

PATCH_BUDGET = 36_000  # characters of patches in one result
_LONGEST_LINE = 1_000  # characters
_ENTRY_OVERHEAD = 60  # characters that a file's entry takes besides its path and its patch

# A hunk's header, such as `@@ -10,7 +10,8 @@`, with the number of its first line before and after.
_HUNK = re.compile(r"@@ -(\d{1,12})(?:,\d+)? \+(\d{1,12})(?:,\d+)? @@", re.ASCII)
_TEST = re.compile(r"(^|/)(tests?|spec|__tests__|testdata|fixtures)/|(^|/)test_|[._](test|spec)\.")
_PROSE_OR_DATA = re.compile(r"\.(md|rst|txt|csv|tsv|jsonl?|po)$")


class Kind(IntEnum):
    """Kinds of changed file, in the order in which a reviewer reads them."""

    SOURCE = 0
    TEST = 1
    PROSE_OR_DATA = 2
    REMOVED = 3
    GENERATED = 4


class Line(NamedTuple):
    hunk: int
    old: int | None  # None for an added line
    new: int | None  # None for a removed line
    text: str


def lines(patch: str) -> list[Line]:
    """The lines of one file's patch, with their numbers before and after."""
    found = []
    hunk = old = new = 0
    for row in patch.split("\n"):  # not splitlines: a form feed does not end a line for git
        if header := _HUNK.match(row):
            hunk += 1
            old = int(header[1])
            new = int(header[2])
        elif not hunk:
            continue
        elif row.startswith("+"):
            found.append(Line(hunk, None, new, row[1:]))
            new += 1
        elif row.startswith("-"):
            found.append(Line(hunk, old, None, row[1:]))
            old += 1
        elif row.startswith(" "):
            found.append(Line(hunk, old, new, row[1:]))
            old += 1
            new += 1
    return found


def commentable(patch: str, side: Side, first: int, last: int) -> bool:
    """Whether GitHub takes a comment on these lines: both ends must be in one hunk."""
    hunks = {(line.new if side == "RIGHT" else line.old): line.hunk for line in lines(patch)}
    return first <= last and first in hunks and hunks[first] == hunks.get(last)


def numbered(patch: str) -> str:
    """A patch with each line's number in front, since models miscount from hunk headers."""
    rows = []
    hunk = 1
    for line in lines(patch):
        if line.hunk != hunk:
            rows.append("...")
        rows.append(numbered_row(line))
        hunk = line.hunk
    return "\n".join(rows)


def numbered_row(line: Line) -> str:
    if line.old is None:
        return f"{line.new}+{line.text}"
    return f"{line.old}-{line.text}" if line.new is None else f"{line.new} {line.text}"


def reading_order(file: dict[str, Any]) -> Kind:
    path = file["filename"]
    if kind_of(path) == FileKind.BORROWED:
        return Kind.GENERATED
    if file["status"] == "removed":
        return Kind.REMOVED
    if _PROSE_OR_DATA.search(path):
        return Kind.PROSE_OR_DATA
    return Kind.TEST if _TEST.search(path) else Kind.SOURCE


def file_pages(files: list[dict[str, Any]], budget: int = PATCH_BUDGET) -> list[list[dict[str, Any]]]:
    """Changed files in reading order, in pages of about `budget` characters. A long patch comes in parts."""
    pages: list[list[dict[str, Any]]] = [[]]
    used = 0
    for file in sorted(files, key=reading_order):
        for entry in _entries(file, budget // 2):
            size = len(entry.get("patch", "")) + len(entry["path"]) + _ENTRY_OVERHEAD
            if pages[-1] and used + size > budget:
                pages.append([])
                used = 0
            used += size
            pages[-1].append(entry)
    return pages


def _entries(file: dict[str, Any], size: int) -> list[dict[str, Any]]:
    """An entry for each part of the file's patch."""
    heading = {"path": file["filename"], "change": f"{file['status']} +{file['additions']} -{file['deletions']}"}
    if file.get("previous_filename"):
        heading["was"] = file["previous_filename"]
    parts = _parts(file.get("patch") or "", size)
    entries = []
    for index, part in enumerate(parts, 1):
        entry = dict(heading)
        if part:
            entry["patch"] = part
        else:
            entry["no_patch"] = "Binary, too large, or only renamed."
        if len(parts) > 1:
            entry["part"] = f"{index} of {len(parts)}"
        entries.append(entry)
    return entries


def _parts(patch: str, size: int) -> list[str]:
    parts: list[list[str]] = [[]]
    used = 0
    for row in numbered(redact_lines(patch)).split("\n"):
        if len(row) > _LONGEST_LINE:
            row = clip(row, _LONGEST_LINE)
        if used + len(row) > size:
            parts.append([])
            used = 0
        parts[-1].append(row)
        used += len(row) + 1
    return ["\n".join(part) for part in parts]
