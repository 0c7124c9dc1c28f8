"""From an entry in the config to a run: its request, its job and its budget."""

import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from hashlib import sha256

from pydantic.dataclasses import dataclass

from core.commands.grammar import parse
from core.domain.config import Automation, Config
from core.domain.request import Grant, Repository, Request, Source, Thread
from core.domain.roles import Role
from core.domain.stored import Stored
from core.errors import Problem, RetryLater
from core.flows import routing
from core.flows.meaning import scene_of
from core.run import Run
from core.services import Services
from core.store import jobs, key_values, repositories, subscriptions
from core.store.database import Tx
from core.store.jobs import Job, NewJob, NextStep

AT_ONCE = 4  # runs in one installation, which leaves half of its share of the workers to people
CALLS_LEFT_TO_PEOPLE = 500  # of an installation's hourly quota


@dataclass
class Order(Stored):
    """The payload of an automation's job."""

    request: Request
    entry: str  # the digest of the entry in the config
    uses_model: bool = True
    over_budget: str = ""  # whose budget


def digest(automation: Automation) -> str:
    """Jobs and schedules are stored under this, so an entry without `propose` must keep the digest that it has."""
    unused = set() if automation.propose else {"propose"}
    return sha256(automation.model_dump_json(exclude=unused).encode()).hexdigest()[:16]


def watched_config(
    services: Services, seen: Repository, seen_at: float, *, in_passing: bool = False
) -> tuple[Repository, Config]:
    """The repository as it is now, and its config. An invalid file has no automations.

    A look `in_passing` is fresh, and no later request or event relies on it.
    """
    database = services.database
    repository, changed_at = database.read(repositories.latest, seen, seen_at)
    cache = services.repository_cache
    config = cache.read_config(repository) if in_passing else cache.config(repository, changed_at)
    config = Config() if isinstance(config, Problem) else config
    events = sorted({automation.event for automation in config.automations})
    if database.read(subscriptions.events, repository.id) != events:
        database.write(subscriptions.note, repository, changed_at, events, 0 if in_passing else time.time())
    return repository, config


def order(
    services: Services,
    repository: Repository,
    automation: Automation,
    thread: Thread | None,
    at: float,
    targets: Sequence[int] = (),
    workflow_run: int | None = None,
) -> Order:
    """The app is the sender, with no role: whoever caused the event lends the run nothing."""
    handle = f"@{services.identity.slug} "
    text = automation.request.strip()
    request = Request(
        repository=repository,
        thread=thread,
        source=Source(kind="automation", parent_id=workflow_run),
        text=text[len(handle) :] if text.lower().startswith(handle.lower()) else text,
        at=at,
        sender=services.login,
        role=Role.NONE,
        grant=Grant(
            allow=[tool for tool in automation.allow if tool not in automation.propose],
            propose=automation.propose,
            labels=automation.labels,
            presets=automation.preset,
            targets=[*targets],
        ),
    )
    return Order(request=request, entry=digest(automation), uses_model=_uses_model(services, request))


def _uses_model(services: Services, request: Request) -> bool:
    if not services.models.configured:
        return False
    repository, changed_at = services.database.read(repositories.latest, request.repository, request.at)
    scene = scene_of(request, partial(services.repository_cache.labels, repository, changed_at, False))
    try:
        return parse(request.text, scene) is None
    except Problem:
        return False


def line_of(repository: Repository, number: int | None) -> str:
    """Where a thread's automations queue. Not its own line, in which a maintainer's command would wait behind them."""
    return f"automations:{repository.installation}:{(repository.id + (number or 0)) % AT_ONCE}"


def place(tx: Tx, placed: Order, occasion: str, whose: str, most: int, delivery: str) -> bool:
    """One job for each entry and occasion. False if that job was placed before, or is skipped.

    Runs of a model count against `whose` hourly budget. Past it, one job an hour records that.
    """
    repository = placed.request.repository
    now = time.time()
    name = f"automations:{repository.id}:{whose}"
    recent = [at for at in key_values.get(tx, name) or [] if at > now - 3600]
    key = f"automation:{repository.id}:{placed.entry}:{occasion}"
    if placed.uses_model and len(recent) >= most:
        placed = replace(placed, over_budget=whose)
        key = f"{name}:{now // 3600:.0f}"
    line = line_of(repository, placed.request.number)
    job = NewJob(key, "automation", placed.json(), "slow", repository.installation, line, delivery=delivery)
    will_run = jobs.add(tx, job) and not placed.over_budget
    if will_run and placed.uses_model:
        key_values.put(tx, name, [*recent, now])
    return will_run


def route_automation(services: Services, job: Job) -> NextStep | None:
    run = Run.load(services, job, job.id)
    if run:
        return routing.route_again(run)
    placed = Order.read(job.payload)
    run = Run.of(services, job, job.id, placed.request, job.created_at)
    _leave_calls_to_people(run)
    if placed.entry not in map(digest, run.repo.config.automations):
        return None  # it was taken out of the config while it waited
    return routing.route(run, _skipped(run, placed.over_budget) if placed.over_budget else None)


def _leave_calls_to_people(run: Run) -> None:
    """Writes are paced where they are made. This holds back a flood of runs that only read."""

    def is_low() -> bool:
        left = run.services.app.quota.get(run.request.repository.installation)
        return left is not None and left < CALLS_LEFT_TO_PEOPLE

    if is_low():
        run.repo.api.get("")  # any answer tells whether the quota has been refilled
        if is_low():
            raise RetryLater(300, "Automations leave the rest of the hourly quota to people")


def _skipped(run: Run, whose: str) -> Problem:
    most = run.repo.config.budgets.automation_runs_per_hour
    cause = f"Events from {whose} have started {most} model runs in an hour, so further ones are skipped."
    return Problem("BUDGET_EXCEEDED", cause, "Commands still work. Raise `budgets.automation_runs_per_hour`.")
