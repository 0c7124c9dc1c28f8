"""Why CI fails: the failed jobs and steps, and the lines of their logs that matter."""

from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

from core.github.refusals import Refusal
from core.parallel import parallel
from core.text.inbound import visible
from core.tools.arguments import Id, Ref
from core.tools.builtin.branches import commit_of
from core.tools.builtin.checks import PASSING, check_runs, current_ref, states_of, statuses
from core.tools.context import Context
from core.tools.declare import Read
from core.tools.logs import job_log, telling
from core.tools.shape import clip, pick

LOGS_READ = 5  # a failed matrix tells the same story many times


@dataclass(frozen=True)
class Failure:
    """A failed job, or another service's failed check. Its texts are redacted, but not yet inert."""

    name: str
    conclusion: str
    url: str
    steps: list[str]  # those that failed
    lines: list[str]  # of its log, those that matter; for another service, its summary
    job_id: int | None = None
    run_id: int | None = None


@dataclass(frozen=True)
class Diagnosis:
    ref: str
    failures: list[Failure]
    pending: list[str]
    passed: int


def diagnose(context: Context, ref: str | None = None, run_id: int | None = None, lines: int = 60) -> Diagnosis:
    """What failed in one run, or on a commit: by default the request's pull request's head, or the default branch's."""
    api, others = context.api, []
    if run_id:
        runs = [api.get("actions/runs/{}", run_id)]
        sha, states = runs[0]["head_sha"], states_of(runs, [])
    else:
        sha = current_ref(context, ref)
        sha = sha if len(sha) == 40 and sha.isalnum() else commit_of(context, sha)
        checks, reported, found = parallel(
            lambda: check_runs(context, sha),
            lambda: statuses(context, sha),
            lambda: api.get("actions/runs", head_sha=sha, per_page=100)["workflow_runs"],
        )
        runs = list({(run["workflow_id"], run["event"]): run for run in sorted(found, key=lambda r: r["id"])}.values())
        states = states_of(checks, reported)
        others = [_from_check(c) for c in checks if failed(c) and (c["app"] or {}).get("slug") != "github-actions"]
        others += [_from_status(status) for status in reported if status["state"] in ("failure", "error")]
    unwell = [run for run in runs if run["conclusion"] not in PASSING]
    listed = parallel(*(partial(_failed_jobs, context, run) for run in unwell))
    jobs = sorted((job for each in listed for job in each), key=lambda job: job["conclusion"] == "cancelled")
    if len(jobs) > LOGS_READ:
        context.note(f"Of {len(jobs)} failed jobs, the logs of only {LOGS_READ} were read.")
    failures = parallel(*(partial(_from_job, context, job, lines * (n < LOGS_READ)) for n, job in enumerate(jobs)))
    # A run can fail with no job at all: its file is invalid, or it waits for a maintainer's approval.
    failures += [_from_check(run) for run, each in zip(unwell, listed, strict=True) if failed(run) and not each]
    named = {failure.name for failure in failures}
    pending = [name for name, state in states.items() if state == "pending"]
    return Diagnosis(
        sha, failures + [f for f in others if f.name not in named], pending, [*states.values()].count("passed")
    )


def failed(item: dict[str, Any]) -> bool:
    return item["conclusion"] not in (*PASSING, None)


def _failed_jobs(context: Context, run: dict[str, Any]) -> list[dict[str, Any]]:
    return [job for job in context.api.every("actions/runs/{}/jobs", run["id"], under="jobs") if failed(job)]


def _from_job(context: Context, job: dict[str, Any], most: int) -> Failure:
    try:
        lines = telling(job_log(context.api, job["id"]), most) if most else []
    except Refusal as refusal:
        lines = [f"[the log could not be read: {refusal.code}]"]
    steps = [step["name"] for step in job.get("steps") or [] if failed(step)]
    return Failure(job["name"], job["conclusion"], job["html_url"] or "", steps, lines, job["id"], job["run_id"])


def _from_check(check: dict[str, Any]) -> Failure:
    output = check.get("output") or {}
    text = clip(visible(f"{output.get('title') or ''}\n{output.get('summary') or ''}").strip(), 1_500)
    return Failure(check["name"] or "", check["conclusion"], check["html_url"] or "", [], text.splitlines())


def _from_status(status: dict[str, Any]) -> Failure:
    return Failure(status["context"], status["state"], "", [], clip(status["description"] or "", 500).splitlines())


class GetCiFailureContext(Read):
    """Get failed jobs, steps and key log lines for a ref or a run; by default, this pull request."""

    permissions = ("actions", "checks", "statuses", "contents", "pull_requests")
    ref: Ref | None = None
    run_id: Id | None = None

    def read(self, context: Context) -> Any:
        found = asdict(diagnose(context, self.ref, self.run_id))
        shown = "name conclusion run_id job_id steps lines"
        return found | {
            "failures": [pick(f | {"lines": "\n".join(f["lines"])}, shown, 12_000) for f in found["failures"]]
        }
