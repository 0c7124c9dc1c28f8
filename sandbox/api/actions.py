"""GitHub Actions: workflows, runs, jobs and their logs. Nothing really runs: a new attempt stays queued."""

import time
from functools import partial
from typing import Any

from flask import request

from sandbox.api.routing import Api, by_id, found, repo_route, route
from sandbox.state import CheckRun, Refusal, Workflow, WorkflowRun


def find_workflow(api: Api, name: str) -> Workflow:
    return found(next((w for w in api.repo.workflows if name in (str(w.id), w.path.rpartition("/")[2], w.path)), None))


def run_of(api: Api, job: int) -> WorkflowRun:
    return found(next((run for run in api.repo.runs if any(each.id == job for each in run.jobs)), None))


@repo_route("GET /actions/workflows", "actions")
def list_workflows(api: Api) -> Any:
    return api.page(api.repo.workflows, partial(api.shapes.workflow, api.repo), "workflows")


@repo_route("GET /actions/workflows/<name>", "actions")
def get_workflow(api: Api, name: str) -> Any:
    return api.shapes.workflow(api.repo, find_workflow(api, name))


@repo_route("POST /actions/workflows/<name>/dispatches", "actions")
def dispatch(api: Api, name: str) -> Any:
    repo, workflow, ref = api.repo, find_workflow(api, name), api.body["ref"]
    if not (sha := repo.branches.get(ref) or repo.tags.get(ref)):
        raise Refusal(422, f"No ref found for: {ref}")
    repo.dispatches.append({"workflow": workflow.name, "ref": ref, "inputs": api.body.get("inputs", {})})
    repo.runs.append(WorkflowRun(repo, workflow, sha, ref, "workflow_dispatch"))
    run = api.shapes.run(repo.runs[-1])
    return (
        None
        if api.shapes.legacy
        else {"workflow_run_id": run["id"], "run_url": run["url"], "html_url": run["html_url"]}
    )


@repo_route("GET /actions/runs", "actions")
@repo_route("GET /actions/workflows/<name>/runs", "actions")
def list_runs(api: Api, name: str | None = None) -> Any:
    workflows = [find_workflow(api, name)] if name else api.repo.workflows
    runs = [
        run
        for run in reversed(api.repo.runs)
        if run.workflow in workflows
        and api.query.get("status") in (None, run.status, run.conclusion)
        and all(api.query.get(key) in (None, getattr(run, key)) for key in ("head_sha", "branch", "event"))
    ]
    return api.page(runs, api.shapes.run, "workflow_runs")


@repo_route("GET /actions/runs/<int:number>", "actions")
def get_run(api: Api, number: int) -> Any:
    return api.shapes.run(by_id(api.repo.runs, number))


@repo_route("GET /actions/runs/<int:number>/jobs", "actions")
def list_jobs(api: Api, number: int) -> Any:
    run = by_id(api.repo.runs, number)
    return api.page(run.jobs, partial(api.shapes.job, run), "jobs")


@repo_route("GET /actions/jobs/<int:number>", "actions")
def get_job(api: Api, number: int) -> Any:
    run = run_of(api, number)
    return api.shapes.job(run, by_id(run.jobs, number))


@repo_route("GET /actions/jobs/<int:number>/logs", "actions")
def get_log_link(api: Api, number: int) -> Any:
    log = found(run_of(api, number).logs.get(number))
    api.headers["Location"] = f"{api.hub.url}/_storage/logs?signature={api.hub.issue_code(log.encode(), 60)}"
    return None, 302


@route("GET /_storage/logs", "nothing")
def download_log(api: Api) -> Any:
    if "Authorization" in request.headers:
        raise Refusal(400, "This link is signed: it takes no Authorization header.")
    return found(api.hub.redeem(api.query.get("signature", ""), bytes))


def repeat(run: WorkflowRun, jobs: list[CheckRun]) -> Any:
    if run.status != "completed":
        raise Refusal(403, "This workflow is already running")
    if not jobs:
        raise Refusal(403, "This workflow run cannot be retried")
    fresh = [CheckRun(run.repo, job.name, job.head_sha, ours=False) for job in jobs]
    run.repo.ci_checks += fresh
    run.jobs = [job for job in run.jobs if job not in jobs] + fresh
    run.status, run.conclusion, run.attempt, run.updated_at = "queued", None, run.attempt + 1, time.time()
    return {}, 201


@repo_route("POST /actions/runs/<int:number>/rerun", "actions")
def rerun(api: Api, number: int) -> Any:
    run = by_id(api.repo.runs, number)
    return repeat(run, run.jobs)


@repo_route("POST /actions/runs/<int:number>/rerun-failed-jobs", "actions")
def rerun_failed(api: Api, number: int) -> Any:
    run = by_id(api.repo.runs, number)
    return repeat(run, [job for job in run.jobs if job.conclusion not in ("success", "skipped")])


@repo_route("POST /actions/jobs/<int:number>/rerun", "actions")
def rerun_job(api: Api, number: int) -> Any:
    run = run_of(api, number)
    return repeat(run, [by_id(run.jobs, number)])


@repo_route("POST /actions/runs/<int:number>/cancel", "actions")
def cancel(api: Api, number: int) -> Any:
    run = by_id(api.repo.runs, number)
    if run.status == "completed":
        raise Refusal(409, "Cannot cancel a workflow run that is completed.")
    run.status, run.conclusion = "completed", "cancelled"
    for job in run.jobs:
        job.status, job.conclusion = "completed", job.conclusion or "cancelled"
    return {}, 202
