"""What a pull request changes now that it did not change before.

Its patches are compared, and not its commits. So a rebase, a squash or a merge from the base is no change by itself.
"""

from itertools import groupby
from typing import Any

from core.errors import Problem
from core.tools.diff import CONTEXT, counterparts
from core.tools.patches import Line, lines

File = dict[str, Any]  # an entry of GitHub's list of changed files


def since(before: list[File], now: list[File]) -> list[File]:
    """The files whose change differs, each with the part of its patch that does.

    `undone` holds the rows that the earlier patch added or removed, and the present one does not.
    """
    earlier = {file["filename"]: file for file in before}
    differing = []
    for file in now:
        old = earlier.pop(file["filename"], None) or earlier.pop(file.get("previous_filename"), None)
        narrowed = _narrowed(old, file) if old else file
        if narrowed:
            differing.append(narrowed)
    for file in earlier.values():
        undone = [_row(line) for line in lines(file.get("patch") or "") if _is_change(line)]
        emptied = {"status": "no longer changed", "patch": "", "additions": 0, "deletions": 0, "undone": undone}
        differing.append(file | emptied)
    return differing


def _narrowed(before: File, now: File) -> File | None:
    if not (before.get("patch") and now.get("patch")):  # binary, too large, or only renamed
        return None if before["sha"] == now["sha"] else now
    old = lines(before["patch"])
    new = lines(now["patch"])
    try:
        touched, undone = _differences(old, new)
    except Problem:  # too long to compare
        return now
    if not touched:
        return None
    shown = {near for at in touched for near in range(at - CONTEXT, at + CONTEXT + 1)}
    return now | {"patch": _patch(new, shown), "undone": undone}


def _differences(old: list[Line], new: list[Line]) -> tuple[set[int], list[str]]:
    """The places in the new patch where it differs, and the changed rows that only the old one has."""
    old_rows = [_row(line) for line in old]
    new_rows = [_row(line) for line in new]
    pairs = counterparts(old_rows, new_rows)
    same = {origin: at for at, origin in pairs.items() if old_rows[origin] == new_rows[at]}
    lost = {row for origin, row in enumerate(old_rows) if origin not in same}
    # An unchanged line that differs came from the base, unless both patches have it: then a change moved past it.
    unmatched = set(range(len(new))).difference(same.values())
    touched = {at for at in unmatched if _is_change(new[at]) or new_rows[at] in lost}
    undone = []
    place = 0
    for origin, line in enumerate(old):
        place = same.get(origin, place)
        if origin not in same and _is_change(line):
            undone.append(old_rows[origin])
            touched.add(place)
    return touched, undone


def _patch(all_lines: list[Line], shown: set[int]) -> str:
    rows = []
    for (_, is_shown), run in groupby(enumerate(all_lines), key=lambda each: (each[1].hunk, each[0] in shown)):
        if is_shown:
            hunk = [line for _, line in run]
            old = next((line.old for line in hunk if line.old), 0)
            new = next((line.new for line in hunk if line.new), 0)
            rows += [f"@@ -{old} +{new} @@", *map(_row, hunk)]
    return "\n".join(rows)


def _is_change(line: Line) -> bool:
    return line.old is None or line.new is None


def _row(line: Line) -> str:
    if line.old is None:
        return f"+{line.text}"
    return f"-{line.text}" if line.new is None else f" {line.text}"
