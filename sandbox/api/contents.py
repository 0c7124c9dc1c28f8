"""Branches, file contents, commits and Git's own objects."""

import base64
import binascii
import re
from functools import partial
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import quote

from flask import request

from sandbox import git
from sandbox.api.routing import Api, found, one_of, repo_route
from sandbox.shapes import links
from sandbox.state import Commit, Files, Json, Refusal, Repo, invalid

MAX_INLINE = 1024 * 1024
MAX_TREE_ENTRIES = 100_000  # in one recursive listing
REVIEW_FLAGS = """dismiss_stale_reviews_on_push require_code_owner_review require_last_push_approval
    required_review_thread_resolution"""


def branch_shape(api: Api, name: str) -> Json:
    repo, url = api.repo, f"{api.repo.url}/branches/{quote(name)}"
    if name not in repo.branches:
        raise Refusal(404, "Branch not found")
    protection: Json = {"enabled": name in repo.protected}
    rules = repo.protected.get(name)
    if rules and rules.classic:
        checks = [{"context": context, "app_id": None} for context in rules.checks]
        required = {"enforcement_level": "non_admins", "contexts": rules.checks, "checks": checks}
        protection["required_status_checks"] = required
    return {
        "name": name,
        "commit": api.shapes.commit(repo, repo.commits[repo.branches[name]]),
        "protected": name in repo.protected,
        "protection": protection,
        "protection_url": f"{url}/protection",
        "_links": {"self": url, "html": f"{repo.html_url}/tree/{quote(name)}"},
    }


repo_route("GET /branches/<path:name>", "contents")(branch_shape)


@repo_route("GET /branches", "contents")
def list_branches(api: Api) -> Any:
    wanted = api.query.get("protected")
    names = [name for name in sorted(api.repo.branches) if wanted in (None, str(name in api.repo.protected).lower())]
    return api.page(names, partial(branch_shape, api))


def tag_shape(api: Api, name: str) -> Json:
    sha = api.repo.tags[name]
    return {
        "name": name,
        "node_id": f"Ref_tags/{name}",
        "commit": {"sha": sha, "url": f"{api.repo.url}/commits/{sha}"},
        "zipball_url": f"{api.repo.url}/zipball/refs/tags/{quote(name)}",
        "tarball_url": f"{api.repo.url}/tarball/refs/tags/{quote(name)}",
    }


@repo_route("GET /tags", "metadata")
def list_tags(api: Api) -> Any:
    return api.page(sorted(api.repo.tags, reverse=True), partial(tag_shape, api))


@repo_route("GET /rules/branches/<path:name>", "metadata")
def get_rules(api: Api, name: str) -> Any:
    rules = api.repo.protected.get(name)
    if not rules or rules.classic:
        return []
    reviews = {**dict.fromkeys(REVIEW_FLAGS.split(), False), "required_approving_review_count": rules.reviews}
    shapes: list[Json] = [{"type": "deletion"}, {"type": "pull_request", "parameters": reviews}]
    if rules.checks:
        checks = {"required_status_checks": [{"context": check} for check in rules.checks]}
        shapes.append(
            {"type": "required_status_checks", "parameters": {**checks, "strict_required_status_checks_policy": False}}
        )
    return shapes + ([{"type": "merge_queue"}] if rules.merge_queue else [])


def entries(repo: Repo, files: Files, recursive: bool = False) -> list[Json]:
    listed: list[Json] = []
    for name, content in git.top_level(files):
        if isinstance(content, dict):
            listed.append({"path": name, "mode": git.FOLDER, "type": "tree", "sha": git.store_tree(repo, content)})
            if recursive:
                listed += [entry | {"path": f"{name}/{entry['path']}"} for entry in entries(repo, content, True)]
        else:
            mode = git.mode_of(content)
            kind: Json = {"type": "commit"} if mode == git.SUBMODULE else {"type": "blob", "size": len(content)}
            listed.append({"path": name, "mode": mode, "sha": git.store_file(repo, content), **kind})
    return listed


def content_shape(repo: Repo, path: str, sha: str, size: int | None) -> Json:
    urls = links(f"{repo.url}/contents/{quote(path)}", "git html download")
    hrefs = {"self": urls["url"], "git": urls["git_url"], "html": urls["html_url"]}
    kind, name = "dir" if size is None else "file", path.rpartition("/")[2]
    return {"type": kind, "name": name, "path": path, "sha": sha, "size": size or 0, **urls, "_links": hrefs}


def wants_raw() -> bool:
    return "raw" in request.headers.get("Accept", "")


def decode(text: str) -> bytes:
    try:
        return base64.b64decode(text.replace("\n", ""), validate=True)
    except (binascii.Error, ValueError):
        raise Refusal(422, "content is not valid Base64") from None


@repo_route("GET /contents", "contents")
@repo_route("GET /contents/", "contents")
@repo_route("GET /contents/<path:path>", "contents")
def get_content(api: Api, path: str = "") -> Any:
    repo, path = api.repo, path.strip("/")
    if not repo.commits:
        raise Refusal(404, "This repository is empty.")
    files = git.resolve(repo, api.query.get("ref")).files
    if (content := files.get(path)) is None:
        listed = entries(repo, found(git.folder(files, path) or None))[:1000]
        return [content_shape(repo, f"{path}/{e['path']}".lstrip("/"), e["sha"], e.get("size")) for e in listed]
    if wants_raw():
        return content
    shape = content_shape(repo, path, git.store_blob(repo, content), len(content))
    if len(content) > MAX_INLINE:
        return shape | {"encoding": "none", "content": ""}
    return shape | {"encoding": "base64", "content": base64.encodebytes(content).decode()}


def guard_branch(api: Api, branch: str, status: int) -> None:
    if branch in api.repo.protected:
        raise Refusal(status, "Repository rule violations found\n\nChanges must be made through a pull request.")


def guard_paths(api: Api, paths: list[str]) -> None:
    if any({"", ".", "..", ".git"} & set(path.split("/")) for path in paths):
        raise invalid("path", "path contains a malformed path component")
    if any(path.startswith(".github/workflows/") for path in paths):
        api.require("workflows")


def sign(api: Api, commit: Commit) -> Json:
    commit.identities = {role: api.body[role] for role in ("author", "committer") if role in api.body}
    return api.shapes.git_commit(api.repo, commit)


@repo_route("PUT /contents/<path:path>", "contents")
def put_content(api: Api, path: str) -> Any:
    repo, branch, content = api.repo, api.body.get("branch", api.repo.default_branch), decode(api.body["content"])
    if repo.commits and branch not in repo.branches:
        raise Refusal(404, f"Branch {branch} not found")
    guard_branch(api, branch, 409)
    guard_paths(api, [path])
    before = git.resolve(repo, branch).files.get(path) if repo.commits else None
    if before is not None and api.body["sha"] != git.store_blob(repo, before):
        raise Refusal(409, f"{path} does not match {api.body['sha']}")
    commit = repo.commits[api.actor.push(repo, {path: content}, branch, api.body["message"])]
    shape = content_shape(repo, path, git.store_blob(repo, content), len(content))
    return {"content": shape, "commit": sign(api, commit)}, 201 if before is None else 200


def ref_table(api: Api, ref: str) -> tuple[dict[str, str], str]:
    if not api.repo.commits:
        raise Refusal(409, "Git Repository is empty.")
    kind, _, name = ref.partition("/")
    pulls = {f"{pull.number}/head": pull.head_sha for pull in api.repo.pulls if kind == "pull" and not api.writing}
    return {"heads": api.repo.branches, "tags": api.repo.tags}.get(kind, pulls), name


@repo_route("GET /git/ref/<path:ref>", "contents")
def get_ref(api: Api, ref: str) -> Any:
    table, name = ref_table(api, ref)
    target = {"type": "commit", **api.shapes.commit_link(api.repo, found(table.get(name)))}
    return {
        "ref": f"refs/{ref}",
        "node_id": f"Ref_{ref}",
        "url": f"{api.repo.url}/git/refs/{quote(ref)}",
        "object": target,
    }


def set_ref(api: Api, ref: str, sha: str | None) -> None:
    table, name = ref_table(api, ref)
    if sha is not None and sha not in api.repo.commits:
        raise Refusal(422, "Object does not exist")
    if table is api.repo.branches:
        guard_branch(api, name, 422)
        api.actor.move_branch(api.repo, name, sha)
    elif sha:
        table[name] = sha
    else:
        del table[name]


def existing_ref(api: Api, ref: str) -> str:
    table, name = ref_table(api, ref)
    if name not in table:
        raise Refusal(422, "Reference does not exist")
    return table[name]


@repo_route("POST /git/refs", "contents")
def create_ref(api: Api) -> Any:
    full = api.body["ref"]
    if not re.match("refs/(heads|tags)/.", full) or re.search(r"[\s~^:?*\[\\]|\.\.|//|/\.|@\{|([./]|\.lock)$", full):
        raise Refusal(422, f"{full} is not a valid ref name.")
    table, name = ref_table(api, ref := full.removeprefix("refs/"))
    if name in table:
        raise Refusal(422, "Reference already exists")
    set_ref(api, ref, api.body["sha"])
    return get_ref(api, ref), 201


@repo_route("PATCH /git/refs/<path:ref>", "contents")
def update_ref(api: Api, ref: str) -> Any:
    before, after = existing_ref(api, ref), one_of("sha", api.body["sha"], api.repo.commits)
    if not api.body.get("force") and git.history(api.repo, before, after):
        raise Refusal(422, "Update is not a fast forward")
    set_ref(api, ref, after)
    return get_ref(api, ref)


@repo_route("DELETE /git/refs/<path:ref>", "contents")
def delete_ref(api: Api, ref: str) -> None:
    existing_ref(api, ref)
    if ref == f"heads/{api.repo.default_branch}":
        raise Refusal(422, "Cannot delete the default branch")
    set_ref(api, ref, None)


@repo_route("GET /git/blobs/<sha>", "contents")
def get_blob(api: Api, sha: str) -> Any:
    content = found(api.repo.blobs.get(sha))
    shape = {"sha": sha, "node_id": f"Blob_{sha}", "url": f"{api.repo.url}/git/blobs/{sha}", "size": len(content)}
    return content if wants_raw() else shape | {"encoding": "base64", "content": base64.encodebytes(content).decode()}


@repo_route("POST /git/blobs", "contents")
def create_blob(api: Api) -> Any:
    text = api.body["content"]
    sha = git.store_blob(api.repo, decode(text) if api.body.get("encoding") == "base64" else text.encode())
    return {"sha": sha, "url": f"{api.repo.url}/git/blobs/{sha}"}, 201


def tree_files(repo: Repo, ref: str, status: int) -> Files:
    return repo.trees[ref] if ref in repo.trees else git.resolve(repo, ref, status).files


@repo_route("GET /git/trees/<path:ref>", "contents")
def get_tree(api: Api, ref: str) -> Any:
    files = tree_files(api.repo, ref, 404)
    listed = entries(api.repo, files, "recursive" in api.query)  # On GitHub any value recurses, "false" too.
    is_cut = "recursive" in api.query and len(listed) > MAX_TREE_ENTRIES
    shown = listed[:MAX_TREE_ENTRIES] if is_cut else listed
    return {"sha": git.store_tree(api.repo, files), "truncated": is_cut, "tree": shown}


def given_file(repo: Repo, entry: Json) -> bytes | None:
    """What an entry of a new tree puts at its path. None deletes."""
    mode = one_of("mode", entry.get("mode", git.REGULAR), (git.REGULAR, git.EXECUTABLE, git.SYMLINK, git.SUBMODULE))
    one_of("type", entry.get("type", "blob"), ["commit" if mode == git.SUBMODULE else "blob"])
    if "content" in entry:
        return git.with_mode(entry["content"], mode)
    if entry["sha"] is None:
        return None
    if mode == git.SUBMODULE:
        return git.with_mode(entry["sha"], mode)
    return git.with_mode(repo.blobs[one_of("sha", entry["sha"], repo.blobs)], mode)


@repo_route("POST /git/trees", "contents")
def create_tree(api: Api) -> Any:
    repo, base = api.repo, api.body.get("base_tree")
    guard_paths(api, [entry["path"] for entry in api.body["tree"]])
    before = tree_files(repo, base, 422) if base else {}
    edits = {entry["path"]: given_file(repo, entry) for entry in api.body["tree"]}
    files = git.edited(before, edits)
    deletes_nothing = any(new is None and path not in before for path, new in edits.items())
    lies_below_a_file = any(str(folder) in files for path in files for folder in PurePosixPath(path).parents)
    if deletes_nothing or lies_below_a_file:
        raise Refusal(422, "GitRPC::BadObjectState")
    return get_tree(api, git.store_tree(repo, files)), 201


@repo_route("GET /git/commits/<sha>", "contents")
def get_git_commit(api: Api, sha: str) -> Any:
    return api.shapes.git_commit(api.repo, found(api.repo.commits.get(sha)))


@repo_route("POST /git/commits", "contents")
def create_commit(api: Api) -> Any:
    repo = api.repo
    files = repo.trees[one_of("tree", api.body["tree"], repo.trees)]
    parents = [one_of("parent", sha, repo.commits) for sha in api.body.get("parents", [])]
    return sign(api, git.commit(repo, files, parents, api.body["message"], api.actor.login)), 201


def parent_files(repo: Repo, commit: Commit) -> Files:
    return repo.commits[commit.parents[0]].files if commit.parents else {}


@repo_route("GET /commits", "contents")
def list_commits(api: Api) -> Any:
    repo, path, since = api.repo, api.query.get("path", "").strip("/"), api.since()
    commits = [
        commit
        for commit in git.history(repo, git.resolve(repo, api.query.get("sha")).sha)
        if commit.created_at >= since
        and api.query.get("author") in (None, commit.author, commit.identities.get("author", {}).get("email"))
        and (
            not path
            or any(f"{p}/".startswith(f"{path}/") for p in git.differing(parent_files(repo, commit), commit.files))
        )
    ]
    return api.page(commits, partial(api.shapes.commit, repo))


@repo_route("GET /commits/<path:ref>", "contents")
def get_commit(api: Api, ref: str) -> Any:
    repo, commit = api.repo, git.resolve(api.repo, ref, 422)
    files = [api.shapes.change(repo, change) for change in git.diff(repo, parent_files(repo, commit), commit.files)]
    stats = {name: sum(file[name] for file in files) for name in ("additions", "deletions")}
    return api.shapes.commit(repo, commit) | {"files": files[:300], "stats": stats | {"total": sum(stats.values())}}


@repo_route("GET /commits/<path:ref>/pulls", "pull_requests")
def list_commit_pulls(api: Api, ref: str) -> Any:
    sha = git.resolve(api.repo, ref, 422).sha
    pulls = [pull for pull in api.repo.pulls if sha == pull.head_sha or sha in pull.merged_commits]
    return api.page(pulls, api.shapes.listed_pull)


@repo_route("GET /compare/<path:span>", "contents")
def compare(api: Api, span: str) -> Any:
    repo, ends = api.repo, span.split("...")
    base, head = (
        git.resolve(repo, end.removeprefix(f"{repo.owner}:")) for end in found(ends if len(ends) == 2 else None)
    )
    start, shape = git.merge_base(repo, base.sha, head.sha), partial(api.shapes.commit, repo)
    ahead, behind = git.history(repo, head.sha, base.sha)[::-1], git.history(repo, base.sha, head.sha)
    paged = api.query.keys() & {"page", "per_page"}
    return {
        **links(f"{repo.url}/compare/{quote(span)}", "html permalink diff patch"),
        "base_commit": shape(base),
        "merge_base_commit": shape(start),
        "status": ("diverged" if behind else "ahead") if ahead else ("behind" if behind else "identical"),
        "ahead_by": len(ahead),
        "behind_by": len(behind),
        "total_commits": len(ahead),
        "commits": api.page(ahead, shape) if paged else [shape(commit) for commit in ahead[-250:]],
        "files": [api.shapes.change(repo, change) for change in git.diff(repo, start.files, head.files)[:300]],
    }
