"""Whether a pull request got new commits between a request and its proposal, which the requester cannot have seen."""

from typing import Any

from core.parallel import parallel
from core.text.timestamps import timestamp
from core.tools.builtin.checks import check_runs
from core.tools.context import Context


def has_head_moved(context: Context, pull: dict[str, Any]) -> bool:
    """GitHub keeps no time of a push. A commit's date is its author's claim, so the first check's start counts too."""
    asked_at = timestamp(context.request.at)
    if pull["updated_at"] <= asked_at:
        return False
    head = pull["head"]["sha"]
    committed_at, runs = parallel(lambda: context.once(_committed_at, head), lambda: context.once(check_runs, head))
    if committed_at > asked_at:
        return True
    if context.request.is_automation:  # the event that started an automation may have started the checks too
        return False
    first_check: str = min((run["started_at"] for run in runs if run["started_at"]), default="")
    return first_check > asked_at


def _committed_at(context: Context, sha: str) -> str:
    return str(context.api.get("git/commits/{}", sha)["committer"]["date"])
