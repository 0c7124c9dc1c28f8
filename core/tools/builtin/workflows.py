"""GitHub Actions: workflows, runs, jobs and why they failed."""

from dataclasses import asdict, dataclass
from functools import partial
from typing import Annotated, Any, Literal

import yaml
from pydantic import Field

from core.errors import Problem
from core.github.refusals import Refusal
from core.github.wire import parallel
from core.text.inbound import visible
from core.text.outbound import code
from core.tools.arguments import Branch, Id, Name, Page, Ref, invalid, void
from core.tools.builtin.branches import commit_of
from core.tools.builtin.checks import PASSING, check_runs, current_ref, states_of, statuses
from core.tools.builtin.pulls import is_fork
from core.tools.builtin.repository import text_file
from core.tools.context import Context
from core.tools.declare import Outcome, Plan, Read, Step, Write
from core.tools.logs import tail, telling
from core.tools.shape import clip, listing, pick
from core.tools.show import fields

RUN = "id name event status conclusion head_branch head_sha run_attempt created_at"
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
        sha = (
            commit_of(context, ref or context.repository.default_branch)
            if ref or not _on_pull(context)
            else current_ref(context, None)
        )
        checks, reported, found = parallel(
            lambda: check_runs(context, sha),
            lambda: statuses(context, sha),
            lambda: api.get("actions/runs", head_sha=sha, per_page=100)["workflow_runs"],
        )
        runs = list({(run["workflow_id"], run["event"]): run for run in sorted(found, key=lambda r: r["id"])}.values())
        states = states_of(checks, reported)
        others = [_from_check(c) for c in checks if _failed(c) and (c["app"] or {}).get("slug") != "github-actions"]
        others += [_from_status(status) for status in reported if status["state"] in ("failure", "error")]
    unwell = [run for run in runs if run["conclusion"] not in PASSING]
    listed = parallel(*(partial(_failed_jobs, context, run) for run in unwell))
    jobs = sorted((job for each in listed for job in each), key=lambda job: job["conclusion"] == "cancelled")
    if len(jobs) > LOGS_READ:
        context.note(f"Of {len(jobs)} failed jobs, the logs of only {LOGS_READ} were read.")
    failures = parallel(*(partial(_from_job, context, job, lines * (n < LOGS_READ)) for n, job in enumerate(jobs)))
    # A run can fail with no job at all: its file is invalid, or it waits for a maintainer's approval.
    failures += [_from_check(run) for run, each in zip(unwell, listed, strict=True) if _failed(run) and not each]
    named = {failure.name for failure in failures}
    pending = [name for name, state in states.items() if state == "pending"]
    return Diagnosis(
        sha, failures + [f for f in others if f.name not in named], pending, [*states.values()].count("passed")
    )


def _on_pull(context: Context) -> bool:
    return context.request.thread is not None and context.request.thread.kind == "pull"


def _failed(item: dict[str, Any]) -> bool:
    return item["conclusion"] not in (*PASSING, None)


def _failed_jobs(context: Context, run: dict[str, Any]) -> list[dict[str, Any]]:
    return [job for job in context.api.every("actions/runs/{}/jobs", run["id"], under="jobs") if _failed(job)]


def _from_job(context: Context, job: dict[str, Any], most: int) -> Failure:
    try:
        lines = telling(tail(context.api.stream("actions/jobs/{}/logs", job["id"])), most) if most else []
    except Refusal as refusal:
        lines = [f"[the log could not be read: {refusal.code}]"]
    steps = [step["name"] for step in job.get("steps") or [] if _failed(step)]
    return Failure(job["name"], job["conclusion"], job["html_url"] or "", steps, lines, job["id"], job["run_id"])


def _from_check(check: dict[str, Any]) -> Failure:
    output = check.get("output") or {}
    text = clip(visible(f"{output.get('title') or ''}\n{output.get('summary') or ''}").strip(), 1_500)
    return Failure(check["name"] or "", check["conclusion"], check["html_url"] or "", [], text.splitlines())


def _from_status(status: dict[str, Any]) -> Failure:
    return Failure(status["context"], status["state"], "", [], clip(status["description"] or "", 500).splitlines())


class ListWorkflows(Read):
    """List workflows."""

    permissions = ("actions",)
    page: Page = 1

    def read(self, context: Context) -> Any:
        return listing(context, "name path state", "actions/workflows", under="workflows", page=self.page)


class ListWorkflowRuns(Read):
    """List runs, newest first. workflow is a file name."""

    permissions = ("actions",)
    workflow: Name | None = None
    branch: Branch | None = None
    status: Literal["success", "failure", "in_progress", "queued"] | None = None
    page: Page = 1

    def read(self, context: Context) -> Any:
        where = ["actions/workflows/{}/runs", self.workflow.rpartition("/")[2]] if self.workflow else ["actions/runs"]
        return listing(context, RUN, *where, under="workflow_runs", **self.model_dump(exclude={"workflow"}))


class GetWorkflowRun(Read):
    """Get a run."""

    permissions = ("actions",)
    run_id: Id

    def read(self, context: Context) -> Any:
        return pick(context.api.get("actions/runs/{}", self.run_id), f"{RUN} path actor.login pull_requests.number")


class ListWorkflowJobs(Read):
    """List a run's jobs."""

    permissions = ("actions",)
    run_id: Id
    page: Page = 1

    def read(self, context: Context) -> Any:
        def line(job: dict[str, Any]) -> Any:
            failed = [step for step in job.get("steps") or [] if _failed(step)]
            return pick(job | {"steps": failed}, "id name status conclusion started_at completed_at failed=steps.name")

        return listing(context, line, "actions/runs/{}/jobs", self.run_id, under="jobs", page=self.page)


class GetWorkflowJobLogs(Read):
    """Get the end of a job's log. Later pages go further back."""

    permissions = ("actions",)
    job_id: Id
    page: Page = 1

    def read(self, context: Context) -> Any:
        lines = tail(context.api.stream("actions/jobs/{}/logs", self.job_id))
        end = max(len(lines) - (self.page - 1) * 180, 0)
        start = max(end - 180, 0)
        more = [f"[{start} earlier lines: ask for page {self.page + 1}]"] * bool(start)
        return "\n".join(more + lines[start:end]) or "[no lines]"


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


class TriggerWorkflow(Write):
    """Start a workflow, named by its file, on a branch or tag."""

    permissions = ("actions",)
    workflow: Name
    ref: Ref | None = None
    inputs: Annotated[dict[str, str | bool | int], Field(max_length=25)] = {}

    def plan(self, context: Context) -> Plan:
        name, ref = self.workflow.rpartition("/")[2], self.ref or context.repository.default_branch
        workflow, sha = parallel(lambda: context.api.get("actions/workflows/{}", name), lambda: commit_of(context, ref))
        if sha.startswith(ref) or workflow["state"] != "active":
            raise invalid("Only an active workflow can be started, and only on a branch or tag.", "Check both.")
        inputs = {
            key: str(value).lower() if isinstance(value, bool) else str(value) for key, value in self.inputs.items()
        }
        _check_inputs(text_file(context, workflow["path"], sha), inputs)
        preview = fields(commit=sha, inputs="\n".join(f"{key}: {value!r}" for key, value in inputs.items()) or None)
        call = self.having(workflow=name, ref=ref, inputs=inputs)
        return call.planned(f"Start the workflow {code(name)} on {code(ref)}", preview=preview, pins={"sha": sha})

    def recheck(self, context: Context, pins: dict[str, Any], approver: str) -> None:
        if commit_of(context, str(self.ref)) != pins["sha"]:
            raise void(f"{code(str(self.ref))} has moved since this was proposed.")

    def execute(self, context: Context, step: Step) -> Outcome:
        context.api.send("POST", "actions/workflows/{}/dispatches", self.workflow, ref=self.ref, inputs=self.inputs)
        return Outcome(url=f"{context.repository.url}/actions")


def _check_inputs(source: str, given: dict[str, str]) -> None:
    try:
        events = yaml.load(source, yaml.BaseLoader)["on"]  # every scalar stays a string, `on` included
        if "workflow_dispatch" not in ([events] if isinstance(events, str) else events):
            raise invalid("That workflow has no `workflow_dispatch` trigger.", "Re-run one of its runs instead.")
        declared = ((events["workflow_dispatch"] or {}).get("inputs") or {}) if isinstance(events, dict) else {}
        wrong = [name for name in given if name not in declared]
        for name, rule in ((name, rule or {}) for name, rule in declared.items()):
            missing = name not in given and rule.get("required") == "true" and "default" not in rule
            wrong += [name] * (missing or (name in given and given[name] not in rule.get("options", [given[name]])))
    except (yaml.YAMLError, RecursionError, KeyError, TypeError, AttributeError):
        raise invalid("That workflow's file is not valid.", "Correct it first.") from None
    if wrong:
        raise invalid(f"The input {code(wrong[0])} is unknown, missing or not among its options.", "Read the workflow.")


class _OnRun(Write):
    permissions = ("actions",)
    repeatable = True
    run_id: Id

    def run(self, context: Context) -> Any:
        return context.api.get("actions/runs/{}", self.run_id)

    def proposal(self, context: Context, run: dict[str, Any], title: str, why: str) -> Plan:
        preview = fields(workflow=run["name"], event=run["event"], branch=run["head_branch"], commit=run["head_sha"])
        own = self.is_own_ci(context, run)
        scope = {"risk": 1, "target": context.request.number} if own else {"risk": 2, "why_risky": why}
        return self.planned(title, preview=preview, pins={"attempt": run.get("run_attempt", 1)}, **scope)

    def is_own_ci(self, context: Context, run: dict[str, Any]) -> bool:
        """Other events run with the repository's secrets, and a push to a long-lived branch may deploy."""
        if not _on_pull(context) or run["event"] not in ("pull_request", "push"):
            return False
        pull = context.api.get("pulls/{}", context.request.number)
        branch = pull["head"]["ref"]
        if (run["head_sha"], run["head_branch"]) != (pull["head"]["sha"], branch):
            return False
        if run["event"] == "pull_request":
            return not run["pull_requests"] or pull["number"] in (each["number"] for each in run["pull_requests"])
        if is_fork(pull) or branch == context.repository.default_branch:
            return False
        return not (context.api.find("branches/{path}", branch) or {"protected": True})["protected"]


class CancelWorkflowRun(_OnRun):
    """Cancel a run."""

    risk = 1

    def plan(self, context: Context) -> Plan:
        run = self.run(context)
        if run["status"] == "completed":
            raise invalid(f"Run {self.run_id} has already ended.", "There is nothing to cancel.")
        why = "It is not this pull request's own CI, and stopping it may leave a deployment half done."
        return self.proposal(context, run, f"Cancel workflow run {self.run_id}", why)

    def execute(self, context: Context, step: Step) -> Outcome:
        context.api.send("POST", "actions/runs/{}/cancel", self.run_id)
        return Outcome(url=f"{context.repository.url}/actions/runs/{self.run_id}")

    def landed(self, context: Context, step: Step) -> Outcome | None:
        run = self.run(context)
        return Outcome(url=run["html_url"]) if run["conclusion"] == "cancelled" else None


class RerunWorkflowRun(_OnRun):
    """Re-run a run's failed jobs."""

    routine, risk = True, 1

    def plan(self, context: Context) -> Plan:
        run = self.run(context)
        if run["conclusion"] not in ("failure", "cancelled", "timed_out"):
            state = code(run["conclusion"] or run["status"])
            raise Problem("NOT_ALLOWED", f"Run {self.run_id} is {state}.", "Only a run that failed can be re-run.")
        why = "It is not this pull request's own CI, so it may deploy or publish."
        return self.proposal(context, run, f"Re-run the failed jobs of workflow run {self.run_id}", why)

    def recheck(self, context: Context, pins: dict[str, Any], approver: str) -> None:
        if self.run(context).get("run_attempt", 1) != pins["attempt"]:
            raise void(f"Run {self.run_id} has been re-run since this was proposed.")

    def execute(self, context: Context, step: Step) -> Outcome:
        context.api.send("POST", "actions/runs/{}/rerun-failed-jobs", self.run_id)
        return Outcome(url=f"{context.repository.url}/actions/runs/{self.run_id}")

    def landed(self, context: Context, step: Step) -> Outcome | None:
        run = self.run(context)
        return Outcome(url=run["html_url"]) if run.get("run_attempt", 1) > step.pins["attempt"] else None
