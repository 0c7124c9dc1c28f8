"""History: commits, comparisons and blame."""

from typing import Any

from core.tools.arguments import Id, Page, Ref, invalid
from core.tools.builtin.repository import Path, tidy
from core.tools.context import Context
from core.tools.declare import Read
from core.tools.patches import PATCH_BUDGET, file_pages
from core.tools.shape import listing, paged, pick

COMMIT = "sha login=author.login author=commit.author.name date=commit.author.date message=commit.message"
_MOST_FILES = 300  # that GitHub lists for a commit or a comparison
_LATEST_COMMITS = 50  # of a comparison
_BLAME_RANGES = 60  # in one result
_BLAME_FIELDS = (
    "from=startingLine to=endingLine sha=commit.oid date=commit.committedDate author=commit.author.name "
    "message=commit.messageHeadline"
)
_BLAME = """query($owner: String!, $name: String!, $ref: String!, $path: String!) {
  repository(owner: $owner, name: $name) { object(expression: $ref) { ... on Commit { blame(path: $path) {
    ranges { startingLine endingLine commit { oid committedDate messageHeadline author { name } } } } } } } }"""


def commit_line(commit: dict[str, Any]) -> dict[str, Any]:
    """A commit for a list, with only the first line of its message."""
    subject = commit["commit"]["message"].partition("\n")[0]
    return pick(commit, COMMIT) | pick({"message": subject}, "message", limit=200)


def _patches(changed: dict[str, Any], page: int) -> dict[str, Any]:
    files = changed.get("files") or []
    pages = file_pages(files, PATCH_BUDGET)
    items = pages[page - 1] if page <= len(pages) else []
    result = paged(items, page, more=page < len(pages))
    if len(files) >= _MOST_FILES:
        result["cut"] = f"GitHub lists only the first {_MOST_FILES} files."
    return result


class ListCommits(Read):
    """List commits, newest first."""

    permissions = ("contents",)
    ref: Ref | None = None
    path: Path = ""
    page: Page = 1

    def read(self, context: Context) -> Any:
        return listing(context, commit_line, "commits", page=self.page, sha=self.ref, path=tidy(self.path) or None)


class GetCommit(Read):
    """Get a commit with its patches."""

    permissions = ("contents",)
    ref: Ref
    page: Page = 1

    def read(self, context: Context) -> Any:
        commit = context.api.get("commits/{path}", self.ref)
        return pick(commit, f"{COMMIT} parents.sha", 5_000) | {"files": _patches(commit, self.page)}


class GetBlame(Read):
    """Get the commit that last changed each line of a file."""

    permissions = ("contents",)
    path: Path
    ref: Ref | None = None
    start_line: Id = 1

    def read(self, context: Context) -> Any:
        ref = self.ref or context.repository.default_branch
        commit = context.query(_BLAME, ref=ref, path=tidy(self.path))["object"]
        if not commit:
            raise invalid("That ref names no commit.", "Give a branch or a commit's id.")
        ranges = [each for each in commit["blame"]["ranges"] if each["endingLine"] >= self.start_line]
        result: dict[str, Any] = {"items": [pick(each, _BLAME_FIELDS) for each in ranges[:_BLAME_RANGES]]}
        if len(ranges) > _BLAME_RANGES:
            result["more"] = f"There is more: ask for start_line {ranges[_BLAME_RANGES]['startingLine']}."
        return result


class CompareCommits(Read):
    """Get the commits and patches from base to head."""

    permissions = ("contents",)
    base: Ref
    head: Ref
    page: Page = 1

    def read(self, context: Context) -> Any:
        compared = context.api.get("compare/{path}...{path}", self.base, self.head)
        result = pick(compared, "status ahead_by behind_by")
        if self.page == 1:
            result["latest_commits"] = [commit_line(each) for each in compared["commits"][-_LATEST_COMMITS:]]
        result["files"] = _patches(compared, self.page)
        return result
