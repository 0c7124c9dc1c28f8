"""What the closing of an issue or pull request rests on."""

import re
from typing import Any

from core.domain.roles import Role
from core.parallel import parallel
from core.text.outbound import code
from core.text.timestamps import timestamp
from core.tools.builtin.labels import spares
from core.tools.context import Context
from core.tools.declare import Ground
from core.tools.fixes import is_being_fixed
from core.tools.grounds import unedited
from core.tools.show import names

# After a mention of the app: a command that is about the app's own work, and not about the thread.
_DECISION = re.compile(r"\W*(approve|reject|status|help|config)\b", re.IGNORECASE)
_SECOND_THOUGHT = re.compile(r"\b(open|keep|not|don['\u2019]?t|wait)\b", re.IGNORECASE)


def closing_grounds(context: Context, number: int, idle: bool) -> list[Ground]:
    """`idle`: it is to be closed because nobody answered."""
    issue, closings, comments = parallel(
        lambda: context.seen_issue(number),
        lambda: sum(event["event"] == "closed" for event in context.api.every("issues/{}/events", number)),
        lambda: _comments(context, number, idle),
    )
    grounds = [
        state_ground(issue),
        Ground(name="closings", value=closings, text=f"Nobody has closed #{number} since this was proposed."),
        unedited("text", f"{issue['title']}\n{issue.get('body') or ''}", f"the title or body of #{number}"),
        milestone_ground(issue),
        *comments,
    ]
    labels = {label["name"] for label in issue["labels"]} | context.findings.labelling.get(number, set())
    for label in sorted(labels):
        if spares(label, context.config, idle):
            text = f"The label {names([label])} speaks for keeping #{number} open."
            grounds.append(Ground(name=f"label {label}", text=text, against=True))
    if idle and is_being_fixed(context, number):
        grounds.append(Ground(name="fix", text=f"An open pull request fixes #{number}.", against=True))
    return grounds


def state_of(issue: dict[str, Any]) -> str:
    """In words: open, merged, closed, or closed with a reason."""
    if issue["state"] == "open":
        return "open"
    if (issue.get("pull_request") or {}).get("merged_at"):
        return "merged"
    reason = issue.get("state_reason")
    return f"closed as {reason.replace('_', ' ')}" if reason else "closed"


def state_ground(issue: dict[str, Any]) -> Ground:
    return Ground(name="state", value=state_of(issue), text=f"#{issue['number']} is {state_of(issue)}.")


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
    request = context.request
    asked_at = timestamp(request.at)
    asked_in = request.source.id if request.source.kind == "comment" else 0
    grounds = []
    for comment in context.api.every("issues/{}/comments", number, since=asked_at):
        user = comment["user"] or {"login": "ghost"}
        is_later = comment["created_at"] >= asked_at and comment["id"] > asked_in
        if not is_later or context.wrote(user) or _is_other_business(context, comment["body"] or "", idle):
            continue
        if idle or context.role_of(user["login"]) >= Role.TRIAGE:
            text = f"{code(user['login'])} has commented on #{number} since the closing was asked for."
            grounds.append(Ground(name=f"comment {comment['id']}", text=text, against=True))
    return grounds


def _is_other_business(context: Context, body: str, idle: bool) -> bool:
    """A request to the app, such as the approval itself, gets its own answer and says nothing about the closing."""
    handle = re.escape(context.login.removesuffix("[bot]"))
    request = re.search(rf"(?<![\w-])@{handle}(?:\[bot\])?(?![\w-])(.*)", body, re.IGNORECASE)
    if request is None:
        return False
    if _DECISION.match(request[1]):
        return True
    return not idle and not _SECOND_THOUGHT.search(body)
