"""Carry out a run's actions, each at most once."""

import time
from collections.abc import Callable, Sequence
from typing import TypeVar

import structlog
from msgspec.structs import replace

from core.errors import Problem, RateLimited, RetryLater, Unreachable
from core.github.client import Client
from core.run import Run
from core.store import actions, queue
from core.store.actions import Action, Result, State
from core.store.database import Tx
from core.tools.declare import Write
from core.tools.prepare import parse

log = structlog.get_logger()

T = TypeVar("T")
STAMP_LASTS = 1.0  # seconds for which a journal entry vouches for the lease, and for the time of sending

UNKNOWN = Problem(
    "OUTCOME_UNKNOWN",
    "GitHub gave no answer, and this kind of write cannot be read back, so it was not sent again.",
    "Look whether it happened before you ask again.",
)
SKIPPED = Problem("SKIPPED", "An earlier action of the same approval did not succeed.", "Mend that, then ask again.")


def tool_of(action: Action) -> Write:
    tool = parse(action.plan.tool, action.plan.arguments)
    assert isinstance(tool, Write)
    return tool


def writer(run: Run, *permissions: str) -> Client:
    """With its token already made, so that a failure to get one is not taken for a write in doubt."""
    client = run.services.github.writer(run.request.repository, permissions)
    client.token(False)
    return client


def pace(tx: Tx, run: Run) -> None:
    """Count a write against the installation's pace, or put the job off."""
    if wait := charge(tx, run):
        raise RetryLater(wait, "Writes are paced")


def charge(tx: Tx, run: Run) -> float:
    """Count a write if the pace allows one. Otherwise, the seconds until it does."""
    installation, limits = run.request.repository.installation, run.services.policy.pace
    if run.request.grant and run.job.kind == "automation":  # half of the burst is left to people
        limits = limits.model_copy(update={"burst": max(1, limits.burst // 2)})
    return queue.charge(tx, installation, limits, run.job.lane == "urgent")


def guarded(api: Client, sent_at: float, restamp: Callable[[float], None]) -> Client:
    """After a pause or a slow step, the journal is stamped again before more is sent. That needs the lease."""

    def guard() -> None:
        nonlocal sent_at
        if (now := time.time()) - sent_at > STAMP_LASTS:
            restamp(now)
            sent_at = now

    return api.guarded_by(guard)


def read_back(run: Run, sent_at: float, look: Callable[[], T | None]) -> T | None:
    """A write in doubt may still be on its way, so only a look that starts late enough shows that it never came."""
    age = time.time() - sent_at
    found, left = look(), run.services.settle_seconds - age
    if found is None and left > 0:
        raise RetryLater(min(left, max(0.5, age)), "A write is in doubt")
    return found


def execute(run: Run, batch: Sequence[Action]) -> None:
    """Go through the actions in order. Those of one approval stop at the first failure."""
    stopped = False
    for position, action in enumerate(batch):
        if position:
            run.flush()  # the last one's outcome is on disk before GitHub is called again
        if action.state == "ready" and stopped:
            _end(run, action, "skipped", Result.of(SKIPPED))
        elif action.state in ("ready", "sending"):
            _perform(run, action)
        stopped |= action.approval_id is not None and action.state in ("failed", "unknown")


def _perform(run: Run, action: Action) -> None:
    in_doubt = action.state == "sending"
    try:
        tool = tool_of(action)
        if action.sent_at is not None:
            if outcome := read_back(
                run, action.sent_at if in_doubt else 0, lambda: tool.landed(run.context, action.step)
            ):
                return _end(run, action, "done", Result(outcome=outcome))
            if in_doubt and not tool.repeatable:
                return _end(run, action, "unknown", Result.of(UNKNOWN))
            in_doubt = False
        if run.config_problem:
            raise run.config_problem
        context, api = run.context, writer(run, *tool.permissions)

        def begin(tx: Tx, run_id: int) -> bool:
            pace(tx, run)
            action.sent_at = time.time()
            return actions.begin(tx, run_id, action, action.sent_at)

        if not run.write(begin):
            return _end(run, action, "cancelled", Result())
        api = guarded(api, action.step.sent_at, lambda now: run.write(actions.restamp, action, now))
        try:
            outcome = tool.execute(replace(context, api=api), action.step)
        except (RateLimited, Unreachable):
            _end(run, action, "ready", Result())
            raise
        return _end(run, action, "done", Result(outcome=outcome))
    except Problem as problem:
        return _end(run, action, "unknown" if in_doubt else "failed", Result.of(problem))


def _end(run: Run, action: Action, state: State, result: Result) -> None:
    run.stage(lambda tx, run_id: actions.end(tx, run_id, action, state, result))
    action.state, action.result = state, result
    log.info("write", tool=action.plan.tool, state=state, code=result.code or None)
