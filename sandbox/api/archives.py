"""A commit's files as a `.tar.gz`, behind a signed link, shaped as `git archive` shapes them."""

import io
import tarfile
from fnmatch import fnmatchcase
from typing import Any

from flask import request

from sandbox import git
from sandbox.api.routing import Api, found, repo_route, route
from sandbox.state import Commit, Files, Refusal, Repo


@repo_route("GET /tarball", "contents")
@repo_route("GET /tarball/<path:ref>", "contents")
def get_archive_link(api: Api, ref: str | None = None) -> Any:
    signature = api.hub.issue_code(tarball(api.repo, git.resolve(api.repo, ref)), 300)
    api.headers["Location"] = f"{api.hub.url}/_storage/archives?signature={signature}"
    return None, 302


@route("GET /_storage/archives", "nothing")
def download_archive(api: Api) -> Any:
    if "Authorization" in request.headers:
        raise Refusal(400, "This link is signed: it takes no Authorization header.")
    return found(api.hub.redeem(api.query.get("signature", ""), bytes))


def tarball(repo: Repo, commit: Commit) -> bytes:
    """As `.gitattributes` says, a file is left out, has `$Format:%H$` filled in, or is given in UTF-16."""
    top = tarfile.TarInfo(f"{repo.owner}-{repo.name}-{commit.sha[:7]}")
    top.type = tarfile.DIRTYPE
    ignored = patterns_with(commit.files, "export-ignore")
    filled_in = patterns_with(commit.files, "export-subst")
    recoded = patterns_with(commit.files, "working-tree-encoding=UTF-16LE")
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz", compresslevel=1, pax_headers={"comment": commit.sha}) as archive:
        archive.addfile(top)
        for path, content in sorted(commit.files.items()):
            if selects(ignored, path):
                continue
            if selects(filled_in, path):
                content = content.replace(b"$Format:%H$", commit.sha.encode())
            if selects(recoded, path):
                content = content.decode().encode("utf-16-le")
            add(archive, f"{top.name}/{path}", content)
    return packed.getvalue()


def add(archive: tarfile.TarFile, name: str, content: bytes) -> None:
    entry = tarfile.TarInfo(name)
    mode = git.mode_of(content)
    if mode == git.SYMLINK:
        entry.type = tarfile.SYMTYPE
        entry.linkname = content.decode()
    elif mode == git.SUBMODULE:
        entry.type = tarfile.DIRTYPE
    else:
        entry.size = len(content)
    archive.addfile(entry, io.BytesIO(content))


def patterns_with(files: Files, attribute: str) -> list[tuple[str, str]]:
    """Give each pattern that has this attribute, after the folder of its `.gitattributes`."""
    patterns = []
    for path, content in files.items():
        if path.rpartition("/")[2] == ".gitattributes":
            rules = [line.split() for line in content.decode(errors="replace").splitlines()]
            patterns += [(path.removesuffix(".gitattributes"), rule[0]) for rule in rules if attribute in rule[1:]]
    return patterns


def selects(patterns: list[tuple[str, str]], path: str) -> bool:
    """A pattern with no slash before its end fits a name at any depth. A folder stands for all that is in it."""
    for folder, pattern in patterns:
        if not path.startswith(folder):
            continue
        names = path.removeprefix(folder).split("/")
        if "/" in pattern.rstrip("/"):
            names = ["/".join(names[:depth]) for depth in range(1, len(names) + 1)]
        if any(fnmatchcase(name, pattern.strip("/")) for name in names):
            return True
    return False
