"""The journal of writes.

waiting -> ready -> sending -> done, failed or unknown. `sending` is on disk before GitHub is called, so a write found
in that state may or may not have happened. A standing order's write is `armed` while it waits for its condition.
"""

import secrets
import time
from collections.abc import Sequence
from dataclasses import field
from typing import Any, Literal

from pydantic.dataclasses import dataclass

from core.domain.stored import Stored
from core.domain.writes import Decision, Outcome, Plan, Step
from core.errors import Problem
from core.store import runs
from core.store.database import Tx

State = Literal[
    "waiting", "ready", "sending", "done", "failed", "unknown",
    "refused", "dry_run", "repeat", "skipped", "rejected", "void", "expired", "cancelled", "armed", "disarmed",
]  # fmt: skip
OPEN = ("waiting", "ready", "sending")
SKIPPED = "SKIPPED"  # the code of a write that was not made because of an earlier one


@dataclass
class Result(Stored):
    outcome: Outcome = field(default_factory=Outcome)
    code: str = ""
    error: str = ""

    @classmethod
    def of(cls, problem: Problem) -> "Result":
        return cls(code=problem.code, error=f"{problem.cause} {problem.fix}")


@dataclass(kw_only=True)
class Action:
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    batch: str  # the command, or the model's turn, that proposed it
    plan: Plan
    decision: Decision
    state: State
    position: int = 0
    approval_id: str | None = None
    sent_at: float | None = None
    ended_at: float | None = None
    undone_by: int | None = None  # the run that undid it, or that cancelled it apart from the rest of its own run
    result: Result = field(default_factory=Result)

    @property
    def is_slip(self) -> bool:
        """It was refused for a fault in the call, which a model can mend."""
        return self.state == "refused" and self.result.code not in ("", "REFUSED")

    @property
    def step(self) -> Step:
        accepted = frozenset(ground.name for ground in self.plan.grounds if ground.against)
        return Step(self.id, self.plan.pins, self.sent_at or time.time(), accepted)


@dataclass
class _Document(Stored):
    plan: Plan
    decision: Decision


def add(tx: Tx, run_id: int, actions: Sequence[Action]) -> None:
    tx.many(
        """INSERT INTO actions
        (run_id, position, id, batch, tool, target, verdict, state, document, approval_id, result) VALUES
        (:run_id, :position, :id, :batch, :tool, :target, :verdict, :state, :document, :approval_id, :result)""",
        [
            {
                **vars(action),
                "run_id": run_id,
                "tool": action.plan.tool,
                "target": action.plan.target,
                "verdict": action.decision.verdict,
                "document": _Document(plan=action.plan, decision=action.decision).json(),
                "result": action.result.json(),
            }
            for action in actions
        ],
    )


def of_run(tx: Tx, run_id: int) -> list[Action]:
    rows = tx.all(
        """SELECT id, batch, state, position, approval_id, sent_at, ended_at, undone_by, result, document
        FROM actions WHERE run_id = :id ORDER BY position""",
        id=run_id,
    )
    return [_action(**row._asdict()) for row in rows]


def _action(document: str, result: str, **columns: Any) -> Action:
    return Action(**vars(_Document.read(document)), result=Result.read(result), **columns)


def begin(tx: Tx, run_id: int, action: Action, now: float, even_if_cancelled: bool = False) -> bool:
    """False if it was cancelled meanwhile. A `cancel` that is under way holds the run's lock, so this waits for it."""
    if runs.lock(tx, run_id) == "cancelled" and not even_if_cancelled:
        return False
    sql = """UPDATE actions SET state = 'sending', sent_at = :now
    WHERE run_id = :run AND position = :position AND state IN ('ready', 'sending')"""
    return bool(tx.run(sql, run=run_id, position=action.position, now=now))


def restamp(tx: Tx, run_id: int, action: Action, now: float) -> None:
    sql = "UPDATE actions SET sent_at = :now WHERE run_id = :run AND position = :position"
    tx.run(sql, run=run_id, position=action.position, now=now)


def end(tx: Tx, run_id: int, action: Action, state: State, result: Result) -> None:
    """A write that opens an issue learns only now which thread it is about."""
    opened = result.outcome.data.get("number") if action.plan.tool == "create_issue" else None
    tx.run(
        """UPDATE actions SET state = :state, result = :result, ended_at = :now, target = :target
        WHERE run_id = :run AND position = :position AND state IN ('ready', 'sending')""",
        run=run_id,
        position=action.position,
        target=opened or action.plan.target,
        state=state,
        result=result.json(),
        now=time.time(),
    )


def move(tx: Tx, run_id: int, position: int, former: Sequence[State], state: State, result: Result) -> bool:
    """For a standing order's write. False unless it was in one of the `former` states."""
    sql = """UPDATE actions SET state = :state, result = :result, ended_at = :ended_at
    WHERE run_id = :run AND position = :position AND state = :former"""
    ended_at = None if state in ("armed", "ready") else time.time()
    values = {"run": run_id, "position": position, "state": state, "result": result.json(), "ended_at": ended_at}
    return any(tx.run(sql, former=each, **values) for each in former)


def withdraw(tx: Tx, run_id: int, action: Action, result: Result) -> None:
    """Take a waiting action out of its approval, before that is shown. An approval that is left empty goes too."""
    tx.run(
        """UPDATE actions SET state = 'skipped', approval_id = NULL, result = :result, ended_at = :now
        WHERE run_id = :run AND position = :position AND state = 'waiting'""",
        run=run_id,
        position=action.position,
        result=result.json(),
        now=time.time(),
    )
    tx.run(
        """DELETE FROM approvals WHERE id = :id
        AND NOT EXISTS (SELECT 1 FROM actions WHERE run_id = :run AND approval_id = :id)""",
        run=run_id,
        id=action.approval_id,
    )


def cancel(tx: Tx, run_id: int, action: Action, by_run: int) -> None:
    """Cancel a write that has not been sent. One that waits leaves its approval, which goes on without it."""
    tx.run(
        """UPDATE actions SET state = 'cancelled', undone_by = :by,
        approval_id = CASE WHEN state = 'waiting' THEN NULL ELSE approval_id END
        WHERE run_id = :run AND position = :position AND state IN ('waiting', 'ready', 'cancelled')""",
        run=run_id,
        position=action.position,
        by=by_run,
    )


def cancelled_by(tx: Tx, by_run: int) -> dict[int, list[Action]]:
    """The writes that a run has cancelled one by one, under the id of the run that each belongs to."""
    sql = "SELECT DISTINCT run_id FROM actions WHERE undone_by = :by AND state = 'cancelled' ORDER BY run_id"
    return {
        row.run_id: [each for each in of_run(tx, row.run_id) if (each.state, each.undone_by) == ("cancelled", by_run)]
        for row in tx.all(sql, by=by_run)
    }


def claim_for_undo(tx: Tx, run_id: int, position: int, undoing_run: int) -> bool:
    return bool(
        tx.run(
            """UPDATE actions SET undone_by = :by
            WHERE run_id = :run AND position = :position AND (undone_by IS NULL OR undone_by = :by)""",
            run=run_id,
            position=position,
            by=undoing_run,
        )
    )


def release_undo(tx: Tx, undoing_run: int) -> None:
    tx.run("UPDATE actions SET undone_by = NULL WHERE undone_by = :by", by=undoing_run)
