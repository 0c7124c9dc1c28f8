"""How a thread will stand when a write's turn comes, once the writes of its batch that go before it are made."""

from typing import Any

from core.tools.arguments import refused
from core.tools.context import Context
from core.tools.declare import Plan

MERGES = ("merge_pull_request", "enable_pull_request_auto_merge")


def merges_later(plan: Plan) -> bool:
    """Whether this write is a merge that comes later or never: by GitHub, or by a standing order."""
    if plan.when:
        return plan.tool in MERGES
    return plan.tool == "enable_pull_request_auto_merge" or bool(plan.pins.get("queue"))


def foreseen(context: Context, thread: dict[str, Any]) -> dict[str, Any]:
    """An issue or pull request, as GitHub's API has it, with the earlier writes applied."""
    for plan in context.earlier:
        if plan.when:
            continue
        if plan.target == thread["number"]:
            thread = thread | _changes(plan, thread)
        elif plan.tool == "delete_branch" and _is_from(thread, plan.arguments["branch"]):
            thread = thread | {"state": "closed"}
    return thread


def require_no_earlier_merge(context: Context, what: str) -> None:
    """For a write that names a commit when it is proposed. A merge's commit does not exist by then."""
    for plan in context.earlier:
        if plan.tool in MERGES:
            cause = f"{what} would be made on the commit from before #{plan.target} is merged."
            raise refused(cause, "Merge first, then ask for it.")


def _is_from(thread: dict[str, Any], branch: str) -> bool:
    if "head" not in thread:
        return False
    head = thread["head"]
    return bool(head["ref"] == branch and (head["repo"] or {}).get("id") == thread["base"]["repo"]["id"])


def _changes(plan: Plan, thread: dict[str, Any]) -> dict[str, Any]:
    given = plan.arguments
    labels = thread["labels"]
    assignees = thread.get("assignees") or []
    match plan.tool:
        case "add_labels":
            return {"labels": [*labels, *({"name": name} for name in given["labels"])]}
        case "remove_label":
            return {"labels": [label for label in labels if label["name"] != given["label"]]}
        case "add_assignees":
            return {"assignees": [*assignees, *({"login": login} for login in given["assignees"])]}
        case "remove_assignees":
            removed = {login.lower() for login in given["assignees"]}
            return {"assignees": [user for user in assignees if user["login"].lower() not in removed]}
        case "close_issue" if thread["state"] == "open":
            reason = None if plan.pins.get("pull") else given.get("reason", "completed")
            return {"state": "closed", "state_reason": reason}
        case "update_issue" | "update_pull_request":
            return {name: given[name] for name in ("state", "title", "draft") if name in given}
        case "lock_conversation" | "unlock_conversation":
            return {"locked": plan.tool == "lock_conversation"}
        case "merge_pull_request" if not merges_later(plan):
            return {"state": "closed", "merged": True}
    return {}
