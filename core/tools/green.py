"""Whether a commit is green: its check runs, statuses and workflow runs, against what its base branch requires."""

from dataclasses import dataclass
from hashlib import sha256
from typing import Any

from core.parallel import parallel
from core.tools.branch_rules import parameters, rules_for
from core.tools.builtin.checks import PASSING, check_runs, states_of, statuses
from core.tools.context import Context


@dataclass(frozen=True)
class Checks:
    failed: list[str]
    unfinished: list[str]  # running, queued, awaiting approval, or unreported
    unreported: list[str]  # required and not yet reported
    awaiting_approval: list[str]  # workflows, as of a first pull request from a fork
    has_success: bool  # neutral and skipped ones pass, and show nothing
    any_required: bool
    fingerprint: str  # changes when a further check appears, or one is run again


def read_checks(context: Context, head: str, base: str) -> Checks:
    runs, reported, workflows, required = parallel(
        lambda: context.once(check_runs, head),
        lambda: context.once(statuses, head),
        lambda: list(context.api.every("actions/runs", under="workflow_runs", head_sha=head)),
        lambda: _required(context, base),
    )
    return judge(runs, reported, workflows, required)


def judge(runs: list[Any], reported: list[Any], workflows: list[Any], required: set[str]) -> Checks:
    """A workflow has no check runs until it starts, so the workflow runs are asked too."""
    current = _latest(workflows)
    runs = _not_replaced(runs, workflows, current)
    states = states_of(runs, reported)
    failed = {name for name, state in states.items() if state == "failed"}
    unreported = required - states.keys()
    unfinished = {name for name, state in states.items() if state == "pending"} | unreported
    failed_workflows = set()
    awaiting_approval = set()
    for workflow in current:
        name = workflow.get("name") or workflow["path"]
        if "action_required" in (workflow["status"], workflow["conclusion"]):
            awaiting_approval.add(name)
        if workflow["status"] != "completed" or workflow["conclusion"] == "action_required":
            unfinished.add(name)
        elif workflow["conclusion"] not in PASSING:
            failed_workflows.add(name)
    results = [run["conclusion"] for run in runs] + [status["state"] for status in reported]
    ids = sorted(each["id"] for each in [*runs, *reported, *current])
    return Checks(
        failed=sorted(failed or failed_workflows),  # a job's name says more than its workflow's
        unfinished=sorted(unfinished),
        unreported=sorted(unreported),
        awaiting_approval=sorted(awaiting_approval),
        has_success="success" in results,
        any_required=bool(required),
        fingerprint=sha256(str(ids).encode()).hexdigest()[:16],
    )


def _latest(workflows: list[Any]) -> list[Any]:
    """Of each workflow, the last run that each event started. A skipped one, as a label may start, hides no other."""
    ranked = sorted(workflows, key=lambda each: (each["conclusion"] != "skipped", each["id"]))
    return list({(each["workflow_id"], each["event"]): each for each in ranked}.values())


def _not_replaced(runs: list[Any], workflows: list[Any], current: list[Any]) -> list[Any]:
    """Once a workflow has started again on the same commit, an earlier job counts only if the new run skips it."""
    replaced = {each.get("check_suite_id") for each in workflows} - {each.get("check_suite_id") for each in current}

    def is_earlier(run: Any) -> bool:
        return (run.get("check_suite") or {}).get("id") in replaced

    skipped = {run["name"] for run in runs if run["conclusion"] == "skipped" and not is_earlier(run)}
    return [run for run in runs if not is_earlier(run) or run["name"] in skipped]


def _required(context: Context, base: str) -> set[str]:
    """By rulesets, and by classic branch protection."""
    rules, branch = parallel(lambda: context.once(rules_for, base), lambda: context.api.get("branches/{path}", base))
    required = set()
    for rule in parameters(rules, "required_status_checks"):
        required |= {check["context"] for check in rule.get("required_status_checks", [])}
    classic = (branch.get("protection") or {}).get("required_status_checks") or {}
    if classic.get("enforcement_level") != "off":
        required |= set(classic.get("contexts", []))
    return required
