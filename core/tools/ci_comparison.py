"""What helps to place the blame for a failed check: how it does on the base branch, and how its other tries ended."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from core.errors import Problem
from core.parallel import parallel
from core.tools.builtin.checks import PASSING, check_runs, is_approval, states_of, statuses
from core.tools.context import Context

BASE_COMMITS = 3  # the latest may still be running, or may have skipped the check
FILES_COMPARED = 300  # of a pull request, with the logs
_FAILED = ("failure", "timed_out")
_PATH = re.compile(r"[\w./@+-]+")
_DEEPEST = 20  # folders


@dataclass(frozen=True)
class Tries:
    """By the names of checks that ran more than once on one commit."""

    passed_on_rerun: list[str] = field(default_factory=list)
    passed_earlier: list[str] = field(default_factory=list)  # and failed at the last try
    always_failed: dict[str, int] = field(default_factory=dict)  # so many times


def tries_at(context: Context, sha: str) -> Tries:
    # Two workflows can each have a job of one name. A re-run stays in its check suite.
    endings: dict[tuple[Any, str], list[str]] = defaultdict(list)
    listed = context.api.every("commits/{path}/check-runs", sha, under="check_runs", filter="all")
    for check in sorted(listed, key=lambda check: check["id"]):
        if check["conclusion"] in ("success", *_FAILED) and not is_approval(check):
            suite = (check.get("check_suite") or {}).get("id")
            endings[suite, check["name"]].append(check["conclusion"])
    tries = Tries()
    for (_, name), (*earlier, last) in endings.items():
        if last in PASSING and any(ending in _FAILED for ending in earlier):
            tries.passed_on_rerun.append(name)
        elif last in _FAILED and "success" in earlier:
            tries.passed_earlier.append(name)
        elif last in _FAILED and earlier:
            tries.always_failed[name] = len(earlier) + 1
    return tries


def on_branch(context: Context, branch: str, names: Iterable[str], apart_from: str) -> dict[str, str]:
    """Each check as "passed" or "failed", at the branch's latest commit where it ended. The others are left out."""
    wanted = set(names)
    found: dict[str, str] = {}
    try:
        commits = [commit["sha"] for commit in context.api.get("commits", sha=branch, per_page=BASE_COMMITS)]
        if commits[:1] == [apart_from]:  # it is this branch that is being diagnosed
            return found
        for sha in commits:
            for name, state in _ended(context, sha).items():
                if name in wanted and sha != apart_from:
                    found.setdefault(name, state)
            if found.keys() == wanted:
                break
    except Problem:  # the branch is gone, say. The diagnosis stands without it.
        return found
    return found


def _ended(context: Context, sha: str) -> dict[str, str]:
    """A check that was skipped or cancelled says nothing of the code."""
    checks, reported = parallel(lambda: check_runs(context, sha), lambda: statuses(context, sha))
    ran = [check for check in checks if check["conclusion"] in ("success", *_FAILED)]
    return states_of(ran, [status for status in reported if status["state"] != "pending"])


def named_in(log: Iterable[str], paths: Iterable[str]) -> list[str]:
    """The paths that a log holds whole, perhaps below a runner's folder."""
    words: set[str] = set()
    for line in log:
        for word in _PATH.findall(line.replace("\\", "/")):
            parts = word.rstrip(".").split("/")
            words.update("/".join(parts[start:]) for start in range(max(len(parts) - _DEEPEST, 0), len(parts)))
    return [path for path in paths if path in words]
