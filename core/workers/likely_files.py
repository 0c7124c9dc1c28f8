"""For a question about the code, or a fix: the files that it is likeliest to be about, for the first prompt."""

import re
import sqlite3
from collections.abc import Mapping
from contextlib import closing, suppress

from core.errors import Problem
from core.text.invisible import reveal
from core.text.references import named_numbers
from core.text.secrets import redact
from core.tools.code import commit_to_read, snapshot_at
from core.tools.context import Context
from core.tools.file_kinds import FileKind, kind_of
from core.tools.locate import index
from core.tools.locate.clues import Clues, clues_in, words_in
from core.tools.locate.definitions import definition_lines
from core.tools.locate.ranking import rank
from core.tools.snapshots.archive import NoSnapshot
from core.tools.snapshots.snapshot import Snapshot
from core.workers.routing.presets import Route

SOURCE = "the likeliest files, guessed by matching words, with the line of each definition that may matter"
MOST_FILES = 8
_BY_REQUEST_ALONE = 4  # of those, where the request has a subject of its own
_LOOKED_THROUGH = 100  # of the ranking, for a test
_MOST_DEFINITIONS = 5  # of one file

_PRESETS = {"repo-explorer", "pr-author", "maintainer"}
_ABOUT_CODE = re.compile(
    r"(?i:\b(?:code|codebase|source|functions?|class(?:es)?|methods?|modules?|files?|fix|implement\w*|refactor|rename"
    r"|tests?|defined|handled?s?|caus(?:es?|ing)|where)\b)"
    r"|[a-z]_[a-z]|\w\(\)|\w\w\.[a-z]{1,5}\b"  # an identifier, a call, a file's name
)
_ABOUT_THE_TRACKER = re.compile(
    r"\b(?:summar\w+|recap|tl;?dr|translate|threads?|discussions?|comments?|issues|pull requests|prs|duplicates?"
    r"|labels?|milestones?|assign\w*|who|branch(?:es)?|rebase|merged?|releases?|commits|status|stars"
    r"|issue about|changed since)\b",
    re.IGNORECASE,
)
_POINTS_AT_A_THREAD = re.compile(r"\b(?:this|it|that|here|above|issue|bug)\b|#\d", re.IGNORECASE)


def find(context: Context, route: Route) -> dict[str, str]:
    """Each file's line in the list, by its path, likeliest first. Nothing, if there can be no snapshot."""
    if not needs_code(context.request.text, route):
        return {}
    try:
        with snapshot_at(context, commit_to_read(context)) as snapshot:
            return _ranked_lines(context, snapshot, with_a_test="pr-author" in route.presets)
    except (NoSnapshot, Problem):
        return {}


def for_prompt(found: Mapping[str, str]) -> dict[str, str]:
    """The list, under the name that the prompt gives as its source."""
    return {SOURCE: reveal(redact("\n".join(found.values())))} if found else {}


def needs_code(text: str, route: Route) -> bool:
    """A wrong no costs the model one search, and a wrong yes costs a download."""
    if _PRESETS.isdisjoint(route.presets) or not {"get_file_content", "search_code"}.issubset(route.tools):
        return False
    if _ABOUT_CODE.search(text):
        return True
    return route.note.action != "answer_directly" and not _ABOUT_THE_TRACKER.search(text)


def _ranked_lines(context: Context, snapshot: Snapshot, with_a_test: bool) -> dict[str, str]:
    """Tests rank low, but a fix needs one to add to."""
    assert context.snapshots is not None
    request = context.request
    title, body = report(context)
    clues = clues_in(f"{title}\n{request.text}", body)
    file = snapshot.file.with_suffix(index.SUFFIX)
    context.snapshots.ensure(file, lambda draft: index.write(draft, snapshot), context.begun_at)
    try:
        with closing(index.Index(file)) as indexed:
            paths = rank(indexed, clues, _LOOKED_THROUGH)
            if not points_at_a_thread(request.text):
                paths = [*rank(indexed, clues_in(request.text, ""), _BY_REQUEST_ALONE), *paths]
    except sqlite3.Error:  # it was deleted a moment ago, or the disk has damaged it
        context.snapshots.discard(file)
        return {}
    chosen = list(dict.fromkeys(paths))[:MOST_FILES]
    test = next((path for path in paths if kind_of(path) is FileKind.TEST), None)
    if with_a_test and test and test not in chosen:
        chosen[-1] = test
    return {path: _line(path, snapshot.text(path) or "", clues) for path in chosen}


def points_at_a_thread(text: str) -> bool:
    return bool(_POINTS_AT_A_THREAD.search(text))


def report(context: Context) -> tuple[str, str]:
    """The title and body of the one other issue that the request names, or else of its own thread."""
    request = context.request
    others = named_numbers(request.text, request.repository.name) - {request.number}
    if len(others) == 1:
        with suppress(Problem):
            issue = context.seen_issue(min(others))
            return issue["title"], issue["body"] or ""
    return (request.thread.title, request.thread.body) if request.thread else ("", "")


def _line(path: str, text: str, clues: Clues) -> str:
    """As in `src/tax.py (80 lines): with_tax 12, RATE 3`."""

    def weight(name: str) -> float:
        words = words_in(name)
        return clues.names.get(name, 0) + sum(clues.phrases.get(word, 0) for word in words) / (len(words) + 1)

    heaviest_first = sorted(definition_lines(text), key=lambda definition: -weight(definition[0]))
    shown = [f"{name} {number}" for name, number in heaviest_first[:_MOST_DEFINITIONS] if weight(name)]
    length = text.removesuffix("\n").count("\n") + 1
    return f"{path} ({length} lines): {', '.join(shown)}".removesuffix(": ")
