"""A file's score adds four signals, and counts for less if the file is not source, or only declares things.

The signals are: the report's words in the file, its title's words in the path, its names being defined there, and the
report naming the file.
"""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Literal

from core.tools.file_kinds import FileKind
from core.tools.locate.clues import Clues
from core.tools.locate.index import File, Index

Scores = dict[int, float]  # by the number of a file

_BY_KIND = {
    FileKind.SOURCE: 1.0,
    FileKind.SETTINGS: 0.5,
    FileKind.TEST: 0.3,
    FileKind.DOCS: 0.3,
    FileKind.BORROWED: 0.3,
}
# These name much of what the code does, and are seldom where it goes wrong.
_DECLARATIONS = (".h", ".pyi", ".d.cts", ".d.mts")
_OF_DECLARATIONS = 0.7
_LESSER_SIGNAL = 0.5  # the weight of each signal but the first
# Parts of paths that are compared with the places in one report, which is a second or two of work. A report may repeat
# a name such as `index` thousands of times, and as many files may have it.
_MOST_COMPARED = 5_000_000
_SEPARATOR = re.compile(r"[/\\.]+|::")


def rank(index: Index, clues: Clues, most: int) -> list[str]:
    """Paths, the likeliest first. A file that no clue leads to is left out."""
    files = index.files()
    signals = [
        (1.0, _scaled(_bm25(index, "contents", clues.phrases), files)),
        (_LESSER_SIGNAL, _scaled(_bm25(index, "paths", clues.path_phrases), files)),
        (_LESSER_SIGNAL, _scaled(_definitions(index, clues.names), files, at_least=1)),
        (_LESSER_SIGNAL, _named(files, clues.places)),
    ]
    totals: Scores = defaultdict(float)
    for weight, scores in signals:
        for number, score in scores.items():
            totals[number] += weight * score * _weight_of(files[number])
    best_first = sorted(totals, key=lambda number: (-totals[number], files[number].path))
    return [files[number].path for number in best_first[:most]]


def _weight_of(file: File) -> float:
    weight = _BY_KIND[file.kind]
    return weight * _OF_DECLARATIONS if file.path.endswith(_DECLARATIONS) else weight


def _scaled(scores: Scores, files: Mapping[int, File], at_least: float = 0) -> Scores:
    """So that the best file has 1 once its kind is counted, unless its score is below `at_least`."""
    best = max((score * _BY_KIND[files[number].kind] for number, score in scores.items()), default=0)
    return {number: score / max(best, at_least) for number, score in scores.items() if score}


def _bm25(index: Index, table: Literal["contents", "paths"], phrases: Mapping[str, float]) -> Scores:
    scores: Scores = defaultdict(float)
    for phrase, weight in phrases.items():
        for number, score in index.scores(table, phrase):
            scores[number] += weight * score
    return scores


def _definitions(index: Index, names: Mapping[str, float]) -> Scores:
    """The files that define a name share its weight."""
    scores: Scores = defaultdict(float)
    for name, weight in names.items():
        defining = index.defining(name)
        for number in defining:
            scores[number] += weight / len(defining)
    return scores


def _named(files: Mapping[int, File], places: Iterable[str]) -> Scores:
    """The files that a path, a link, a stack frame or a module's name stands for. The more, the less each counts."""
    by_name: dict[str, list[tuple[int, list[str]]]] = defaultdict(list)
    for number, file in files.items():
        path = file.path.lower()
        name = _SEPARATOR.split(path.rpartition("/")[2].lstrip("."))[0]
        by_name[name].append((number, _SEPARATOR.split(path)))
    cost_of = {name: sum(len(parts) for _, parts in namesakes) for name, namesakes in by_name.items()}
    room = _MOST_COMPARED
    scores: Scores = defaultdict(float)
    for place in places:
        written = _SEPARATOR.split(place.lower())
        cost = sum(cost_of.get(part, 0) for part in written)
        if cost > room:
            continue
        room -= cost
        fits: dict[int, int] = defaultdict(int)
        for at, part in enumerate(written):
            for number, parts in by_name.get(part, ()):
                fits[number] = max(fits[number], _parts_in_common(written, at, parts))
        longest = max(fits.values(), default=0)
        best = [number for number, fit in fits.items() if fit == longest > 1]
        for number in best:
            scores[number] = max(scores[number], 1 / len(best))
    spread = math.sqrt(max(1, sum(scores.values())))
    return {number: score / spread for number, score in scores.items()}


def _parts_in_common(written: list[str], at: int, parts: list[str]) -> int:
    """How many parts in a row are the same, around the file's name at `written[at]`: folders, and its extension."""
    name_at = len(parts) - 1 - parts[::-1].index(written[at])
    before = written[max(at - name_at, 0) : at]
    folders = _same_start(before[::-1], parts[:name_at][::-1])
    return folders + _same_start(written[at : at + len(parts)], parts[name_at:])


def _same_start(one: list[str], other: list[str]) -> int:
    count = 0
    for mine, theirs in zip(one, other, strict=False):
        if mine != theirs:
            break
        count += 1
    return count
