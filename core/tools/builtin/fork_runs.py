"""The workflow runs of a fork's pull request, which GitHub holds back until a maintainer approves them."""

from collections.abc import Iterable
from typing import Any

from core.tools.already import already_so, unchanged
from core.tools.arguments import Id
from core.tools.builtin.pulls import open_pull
from core.tools.context import Context
from core.tools.declare import Ground, Outcome, Plan, Step, Write
from core.tools.show import names
from core.tools.workflow_changes import workflows_in_pull


def _held_runs(context: Context, head: str) -> list[Any]:
    runs = context.api.every("actions/runs", under="workflow_runs", head_sha=head)
    return [run for run in runs if "action_required" in (run["status"], run["conclusion"])]


def _is_of(run: dict[str, Any], pull: dict[str, Any]) -> bool:
    """GitHub names no pull request in a fork's run, and another fork may have the same commit."""
    head = pull["head"]
    repository_id = (run["head_repository"] or {}).get("id")
    return (repository_id, run["head_branch"]) == ((head["repo"] or {}).get("id"), head["ref"])


class ApproveWorkflowRuns(Write):
    """Let the waiting runs of a fork's pull request start."""

    permissions = ("actions",)
    repeatable = True  # only the runs that still wait are approved
    number: Id | None = None

    def plan(self, context: Context) -> Plan:
        pull = open_pull(context, self.number)
        number = pull["number"]
        head = pull["head"]["sha"]
        runs = [run for run in context.once(_held_runs, head) if _is_of(run, pull)]
        if not runs:
            raise already_so(f"No workflow run of #{number} waits for approval at `{head[:7]}`.")
        lines = [f"- {names([run['name'] or run['path']])} (run {run['id']})" for run in runs]
        return self.having(number=number).planned(
            f"Let the waiting workflows of #{number} run on `{head[:7]}`",
            preview="\n".join(lines),
            why_risky="It runs the pull request's code in your CI.",
            target=number,
            pins={"head": head, "runs": [run["id"] for run in runs]},
        )

    def waiting(self, context: Context, pins: dict[str, Any]) -> list[int]:
        """Of the runs that were shown, those that are still held."""
        return [run["id"] for run in _held_runs(context, pins["head"]) if run["id"] in pins["runs"]]

    @property
    def none_waits(self) -> str:
        return f"Those workflow runs of #{self.number} no longer wait for approval."

    def grounds(self, context: Context, pins: dict[str, Any]) -> Iterable[Ground]:
        number = open_pull(context, self.number)["number"]
        if not any(run["id"] in pins["runs"] for run in context.once(_held_runs, pins["head"])):
            raise already_so(self.none_waits)
        if context.once(workflows_in_pull, number):
            yield Ground(name="workflows", text=f"#{number} changes the workflows that would run.", against=True)

    def execute(self, context: Context, step: Step) -> Outcome:
        waiting = self.waiting(context, step.pins)
        if not waiting:
            return unchanged(self.none_waits)
        for run_id in waiting:
            context.api.send("POST", "actions/runs/{}/approve", run_id)
        return Outcome(url=f"{context.repository.url}/pull/{self.number}/checks")

    def landed(self, context: Context, step: Step) -> Outcome | None:
        return None if self.waiting(context, step.pins) else Outcome()
