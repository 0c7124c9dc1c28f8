"""A run, as a job holds it: the request, its journal, and the repository that it is about."""

from dataclasses import dataclass, field, replace

import structlog

from core.domain.config import Config
from core.domain.request import Request
from core.errors import Problem
from core.repository import LiveRepository
from core.services import Services
from core.store import deleted_comments, jobs, repositories, runs
from core.store.journal import Journal
from core.tools.context import Context
from core.tools.memo import Memo


@dataclass
class Run:
    services: Services
    request: Request
    journal: Journal
    repo: LiveRepository
    _memo: Memo = field(default_factory=Memo)
    _context: Context | None = None

    @classmethod
    def of(cls, services: Services, job: jobs.Job, run_id: int, request: Request, seen_at: float) -> "Run":
        """`seen_at` is when the request saw its repository, which may have been renamed since."""
        structlog.contextvars.bind_contextvars(run=run_id)
        repository, changed_at = services.database.read(repositories.latest, request.repository, seen_at)
        return cls(
            services,
            replace(request, repository=repository),
            Journal(services.database, job, run_id),
            LiveRepository(services.repository_cache, repository, changed_at),
        )

    @classmethod
    def load(cls, services: Services, job: jobs.Job, run_id: int) -> "Run | None":
        record = services.database.read(runs.get, run_id)
        return cls.of(services, job, run_id, record.request, record.created_at) if record else None

    @classmethod
    def opened_by(cls, services: Services, job: jobs.Job) -> "Run":
        """The run that an earlier step of this job opened."""
        run = cls.load(services, job, job.id)
        if run is None:
            raise Problem("NOT_FOUND", f"Run {job.id} was deleted before it ended.", "Ask again.")
        return run

    def sibling(self, run_id: int) -> "Run":
        """Another run in the same repository, for the same job."""
        journal = replace(self.journal, run_id=run_id)
        request = replace(journal.record().request, repository=self.request.repository)
        return Run(self.services, request, journal, self.repo)

    @property
    def id(self) -> int:
        return self.journal.run_id

    @property
    def job(self) -> jobs.Job:
        return self.journal.job

    @property
    def in_terminal(self) -> bool:
        return self.request.source.kind == "terminal"

    @property
    def context(self) -> Context:
        """What its tools get."""
        # Not a cached_property, which before Python 3.12 holds one lock for all instances.
        if self._context is None:
            self._context = self.context_under(self.repo.config)
        return self._context

    def context_under(self, config: Config) -> Context:
        """For reading ahead, while the repository's own config is on its way. The reads are kept for `context`."""
        return Context(
            self.repo.api,
            self.request,
            config,
            self.services.login,
            self.repo.labels,
            memo=self._memo,
            push_api=self.services.github.push_reader(self.request.repository),
            snapshots=self.services.snapshots,
            was_deleted=lambda marker: self.services.database.read(deleted_comments.id_of, marker) is not None,
        )

    def follow_up(self, key: str, kind: str, payload: str = "{}", *, in_order: bool = False) -> jobs.NewJob:
        """A job that carries this run's model work on."""
        repository = self.request.repository
        thread = jobs.thread_key(repository.id, self.request.number) if in_order else None
        return jobs.NewJob(key, kind, payload, "slow", repository.installation, thread, self.id, self.job.delivery)
