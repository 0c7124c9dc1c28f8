"""What a standing order rests on: its write's own grounds, less what it waits for, and with what disarms it."""

import re
from dataclasses import replace

from core.domain.orders import CLOSING, DELETION, MERGE, subject_of
from core.domain.roles import Role
from core.text.outbound import code
from core.text.remarks.doubts import only_asks_the_reporter
from core.tools.context import Context
from core.tools.declare import Ground, Plan
from core.tools.replies import (
    Reply,
    approves_without_reserve,
    is_about_another_order,
    is_decision_or_query,
    replies_since_request,
)

_AWAITED = ("failed: ", "not passed: ")  # how the grounds about unfinished checks are named
_KEEPS_IT_OPEN = re.compile(
    r"\b(?:keep\w*|open|wait|stop|hold|cancel|abort|withdraw|disarm|never ?mind|scratch that|confirmed"
    r"|(?:can|could|able to) repro\w*"
    r"|still (?:relevant|valid|needed|happen\w+))\b|(?:\bnot|n['\u2019]t|\bno need to)\b[^.!?\n]{0,20}\bclos",
    re.IGNORECASE,
)


def for_order(context: Context, plan: Plan, grounds: list[Ground]) -> list[Ground]:
    """`grounds` are those that the write would have if it were made now."""
    subject = subject_of(plan)
    if subject == DELETION:  # by its time, the pull request is merged
        return [ground for ground in grounds if ground.name != f"pull {plan.target}"]
    if subject not in (MERGE, CLOSING):
        return grounds
    assert plan.target is not None
    is_pull = subject == MERGE or bool(plan.pins.get("pull"))
    replies = replies_since_request(context, plan.target, is_pull)
    harmless = {reply.objection("").name for reply in replies if _is_harmless(reply, subject)}
    kept = [_while_waiting(ground, plan) for ground in grounds if ground.name not in harmless]
    if subject == CLOSING:
        kept += _remarks_beside_requests(context, replies, harmless | {ground.name for ground in kept})
    spoken = {reply.objection("").name for reply in replies}
    for ground in kept:
        if ground.name in spoken:
            ground.text += " Those words may be an objection."
    return kept + _awaited_replies(context, plan, replies)


def as_given(grounds: list[Ground]) -> list[Ground]:
    """For an order that needs no approval. Its giver saw the labels, and no other objection, so those disarm it."""
    return [ground for ground in grounds if not ground.against or ground.name.startswith("label ")]


def _is_harmless(reply: Reply, subject: str) -> bool:
    """Of the comments that are more than courtesy: those that go with the order, and so are to be expected."""
    if is_about_another_order(reply):
        return True
    if subject == MERGE:
        return approves_without_reserve(reply)
    return only_asks_the_reporter(reply.words) and not _KEEPS_IT_OPEN.search(reply.words)


def _remarks_beside_requests(context: Context, replies: list[Reply], settled: set[str]) -> list[Ground]:
    """A maintainer's request gets its own answer, but what they say with it may speak against the closing."""
    grounds = []
    for reply in replies:
        objection = reply.objection("the closing")
        if not reply.is_request or objection.name in settled or is_decision_or_query(context, reply):
            continue
        may_object = _KEEPS_IT_OPEN.search(reply.words) or not only_asks_the_reporter(reply.remarks)
        if may_object and context.role_of(reply.author) >= Role.TRIAGE:
            grounds.append(objection)
    return grounds


def _while_waiting(ground: Ground, plan: Plan) -> Ground:
    """What the order waits for is shown to the approver, and is no objection. A merge queue catches up by itself."""
    if ground.name == "head":
        return replace(ground, if_changed=f"A push has moved the head of #{plan.target} to {ground.value[:7]}.")
    is_awaited = ground.name.startswith(_AWAITED) or ground.name == "blocked"
    if is_awaited or (ground.name == "behind" and plan.pins.get("queue")):
        return replace(ground, against=False)
    return ground


def _awaited_replies(context: Context, plan: Plan, replies: list[Reply]) -> list[Ground]:
    assert plan.when is not None
    if plan.when.unless is None:
        return []
    author = (context.seen_issue(plan.target)["user"] or {}).get("login")
    grounds = []
    for reply in replies:
        is_giver = reply.author.lower() == context.request.sender.lower()
        if plan.when.unless == "author":
            counts = reply.author == author
        else:
            counts = not is_giver and not reply.author.endswith("[bot]")
        if counts and not (is_giver and reply.is_request) and not is_decision_or_query(context, reply):
            who = f"The author, {code(author)}," if reply.author == author else code(reply.author)
            text = f"{who} has replied on #{plan.target}."
            grounds.append(Ground(name=f"reply in {reply.kind} {reply.id}", text=text, against=True))
    return grounds
