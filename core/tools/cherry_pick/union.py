"""Git's `merge=union`: where two sides conflict, our lines are kept, and theirs follow."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from core.tools.cherry_pick.histogram import Effort, hunks
from core.tools.cherry_pick.line_merge import Part, parts_of

_LONGEST_GAP = 3  # lines. Git makes one conflict of two that have no more than this between them


def merge_by_union(base: bytes, ours: bytes, theirs: bytes, effort: Effort) -> bytes:
    narrowed = _narrowed(parts_of(base, ours, theirs, effort), effort)
    parts = [part for part in narrowed if part.ours or part.theirs or part.is_one_sided]
    runs = [list(run) for _, run in groupby(parts, lambda part: part.is_conflict)]
    merged: list[bytes] = []
    to_follow: list[bytes] = []  # their lines of the conflict at hand
    for index, run in enumerate(runs):
        is_between_conflicts = 0 < index < len(runs) - 1
        if run[0].is_conflict or (is_between_conflicts and _is_short_gap(run)):
            to_follow += [line for part in run for line in part.theirs]
        else:
            merged += to_follow
            to_follow = []
        merged += [line for part in run for line in part.ours]
    if merged and parts[-1].is_conflict and not merged[-1].endswith(b"\n"):
        merged.append(b"\r\n" if base.partition(b"\n")[0].endswith(b"\r") else b"\n")
    return b"".join([*merged, *to_follow])


def _narrowed(parts: Iterable[Part], effort: Effort) -> Iterator[Part]:
    """Lines that both sides of a conflict have are taken out of it."""
    for part in parts:
        if not part.is_conflict:
            yield part
            continue
        done = 0
        for hunk in hunks(part.ours, part.theirs, effort):
            yield Part.shared(part.ours[done : hunk.old.start])
            yield Part(part.ours[hunk.old.start : hunk.old.stop], part.theirs[hunk.new.start : hunk.new.stop])
            done = hunk.old.stop
        yield Part.shared(part.ours[done:])


def _is_short_gap(run: list[Part]) -> bool:
    return sum(len(part.ours) for part in run) <= _LONGEST_GAP and not any(part.is_one_sided for part in run)
