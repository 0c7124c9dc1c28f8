"""For whom the app changed a thread. On GitHub, every such change bears only the app's name."""

from dataclasses import dataclass

from core.domain.request import Request
from core.domain.writes import Plan
from core.store import actions
from core.store.database import Tx

_LEEWAY = 24 * 3600  # seconds by which a write's time in the journal may precede GitHub's time for it


@dataclass(frozen=True)
class OwnWrite:
    id: str
    run_id: int
    plan: Plan
    request: Request
    commands: list[str]
    was_approved: bool


def adding(tx: Tx, repository_id: int, number: int, label: str, at: float) -> OwnWrite | None:
    """The latest write that put this label on. `at` is GitHub's time for that."""
    for write in latest_first(tx, repository_id, number, at):
        if label.lower() in (name.lower() for name in write.plan.arguments.get("labels") or ()):
            return write
    return None


def removing(tx: Tx, repository_id: int, number: int, label: str, at: float) -> OwnWrite | None:
    for write in latest_first(tx, repository_id, number, at):
        if write.plan.tool == "remove_label" and write.plan.arguments["label"].lower() == label.lower():
            return write
    return None


def setting_state(tx: Tx, repository_id: int, number: int, state: str, at: float) -> OwnWrite | None:
    """The latest write that left the thread `open` or `closed`."""
    for write in latest_first(tx, repository_id, number, at):
        left = "closed" if write.plan.tool == "close_issue" else write.plan.arguments.get("state")
        if left == state:
            return write
    return None


def latest_first(tx: Tx, repository_id: int, number: int, at: float) -> list[OwnWrite]:
    """The writes to a thread that may be behind its event at `at`.

    One that is still being sent counts, since its webhook can outrun GitHub's answer.
    """
    rows = tx.all(
        """SELECT a.run_id, a.id, r.request, r.commands FROM actions a JOIN runs r ON r.id = a.run_id
        WHERE a.target = :number AND a.sent_at > :since AND a.state IN ('sending', 'done', 'unknown')
        AND r.repository_id = :repository ORDER BY a.sent_at DESC""",
        repository=repository_id,
        number=number,
        since=at - _LEEWAY,
    )
    run_ids = {row.run_id for row in rows}
    by_id = {action.id: action for run_id in run_ids for action in actions.of_run(tx, run_id)}
    writes = []
    for row in rows:
        action = by_id[row.id]
        if not action.result.outcome.data.get("unchanged"):
            request = Request.read(row.request)
            commands = (row.commands or "").split()
            was_approved = action.approval_id is not None
            writes.append(OwnWrite(row.id, row.run_id, action.plan, request, commands, was_approved))
    return writes
