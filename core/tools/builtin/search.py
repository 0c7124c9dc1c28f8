"""Searches, confined to the repository twice over: in the query, and in the results."""

import re
import time
from collections.abc import Callable
from contextlib import suppress
from itertools import chain
from typing import Annotated, Any

from pydantic import Field

from core.errors import Problem
from core.text.path_patterns import is_too_wide, selects_path
from core.tools.arguments import Page, Ref, invalid
from core.tools.builtin.repository import Path, tidy
from core.tools.code import changes_left_out, commit_to_read, default_commit, snapshot_at
from core.tools.context import Context
from core.tools.declare import Read
from core.tools.file_kinds import kind_of
from core.tools.shape import PAGE, listing, paged, pick
from core.tools.snapshots.archive import NoSnapshot
from core.tools.snapshots.search import Found, Lines, Pattern, compiled, search, with_neighbours
from core.tools.snapshots.snapshot import Snapshot
from core.tools.threads import is_here, issue_line
from core.tools.windows import numbered

LONGEST_SEARCH = 5.0  # seconds in a snapshot
_LINES_SHOWN = 60  # on one page, whose files share them
_MOST_AROUND = 5  # lines on each side of a match
_UNSEARCHED_NAMED = 5

Query = Annotated[str, Field(min_length=1, max_length=256)]

# A qualifier that could widen a search, such as `repo:other/name` or `-org:"x"`.
_SCOPE = re.compile(r"""-?\b(?:repo|org|user|owner|enterprise):(?:"[^"]*"|[^\s()]*)""", re.IGNORECASE)
# Models often write a pattern without saying so. Such a query is tried as one, if no line holds it as it is.
_LIKE_A_PATTERN = re.compile(r"\\[^\\]|\.[*+]|[\w)]\|[\w(]|^\^|\$$|\][*+]")
_KIND = re.compile(r"\b(?:is|type):(?:issue|pr|pull-request)\b", re.IGNORECASE)


def confined(context: Context, query: str) -> str:
    """The query for this repository alone. Taking one qualifier out can form another, hence the loop."""
    while _SCOPE.search(query):
        query = _SCOPE.sub(" ", query)
    return " ".join([f"repo:{context.repository.name}", *query.split()])


class SearchCode(Read):
    """Find the lines that hold a text or, with regex, fit an RE2 pattern. Ignores case. path is a file, folder or glob.
    ref is as for get_file_content. Few matches come with nearby lines."""

    permissions = ("contents",)
    query: Query
    regex: bool = False
    path: Path = ""
    ref: Ref | None = None
    page: Page = 1

    def read(self, context: Context) -> Any:
        if is_too_wide(self.path):
            raise invalid("path has too many alternatives.", "Give a simpler glob.")
        if "\n" in self.query:
            raise invalid("A match lies within one line.", "Search for one line of it.")
        pattern = compiled(self.query, self.regex)
        commit = commit_to_read(context, self.ref)
        try:
            with snapshot_at(context, commit) as snapshot:
                return self.in_snapshot(snapshot, changes_left_out(context, commit, snapshot), pattern)
        except NoSnapshot as cause:
            result = self.on_github(context)
            if self.regex or commit != default_commit(context):
                result["note"] = f"There is no snapshot: {cause}. GitHub searched the default branch, for words only."
            return result

    def in_snapshot(self, snapshot: Snapshot, fetched: dict[str, str], pattern: Pattern) -> dict[str, Any]:
        """`fetched` has files that the snapshot lacks."""
        deadline = time.monotonic() + LONGEST_SEARCH

        def look_for(pattern: Pattern) -> Found:
            files = chain(fetched.items(), snapshot.files())
            return search(files, self.covers, pattern, self.page * PAGE, deadline)

        found = look_for(pattern)
        if not (found.files or found.timed_out or self.regex) and _LIKE_A_PATTERN.search(self.query):
            with suppress(Problem):  # it was plain text after all
                found = look_for(compiled(self.query, is_pattern=True))
        on_this_page = dict(list(found.files.items())[(self.page - 1) * PAGE :])
        items = _items(on_this_page, lambda path: fetched.get(path) or snapshot.text(path) or "")
        result = paged(items, self.page, found.has_more)
        if len(items) > 1 and any("more_lines" in item for item in items):
            result["note"] = "For more of one file's lines, search with its path."
        if self.path and not found.files_read:
            result["note"] = "No file that can be searched fits that path, so nothing was searched."
        if found.timed_out:
            result["note"] = "The search ran out of time before the last file. Give a path, or a simpler pattern."
            return result
        unsearched = [path for path in snapshot.left_out() if path not in fetched and self.covers(path)]
        if unsearched:
            unsearched.sort(key=kind_of)
            result["not_searched"] = {"total": len(unsearched), "such_as": unsearched[:_UNSEARCHED_NAMED]}
        return result

    def on_github(self, context: Context) -> dict[str, Any]:
        url = context.api.url("/search/code", q=confined(context, self.query), per_page=PAGE, page=self.page)
        response = context.api.call("GET", url, accept="application/vnd.github.text-match+json")
        ours = [hit for hit in response.json()["items"] if hit["repository"]["id"] == context.repository.id]
        items = [pick(hit, "path matches=text_matches.fragment") for hit in ours if self.covers(hit["path"])]
        return paged(items, self.page, more=bool(response.linked("next")))

    def covers(self, path: str) -> bool:
        """A name with no folder is also looked for in every folder, and one with brackets is also taken as it is."""
        wanted = tidy(self.path)
        if wanted in ("", ".") or f"{path}/".startswith(f"{wanted}/"):
            return True
        return selects_path([wanted], path) or path.endswith(f"/{wanted}")


def _items(files: dict[str, Lines], text_of: Callable[[str], str]) -> list[dict[str, Any]]:
    """The files share a page's lines. What their matches leave goes to the lines around those, to save a read."""
    if not files:
        return []
    lines_a_file = _LINES_SHOWN // len(files)
    lines_a_match = _LINES_SHOWN // sum(map(len, files.values()))
    around = min((lines_a_match - 1) // 2, _MOST_AROUND)
    items = []
    for path, matches in files.items():
        item: dict[str, Any] = {"path": path}
        shown = matches[:lines_a_file]
        if around > 0:
            item["matches_at"] = [number for number, _ in matches]
            shown = with_neighbours(text_of(path), matches, around)
        elif len(matches) > lines_a_file:
            item["more_lines"] = len(matches) - lines_a_file
        item["lines"] = [numbered(number, line) for number, line in shown]
        items.append(item)
    return items


class SearchIssues(Read):
    """Search issues, or with is:pr pull requests, in GitHub's syntax."""

    permissions = ("issues", "pull_requests")
    query: Query
    page: Page = 1

    def read(self, context: Context) -> Any:
        def line(issue: dict[str, Any]) -> Any:
            return issue_line(context, issue) if is_here(context, issue) else None

        query = confined(context, self.query if _KIND.search(self.query) else f"is:issue {self.query}")
        return listing(context, line, "/search/issues", under="items", page=self.page, q=query)
