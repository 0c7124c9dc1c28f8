"""Housekeeping commands that look something up before they become a tool's call."""

from collections.abc import Iterator

from core.domain.call import Call
from core.errors import Problem
from core.run import Run
from core.store.messages import Message
from core.text.outbound import code
from core.text.titles import not_found, same_titles
from core.tools.builtin.pulls import seen_pull
from core.tools.milestones import NO_MILESTONE, milestones


def set_milestone(
    run: Run, number: int | None, title: str | None = None, only_from: str | None = None
) -> Iterator[Call]:
    """Without a title, clear it. `only_from` is the milestone that the request said to take off, if it named one."""
    if only_from:
        issue = run.context.seen_issue(number)
        if issue["milestone"] and not same_titles(only_from, [issue["milestone"]["title"]]):
            cause = (
                f"The milestone of #{issue['number']} is {code(issue['milestone']['title'])}, not {code(only_from)}."
            )
            raise Problem("VALIDATION_FAILED", cause, "`clear the milestone` takes it off.")
    milestone = NO_MILESTONE if title is None else _milestone_number(run, title)
    yield Call("update_issue", {"number": number, "milestone": milestone})


def _milestone_number(run: Run, title: str) -> int:
    """A closed milestone can be named too, but only open ones are suggested."""
    numbers = run.context.once(milestones, "open")
    suggested = list(numbers)
    if not same_titles(title, suggested):
        numbers = run.context.once(milestones, "closed")
    found = same_titles(title, list(numbers))
    if len(found) != 1:
        raise not_found("milestone", title, found or suggested)
    return numbers[found[0]]


def unassign_all(run: Run, number: int | None) -> Iterator[Call | Message]:
    issue = run.context.seen_issue(number)
    if assignees := [user["login"] for user in issue.get("assignees") or []]:
        yield Call("remove_assignees", {"number": number, "assignees": assignees})
    else:
        yield Message("answer", f"Nobody is assigned to #{issue['number']}.")


def update_branch(run: Run, number: int | None, base: str | None = None) -> Iterator[Call]:
    """`base` is the branch that the request said to merge in, if it named one."""
    actual = seen_pull(run.context, number)["base"]["ref"]
    if base is not None and base != actual:
        instead = f"`update the branch` merges {code(actual)} into it."
        raise Problem("VALIDATION_FAILED", f"Only its base can be merged into a branch, not {code(base)}.", instead)
    yield Call("update_pull_request_branch", {"number": number})
