"""What a repository's rulesets and branch protection demand."""

from typing import Any

from core.errors import Problem
from core.github.refusals import Refusal
from core.tools.context import Context

Rules = list[dict[str, Any]]

_GUARDS = {"pull_request", "update", "creation", "merge_queue", "required_status_checks", "required_deployments"}
_DECISION = """query($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) { reviewDecision } } }"""


def rules_for(context: Context, branch: str) -> Rules:
    """The rules that apply to a branch, whether or not it exists yet."""
    try:
        return list(context.api.every("rules/branches/{path}", branch))
    except Refusal as refusal:
        # Older servers have no rulesets, and on a free plan a private repository is told to upgrade.
        if refusal.status == 404 or "upgrade" in refusal.cause.lower():
            return []
        raise


def guarded(branch: dict[str, Any] | None, rules: Rules) -> bool:
    return bool(branch and branch["protected"]) or any(rule["type"] in _GUARDS for rule in rules)


def parameters(rules: Rules, kind: str) -> list[dict[str, Any]]:
    return [rule.get("parameters") or {} for rule in rules if rule["type"] == kind]


def review_decision(context: Context, number: int) -> str | None:
    """APPROVED, CHANGES_REQUESTED or REVIEW_REQUIRED. None where no review is needed."""
    decision: str | None = context.query(_DECISION, number=number)["pullRequest"]["reviewDecision"]
    return decision


def needs_review(context: Context, pull: dict[str, Any], rules: Rules) -> bool:
    wanted = ("required_approving_review_count", "require_code_owner_review", "require_last_push_approval")
    if any(rule.get(key) for rule in parameters(rules, "pull_request") for key in wanted):
        return True
    if not context.api.get("branches/{path}", pull["base"]["ref"])["protected"]:
        return False
    # Only an administrator may read classic protection, but a pull request has a decision where it needs reviews.
    try:
        return review_decision(context, pull["number"]) is not None
    except Problem:
        return True
