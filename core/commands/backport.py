"""`backport`: one proposal for each branch."""

import re
from collections.abc import Iterator

from core.domain.call import Call
from core.errors import Problem
from core.run import Run
from core.tools.builtin.branches import head_of
from core.tools.builtin.pulls import seen_pull

MOST_BRANCHES = 10

_LABEL = re.compile(r"(?:backport|cherry-pick)[ :/-]+(?:to[ :/-]+)?(?P<branch>\w[\w.+-]*(?:/\w[\w.+-]*)*)", re.I)


def backport(run: Run, number: int, branches: list[str]) -> Iterator[Call]:
    branches = branches or _named_by_labels(run, number)
    if len(branches) > MOST_BRANCHES:
        cause = f"One request can backport to at most {MOST_BRANCHES} branches."
        raise Problem("TOO_MANY_WRITES", cause, "Ask for the rest separately.")
    for branch in branches:
        yield Call("backport_pull_request", {"number": number, "branch": branch})


def _named_by_labels(run: Run, number: int) -> list[str]:
    """Those of labels such as `backport 1.x`. A label such as `backport-needed` names no branch."""
    labels = [label["name"] for label in seen_pull(run.context, number)["labels"]]
    named = dict.fromkeys(found["branch"] for found in map(_LABEL.fullmatch, labels) if found)
    if branches := [name for name in named if run.context.once(head_of, name)]:
        return branches
    cause = f"No branch was named, and no label of #{number} names one."
    raise Problem("VALIDATION_FAILED", cause, "Say where it should go, as in `backport to 1.x`.")
