"""What the closing of an issue or pull request rests on."""

from dataclasses import replace
from typing import Any

from core.domain.roles import Role
from core.parallel import parallel
from core.text.label_names import has_any
from core.text.timestamps import seconds_of
from core.text.title_patterns import fits
from core.tools.context import Context
from core.tools.declare import Ground, Step
from core.tools.fixes import is_being_fixed
from core.tools.foresight import foreseen
from core.tools.grounds import find_pull, unedited
from core.tools.label_policy import spares
from core.tools.memo import Memo
from core.tools.replies import is_decision_or_query, read_posts, replies_since_request, says_nothing_against
from core.tools.show import names


def closing_grounds(context: Context, number: int, idle: bool) -> list[Ground]:
    """`idle`: it is to be closed because nobody answered."""
    issue, closings, comments = parallel(
        lambda: foreseen(context, context.seen_issue(number)),
        lambda: sum(event["event"] == "closed" for event in context.api.every("issues/{}/events", number)),
        lambda: _comments(context, number, idle),
    )
    what_happened = "closed and reopened" if issue["state"] == "open" else "closed"
    grounds = [
        state_ground(context, number),
        Ground(
            name="closings",
            value=closings + sum(plan.tool == "close_issue" and plan.target == number for plan in context.earlier),
            text=f"Nobody has closed #{number} since this was proposed.",
            if_changed=f"#{number} was {what_happened} after this was proposed.",
        ),
        unedited("text", f"{issue['title']}\n{issue.get('body') or ''}", f"the title or body of #{number}"),
        milestone_ground(issue),
        *comments,
    ]
    for label in sorted({label["name"] for label in issue["labels"]}):
        is_sparing = spares_idle(context, label) if idle else spares(label, context.config, idle=False)
        if is_sparing:
            text = f"The label {names([label])} speaks for keeping #{number} open."
            grounds.append(Ground(name=f"label {label}", text=text, against=True))
    if idle and (exemption := exemption_of(context, issue)):
        grounds.append(Ground(name="exempt", text=exemption, against=True))
    if idle and "pull_request" in issue:
        head = context.once(find_pull, number)["head"]["sha"]
        text = f"Nobody has pushed to #{number} since this was proposed."
        if_changed = f"Someone pushed to #{number} after this was proposed."
        grounds.append(Ground(name="pushed", value=head, text=text, if_changed=if_changed))
    elif idle and is_being_fixed(context, number):
        grounds.append(Ground(name="fix", text=f"An open pull request fixes #{number}.", against=True))
    return grounds


def spares_idle(context: Context, label: str) -> bool:
    settings = context.request.stale or context.config.stale
    return spares(label, context.config, idle=True) or has_any(settings.exempt_labels, [label])


def exemption_of(context: Context, issue: dict[str, Any]) -> str | None:
    """Why the settings of `stale` spare this thread, labels aside."""
    settings = context.request.stale or context.config.stale
    number = issue["number"]
    if settings.exempt_drafts and issue.get("draft"):
        return f"#{number} is a draft."
    for assignee in issue.get("assignees") or []:
        if any(fits(name.removeprefix("@"), assignee["login"]) for name in settings.exempt_assignees):
            return f"#{number} is assigned to {names([assignee['login']])}."
    milestone = issue.get("milestone")
    if milestone and any(fits(title, milestone["title"]) for title in settings.exempt_milestones):
        return f"#{number} is in the milestone {names([milestone['title']])}."
    return None


def has_woken(context: Context, number: int, step: Step) -> bool:
    """Whether an idle thread was answered since its closing was proposed. Writes are paced, so that can be long ago."""
    context = replace(context, memo=Memo())
    issue = context.seen_issue(number)
    if any(ground.name not in step.accepted for ground in _comments(context, number, idle=True)):
        return True
    if "pull_request" not in issue:
        return False
    # A push shows only in the thread's time, which says nothing of it once there has been a comment as well.
    was_touched = seconds_of(issue["updated_at"]) > context.request.at
    return was_touched and not read_posts(context, number, is_pull=True)["comment"]


def state_of(issue: dict[str, Any]) -> str:
    """In words: open, merged, closed, or closed with a reason."""
    if issue["state"] == "open":
        return "open"
    if issue.get("merged") or (issue.get("pull_request") or {}).get("merged_at"):
        return "merged"
    reason = issue.get("state_reason")
    return f"closed as {reason.replace('_', ' ')}" if reason else "closed"


def state_ground(context: Context, number: int) -> Ground:
    issue = context.seen_issue(number)
    state = state_of(foreseen(context, issue))
    text = f"#{number} is {state}." if state == state_of(issue) else f"#{number} will be {state} by then."
    return Ground(name="state", value=state, text=text)


def milestone_ground(issue: dict[str, Any]) -> Ground:
    number = issue["number"]
    milestone = issue.get("milestone")
    if not milestone:
        return Ground(name="milestone", value=0, text=f"#{number} has no milestone.")
    text = f"#{number} is in the milestone {names([milestone['title']])}."
    return Ground(name="milestone", value=milestone["number"], text=text)


def _comments(context: Context, number: int, idle: bool) -> list[Ground]:
    """The comments since the request that speak against closing.

    If the thread is closed for being idle, anyone's does. Otherwise only a maintainer's, or spam could keep it open.
    """
    thread = context.request.thread
    is_pull = (
        thread.kind == "pull" if thread and context.is_own(number) else "pull_request" in context.seen_issue(number)
    )
    grounds = []
    for reply in replies_since_request(context, number, is_pull):
        if idle:
            objects = not (context.is_own(number) and is_decision_or_query(context, reply))
        else:
            objects = not says_nothing_against(context, reply) and context.role_of(reply.author) >= Role.TRIAGE
        if objects:
            grounds.append(reply.objection("the closing"))
    return grounds
