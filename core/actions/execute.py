"""Carry out a run's actions, each at most once."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeVar

import structlog

from core.actions.dependencies import COMMENTS, are_backports, hindrance
from core.actions.orders import arm
from core.errors import Paced, Problem, RateLimited, RetryLater, Unreachable
from core.github.client import Client
from core.run import Run
from core.store import actions, clock, deleted_comments, pacing
from core.store.actions import SKIPPED, Action, Result, State
from core.store.database import Tx
from core.tools.declare import Outcome, Write
from core.tools.prepare import parse

log = structlog.get_logger()

T = TypeVar("T")
STAMP_LASTS = 1.0  # seconds for which a journal entry vouches for the lease, and for the time of sending

UNKNOWN = Problem(
    "OUTCOME_UNKNOWN",
    "GitHub gave no answer, and this kind of write cannot be read back, so it was not sent again.",
    "Look whether it happened before you ask again.",
)
STOPPED = Problem(SKIPPED, "An earlier action of the same approval did not succeed.", "Mend that, then ask again.")


def tool_of(action: Action) -> Write:
    tool = parse(action.plan.tool, action.plan.arguments)
    assert isinstance(tool, Write)
    return tool


def writer(run: Run, *permissions: str) -> Client:
    """With its token already made, so that a failure to get one is not taken for a write in doubt."""
    client = run.services.github.writer(run.request.repository, permissions)
    client.current_token()
    return client


def pace(tx: Tx, run: Run) -> None:
    """Count a write against the installation's pace, or put the job off."""
    wait = pacing.charge(tx, run.request.repository.installation, run.services.policy.pace, _priority(run))
    if wait:
        raise Paced(wait, "Writes are paced")


def _priority(run: Run) -> pacing.Priority:
    if run.job.lane == "urgent":
        return "decision"
    return "automation" if run.request.is_by_config else "person"


def _pacing_further_calls(run: Run, api: Client) -> Client:
    """An action is charged for one call when it begins. Some make more, and each of those counts with GitHub too.

    An action cannot be put off halfway, so a further call waits here for the minute's limit. No action begins when
    the hour's limit is that near.
    """
    database = run.services.database
    installation = run.request.repository.installation
    calls = 0

    def before_write() -> None:
        nonlocal calls
        calls += 1
        if calls == 1 or run.services.policy.pace:
            return
        while wait := database.write(pacing.charge_sequel, installation):
            time.sleep(wait)

    return api.calling_before_writes(before_write)


def guarded(api: Client, sent_at: float, restamp: Callable[[float], None]) -> Client:
    """After a pause or a slow step, the journal is stamped again before more is sent. That needs the lease."""

    def guard() -> None:
        nonlocal sent_at
        now = time.time()
        if abs(now - sent_at) > STAMP_LASTS:  # the clock may also have been put back
            restamp(now)
            sent_at = now

    return api.guarded_by(guard)


def read_back(run: Run, sent_at: float, look: Callable[[], T | None]) -> T | None:
    """A write in doubt may still be on its way, so only a look that starts late enough shows that it never came."""
    age = time.time() - sent_at
    left = run.services.settle_seconds - age
    found = look()
    if found is None and left > 0:
        raise RetryLater(min(left, max(0.5, age)), "A write is in doubt")
    return found


def execute(run: Run, batch: Sequence[Action]) -> None:
    """Go through the actions in order. Those of one approval stop at the first failure, but for further backports."""
    failed: list[Action] = []
    for index, action in enumerate(batch):
        if action.state == "ready":
            is_stopped = any(not are_backports(action.plan, other.plan) for other in failed)
            problem = STOPPED if is_stopped else hindrance(action, batch[:index])
            if problem:
                _end(run, action, "skipped", Result.of(problem))
        if action.state == "ready" and action.plan.when:
            arm(run, action)
        elif action.state in ("ready", "sending") and not action.plan.when:  # a standing order has a job of its own
            perform(run, action)
        if action.approval_id is not None and action.state in ("failed", "unknown"):
            failed.append(action)


def execute_unasked(run: Run, batch: Sequence[Action]) -> None:
    """Make a new batch's writes that need no approval. What depends on one that fails is not offered for approval."""
    execute(run, [action for action in batch if action.approval_id is None])
    for index, action in enumerate(batch):
        if action.state == "waiting" and (problem := hindrance(action, batch[:index])):
            action.result = Result.of(problem)
            run.journal.write(actions.withdraw, action, action.result)
            action.state = "skipped"
            action.approval_id = None


def resolve_doubt(run: Run, action: Action) -> None:
    """Read a repeatable write back. One that never arrived is made ready again, and is not sent."""
    try:
        outcome = _outcome_of_earlier_try(run, action)
    except Problem as problem:
        _end(run, action, "unknown", Result.of(problem))
        return
    if outcome:
        _end(run, action, "done", Result(outcome=outcome))
    else:
        _end(run, action, "ready", Result())


def perform(run: Run, action: Action, even_if_cancelled: bool = False) -> None:
    """Make one write that is ready, or settle one that is in doubt."""
    in_doubt = action.state == "sending"
    try:
        outcome = _outcome_of_earlier_try(run, action)
    except Problem as problem:
        _end(run, action, "unknown" if in_doubt else "failed", Result.of(problem))
        return
    if outcome:
        _end(run, action, "done", Result(outcome=outcome))
        return
    if in_doubt and not tool_of(action).repeatable:
        _end(run, action, "unknown", Result.of(UNKNOWN))
        return
    try:
        _send(run, action, even_if_cancelled)
    except Problem as problem:
        _end(run, action, "failed", Result.of(problem))


def _send(run: Run, action: Action, even_if_cancelled: bool) -> None:
    """Journal that the write is being sent, send it, and journal its outcome."""
    if run.repo.config_problem:
        raise run.repo.config_problem
    tool = tool_of(action)
    context = run.context
    api = writer(run, *tool.token_permissions())

    def begin(tx: Tx, run_id: int) -> bool:
        pace(tx, run)
        action.sent_at = time.time()
        return actions.begin(tx, run_id, action, action.sent_at, even_if_cancelled)

    if not run.journal.write(begin):
        _end(run, action, "cancelled", Result())
        return
    api = guarded(api, action.step.sent_at, lambda now: run.journal.write(actions.restamp, action, now))
    api = _pacing_further_calls(run, api)
    try:
        outcome = tool.execute(replace(context, api=api), action.step)
    except (RateLimited, Unreachable):
        _end(run, action, "ready", Result())
        raise
    _end(run, action, "done", Result(outcome=outcome))


def _outcome_of_earlier_try(run: Run, action: Action) -> Outcome | None:
    """None if it was never sent, or never arrived."""
    if action.sent_at is None:
        return None
    _mend_time_of_sending(run, action)
    if action.state == "sending":
        return read_back(run, action.sent_at, partial(_landed, run, action))
    return _landed(run, action)  # GitHub refused it outright, so nothing can still be on its way


def _landed(run: Run, action: Action) -> Outcome | None:
    outcome = tool_of(action).landed(run.context, action.step)
    if outcome is None and action.plan.tool in COMMENTS:
        comment_id = run.services.database.read(deleted_comments.id_of, action.step.marker)
        if comment_id is not None:
            return Outcome(note="Someone has deleted it since.", data={"id": comment_id})
    return outcome


def _mend_time_of_sending(run: Run, action: Action) -> None:
    """If the clock ran fast when the write was sent, all that is known is that it was sent after the request.

    So the read-back covers that whole time, and starts only once a write sent just now would have arrived.
    """
    if clock.is_in_the_future(action.step.sent_at):
        run.journal.write(actions.restamp, action, min(run.request.at, time.time()))
        raise RetryLater(run.services.settle_seconds, "The clock was put back while a write was in doubt")


def _end(run: Run, action: Action, state: State, result: Result) -> None:
    run.journal.write(actions.end, action, state, result)
    action.state = state
    action.result = result
    log.info("write", tool=action.plan.tool, state=state, code=result.code or None)
