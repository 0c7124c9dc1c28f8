"""GitHub Actions: workflows, runs and jobs."""

from collections.abc import Iterable
from typing import Annotated, Any, Literal

import yaml
from pydantic import Field

from core.errors import Problem
from core.parallel import parallel
from core.text.outbound import code
from core.tools.already import already_so
from core.tools.arguments import Branch, Id, Name, Page, Ref, invalid
from core.tools.builtin.branches import commit_of
from core.tools.builtin.failures import failed
from core.tools.builtin.pulls import is_fork, seen_pull
from core.tools.builtin.repository import text_file
from core.tools.ci_logs.download import job_log
from core.tools.context import Context
from core.tools.declare import Ground, Outcome, Plan, Read, Step, Verbatim, Write
from core.tools.shape import listing, pick
from core.tools.show import fields

RUN = "id name event status conclusion head_branch head_sha run_attempt created_at"
_LOG_LINES = 180  # in one result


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
            steps = [step for step in job.get("steps") or [] if failed(step)]
            return pick(job | {"steps": steps}, "id name status conclusion started_at completed_at failed=steps.name")

        return listing(context, line, "actions/runs/{}/jobs", self.run_id, under="jobs", page=self.page)


class GetWorkflowJobLogs(Read):
    """Get the end of a job's log. Later pages go further back."""

    permissions = ("actions",)
    job_id: Id
    page: Page = 1

    def read(self, context: Context) -> Any:
        lines = job_log(context.api, self.job_id)
        end = max(len(lines) - (self.page - 1) * _LOG_LINES, 0)
        start = max(end - _LOG_LINES, 0)
        shown = lines[start:end]
        if start > 0:
            shown.insert(0, f"[{start} earlier lines: ask for page {self.page + 1}]")
        return "\n".join(shown) or "[no lines]"


class TriggerWorkflow(Write):
    """Start a workflow, named by its file, on a branch or tag."""

    permissions = ("actions",)
    workflow: Name
    ref: Ref | None = None
    inputs: Annotated[dict[str, Verbatim | bool | int], Field(max_length=25)] = {}

    def plan(self, context: Context) -> Plan:
        name = self.workflow.rpartition("/")[2]
        ref = self.ref or context.repository.default_branch
        workflow, sha = parallel(
            lambda: context.api.get("actions/workflows/{}", name), lambda: context.once(commit_of, ref)
        )
        is_commit_id = sha.startswith(ref)
        if is_commit_id or workflow["state"] != "active":
            raise invalid("Only an active workflow can be started, and only on a branch or tag.", "Check both.")
        inputs = {
            key: str(value).lower() if isinstance(value, bool) else str(value) for key, value in self.inputs.items()
        }
        _check_inputs(text_file(context, workflow["path"], sha), inputs)
        preview = fields(inputs="\n".join(f"{key}: {value!r}" for key, value in inputs.items()) or None)
        call = self.having(workflow=name, ref=ref, inputs=inputs)
        return call.planned(f"Start the workflow {code(name)} on {code(ref)}", preview=preview)

    def grounds(self, context: Context, pins: dict[str, Any]) -> Iterable[Ground]:
        sha = context.once(commit_of, str(self.ref))
        return [Ground(name="commit", value=sha, text=f"{code(str(self.ref))} is at {sha}.")]

    def execute(self, context: Context, step: Step) -> Outcome:
        context.api.send("POST", "actions/workflows/{}/dispatches", self.workflow, ref=self.ref, inputs=self.inputs)
        return Outcome(url=f"{context.repository.url}/actions")


def _check_inputs(source: str, given: dict[str, str]) -> None:
    try:
        wrong = _wrong_inputs(_declared_inputs(source), given)
    except (yaml.YAMLError, RecursionError, KeyError, TypeError, AttributeError):  # any shape that was not expected
        raise invalid("That workflow's file is not valid.", "Correct it first.") from None
    if wrong:
        raise invalid(f"The input {code(wrong[0])} is unknown, missing or not among its options.", "Read the workflow.")


def _declared_inputs(source: str) -> Any:
    """The inputs of a workflow's `workflow_dispatch` trigger. Its `on` may be one name, a list or a mapping."""
    events = yaml.load(source, yaml.BaseLoader)["on"]  # every scalar stays a string, `on` included
    if isinstance(events, str):
        events = [events]
    if "workflow_dispatch" not in events:
        raise invalid("That workflow has no `workflow_dispatch` trigger.", "Re-run one of its runs instead.")
    if not isinstance(events, dict):
        return {}
    trigger = events["workflow_dispatch"] or {}
    return trigger.get("inputs") or {}


def _wrong_inputs(declared: dict[str, Any], given: dict[str, str]) -> list[str]:
    wrong = [name for name in given if name not in declared]
    for name, declaration in declared.items():
        rule = declaration or {}
        if name in given:
            options = rule.get("options")
            if options is not None and given[name] not in options:
                wrong.append(name)
        elif rule.get("required") == "true" and "default" not in rule:
            wrong.append(name)
    return wrong


def _run(context: Context, run_id: int) -> Any:
    return context.api.get("actions/runs/{}", run_id)


class _OnRun(Write):
    permissions = ("actions",)
    repeatable = True
    run_id: Id

    def run(self, context: Context) -> Any:
        return _run(context, self.run_id)

    def grounds(self, context: Context, pins: dict[str, Any]) -> Iterable[Ground]:
        attempt = context.once(_run, self.run_id).get("run_attempt", 1)
        return [Ground(name="attempt", value=attempt, text=f"Run {self.run_id} is at attempt {attempt}.")]

    def proposal(self, context: Context, run: dict[str, Any], title: str, why: str) -> Plan:
        preview = fields(workflow=run["name"], event=run["event"], branch=run["head_branch"], commit=run["head_sha"])
        own = self.is_own_ci(context, run)
        scope = {"risk": 1, "target": context.request.number} if own else {"risk": 2, "why_risky": why}
        return self.planned(title, preview=preview, pins={"attempt": run.get("run_attempt", 1)}, **scope)

    def is_own_ci(self, context: Context, run: dict[str, Any]) -> bool:
        """Whether the run only tests the head of the request's pull request.

        Runs for other events have the repository's secrets, and a push to a long-lived branch may deploy.
        """
        thread = context.request.thread
        if not thread or thread.kind != "pull" or run["event"] not in ("pull_request", "push"):
            return False
        pull = seen_pull(context, thread.number)
        branch = pull["head"]["ref"]
        if (run["head_sha"], run["head_branch"]) != (pull["head"]["sha"], branch):
            return False
        if run["event"] == "pull_request":
            return not run["pull_requests"] or pull["number"] in (each["number"] for each in run["pull_requests"])
        if is_fork(pull) or branch == context.repository.default_branch:
            return False
        found = context.api.find("branches/{path}", branch)
        return found is not None and not found["protected"]


class CancelWorkflowRun(_OnRun):
    """Cancel a run."""

    risk = 1

    def plan(self, context: Context) -> Plan:
        run = self.unfinished(context)
        why = "It is not this pull request's own CI, and stopping it may leave a deployment half done."
        return self.proposal(context, run, f"Cancel workflow run {self.run_id}", why)

    def unfinished(self, context: Context) -> Any:
        run = context.once(_run, self.run_id)
        if run["status"] == "completed":
            raise already_so(f"Run {self.run_id} has already ended.")
        return run

    def grounds(self, context: Context, pins: dict[str, Any]) -> Iterable[Ground]:
        self.unfinished(context)
        return super().grounds(context, pins)

    def execute(self, context: Context, step: Step) -> Outcome:
        context.api.send("POST", "actions/runs/{}/cancel", self.run_id)
        return Outcome(url=f"{context.repository.url}/actions/runs/{self.run_id}")

    def landed(self, context: Context, step: Step) -> Outcome | None:
        run = self.run(context)
        return Outcome(url=run["html_url"]) if run["conclusion"] == "cancelled" else None


class RerunWorkflowRun(_OnRun):
    """Re-run a run's failed jobs, or one job."""

    routine = True
    risk = 1
    job_id: Id | None = None

    def plan(self, context: Context) -> Plan:
        run = context.once(_run, self.run_id)
        why = "It is not this pull request's own CI, so it may deploy or publish."
        if self.job_id:
            return self.plan_job(context, run, why)
        if run["conclusion"] not in ("failure", "cancelled", "timed_out"):
            state = code(run["conclusion"] or run["status"])
            raise Problem("NOT_ALLOWED", f"Run {self.run_id} is {state}.", "Only a run that failed can be re-run.")
        return self.proposal(context, run, f"Re-run the failed jobs of workflow run {self.run_id}", why)

    def plan_job(self, context: Context, run: dict[str, Any], why: str) -> Plan:
        job = context.api.get("actions/jobs/{}", self.job_id)
        if job["run_id"] != self.run_id:
            raise invalid(f"Job {self.job_id} is not part of run {self.run_id}.", "Give its own run.")
        if run["status"] != "completed":
            raise Problem("NOT_ALLOWED", f"Run {self.run_id} is still going.", "Ask again once it has ended.")
        # A pull request's author chooses a job's name, so it stays out of the title, which the evaluator reads.
        plan = self.proposal(context, run, f"Re-run job {self.job_id} of workflow run {self.run_id}", why)
        plan.preview = f"{fields(job=job['name'])}\n\n{plan.preview}"
        return plan

    def execute(self, context: Context, step: Step) -> Outcome:
        if self.job_id:
            context.api.send("POST", "actions/jobs/{}/rerun", self.job_id)
        else:
            context.api.send("POST", "actions/runs/{}/rerun-failed-jobs", self.run_id)
        return Outcome(url=f"{context.repository.url}/actions/runs/{self.run_id}")

    def landed(self, context: Context, step: Step) -> Outcome | None:
        run = self.run(context)
        return Outcome(url=run["html_url"]) if run.get("run_attempt", 1) > step.pins["attempt"] else None
