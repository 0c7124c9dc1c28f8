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
from core.tools.changed import changed_paths
from core.tools.ci_comparison import FILES_COMPARED, Tries, named_in, on_branch, tries_at
from core.tools.ci_logs.download import job_excerpt
from core.tools.ci_logs.excerpt import Excerpt
from core.tools.context import Context
from core.tools.declare import Read
from core.tools.shape import clip, pick

LOGS_READ = 20
EXCERPTS_SHOWN = 5  # further failures get only their first lines
_FIRST_LINES = 3
_SHA_LENGTH = 40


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
    on_base: str = ""  # "passed" or "failed", if the job of this name has ended on the base branch lately
    passed_earlier: bool = False  # on this same commit
    times_failed: int | None = None  # on this commit, if it was re-run and never passed
    changed_files: list[str] = field(default_factory=list)  # those of the pull request that `lines` name


@dataclass(frozen=True)
class Diagnosis:
    ref: str
    failures: list[Failure]
    pending: list[str]
    passed: int
    base: str = ""  # the branch that failures are compared with
    passed_on_rerun: list[str] = field(default_factory=list)  # the names of checks that failed on this commit at first

    @property
    def failed(self) -> int:
        return sum(1 + len(failure.alike) for failure in self.failures if failure.conclusion != "cancelled")

    @property
    def cancelled(self) -> int:
        return sum(1 + len(failure.alike) for failure in self.failures if failure.conclusion == "cancelled")


def diagnose(
    context: Context, ref: str | None = None, run_id: int | None = None, lines: int = 60, pull: Any = None
) -> Diagnosis:
    """What failed in one run, or on a commit: by default a pull request's head, or else the default branch's.

    `pull` is the pull request in question, by default the request's own.
    """
    thread = context.request.thread
    if pull is None and thread and thread.kind == "pull":
        pull = context.api.get("pulls/{}", thread.number)
    found, tries = _failures(context, ref or (pull["head"]["sha"] if pull else None), run_id, lines)
    is_of_pull = pull is not None and pull["head"]["sha"] == found.ref
    return _compared(context, found, tries, pull if is_of_pull else None)


def _compared(context: Context, found: Diagnosis, tries: Tries, pull: Any) -> Diagnosis:
    """Set each failure beside the base branch, its other tries, and the pull request's files."""
    found = replace(found, passed_on_rerun=tries.passed_on_rerun)
    if not found.failed:
        return found
    base = pull["base"]["ref"] if pull else context.repository.default_branch
    states, paths = parallel(
        lambda: on_branch(context, base, [failure.name for failure in found.failures], apart_from=found.ref),
        lambda: changed_paths(context.api, pull["number"], FILES_COMPARED) if pull else [],
    )
    failures = [
        replace(
            failure,
            on_base=states.get(failure.name, ""),
            passed_earlier=failure.name in tries.passed_earlier,
            times_failed=tries.always_failed.get(failure.name),
            changed_files=named_in(failure.lines, paths),
        )
        for failure in found.failures
    ]
    return replace(found, failures=failures, base=base if states else "")


def _failures(context: Context, ref: str | None, run_id: int | None, lines: int) -> tuple[Diagnosis, Tries]:
    api = context.api
    others = []
    if run_id:
        runs = [api.get("actions/runs/{}", run_id)]
        sha = runs[0]["head_sha"]
        states = states_of(runs, [])
    else:
        sha = current_ref(context, ref)
        if len(sha) != _SHA_LENGTH or not sha.isalnum():  # it is a branch, a tag or a short id
            sha = commit_of(context, sha)
        checks, reported, found = parallel(
            lambda: check_runs(context, sha),
            lambda: statuses(context, sha),
            lambda: api.get("actions/runs", head_sha=sha, per_page=100)["workflow_runs"],
        )
        runs = _latest_runs(found)
        states = states_of(checks, reported)
        others = _outside_actions(checks, reported)
    failures, tries = parallel(
        lambda: _from_runs(context, [run for run in runs if run["conclusion"] not in PASSING], lines),
        lambda: tries_at(context, sha),
    )
    named = {name for failure in failures for name in (failure.name, *failure.alike)}
    failures += [other for other in others if other.name not in named]
    pending = [name for name, state in states.items() if state == "pending"]
    passed = list(states.values()).count("passed")
    return Diagnosis(sha, failures, pending, passed), tries


def failed(item: dict[str, Any]) -> bool:
    return item["conclusion"] not in (*PASSING, None)


def _latest_runs(runs: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The last run of each workflow for each event."""
    latest = {}
    for run in sorted(runs, key=lambda run: run["id"]):
        latest[run["workflow_id"], run["event"]] = run
    return list(latest.values())


def _outside_actions(checks: list[dict[str, Any]], reported: list[dict[str, Any]]) -> list[Failure]:
    """The failures that other services report, as check runs or as statuses."""
    failures = []
    for check in checks:
        app = check["app"] or {}
        if failed(check) and app.get("slug") != "github-actions":
            failures.append(_from_check(check))
    return failures + [_from_status(status) for status in reported if status["state"] in ("failure", "error")]


def _from_runs(context: Context, runs: list[dict[str, Any]], most: int) -> list[Failure]:
    jobs_by_run = parallel(*(partial(_failed_jobs, context, run) for run in runs))
    failures = _from_jobs(context, [job for jobs in jobs_by_run for job in jobs], most)
    for run, jobs in zip(runs, jobs_by_run, strict=True):
        # A run can fail with no job at all: its file is invalid, or it waits for a maintainer's approval.
        if failed(run) and not jobs:
            failures.append(_from_check(run))
    return failures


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
    # Jobs whose logs were read come first, and among those the cancelled ones last.
    for job in sorted(jobs, key=lambda job: (job["id"] not in excerpts, job["conclusion"] == "cancelled")):
        excerpt = excerpts.get(job["id"], Excerpt([]))
        steps = [step["name"] for step in job.get("steps") or [] if failed(step)]
        signature = (job["conclusion"], excerpt.gist or (_matrix(job), *excerpt.lines))
        if signature in groups:
            groups[signature].alike.append(job["name"])
        else:
            url = job["html_url"] or ""
            groups[signature] = Failure(
                job["name"], job["conclusion"], url, steps, excerpt.lines, job["id"], job["run_id"]
            )
    failures = list(groups.values())
    shortened = [replace(each, lines=each.lines[:_FIRST_LINES]) for each in failures[EXCERPTS_SHOWN:]]
    return failures[:EXCERPTS_SHOWN] + shortened


def _matrix(job: dict[str, Any]) -> tuple[int, str]:
    """What the jobs of one matrix share: their run, and the `test` in a name such as `test (ubuntu, 3.12)`."""
    return job["run_id"], job["name"].partition(" (")[0]


def _worth_reading(jobs: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The jobs whose logs to read: first one of each matrix, then a second of each, and so on.

    A job that was cancelled because another in its matrix failed is left out, since its log tells nothing.
    """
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
    """Get failed jobs, steps and key log lines for a ref or a run, by default this pull request, with how each job
    does on the base branch and on re-runs."""

    permissions = ("actions", "checks", "statuses", "contents", "pull_requests")
    ref: Ref | None = None
    run_id: Id | None = None

    def read(self, context: Context) -> Any:
        found = asdict(diagnose(context, self.ref, self.run_id))
        shown = "name alike conclusion run_id job_id steps on_base passed_earlier times_failed changed_files lines"
        failures = []
        for failure in found["failures"]:
            log = "\n".join(failure["lines"])
            failures.append(pick(failure | {"lines": log}, shown, limit=12_000))
        return pick(found, "ref pending checks_passed=passed base passed_on_rerun") | {"failures": failures}
