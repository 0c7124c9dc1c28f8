"""`backport`: one proposal for each branch, at once or after the merge."""

import re
from collections.abc import Iterator, Sequence

from core.actions.orders import withdraw_one, withdrawable
from core.domain.call import Call
from core.domain.orders import BACKPORT, AfterMerge
from core.errors import Problem
from core.run import Run
from core.store import messages, orders
from core.store.database import Tx
from core.store.messages import Message
from core.tools.arguments import invalid
from core.tools.builtin.backports import no_such_branch
from core.tools.builtin.branches import head_of
from core.tools.builtin.pulls import seen_pull
from core.tools.show import names

MOST_BRANCHES = 10

_LABEL = re.compile(r"(?:backport|cherry-pick)[ :/-]+(?:to[ :/-]+)?(?P<branch>\w[\w.+-]*(?:/\w[\w.+-]*)*)", re.I)
_VERSION = re.compile(r"(?:release[-/])?v?\d+(?:\.\d+)*(?:\.x)?", re.I)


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
    for branch in branches:
        if branch == seen_pull(run.context, number)["base"]["ref"]:
            yield messages.problem(invalid(f"#{number} goes into {names([branch])} itself.", "Name another branch."))
        elif run.context.once(head_of, branch):
            known.append(branch)
        else:
            yield messages.problem(no_such_branch(run.context, branch))
    if known:
        yield _order(number, known)


def _order(number: int, branches: list[str]) -> AfterMerge:
    command = Call(BACKPORT, {"number": number, "branches": branches})
    return AfterMerge(number, command, f"Propose the backport of #{number} to {names(branches)}")


def withdraw_branches(tx: Tx, run: Run, branches: Sequence[str]) -> None:
    """An order that names other branches too is split in two, and stands for those."""
    for order in withdrawable(tx, run):
        ordered = order.call.args["branches"] if order.subject == BACKPORT else []
        unwanted = [branch for branch in ordered if branch in branches]
        others = [branch for branch in ordered if branch not in branches]
        if unwanted and others:
            orders.split(tx, order, _order(order.number, unwanted), _order(order.number, others))
        if unwanted:
            withdraw_one(tx, run, order)


def _named_by_labels(run: Run, number: int) -> list[str]:
    """The branches in labels such as `backport 1.x`. A label such as `backport-needed` names none.

    A version counts even if it has no branch, so that the mistake is reported.
    """
    labels = [label["name"] for label in seen_pull(run.context, number)["labels"]]
    named = dict.fromkeys(found["branch"] for found in map(_LABEL.fullmatch, labels) if found)
    branches = [name for name in named if _VERSION.fullmatch(name) or run.context.once(head_of, name)]
    if branches:
        return branches
    cause = f"No branch was named, and no label of #{number} names one."
    raise invalid(cause, "Say where it should go, as in `backport to 1.x`.")
