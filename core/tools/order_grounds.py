"""What a standing order rests on: its write's own grounds, less what it waits for, and with what disarms it."""

from dataclasses import replace

from core.domain.orders import CLOSING, DELETION, MERGE, subject_of
from core.domain.roles import Role
from core.text.objections import goes_along_with_a_closing, keeps_it_open
from core.text.outbound import code
from core.tools.context import Context
from core.tools.declare import Ground, Plan
from core.tools.merge_objections import objecting_to_an_order, replies_about
from core.tools.replies import (
    Reply,
    is_about_another_order,
    is_decision_or_query,
    replies_since_request,
    says_nothing_against,
    withdrawal_grounds,
)

_AWAITED = ("failed: ", "not passed: ")  # how the grounds about unfinished checks are named


def for_order(context: Context, plan: Plan, grounds: list[Ground]) -> list[Ground]:
    """`grounds` are those that the write would have if it were made now."""
    subject = subject_of(plan)
    if subject == DELETION:  # by its time, the pull request is merged
        return [ground for ground in grounds if ground.name != f"pull {plan.target}"]
    if subject not in (MERGE, CLOSING):
        return grounds
    assert plan.target is not None
    if subject == MERGE:
        replies = replies_about(context, plan.target)
        objecting = objecting_to_an_order(context, plan.target)
    else:
        replies = replies_since_request(context, plan.target, bool(plan.pins.get("pull")))
        objecting = [reply for reply in replies if _may_object_to_closing(context, reply)]
        grounds = grounds + withdrawal_grounds(context)
    # An order has its own test of what people have said, in place of the write's.
    spoken = {reply.objection("").name for reply in replies}
    kept = [_while_waiting(ground, plan) for ground in grounds if ground.name not in spoken]
    for reply in objecting:
        objection = reply.objection(f"the {subject}")
        kept.append(replace(objection, text=f"{objection.text} Those words may be an objection."))
    return kept + _awaited_replies(context, plan, replies)


def as_given(grounds: list[Ground]) -> list[Ground]:
    """For an order that needs no approval. Its giver saw the labels, and no other objection, so those disarm it."""
    return [ground for ground in grounds if not ground.against or ground.name.startswith("label ")]


def _may_object_to_closing(context: Context, reply: Reply) -> bool:
    """A request gets its own answer, but what is said with it may speak against the closing."""
    if is_decision_or_query(context, reply) or is_about_another_order(reply):
        return False
    is_another_request = reply.is_request and says_nothing_against(context, reply)
    said = reply.remarks if is_another_request else reply.words
    if goes_along_with_a_closing(said) and not keeps_it_open(reply.words):
        return False
    return context.role_of(reply.author) >= Role.TRIAGE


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
