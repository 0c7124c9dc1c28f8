"""The repository and its files."""

from base64 import b64decode
from typing import Annotated, Any

from pydantic import Field

from core.github.roles import live_role
from core.text.outbound import code
from core.tools.arguments import Id, Name, Page, Ref, invalid
from core.tools.context import Context
from core.tools.declare import Read
from core.tools.shape import paged, pick, redact_lines

Path = Annotated[str, Field(max_length=1000)]

FILE_LIMIT = 10_000_000  # bytes
WINDOW = 30_000  # characters of a file in one result
ENTRIES = 500  # of a tree in one result


def tidy(path: str) -> str:
    return path.removeprefix("./").strip("/")


def text_file(context: Context, path: str, ref: str | None) -> str:
    return text_of(context, path, context.api.get("contents/{path}", path, ref=ref))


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
    """Read a file at ref, a branch, tag or commit; by default the default branch."""

    permissions = ("contents",)
    path: Path
    ref: Ref | None = None
    start_line: Id = 1

    def read(self, context: Context) -> Any:
        text = text_file(context, tidy(self.path), self.ref).removeprefix("\ufeff").replace("\r\n", "\n")
        lines = redact_lines(text).removesuffix("\n").split("\n")
        if self.start_line > len(lines):
            raise invalid(f"The file has only {len(lines)} lines.", "Give a lower start_line.")
        shown = []
        size = 0
        for line in lines[self.start_line - 1 :]:
            if size > WINDOW:
                break
            shown.append(line if len(line) <= WINDOW else f"{line[:WINDOW]} [the rest of this line is cut]")
            size += len(line) + 1
        last = self.start_line + len(shown) - 1
        more = f". There is more: ask for start_line {last + 1}" if last < len(lines) else ""
        return "\n".join([f"[lines {self.start_line}-{last} of {len(lines)}{more}]", *shown])


class GetRepositoryTree(Read):
    """List the files under a folder."""

    permissions = ("contents",)
    path: Path = ""
    ref: Ref | None = None
    page: Page = 1

    def read(self, context: Context) -> Any:
        api = context.api
        folder = tidy(f"{self.path}/")
        tree = api.get("git/trees/{path}", self.ref or context.repository.default_branch, recursive=1)
        entries = [each for each in tree["tree"] if each["type"] != "tree"]
        if tree["truncated"]:  # past 100,000 entries, go one level at a time
            level = api.get("contents/{path}", folder, ref=self.ref) if folder else api.get("contents", ref=self.ref)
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
