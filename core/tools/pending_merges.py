"""Merges that GitHub makes by itself, and that no label stops: auto-merge, and the merge queue."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from core.errors import Problem
from core.parallel import parallel
from core.tools.context import Context

_PLACE = """query($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) { merged isInMergeQueue } } }"""


@dataclass(frozen=True)
class PendingMerge:
    is_queued: bool = False
    is_automatic: bool = False


def place_in_queue(context: Context, number: int) -> Any:
    """`merged` and `isInMergeQueue`, in one reading. REST does not tell the second."""
    return context.query(_PLACE, number=number)["pullRequest"]


def pending_merge(context: Context, number: int) -> PendingMerge:
    """As GitHub has it now. An issue has none."""
    thread = context.request.thread
    is_pull = (
        thread.kind == "pull" if thread and context.is_own(number) else "pull_request" in context.seen_issue(number)
    )
    if not is_pull:
        return PendingMerge()
    pull, is_queued = parallel(lambda: context.api.get("pulls/{}", number), lambda: _is_queued(context, number))
    return PendingMerge(is_queued, is_automatic=pull["state"] == "open" and bool(pull["auto_merge"]))


def _is_queued(context: Context, number: int) -> bool:
    with suppress(Problem):  # an older Enterprise Server has no merge queue
        return bool(place_in_queue(context, number)["isInMergeQueue"])
    return False
