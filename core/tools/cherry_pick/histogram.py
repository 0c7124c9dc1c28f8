"""Which lines differ between two texts, by the histogram method that Git uses when it merges.

A repeated line can be matched in several ways, and the choice decides where a merge puts a change. difflib and
libgit2 choose differently from Git, and so now and then merge to another text.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

MOST_REPEATS = 64  # a line that occurs more often is no anchor
MOST_STEPS = 20_000_000  # lines looked at for all the files of one merge, which is under ten seconds' work

Lines = Sequence[bytes]


class TooIntricate(Exception):
    """The texts differ in too many places to compare in reasonable time."""


@dataclass
class Effort:
    """Counts the work of several comparisons. Unlike a clock, it gives the same verdict at every try."""

    steps: int = 0

    def spend(self, steps: int) -> None:
        self.steps += steps
        if self.steps > MOST_STEPS:
            raise TooIntricate


class Hunk(NamedTuple):
    """A stretch of the old text, and the stretch of the new text that stands for it. Either may be empty."""

    old: range
    new: range


def hunks(old: Lines, new: Lines, effort: Effort) -> list[Hunk]:
    """The changes in order. At least one unchanged line lies between any two."""
    removed, added = _Comparison(old, new, effort).changed_lines()
    _slide(old, removed, added)
    _slide(new, added, removed)
    pairs = zip(_gaps(removed), _gaps(added), strict=True)
    return [Hunk(gone, put) for gone, put in pairs if gone or put]


@dataclass
class _Comparison:
    old: Lines
    new: Lines
    effort: Effort

    def changed_lines(self) -> tuple[list[bool], list[bool]]:
        """Keeps the best common stretch, and then does the same with what lies before it and after it."""
        removed = [True] * len(self.old)
        added = [True] * len(self.new)
        waiting = [Hunk(range(len(self.old)), range(len(self.new)))]
        while waiting:
            part = waiting.pop()
            if kept := self._best_common_stretch(part):
                removed[kept.old.start : kept.old.stop] = [False] * len(kept.old)
                added[kept.new.start : kept.new.stop] = [False] * len(kept.new)
                waiting.append(Hunk(range(part.old.start, kept.old.start), range(part.new.start, kept.new.start)))
                waiting.append(Hunk(range(kept.old.stop, part.old.stop), range(kept.new.stop, part.new.stop)))
        return removed, added

    def _best_common_stretch(self, part: Hunk) -> Hunk | None:
        """A stretch beats the best so far if it is longer, or holds a rarer line."""
        self.effort.spend(len(part.old) + len(part.new))
        places: dict[bytes, list[int]] = defaultdict(list)
        for at in part.old:
            places[self.old[at]].append(at)
        best = None
        fewest = MOST_REPEATS + 1
        new_at = part.new.start
        while new_at < part.new.stop:
            anchors = places.get(self.new[new_at], [])
            following = new_at + 1
            covered = 0
            for old_at in anchors if len(anchors) <= fewest else []:
                if old_at < covered:
                    continue
                stretch = self._grown(old_at, new_at, part)
                repeats = min(len(places[self.old[at]]) for at in stretch.old)
                if repeats < fewest or len(stretch.old) > (len(best.old) if best else 1):
                    best = stretch
                    fewest = repeats
                covered = stretch.old.stop
                following = max(following, stretch.new.stop)
            new_at = following
        # With only very common lines to go by, the whole part counts as changed. That errs towards a conflict.
        return best if fewest <= MOST_REPEATS else None

    def _grown(self, old_at: int, new_at: int, part: Hunk) -> Hunk:
        """The common stretch around two equal lines."""
        room_before = min(old_at - part.old.start, new_at - part.new.start)
        room_after = min(part.old.stop - old_at, part.new.stop - new_at)
        before = 0
        while before < room_before and self.old[old_at - before - 1] == self.new[new_at - before - 1]:
            before += 1
        after = 1
        while after < room_after and self.old[old_at + after] == self.new[new_at + after]:
            after += 1
        self.effort.spend(before + after)
        return Hunk(range(old_at - before, old_at + after), range(new_at - before, new_at + after))


def _gaps(changed: list[bool]) -> list[range]:
    """The changed lines before each unchanged one, and after the last. Both texts have as many gaps."""
    gaps = []
    start = 0
    for at, is_changed in enumerate([*changed, False]):
        if not is_changed:
            gaps.append(range(start, at))
            start = at + 1
    return gaps


@dataclass
class _Block:
    """Changed lines in a row. They can slide by one where the line that they take in equals the one they give up."""

    lines: Lines
    changed: list[bool]
    start: int = 0
    stop: int = 0
    gap: int = 0  # how many unchanged lines come before it

    def join_neighbours(self) -> None:
        while self.start > 0 and self.changed[self.start - 1]:
            self.start -= 1
        while self.stop < len(self.lines) and self.changed[self.stop]:
            self.stop += 1

    def slide_up(self) -> bool:
        if self.start == 0 or self.lines[self.start - 1] != self.lines[self.stop - 1]:
            return False
        self._move(-1, taken=self.start - 1, given_up=self.stop - 1)
        return True

    def slide_down(self) -> bool:
        if self.stop == len(self.lines) or self.lines[self.start] != self.lines[self.stop]:
            return False
        self._move(1, taken=self.stop, given_up=self.start)
        return True

    def _move(self, by: int, taken: int, given_up: int) -> None:
        self.changed[taken] = True
        self.changed[given_up] = False
        self.start += by
        self.stop += by
        self.gap += by
        self.join_neighbours()


def _slide(lines: Lines, changed: list[bool], changed_opposite: list[bool]) -> None:
    """Give each block of changed lines the place that Git gives it."""
    opposite = _gaps(changed_opposite)
    block = _Block(lines, changed)
    while block.start < len(lines):
        block.join_neighbours()
        if block.stop > block.start:
            _settle(block, opposite)
        block = _Block(lines, changed, start=block.stop + 1, stop=block.stop + 1, gap=block.gap + 1)


def _settle(block: _Block, opposite: list[range]) -> None:
    """A block joins all that it can reach. It ends at the lowest place that faces a change, or else at the lowest."""
    size = 0
    top = block.gap
    while size != block.stop - block.start:
        size = block.stop - block.start
        while block.slide_up():
            pass
        top = block.gap
        while block.slide_down():
            pass
    if any(opposite[top : block.gap + 1]):
        while not opposite[block.gap]:
            block.slide_up()
