"""A run, as the job that works on it holds it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Concatenate, ParamSpec, TypeVar

import structlog

from core.config.parse import effective_config
from core.domain.config import Config
from core.domain.request import Request
from core.domain.roles import Role
from core.errors import Problem
from core.github.client import Client
from core.github.roles import live_role
from core.services import Services
from core.store import jobs, repositories, runs
from core.store.database import Tx
from core.tools.context import Context

P = ParamSpec("P")
T = TypeVar("T")


class ChangeLane(Exception):
    """The job goes on in another pool of workers, and keeps its place in its thread."""

    def __init__(self, lane: jobs.Lane) -> None:
        self.lane = lane


@dataclass
class Run:
    services: Services
    job: jobs.Job
    id: int
    request: Request
    changed_at: float  # when the repository's config or labels last changed
    _config: Config | Problem | None = None
    _context: Context | None = None
    _sharing: bool = False
    _staged: Callable[[Tx, int], object] | None = None

    def __post_init__(self) -> None:
        structlog.contextvars.bind_contextvars(run=self.id)
        self.api: Client = self.services.github.reader(self.request.repository)  # it cannot write

    @classmethod
    def load(cls, services: Services, job: jobs.Job, run_id: int) -> "Run | None":
        record = services.database.read(runs.get, run_id)
        return cls.of(services, job, run_id, record.request, record.created_at) if record else None

    @classmethod
    def of(cls, services: Services, job: jobs.Job, run_id: int, request: Request, seen_at: float) -> "Run":
        repository, changed_at = services.database.read(repositories.latest, request.repository, seen_at)
        if repository is not request.repository:
            request = replace(request, repository=repository)
        return cls(services, job, run_id, request, changed_at)

    def sibling(self, run_id: int) -> "Run":
        """Another run in the same repository, which this one has the newer news of."""
        record = self.services.database.read(runs.get, run_id)
        assert record is not None
        request = replace(record.request, repository=self.request.repository)
        return Run(self.services, self.job, run_id, request, self.changed_at)

    @property
    def config_problem(self) -> Problem | None:
        found = self._read_config()
        return found if isinstance(found, Problem) else None

    @property
    def config(self) -> Config:
        """While the file is invalid, the operator's defaults. Nothing is written under them but the reply."""
        found = self._read_config()
        return effective_config(None, self.services.policy) if isinstance(found, Problem) else found

    def _read_config(self) -> Config | Problem:
        if self._config is None:
            self._config = self.services.config(self.request.repository, self.changed_at)
        return self._config

    @property
    def context(self) -> Context:
        # Not a cached_property, which before Python 3.12 holds one lock for all instances.
        if self._context is None:
            labels = partial(self.services.labels, self.request.repository, self.changed_at)
            push_api = self.services.github.push_reader(self.request.repository)
            self._context = Context(self.api, self.request, self.config, self.services.login, labels, push_api=push_api)
        return self._context

    @property
    def in_terminal(self) -> bool:
        return self.request.source.kind == "terminal"

    def role_of(self, login: str) -> Role:
        return live_role(self.api, login)

    def read(self, work: Callable[Concatenate[Tx, int, P], T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        self.flush()
        return self.services.database.read(work, self.id, *args, **kwargs)

    def write(self, work: Callable[Concatenate[Tx, int, P], T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """A transaction on this run that fails if the job's lease was lost."""
        staged = self._staged

        def fenced(tx: Tx) -> T:
            jobs.hold(tx, self.job)
            if staged:
                staged(tx, self.id)
            return work(tx, self.id, *args, **kwargs)

        result = self.services.database.write(fenced)
        self._staged = None
        return result

    @contextmanager
    def sharing_commits(self) -> Iterator[None]:
        """Lets `stage` put a write off. For a stretch in which only this thread uses the run."""
        self._sharing = True
        try:
            yield
        finally:
            self._sharing = False
            self.flush()

    def stage(self, work: Callable[[Tx, int], object]) -> None:
        """Like `write`, for what may wait for the run's next read or write, and share its commit."""
        if self._sharing:
            self.flush()
            self._staged = work
        else:
            self.write(work)

    def flush(self) -> None:
        if self._staged:
            self.write(lambda tx, run_id: None)

    def record(self) -> runs.Record:
        record = self.read(runs.get)
        assert record is not None
        return record

    def log(self, kind: str, text: str, worker: str = "") -> None:
        self.write(runs.log, runs.Entry(kind, text, worker))

    def follow_up(self, key: str, kind: str, payload: str = "{}", *, in_order: bool = False) -> jobs.NewJob:
        """A job that carries this run's model work on."""
        repository = self.request.repository
        thread = jobs.thread_key(repository.id, self.request.number) if in_order else None
        return jobs.NewJob(key, kind, payload, "slow", repository.installation, thread, self.id, self.job.delivery)
