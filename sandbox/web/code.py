"""The pages that show a repository's content: releases, commits, comparisons and files."""

from urllib.parse import unquote

from flask import Blueprint, Response

from sandbox import git
from sandbox.api.routing import found
from sandbox.web.pages import find_repo, show

blueprint = Blueprint("code", __name__, url_prefix="/<owner>/<name>")


@blueprint.get("/releases/tag/<path:tag>")
def release_page(owner: str, name: str, tag: str) -> Response:
    repo = find_repo(owner, name)
    release = found(next((each for each in reversed(repo.releases) if each.tag_name == unquote(tag)), None))
    return show("release.html", repo=repo, release=release)


@blueprint.get("/commit/<sha>")
def commit_page(owner: str, name: str, sha: str) -> Response:
    repo = find_repo(owner, name)
    commit = git.resolve(repo, sha)
    before = repo.commits[commit.parents[0]].files if commit.parents else {}
    changes = git.diff(repo, before, commit.files)
    return show("code.html", repo=repo, heading=commit.message.partition("\n")[0], commit=commit, changes=changes)


@blueprint.get("/compare/<path:span>")
def compare_page(owner: str, name: str, span: str) -> Response:
    repo = find_repo(owner, name)
    base, _, head = unquote(span).rpartition("...")
    commit = git.resolve(repo, head)
    start = git.merge_base(repo, git.resolve(repo, base).sha, commit.sha)
    changes = git.diff(repo, start.files, commit.files)
    return show("code.html", repo=repo, heading=f"Changes in {unquote(span)}", commit=commit, changes=changes)


@blueprint.get("/tree/<path:ref>")
def files_page(owner: str, name: str, ref: str) -> Response:
    repo = find_repo(owner, name)
    commit = git.resolve(repo, unquote(ref))
    files = {path: content.decode(errors="replace") for path, content in commit.files.items()}
    return show("code.html", repo=repo, heading=f"Files in {unquote(ref)}", commit=commit, files=files)
