"""History: commits, comparisons and blame."""

from typing import Any

from core.tools.arguments import Id, Page, Ref, invalid
from core.tools.builtin.repository import Path, tidy
from core.tools.context import Context
from core.tools.declare import Read
from core.tools.diff import PATCH_BUDGET, file_pages
from core.tools.shape import listing, paged, pick

COMMIT = "sha login=author.login author=commit.author.name date=commit.author.date message=commit.message"
_BLAME = """query($owner: String!, $name: String!, $ref: String!, $path: String!) {
  repository(owner: $owner, name: $name) { object(expression: $ref) { ... on Commit { blame(path: $path) {
    ranges { startingLine endingLine commit { oid committedDate messageHeadline author { name } } } } } } } }"""


def commit_line(commit: dict[str, Any]) -> dict[str, Any]:
    return pick(commit, COMMIT) | pick({"message": commit["commit"]["message"].partition("\n")[0]}, "message", 200)


def _patches(changed: dict[str, Any], page: int) -> dict[str, Any]:
    files = changed.get("files") or []
    pages = file_pages(files, PATCH_BUDGET)
    cut = {"cut": "GitHub lists only the first 300 files."} if len(files) >= 300 else {}
    return paged(pages[page - 1] if page <= len(pages) else [], page, page < len(pages)) | cut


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
        commit = context.query(_BLAME, ref=self.ref or context.repository.default_branch, path=tidy(self.path))[
            "object"
        ]
        if not commit:
            raise invalid("That ref names no commit.", "Give a branch or a commit's id.")
        ranges = [each for each in commit["blame"]["ranges"] if each["endingLine"] >= self.start_line]
        shown = "from=startingLine to=endingLine sha=commit.oid date=commit.committedDate author=commit.author.name"
        more = {"more": f"There is more: ask for start_line {ranges[60]['startingLine']}."} if ranges[60:] else {}
        return {"items": [pick(each, f"{shown} message=commit.messageHeadline") for each in ranges[:60]]} | more


class CompareCommits(Read):
    """Get the commits and patches from base to head."""

    permissions = ("contents",)
    base: Ref
    head: Ref
    page: Page = 1

    def read(self, context: Context) -> Any:
        compared = context.api.get("compare/{path}...{path}", self.base, self.head)
        latest = {"latest_commits": [commit_line(each) for each in compared["commits"][-50:]]} if self.page == 1 else {}
        return pick(compared, "status ahead_by behind_by") | latest | {"files": _patches(compared, self.page)}
