"""From an entry in the config to a run: its request, its job and its budget."""

import time
from collections.abc import Sequence
from hashlib import sha256

from msgspec.structs import replace

from core import pipeline
from core.config.schema import Automation, Config
from core.errors import Problem
from core.request.request import Grant, Repository, Request, Source, Thread
from core.request.roles import Role
from core.run import Run
from core.services import Services
from core.store import facts, jobs, watches
from core.store.database import Tx
from core.store.jobs import Job, NewJob
from core.stored import Stored

AT_ONCE = 4  # runs in one installation, which leaves half of its share of the workers to people


class Order(Stored):
    """The payload of an automation's job."""

    request: Request
    entry: str  # the digest of the entry in the config
    over_budget: str = ""  # whose budget


def digest(automation: Automation) -> str:
    return sha256(automation.model_dump_json().encode()).hexdigest()[:16]


def watched_config(
    services: Services, seen: Repository, seen_at: float, *, in_passing: bool = False
) -> tuple[Repository, Config]:
    """The repository as it is now, and its config. An invalid file has no automations.

    A look `in_passing` is fresh, and no later request or event relies on it.
    """
    database = services.database
    repository, changed_at = database.read(facts.repository, seen, seen_at)
    config = services.read_config(repository) if in_passing else services.config(repository, changed_at)
    config = Config() if isinstance(config, Problem) else config
    events = sorted({automation.event for automation in config.automations})
    if database.read(watches.events, repository.id) != events:
        database.write(watches.note, repository, changed_at, events, 0 if in_passing else time.time())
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
        grant=Grant(allow=automation.allow, labels=automation.labels, presets=automation.preset, targets=[*targets]),
    )
    return Order(request=request, entry=digest(automation))


def place(tx: Tx, placed: Order, occasion: str, whose: str, most: int, delivery: str) -> None:
    """One job for each entry and occasion, within `whose` hourly budget. Past it, one job an hour records that."""
    repository, now = placed.request.repository, time.time()
    name = f"automations:{repository.id}:{whose}"
    recent = [at for at in facts.get(tx, name) or [] if at > now - 3600]
    key = f"automation:{repository.id}:{placed.entry}:{occasion}"
    if len(recent) >= most:
        placed, key = replace(placed, over_budget=whose), f"{name}:{now // 3600:.0f}"
    # Not the thread's own line, where a maintainer's command would wait behind it.
    line = f"automations:{repository.installation}:{(repository.id + (placed.request.number or 0)) % AT_ONCE}"
    job = NewJob(key, "automation", placed.json(), "slow", repository.installation, line, delivery=delivery)
    if jobs.add(tx, job) and not placed.over_budget:
        facts.put(tx, name, [*recent, now])


def on_automation(services: Services, job: Job) -> None:
    if pipeline.resumed(services, job):
        return None
    placed = Order.read(job.payload)
    run = Run.of(services, job, job.id, placed.request, job.created_at)
    if placed.entry not in map(digest, run.config.automations):
        return None  # it was taken out of the config while it waited
    obstacle = None
    if placed.over_budget:
        most = run.config.budgets.automation_runs_per_hour
        cause = f"Events from {placed.over_budget} have started {most} runs in an hour, so further ones are skipped."
        obstacle = Problem("BUDGET_EXCEEDED", cause, "Commands still work. Raise `budgets.automation_runs_per_hour`.")
    return pipeline.start(run, obstacle)
