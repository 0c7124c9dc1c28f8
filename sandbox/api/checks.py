"""Check runs and commit statuses."""

import time
from functools import partial
from typing import Any

from sandbox import git
from sandbox.api.routing import Api, by_id, one_of, repo_route
from sandbox.shapes import ACTIONS_APP_ID, links
from sandbox.state import CheckRun, Refusal, Status, invalid

MAX_OUTPUT_BYTES = 65_535
BUTTON_LIMITS = {"label": 20, "description": 40, "identifier": 20}
CONCLUSIONS = (None, "action_required", "cancelled", "failure", "neutral", "success", "skipped", "timed_out")


def apply(api: Api, check: CheckRun) -> None:
    """Check a request's fields, then copy them to the check run."""
    body = api.body
    if not api.token.installation:
        raise Refusal(403, "You must authenticate via a GitHub App.")
    if not check.ours:
        raise Refusal(403, "Invalid app_id: the check run belongs to another App")
    if len(actions := body.get("actions", [])) > 3:
        raise invalid("actions", f"No more than 3 items are allowed; {len(actions)} were supplied.")
    for name, limit in BUTTON_LIMITS.items():
        if any(len(action[name]) > limit for action in actions):
            raise invalid(name, f"Only {limit} characters are allowed.")
    conclusion = one_of("conclusion", body.get("conclusion", check.conclusion), CONCLUSIONS)
    status = one_of("status", body.get("status", check.status), ("queued", "in_progress", "completed"))
    if status == "completed" and not conclusion:
        raise invalid("conclusion", "conclusion is required when the status is completed", "missing_field")
    if output := body.get("output"):
        if len(output["summary"].encode()) > MAX_OUTPUT_BYTES:
            raise invalid("summary", f"summary exceeds a maximum bytesize of {MAX_OUTPUT_BYTES}", "custom")
        if len(text := output.get("text") or "") > MAX_OUTPUT_BYTES:
            raise invalid("text", f"Only {MAX_OUTPUT_BYTES} characters are allowed.")
        check.title, check.summary = output["title"], output["summary"]
        check.text = text.encode()[:MAX_OUTPUT_BYTES].decode(errors="ignore") or None  # GitHub cuts it silently.
    for name in body.keys() & {"name", "external_id", "details_url", "actions"}:
        setattr(check, name, body[name])
    check.status = "completed" if body.get("conclusion") else status
    check.conclusion = conclusion if check.status == "completed" else None
    check.updated_at = time.time()


@repo_route("POST /check-runs", "checks")
def create_check(api: Api) -> Any:
    check = CheckRun(api.repo, api.body["name"], api.body["head_sha"])
    if check.head_sha not in api.repo.commits:
        raise Refusal(422, f"No commit found for SHA: {check.head_sha}")
    apply(api, check)
    api.repo.check_runs.append(check)
    for action in ("created", "completed") if check.conclusion else ("created",):
        api.actor.emit(api.repo, "check_run", action, check_run=check)
    return api.shapes.check(check), 201


@repo_route("PATCH /check-runs/<int:number>", "checks")
def update_check(api: Api, number: int) -> Any:
    apply(api, check := by_id(api.repo.check_runs + api.repo.ci_checks, number))
    if api.body.get("conclusion"):
        api.actor.emit(api.repo, "check_run", "completed", check_run=check)
    return api.shapes.check(check)


@repo_route("GET /check-runs/<int:number>", "checks")
def get_check(api: Api, number: int) -> Any:
    return api.shapes.check(by_id(api.repo.check_runs + api.repo.ci_checks, number))


@repo_route("GET /commits/<path:ref>/check-runs", "checks")
def list_checks(api: Api, ref: str) -> Any:
    checks, query = git.checks(api.repo, git.resolve(api.repo, ref, 422).sha), api.query
    if query.get("filter") != "all":
        checks = list({(check.ours, check.name): check for check in checks}.values())
    checks = [
        check
        for check in reversed(checks)
        if query.get("check_name") in (None, check.name)
        and query.get("status") in (None, check.status)
        and query.get("app_id") in (None, str(api.hub.app.id if check.ours else ACTIONS_APP_ID))
    ]
    return api.page(checks, api.shapes.check, "check_runs")


@repo_route("POST /statuses/<sha>", "statuses")
def create_status(api: Api, sha: str) -> Any:
    body, state = api.body, one_of("state", api.body["state"], ("error", "failure", "pending", "success"))
    one_of("sha", sha, api.repo.commits)
    status = Status(sha, body.get("context", "default"), state, body.get("description"), body.get("target_url"))
    api.repo.statuses.append(status)
    return api.shapes.status(api.repo, status), 201


@repo_route("GET /commits/<path:ref>/statuses", "statuses")
def list_statuses(api: Api, ref: str) -> Any:
    sha = git.resolve(api.repo, ref).sha
    statuses = [status for status in reversed(api.repo.statuses) if status.sha == sha]
    return api.page(statuses, partial(api.shapes.status, api.repo))


@repo_route("GET /commits/<path:ref>/status", "statuses")
def get_combined_status(api: Api, ref: str) -> Any:
    repo, sha = api.repo, git.resolve(api.repo, ref).sha
    latest = list({status.context: status for status in repo.statuses if status.sha == sha}.values())
    states = {status.state for status in latest}
    # With no statuses at all, GitHub says "pending".
    state = "failure" if states & {"error", "failure"} else "success" if states == {"success"} else "pending"
    about = {"state": state, "sha": sha, "repository": api.shapes.repo(repo), **links(repo.url, "commit")}
    return api.page(latest, partial(api.shapes.status, repo), "statuses") | about
