"""`backport`: one proposal for each branch, at once or after the merge."""

import re
from collections.abc import Iterator

from core.domain.call import Call
from core.domain.orders import AfterMerge
from core.errors import Problem
from core.run import Run
from core.store import messages, orders
from core.store.messages import Message
from core.tools.arguments import invalid
from core.tools.builtin.backports import no_such_branch
from core.tools.builtin.branches import head_of
from core.tools.builtin.pulls import seen_pull
from core.tools.show import names

MOST_BRANCHES = 10

_LABEL = re.compile(r"(?:backport|cherry-pick)[ :/-]+(?:to[ :/-]+)?(?P<branch>\w[\w.+-]*(?:/\w[\w.+-]*)*)", re.I)


def backport(run: Run, number: int, branches: list[str]) -> Iterator[Call | AfterMerge | Message]:
    branches = branches or _named_by_labels(run, number)
    if len(branches) > MOST_BRANCHES:
        cause = f"One request can backport to at most {MOST_BRANCHES} branches."
        raise Problem("TOO_MANY_WRITES", cause, "Ask for the rest separately.")
    if seen_pull(run.context, number)["state"] == "open":
        yield from _after_the_merge(run, number, branches)
    else:
        yield from (Call("backport_pull_request", {"number": number, "branch": branch}) for branch in branches)


def _after_the_merge(run: Run, number: int, branches: list[str]) -> Iterator[AfterMerge | Message]:
    """A mistake in a name is pointed out now, and not weeks later."""
    known = []
    ordered = _ordered_before(run, number)
    for branch in branches:
        if branch in ordered:
            yield Message("answer", f"Your order to backport #{number} to {names([branch])} already stands.")
        elif branch == seen_pull(run.context, number)["base"]["ref"]:
            yield messages.problem(invalid(f"#{number} goes into {names([branch])} itself.", "Name another branch."))
        elif run.context.once(head_of, branch):
            known.append(branch)
        else:
            yield messages.problem(no_such_branch(run.context, branch))
    if known:
        command = Call("backport", {"number": number, "branches": known})
        yield AfterMerge(number, command, f"Propose the backport of #{number} to {names(known)}")


def _ordered_before(run: Run, number: int) -> set[str]:
    """The branches of the sender's own standing orders. Anyone else's may be withdrawn, or go with their role."""
    if run.request.is_by_config:
        return set()
    branches = set()
    for order in run.services.database.read(orders.live_on, run.request.repository.id, number):
        if order.subject != "backport":
            continue
        given = run.sibling(order.run_id).request
        if given.sender == run.request.sender and not given.is_by_config:
            branches.update(order.call.args["branches"])
    return branches


def _named_by_labels(run: Run, number: int) -> list[str]:
    """Those of labels such as `backport 1.x`. A label such as `backport-needed` names no branch."""
    labels = [label["name"] for label in seen_pull(run.context, number)["labels"]]
    named = dict.fromkeys(found["branch"] for found in map(_LABEL.fullmatch, labels) if found)
    if branches := [name for name in named if run.context.once(head_of, name)]:
        return branches
    cause = f"No branch was named, and no label of #{number} names one."
    raise invalid(cause, "Say where it should go, as in `backport to 1.x`.")
