"""Which writes of a batch depend on which. A write waits for those that it depends on, and is not made without them."""

from collections.abc import Sequence

from core.domain.orders import CLOSING, REMINDER, subject_of
from core.errors import Problem
from core.store.actions import SKIPPED, Action
from core.store.workers import LEAD
from core.tools.already import ALREADY_SO
from core.tools.declare import Plan
from core.tools.foresight import MERGES, merges_later

BOOKKEEPING = ("add_labels", "remove_label", "add_assignees", "remove_assignees")
COMMENTS = ("add_issue_comment", "add_discussion_comment", "reply_to_review_comment", "create_pull_request_review")
BACKPORT = "backport_pull_request"
_HAND_OVERS = (("add_assignees", "remove_assignees"), ("request_reviewers", "remove_reviewers"))
_AFTER_A_CLOSING = ("lock_conversation", "delete_branch")  # made at once, these would cut short the time to reply


def is_a_models(action: Action) -> bool:
    """A model's batch is named after the lead's turn that proposed it."""
    return action.batch.startswith(f"{LEAD}:")


def depends_on(action: Action, earlier: Action, before: Sequence[Action]) -> bool:
    """Whether a write may report or build on `earlier`, which is one of those `before` it in its batch."""
    plan = action.plan
    if touch_the_same(plan, earlier.plan) or _is_hand_over(earlier.plan, plan):
        return True
    if plan.when and subject_of(plan) == REMINDER:
        return False
    if are_backports(plan, earlier.plan):
        return False
    is_elsewhere = plan.target is not None and earlier.plan.target not in (None, plan.target)
    # In a series, such as closing three issues and commenting on each, every thread stands by itself.
    if is_elsewhere and any(
        (other.plan.tool, other.plan.target) == (earlier.plan.tool, plan.target) for other in [*before, action]
    ):
        return False
    if is_a_models(action):
        return True
    if is_elsewhere and earlier.plan.tool in COMMENTS:
        return False
    is_bookkeeping = plan.risk == 0 or (plan.tool in BOOKKEEPING and plan.risk == 1)
    return not is_bookkeeping


def are_backports(plan: Plan, other: Plan) -> bool:
    """Each stands by itself, so a conflict on one branch holds up no other."""
    return plan.tool == other.tool == BACKPORT


def touch_the_same(plan: Plan, other: Plan) -> bool:
    """Whether both set the same label, assignee or state, so that their order decides the result."""
    return plan.target == other.target and not _subjects(plan).isdisjoint(_subjects(other))


def _is_hand_over(first: Plan, second: Plan) -> bool:
    """Nobody is taken off a thread unless their successor could be put on it."""
    return first.target == second.target and (first.tool, second.tool) in _HAND_OVERS


def _subjects(plan: Plan) -> set[str]:
    given = plan.arguments
    if plan.tool == "close_issue" or "state" in given:
        return {"state"}
    if plan.tool not in BOOKKEEPING:
        return set()
    labels = [given["label"]] if "label" in given else given.get("labels", [])
    people = given.get("assignees", [])
    return {f"label {name}" for name in labels} | {f"assignee {login.lower()}" for login in people}


def hindrance(action: Action, before: Sequence[Action]) -> Problem | None:
    """Why this write cannot follow those before it: one that it depends on has not happened, or will not in time."""
    for earlier in before:
        if _did_not_happen(earlier) and depends_on(action, earlier, before):
            return without(earlier)
        problem = _out_of_time(action.plan, earlier)
        if problem and depends_on(action, earlier, before):
            return problem
    return None


def _out_of_time(plan: Plan, earlier: Action) -> Problem | None:
    """For a write that would be made before `earlier` has had its effect."""
    first = earlier.plan
    number = first.target
    waits_for_the_merge = plan.when is not None and plan.when.kind == "merged"
    if merges_later(first) and not waits_for_the_merge and not _is_as_good_before_a_merge(plan):
        cause = f"It comes after the merge of #{number}, which is made only later."
        return Problem(SKIPPED, cause, f"Ask for it again once #{number} is merged.")
    if first.when and subject_of(first) == CLOSING and plan.tool in _AFTER_A_CLOSING and plan.target in (None, number):
        cause = f"It comes after the closing of #{number}, which is made only later."
        return Problem(SKIPPED, cause, "Ask for it by itself, now or then.")
    moves_the_head = first.tool == "update_pull_request_branch" and earlier.result.code != ALREADY_SO
    if moves_the_head and plan.tool in MERGES and plan.target == number:
        cause = f"The update gives #{number} a new head, and a merge is approved for the head that it shows."
        return Problem(SKIPPED, cause, "Ask for it again once the branch is updated.")
    return None


def _is_as_good_before_a_merge(plan: Plan) -> bool:
    given = {name for name, value in plan.arguments.items() if value is not None}
    sets_the_milestone = plan.tool == "update_issue" and given == {"number", "milestone"}
    return sets_the_milestone or plan.tool in ("request_reviewers", "rerun_workflow_run")


def without(earlier: Action) -> Problem:
    outcome = "may not have happened" if earlier.state == "unknown" else "was not done"
    cause = f"It may depend on “{earlier.plan.title}”, which {outcome}."
    return Problem(SKIPPED, cause, "Ask for it again if it is still wanted.")


def _did_not_happen(action: Action) -> bool:
    if action.plan.when and action.state == "skipped":  # another order stands in its place, on other terms
        return True
    return action.state in ("refused", "failed", "unknown", "void") and action.result.code != ALREADY_SO
