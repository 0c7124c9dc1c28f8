"""The files that a request, or a stack trace in its report, names: which they are, and which lines to read first."""

import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace

from core.domain.call import Call
from core.domain.request import Request
from core.errors import Problem
from core.tools.code import commit_to_read, snapshot_at
from core.tools.context import Context
from core.tools.file_kinds import FileKind, kind_of
from core.tools.locate.definitions import definition_lines
from core.tools.snapshots.archive import NoSnapshot
from core.workers import likely_files
from core.workers.routing.presets import Route

MOST_FILES = 3
AROUND = 50  # lines on each side of one that is named
_MOST_PLACES = 200  # that are looked for in the repository

_PLACE = re.compile(
    r"""
    (?: \bline\ (?P<line_before>\d{1,7})\ (?:of|in)\ `? )?
    (?<![\w./\\@-]) (?P<path> [\w./\\@-]{1,300} \.[a-z]\w{0,9} ) (?![\w/\\-]|\.\w)
    (?:
        (?: (?P<python>",\ line\ ) | : | \#L | :line\  | \( | `?,?\ (?:at\ |on\ )?line\  )
        (?P<line>\d{1,7}) (?: ,\ in\ (?P<function>\w{1,80}) )?
    |   (?!\()  # a call, such as `cart.total()`
    )
    """,
    re.VERBOSE,
)


@dataclass(frozen=True)
class Place:
    path: str
    line: int | None = None
    function: str | None = None  # that the line is said to be in


def reads(context: Context, route: Route) -> list[Call]:
    if "get_file_content" not in route.tools:
        return []
    places = places_in(context.request.text)
    if _starts_from_the_report(context.request, route):
        _, body = likely_files.report(context)
        places += places_in(body)
    if places and likely_files.needs_code(context.request.text, route):
        with suppress(NoSnapshot, Problem):
            return [_read(place) for place in _found_in_the_snapshot(context, places)]
    relative = [place for place in places if not place.path.startswith("/")]  # only those can be read as written
    return [_read(place) for place in _first_files(relative)]


def _starts_from_the_report(request: Request, route: Route) -> bool:
    """A fix does, and a question about the code that points at the issue. A pull request has its diff instead."""
    if request.thread and request.thread.kind == "pull":
        return False
    is_about_the_issue = likely_files.needs_code(request.text, route) and likely_files.points_at_a_thread(request.text)
    return "pr-author" in route.presets or is_about_the_issue


def _found_in_the_snapshot(context: Context, places: list[Place]) -> list[Place]:
    with snapshot_at(context, commit_to_read(context)) as snapshot:
        paths = [*snapshot.paths(), *snapshot.left_out()]
        chosen = _first_files(resolved(places[:_MOST_PLACES], paths))
        return [as_of_now(place, snapshot.text(place.path) or "") for place in chosen]


def places_in(text: str) -> list[Place]:
    """Those with a line come first, and the innermost frame of a stack trace before its callers."""
    from_python = []
    with_a_line = []
    others = []
    for found in _PLACE.finditer(text):
        path = found["path"].replace("\\", "/").removeprefix("./")
        line = found["line"] or found["line_before"]
        if found["python"]:
            from_python.append(Place(path, int(line), found["function"]))
        elif line:
            with_a_line.append(Place(path, int(line), found["function"]))
        else:
            others.append(Place(path))
    return [*reversed(from_python), *with_a_line, *others]  # Python alone prints the innermost last


def resolved(places: Iterable[Place], paths: Collection[str]) -> list[Place]:
    """With the repository's own paths, for those that stand for exactly one of them."""
    by_name: dict[str, list[str]] = {}
    for path in paths:
        by_name.setdefault(path.rpartition("/")[2], []).append(path)
    found = []
    for place in places:
        namesakes = by_name.get(place.path.rpartition("/")[2], [])
        fits = {path: _fit(place.path, path) for path in namesakes}
        best_fit = max(fits.values(), default=0)
        best = [place.path] if place.path in fits else [path for path in fits if fits[path] == best_fit]
        if best_fit and len(best) == 1:
            found.append(replace(place, path=best[0]))
    return found


def as_of_now(place: Place, text: str) -> Place:
    """A stack trace is often of an older version. If its line is no longer in its function, go by the function."""
    if not place.line or not place.function:
        return place
    said = place.line
    definitions = list(definition_lines(text))
    names_above = [name for name, line in definitions if line <= said]
    starts = [line for name, line in definitions if name == place.function]
    if not starts or names_above[-1:] == [place.function]:
        return place
    return replace(place, line=min(starts, key=lambda start: abs(start - said)))


def _fit(written: str, path: str) -> int:
    """How many of their last parts two paths share.

    The file's name alone is enough only if one of the paths has no folder, and the written one is not a library's.
    """
    written_parts = written.split("/")
    parts = path.split("/")
    shorter = min(len(written_parts), len(parts))
    alike = 0
    while alike < shorter and written_parts[-1 - alike] == parts[-1 - alike]:
        alike += 1
    is_whole = alike == shorter and kind_of(written) is not FileKind.BORROWED
    return alike if alike > 1 or is_whole else 0


def _first_files(places: Iterable[Place]) -> list[Place]:
    """In the order of their first mention, each with the first line that is given for it."""
    chosen: dict[str, Place] = {}
    for place in places:
        if place.path not in chosen or not chosen[place.path].line:
            chosen[place.path] = place
    return list(chosen.values())[:MOST_FILES]


def _read(place: Place) -> Call:
    if not place.line:
        return Call("get_file_content", {"path": place.path})
    lines = {"start_line": max(place.line - AROUND, 1), "end_line": place.line + AROUND}
    return Call("get_file_content", {"path": place.path, **lines})
