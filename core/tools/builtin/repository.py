"""The repository and its files."""

from base64 import b64decode
from typing import Annotated, Any

from pydantic import Field

from core.github.roles import live_role
from core.text.outbound import code
from core.tools.arguments import Id, Name, Page, Ref, invalid
from core.tools.code import cached_text, commit_to_read
from core.tools.context import Context
from core.tools.declare import Read
from core.tools.shape import paged, pick
from core.tools.snapshots.snapshot import as_read
from core.tools.windows import window

Path = Annotated[str, Field(max_length=1000)]

FILE_LIMIT = 10_000_000  # bytes
ENTRIES = 500  # of a tree in one result


def tidy(path: str) -> str:
    return path.removeprefix("./").strip("/")


def text_file(context: Context, path: str, ref: str | None) -> str:
    return text_of(context, path, context.api.get("contents/{path}", path, ref=ref))


def file_text(context: Context, path: str, ref: str | None = None) -> str:
    """The whole file as a model reads it, but not yet redacted. Without a ref, at the commit that matters."""
    commit = commit_to_read(context, ref)
    text = cached_text(context, path, commit)
    return as_read(text_file(context, path, commit)) if text is None else text


def text_of(context: Context, path: str, entry: Any) -> str:
    """The text of an answer from the contents API, which leaves out content above 1 MB."""
    if isinstance(entry, list) or entry["type"] != "file":
        raise invalid(f"{code(path)} is not a file.", "List a folder with get_repository_tree.")
    if entry["size"] > FILE_LIMIT:
        raise invalid(f"{code(path)} is larger than {FILE_LIMIT:,} bytes.", "Leave it out.")
    content = entry["content"]
    if not content and entry["size"]:
        content = context.api.get("git/blobs/{}", entry["sha"])["content"]
    try:
        return b64decode(content or "").decode()
    except UnicodeDecodeError:
        raise invalid(f"{code(path)} is not UTF-8 text.", "Leave it out.") from None


class GetRepository(Read):
    """Get the repository's details."""

    def read(self, context: Context) -> Any:
        shown = "full_name description default_branch private archived language topics license.spdx_id stargazers_count"
        return pick(context.api.get(""), f"{shown} forks_count open_issues_count has_discussions pushed_at")


class GetFileContent(Read):
    """Read 150 lines of a file, or up to 500 with end_line. The `12|` before each is not in the file. ref is a branch,
    tag or commit; by default this pull request's head, or else the default branch."""

    permissions = ("contents",)
    path: Path
    ref: Ref | None = None
    start_line: Id = 1
    end_line: Id | None = None

    def read(self, context: Context) -> Any:
        return window(file_text(context, tidy(self.path), self.ref), self.start_line, self.end_line)


class GetRepositoryTree(Read):
    """List the files under a folder."""

    permissions = ("contents",)
    path: Path = ""
    ref: Ref | None = None
    page: Page = 1

    def read(self, context: Context) -> Any:
        api = context.api
        folder = tidy(f"{self.path}/")
        ref = self.ref or commit_to_read(context)
        tree = api.get("git/trees/{path}", ref, recursive=1)
        entries = [each for each in tree["tree"] if each["type"] != "tree"]
        if tree["truncated"]:  # past 100,000 entries, go one level at a time
            level = api.get("contents/{path}", folder, ref=ref) if folder else api.get("contents", ref=ref)
            entries = level if isinstance(level, list) else []
        paths = [f"{each['path']}/" if each["type"] == "dir" else each["path"] for each in entries]
        if folder:
            paths = [path for path in paths if path.startswith(f"{folder}/")]
        paths.sort(key=lambda path: path.count("/"))  # the first page has what is nearest the top
        if not paths:
            raise invalid(f"There is no folder {code(folder)}.", "Leave out path to list the whole repository.")
        end = self.page * ENTRIES
        return {"total": len(paths)} | paged(sorted(paths[end - ENTRIES : end]), self.page, end < len(paths))


class GetCollaboratorPermission(Read):
    """Get a person's role in the repository."""

    login: Name

    def read(self, context: Context) -> Any:
        return {"role": str(live_role(context.api, self.login.removeprefix("@")))}
