"""Standing orders: what they can be about, and their limits."""

from dataclasses import dataclass

from core.domain.call import Call
from core.domain.writes import Plan

HOUR = 3600
DAY = 24 * HOUR

LIFETIMES = {"green": 72 * HOUR, "merged": 90 * DAY}  # after which an order expires, by the kind of its condition
MOST_DAYS_AHEAD = 366
MOST_IN_A_THREAD = 10
MOST_IN_A_REPOSITORY = 500
MOST_MERGES_IN_A_REPOSITORY = 30  # these cost the most calls to watch

# What `cancel` and the limits call an order. One that proposes a command has that command's name.
MERGE = "merge"
CLOSING = "closing"
REMINDER = "reminder"
BACKPORT = "backport"
DELETION = "deletion"  # of a branch, once the merge that was ordered with it is made
_SUBJECTS = {
    "merge_pull_request": MERGE,
    "close_issue": CLOSING,
    "add_issue_comment": REMINDER,
    "add_discussion_comment": REMINDER,
    "backport_pull_request": BACKPORT,
    "delete_branch": DELETION,
}


@dataclass(frozen=True)
class AfterMerge:
    """A command that cannot be planned until a pull request is merged, and is proposed then."""

    number: int
    command: Call
    purpose: str  # one imperative line of Markdown

    @property
    def title(self) -> str:
        return f"{self.purpose} once #{self.number} is merged"


def subject_of(plan: Plan) -> str:
    return _SUBJECTS.get(plan.tool, plan.tool)
