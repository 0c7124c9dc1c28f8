"""Whose comments since the request speak against a merge."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import chain

from core.domain.roles import Role
from core.parallel import parallel
from core.text.authors_words import may_have_doubts
from core.text.objections import (
    asks_for_a_hold,
    asks_for_a_rerun,
    finds_fault,
    goes_along_with_a_merge,
    has_a_reservation,
    is_a_nit,
    stops_a_merge,
    warns,
)
from core.text.remarks.doubts import doubt_after, is_statement
from core.text.small_talk import without_assent_to_a_merge
from core.tools.context import Context
from core.tools.declare import Ground
from core.tools.replies import (
    Reply,
    is_about_another_order,
    is_decision_or_query,
    replies_since_request,
    says_nothing_against,
    withdrawal_grounds,
)


def writes(context: Context, login: str) -> bool:
    """Whether their review or comment counts. On a public repository anyone can leave one."""
    return not login.endswith("[bot]") and context.role_of(login) >= Role.WRITE


def reply_grounds(context: Context, number: int) -> list[Ground]:
    """What has been said since the request, for a merge that a person is about to approve."""
    objections = [reply.objection("the merge") for reply in _objecting(context, number, _is_plain_remark)]
    return objections + withdrawal_grounds(context)


def objecting_to_an_order(context: Context, number: int) -> list[Reply]:
    """Nobody reads the thread before a standing order merges, so a remark has to be clearly harmless."""
    found = _objecting(context, number, _goes_along)
    others = [reply for reply in replies_about(context, number) if reply not in found]
    return found + [reply for reply in others if _is_an_authors_doubt(context, number, reply)]


def replies_about(context: Context, number: int) -> list[Reply]:
    """Since the request: those on the pull request, and those where its merge was asked for."""
    thread = context.request.thread
    reads = [partial(replies_since_request, context, number, True)]
    if thread and thread.kind != "discussion" and thread.number != number:
        reads.append(partial(replies_since_request, context, thread.number, thread.kind == "pull"))
    return list(chain.from_iterable(parallel(*reads)))


def _objecting(context: Context, number: int, is_harmless: Callable[[Reply], bool]) -> list[Reply]:
    """The requester and the writers object by whatever is not harmless, and some others by saying to stop."""
    replies = replies_about(context, number)
    approving_reviews = {reply.id for reply in replies if reply.is_approving}
    found = []
    for reply in replies:
        is_an_approvers_nit = reply.review_id in approving_reviews and is_a_nit(reply.words)
        if _is_a_call_to_stop(context, number, reply):
            found.append(reply)
        elif _asks_for_something_else(context, reply, is_harmless) or is_an_approvers_nit or is_harmless(reply):
            continue
        elif reply.author.lower() == context.request.sender.lower() or writes(context, reply.author):
            found.append(reply)
    return found


def _asks_for_something_else(context: Context, reply: Reply, is_harmless: Callable[[Reply], bool]) -> bool:
    """What is stated beside a request counts like a comment of its own. Beside a re-run, it explains the failure."""
    if not reply.is_request:
        return False
    if is_decision_or_query(context, reply) or is_about_another_order(reply):
        return True
    rest = replace(reply, words=without_assent_to_a_merge(reply.words))
    if not says_nothing_against(context, rest) or finds_fault(rest.words):
        return False
    # A line that states nothing, such as "assign me", is taken for a further command.
    stated = "\n".join(filter(is_statement, reply.remarks.split("\n")))
    return asks_for_a_rerun(reply.words) or is_harmless(replace(reply, words=stated, is_request=False))


def _is_plain_remark(reply: Reply) -> bool:
    if reply.is_request:
        return False
    is_critical = warns(reply.words) if reply.is_approving else finds_fault(reply.words)
    is_plain = not is_critical and doubt_after(reply.words, reply.number) is None
    return is_plain or goes_along_with_a_merge(reply.words)


def _goes_along(reply: Reply) -> bool:
    """An approving review has given its verdict, so its words count only if they hold the merge back."""
    if reply.is_request:
        return False
    return goes_along_with_a_merge(reply.words) or (reply.is_approving and not has_a_reservation(reply.words))


def _is_an_authors_doubt(context: Context, number: int, reply: Reply) -> bool:
    """Of an author with no write access. A statement counts even if it is made to the app, which ignores it."""
    if reply.number != number or reply.author.endswith("[bot]") or not may_have_doubts(reply.words):
        return False
    if reply.is_request and (is_decision_or_query(context, reply) or not is_statement(reply.words)):
        return False
    return reply.author == _author_of(context, number) and not writes(context, reply.author)


def _author_of(context: Context, number: int) -> str | None:
    login: str | None = (context.seen_issue(number)["user"] or {}).get("login")
    return login


def _is_a_call_to_stop(context: Context, number: int, reply: Reply) -> bool:
    """Its author could stop the merge with a push, and a triager with a hold, so their plain words do it too."""
    is_hold = asks_for_a_hold(reply.words)  # the repository may lack the label for it
    if reply.number != number or reply.author.endswith("[bot]") or not (is_hold or stops_a_merge(reply.words)):
        return False
    if reply.author == _author_of(context, number):
        return True
    return (is_hold or not reply.is_request) and context.role_of(reply.author) >= Role.TRIAGE
