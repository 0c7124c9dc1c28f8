"""Why CI fails: the failed jobs and steps, and the lines of their logs that matter."""

from collections import Counter
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from typing import Any

from core.github.refusals import Refusal
from core.parallel import parallel
from core.text.inbound import visible
from core.tools.arguments import Id, Ref
from core.tools.builtin.branches import commit_of
from core.tools.builtin.checks import PASSING, check_runs, current_ref, states_of, statuses
from core.tools.ci_logs.download import job_excerpt
from core.tools.ci_logs.excerpt import Excerpt
from core.tools.context import Context
from core.tools.declare import Read
from core.tools.shape import clip, pick

LOGS_READ = 20
EXCERPTS_SHOWN = 5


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
    alike: list[str] = field(default_factory=list)  # the names of other jobs that failed in the same way


@dataclass(frozen=True)
class Diagnosis:
    ref: str
    failures: list[Failure]
    pending: list[str]
    passed: int

    @property
    def failed(self) -> int:
        return sum(1 + len(failure.alike) for failure in self.failures)


def diagnose(context: Context, ref: str | None = None, run_id: int | None = None, lines: int = 60) -> Diagnosis:
    """What failed in one run, or on a commit: by default the request's pull request's head, or the default branch's."""
    api = context.api
    others = []
    if run_id:
        runs = [api.get("actions/runs/{}", run_id)]
        sha = runs[0]["head_sha"]
        states = states_of(runs, [])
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
    failures = _from_jobs(context, [job for each in listed for job in each], lines)
    # A run can fail with no job at all: its file is invalid, or it waits for a maintainer's approval.
    failures += [_from_check(run) for run, each in zip(unwell, listed, strict=True) if failed(run) and not each]
    named = {name for failure in failures for name in (failure.name, *failure.alike)}
    pending = [name for name, state in states.items() if state == "pending"]
    return Diagnosis(
        sha, failures + [f for f in others if f.name not in named], pending, [*states.values()].count("passed")
    )


def failed(item: dict[str, Any]) -> bool:
    return item["conclusion"] not in (*PASSING, None)


def _failed_jobs(context: Context, run: dict[str, Any]) -> list[dict[str, Any]]:
    return [job for job in context.api.every("actions/runs/{}/jobs", run["id"], under="jobs") if failed(job)]


def _from_jobs(context: Context, jobs: list[dict[str, Any]], most: int) -> list[Failure]:
    """One failure for all the jobs that failed alike."""
    to_read = _worth_reading(jobs)
    if len(to_read) > LOGS_READ:
        context.note(f"Of {len(jobs)} failed jobs, the logs of only {LOGS_READ} were read.")
        to_read = to_read[:LOGS_READ]
    found = parallel(*(partial(_excerpt, context, job, most) for job in to_read))
    excerpts = {job["id"]: each for job, each in zip(to_read, found, strict=True)}

    groups: dict[object, Failure] = {}
    for job in sorted(jobs, key=lambda job: (job["id"] not in excerpts, job["conclusion"] == "cancelled")):
        excerpt = excerpts.get(job["id"], Excerpt([]))
        steps = [step["name"] for step in job.get("steps") or [] if failed(step)]
        way = (job["conclusion"], excerpt.gist or (_matrix(job), *excerpt.lines))
        if way in groups:
            groups[way].alike.append(job["name"])
        else:
            url = job["html_url"] or ""
            groups[way] = Failure(job["name"], job["conclusion"], url, steps, excerpt.lines, job["id"], job["run_id"])
    failures = list(groups.values())
    return failures[:EXCERPTS_SHOWN] + [replace(each, lines=each.lines[:3]) for each in failures[EXCERPTS_SHOWN:]]


def _matrix(job: dict[str, Any]) -> tuple[int, str]:
    """GitHub names a matrix's jobs `test (ubuntu, 3.12)`."""
    return job["run_id"], job["name"].partition(" (")[0]


def _worth_reading(jobs: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """A job of each matrix comes before a second of any. Those cancelled for another's failure have nothing to say."""
    broken = {_matrix(job) for job in jobs if job["conclusion"] != "cancelled"}
    seen: Counter[tuple[int, str]] = Counter()
    turns: dict[int, int] = {}
    for job in jobs:
        if job["conclusion"] != "cancelled" or _matrix(job) not in broken:
            turns[job["id"]] = seen[_matrix(job)]
            seen[_matrix(job)] += 1
    return sorted((job for job in jobs if job["id"] in turns), key=lambda job: turns[job["id"]])


def _excerpt(context: Context, job: dict[str, Any], most: int) -> Excerpt:
    try:
        return job_excerpt(context.api, job["id"], most)
    except Refusal as refusal:
        return Excerpt([f"[the log could not be read: {refusal.code}]"])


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
        shown = "name alike conclusion run_id job_id steps lines"
        return found | {
            "failures": [pick(f | {"lines": "\n".join(f["lines"])}, shown, 12_000) for f in found["failures"]]
        }
