"""One run's part of the database, as the job that works on the run may use it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Concatenate, ParamSpec, TypeVar

from core.store import jobs, messages, runs, trace
from core.store.database import Database, Tx

P = ParamSpec("P")
T = TypeVar("T")


@dataclass(frozen=True)
class Journal:
    """`read` and `write` take a function of a transaction and the run's id, such as `actions.of_run`."""

    database: Database
    job: jobs.Job
    run_id: int

    def read(self, work: Callable[Concatenate[Tx, int, P], T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        return self.database.read(work, self.run_id, *args, **kwargs)

    def write(self, work: Callable[Concatenate[Tx, int, P], T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """The transaction fails if the job has lost its lease, so a worker that was taken for dead changes nothing."""

        def under_lease(tx: Tx) -> T:
            jobs.hold(tx, self.job)
            return work(tx, self.run_id, *args, **kwargs)

        return self.database.write(under_lease)

    def record(self) -> runs.Record:
        record = self.read(runs.get)
        assert record is not None
        return record

    def log(self, kind: str, text: str, worker: str = "") -> None:
        self.write(trace.add, trace.Entry(kind, text, worker))

    def tell(self, kind: messages.Kind, text: str, worker: str = "") -> None:
        self.write(messages.add, messages.Message(kind, text, worker))
