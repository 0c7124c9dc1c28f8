"""Running a pull request's CI again: all that failed, or one job."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from core.domain.call import Call
from core.errors import Problem
from core.parallel import parallel
from core.run import Run
from core.store.messages import Message
from core.text.outbound import code
from core.text.titles import MOST_NAMED, not_found, same_titles
from core.tools.builtin.pulls import any_pull
from core.tools.show import names

FAILED_RUNS = ("failure", "timed_out", "cancelled")


def rerun_failed_checks(run: Run, number: int | None) -> Iterator[Call | Message]:
    head = any_pull(run.context, number)["head"]["sha"]
    runs = _latest_runs(run, head)
    failed = [each["id"] for each in runs if each["conclusion"] in FAILED_RUNS]
    yield from (Call("rerun_workflow_run", {"run_id": run_id}) for run_id in failed)
    if not failed:
        yield Message("answer", _why_nothing_is_rerun(runs, head))


def _why_nothing_is_rerun(runs: list[Any], head: str) -> str:
    if any(each["conclusion"] == "action_required" for each in runs):
        return f"The workflows on `{head[:7]}` have not been let run yet. `approve the workflow runs` starts them."
    if any(each["status"] != "completed" for each in runs):
        return f"CI is still running on `{head[:7]}`, and GitHub re-runs only what has ended. Ask again once it has."
    return f"No GitHub Actions run has failed on `{head[:7]}`, so there is nothing to re-run."


def rerun_job(run: Run, number: int | None, name: str) -> Iterator[Call]:
    """Where no job has the name, it may be a workflow's, whose failed jobs are then run again."""
    head = any_pull(run.context, number)["head"]["sha"]
    runs = _latest_runs(run, head)
    jobs = [job for listed in parallel(*(partial(_jobs, run, each["id"]) for each in runs)) for job in listed]
    if not jobs:
        cause = f"GitHub Actions has run no job on `{head[:7]}`."
        raise Problem("NOT_FOUND", cause, "Re-run another service's checks on its own pages.")
    if chosen := _jobs_named(name, jobs):
        yield from (Call("rerun_workflow_run", {"run_id": job["run_id"], "job_id": job["id"]}) for job in chosen)
    elif workflows := [each for each in runs if same_titles(name, [each["name"] or ""])]:
        yield from (Call("rerun_workflow_run", {"run_id": each["id"]}) for each in workflows)
    else:
        raise not_found("job", name, list(dict.fromkeys(job["name"] for job in jobs)))


def _latest_runs(run: Run, head: str) -> list[Any]:
    latest: dict[object, Any] = {}
    for each in run.repo.api.every("actions/runs", under="workflow_runs", head_sha=head):  # newest first
        latest.setdefault((each["workflow_id"], each["event"]), each)
    return list(latest.values())


def _jobs(run: Run, run_id: int) -> list[Any]:
    return list(run.repo.api.every("actions/runs/{}/jobs", run_id, under="jobs"))


def _jobs_named(name: str, jobs: list[Any]) -> list[Any]:
    """At most one job of each run, since GitHub starts no second one while the first is running."""
    titles = same_titles(name, [job["name"] for job in jobs])
    named = [job for job in jobs if job["name"] in titles]
    if not named:  # `test` stands for `test (3.12)` and the rest of its matrix
        named = [job for job in jobs if same_titles(name, [job["name"].partition(" (")[0]])]
    chosen = [job for job in named if job["conclusion"] in FAILED_RUNS] or named
    if len({job["run_id"] for job in chosen}) < len(chosen):
        several = names(job["name"] for job in chosen[:MOST_NAMED])
        cause = f"{code(name)} fits {len(chosen)} jobs, and GitHub re-runs one of a workflow's jobs at a time."
        raise Problem("VALIDATION_FAILED", cause, f"Name one of {several}, or say `rerun failed jobs`.")
    return chosen
