"""Locks, issue types, teams, and the workflow runs that wait for a maintainer."""

import zlib
from typing import Any

from sandbox.api.routing import THREADS, Api, by_id, found, one_of, repo_route, route
from sandbox.shapes import links, stamp
from sandbox.state import Refusal

LOCK_REASONS = (None, "off-topic", "too heated", "resolved", "spam")


@repo_route("PUT /issues/<int:number>/lock", THREADS)
def lock(api: Api, number: int) -> None:
    api.actor.lock(api.thread(number), one_of("lock_reason", api.body.get("lock_reason"), LOCK_REASONS))


@repo_route("DELETE /issues/<int:number>/lock", THREADS)
def unlock(api: Api, number: int) -> None:
    api.actor.unlock(api.thread(number))


@repo_route("GET /issue-types", "metadata")
def list_issue_types(api: Api) -> Any:
    return [api.shapes.issue_type(name) for name in api.repo.issue_types]


@route("GET /orgs/<owner>/teams/<slug>")
def get_team(api: Api, owner: str, slug: str) -> Any:
    if api.token.permissions is not None and "members" not in api.token.permissions:
        api.headers["X-Accepted-GitHub-Permissions"] = "members=read"
        raise Refusal(403, "Resource not accessible by integration")
    repo = found(next((repo for repo in api.hub.repos if repo.owner == owner and slug in repo.teams), None))
    times = dict.fromkeys(("created_at", "updated_at"), stamp(repo.created_at))
    organization = {
        **links(f"{api.hub.url}/orgs/{owner}", "repos events hooks issues members public_members avatar html"),
        **dict.fromkeys(("public_repos", "public_gists", "followers", "following"), 0),
        **dict.fromkeys(("has_organization_projects", "has_repository_projects"), False),
        **dict.fromkeys(("description", "archived_at")),
        **times,
        "login": owner,
        "id": zlib.crc32(owner.encode()),
        "node_id": f"Organization_{owner}",
        "type": "Organization",
    }
    return api.shapes.team(repo, slug) | times | {"members_count": 1, "repos_count": 1, "organization": organization}


@repo_route("POST /actions/runs/<int:number>/approve", "actions")
def approve_run(api: Api, number: int) -> Any:
    run = by_id(api.repo.runs, number)
    if run.conclusion != "action_required":
        raise Refusal(403, "This workflow run is not waiting for approval")
    run.status, run.conclusion = "queued", None
    return {}, 201
