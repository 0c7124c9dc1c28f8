"""A run's model workers, the lead and its specialists, each with its conversation up to the last finished turn."""

from typing import Any, Literal

from pydantic import BaseModel

from core.store import runs
from core.store.database import Tx

LEAD = "lead"
State = Literal["blocked", "running", "done", "failed", "skipped"]


class Worker(BaseModel):
    name: str  # a specialist's starts with its parent's: lead/api
    state: State = "running"
    prompt: str = ""
    task: str = ""
    tools: list[str] = []
    model: str | None = None
    brief: dict[str, Any] = {}
    batch: str = ""  # the parent's turn that started it
    parent_job: int = 0  # parked until the batch ends
    starts: int = 0
    failures: int = 0
    outages: int = 0  # model calls that failed in a row
    was_cut_off: bool = False  # an answer ran into its length limit, and the model has been told
    thinks: bool = False  # it was thinking that ran into the limit
    feedback: str = ""  # a verifier's, still to be given to it
    people: list[str] = []  # seen in the request's thread, whom a post may mention
    notes: list[str] = []  # this and the next: what its reads left behind
    pages: dict[int, set[int]] = {}
    output: str = ""
    reviewed_head: str = ""  # the commit that it was shown for a review
    verdicts: dict[str, tuple[str, str]] = {}  # on its review's findings, each with its reason, while they are checked

    @property
    def depth(self) -> int:
        return self.name.count("/")


def save(tx: Tx, run_id: int, worker: Worker, messages: str | None = None) -> None:
    """Without `messages`, the stored ones stay."""
    tx.run(
        """INSERT INTO workers (run_id, name, state, document, messages) VALUES (:run, :name, :state, :document, :fresh)
        ON CONFLICT (run_id, name) DO UPDATE
        SET state = :state, document = :document, messages = coalesce(:messages, workers.messages)""",
        run=run_id,
        name=worker.name,
        state=worker.state,
        document=worker.model_dump_json(exclude_defaults=True),
        messages=messages,
        fresh=messages or "[]",
    )


def save_if_running(tx: Tx, run_id: int, worker: Worker, messages: str | None = None) -> bool:
    """False if another job has ended the worker meanwhile. It locks the run."""
    runs.lock(tx, run_id)
    running = of_run(tx, run_id)[worker.name].state == "running"
    if running:
        save(tx, run_id, worker, messages)
    return running


def of_run(tx: Tx, run_id: int) -> dict[str, Worker]:
    rows = tx.all("SELECT name, document FROM workers WHERE run_id = :id ORDER BY name", id=run_id)
    return {row.name: Worker.model_validate_json(row.document) for row in rows}


def messages(tx: Tx, run_id: int, name: str) -> str:
    return str(tx.value("SELECT messages FROM workers WHERE run_id = :id AND name = :name", id=run_id, name=name))
