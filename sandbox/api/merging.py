"""Merging a pull request, at once or through a queue, and updating its branch."""

import uuid
from typing import Any

from sandbox import git
from sandbox.api.routing import Api, found, one_of, repo_route
from sandbox.state import Json, Pull, Refusal


def require_workflows(api: Api, paths: list[str]) -> None:
    """GitHub refuses only some such changes, by rules that it does not publish. The sandbox refuses all."""
    changed = [path for path in paths if path.startswith(".github/workflows/")]
    if changed and api.token.permissions is not None and api.token.permissions.get("workflows") != "write":
        refusal = f"refusing to allow a GitHub App to create or update workflow `{changed[0]}`"
        raise Refusal(403, f"{refusal} without `workflows` permission")


@repo_route("PUT /pulls/<int:number>/merge", "contents")
def merge(api: Api, number: int) -> Any:
    pull, body = api.pull(number), api.body
    method = one_of("merge_method", body.get("merge_method", "merge"), ("merge", "squash", "rebase"))
    if pull.state == "open" and body.get("sha", pull.head_sha) != pull.head_sha:
        raise Refusal(409, "Head branch was modified. Review and try the merge again.")
    require_workflows(api, [change.path for change in git.pull_changes(pull)])
    message = "\n\n".join(body[name] for name in ("commit_title", "commit_message") if body.get(name))
    return {
        "sha": api.actor.merge(pull, method, message),
        "merged": True,
        "message": "Pull Request successfully merged",
    }


def enqueue(pull: Pull, head: str) -> None:
    state, obstacle = git.mergeability(pull)
    if head != pull.head_sha:
        raise Refusal(422, "Head branch was modified.")
    if state not in ("clean", "unstable"):
        raise Refusal(422, str(obstacle))
    pull.queued = True


def dequeue(api: Api, pull: Pull) -> None:
    if not pull.queued:
        raise Refusal(422, "Pull request is not in the merge queue.")
    pull.queued = False
    pull.merge_request = None
    api.actor.emit_thread(pull, "dequeued", reason="MANUAL")


@repo_route("PUT /pulls/<int:number>/merge-async", "contents")
def merge_async(api: Api, number: int) -> Any:
    """Only for a merge queue. The rules are checked afterwards, here at the second look at the request."""
    pull = found(api.pull(number) if api.hub.has_merge_async else None)
    if pull.queued:
        return {"status": "enqueued", "details": {"message": "Pull request is in the merge queue."}}
    if pull.state != "open" or pull.draft:
        return {"status": "failed", "details": {"message": git.mergeability(pull)[1]}}, 400
    if pull.merge_request and pull.merge_request["status"] == "pending":
        return pull.merge_request, 409
    details = {
        "message": "Merge request is in progress.",
        "uuid": str(uuid.uuid4()),
        "merge_method": "default",
        "merge_action": one_of("merge_action", api.body["merge_action"], ["merge_queue"]),
        "expected_head_sha": api.body.get("sha", pull.head_sha),
    }
    pull.merge_request = {"status": "pending", "details": details}
    return pull.merge_request, 202


@repo_route("GET /pulls/<int:number>/merge-async/<request_id>", "contents")
def get_merge_request(api: Api, number: int, request_id: str) -> Any:
    pull = api.pull(number)
    shown: Json = found(pull.merge_request)
    if shown["status"] == "pending":
        found(shown if shown["details"]["uuid"] == request_id else None)
        try:
            enqueue(pull, shown["details"]["expected_head_sha"])
            pull.merge_request = {"status": "enqueued", "details": {"message": "Added to the merge queue."}}
        except Refusal as refusal:
            pull.merge_request = {"status": "failed", "details": {"message": refusal.body["message"]}}
    return shown


@repo_route("PUT /pulls/<int:number>/update-branch", "pull_requests")
def update_branch(api: Api, number: int) -> Any:
    api.require("contents")
    pull, repo = api.pull(number), api.repo
    files = git.merged_files(pull)
    if api.body.get("expected_head_sha", pull.head_sha) != pull.head_sha:
        raise Refusal(422, "expected head sha didn't match current head ref.")
    if pull.fork and not pull.maintainer_can_modify:
        raise Refusal(403, "user doesn't have permission to update head repository")
    if files is None:
        raise Refusal(422, "merge conflict between base and head")
    require_workflows(api, git.differing(repo.commits[pull.head_sha].files, files))
    message = f"Merge branch '{pull.base}' into {pull.head}"
    merged = git.commit(repo, files, [pull.head_sha, pull.base_sha], message, api.actor.login)
    api.actor.move_branch(pull.fork or repo, pull.head, merged.sha)
    return {"message": "Updating pull request branch.", "url": pull.html_url}, 202


def enable_auto_merge(api: Api, pull: Pull, method: str) -> None:
    state, obstacle = git.mergeability(pull)
    if not api.repo.allow_auto_merge:
        raise Refusal(422, "Pull request Auto merge is not allowed for this repository")
    if obstacle is None:
        raise Refusal(422, f"Pull request Pull request is in {state} status")
    require_workflows(api, [change.path for change in git.pull_changes(pull)])
    pull.auto_merge = {
        "enabled_by": api.shapes.user(api.actor.login),
        "merge_method": method.lower(),
        "commit_title": "",
        "commit_message": "",
    }
