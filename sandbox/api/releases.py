"""Releases."""

from typing import Any

from sandbox import git
from sandbox.api.routing import Api, by_id, found, one_of, repo_route
from sandbox.state import Commit, Refusal, Release, invalid, new_id


def visible(api: Api) -> list[Release]:
    """List releases, newest first. Only those who could push see drafts."""
    return [release for release in reversed(api.repo.releases) if api.can_push or not release.draft]


@repo_route("GET /releases", "contents")
def list_releases(api: Api) -> Any:
    return api.page(visible(api), api.shapes.release)


@repo_route("GET /releases/latest", "contents")
def get_latest(api: Api) -> Any:
    return api.shapes.release(found(api.repo.latest_release))


@repo_route("GET /releases/tags/<path:tag>", "contents")
def get_by_tag(api: Api, tag: str) -> Any:
    return api.shapes.release(found(next((r for r in visible(api) if r.tag_name == tag and not r.draft), None)))


@repo_route("GET /releases/<int:number>", "contents")
def get_release(api: Api, number: int) -> Any:
    return api.shapes.release(by_id(visible(api), number))


def makes_latest(api: Api) -> bool:
    """`make_latest` is a string, and true unless it is given."""
    return bool(one_of("make_latest", api.body.get("make_latest", "true"), ("true", "false", "legacy")) != "false")


def require_same_workflows(api: Api, target: Commit) -> None:
    """Without `workflows`, a release whose workflows are not the default branch's is answered with a bare 404."""
    theirs, usual = (git.folder(commit.files, ".github/workflows") for commit in (target, git.resolve(api.repo)))
    granted = api.token.permissions
    if granted is not None and granted.get("workflows") != "write" and not theirs.items() <= usual.items():
        raise Refusal(404)


@repo_route("POST /releases", "contents")
def create_release(api: Api) -> Any:
    body = api.body
    is_latest = makes_latest(api)
    draft, target = body.get("draft", False), body.get("target_commitish", "")
    require_same_workflows(api, git.resolve(api.repo, target, 422))
    release = api.actor.release(api.repo, body["tag_name"], body.get("name"), body.get("body", ""), draft, target)
    release.prerelease = body.get("prerelease", False)
    if not is_latest:
        release.made_latest = 0
    return api.shapes.release(release), 201


@repo_route("PATCH /releases/<int:number>", "contents")
def update_release(api: Api, number: int) -> Any:
    release = by_id(visible(api), number)
    target = git.resolve(api.repo, api.body.get("target_commitish", release.target_commitish), 422)
    require_same_workflows(api, target)
    if release.immutable and (api.body.get("draft") or api.body.get("tag_name", release.tag_name) != release.tag_name):
        raise invalid("tag_name", "tag_name cannot be changed when release is immutable")
    if release.draft or release.prerelease or "make_latest" in api.body:
        release.made_latest = new_id() if makes_latest(api) else 0
    for name in api.body.keys() & {"tag_name", "target_commitish", "name", "body", "draft", "prerelease"}:
        setattr(release, name, api.body[name])
    if not release.draft:
        api.repo.tags.setdefault(release.tag_name, target.sha)
        release.immutable |= api.repo.immutable_releases
    return api.shapes.release(release)


@repo_route("DELETE /releases/<int:number>", "contents")
def delete_release(api: Api, number: int) -> None:
    api.repo.releases.remove(by_id(visible(api), number))
