"""From an entry in the config to a stored job, within the hourly budget of model runs."""

import json
import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from hashlib import sha256
from typing import Any

from pydantic.dataclasses import dataclass

from core.commands.grammar import parse
from core.commands.scene import scene_of
from core.domain.automation import Automation
from core.domain.config import Config
from core.domain.request import Grant, Repository, Request, Source, Thread
from core.domain.roles import Role
from core.domain.stored import Stored
from core.errors import Problem
from core.services import Services
from core.store import jobs, key_values, repositories, subscriptions
from core.store.database import Tx
from core.store.jobs import NewJob
from core.text.references import without_leading_mention

AT_ONCE = 4  # runs in one installation, which leaves half of its share of the workers to people
_HOUR = 3600
_ALWAYS_IN_THE_DIGEST = ("label", "author", "draft", "base", "paths")


@dataclass
class AutomationJob(Stored):
    """The payload of an automation's job."""

    request: Request
    entry: str  # the digest of the entry in the config
    uses_model: bool = True
    over_budget: str = ""  # the name of the budget that is used up, if the job only records that
    labels_at: float = 0  # when the thread had the labels that `if` was tested on, where later changes count
    added_label: str = ""  # whose adding started it


def digest(automation: Automation) -> str:
    """Jobs and schedules are stored under this, so an entry must keep its digest when a key is added to the schema."""
    unused: dict[str, Any] = {key: True for key in ("propose", "stale") if not getattr(automation, key)}
    unused["condition"] = {
        key for key, value in automation.condition if key not in _ALWAYS_IN_THE_DIGEST and value in (None, [])
    }
    if automation.stale:
        unused["stale"] = {key for key, _ in automation.stale if key not in automation.stale.model_fields_set}
    return sha256(automation.model_dump_json(exclude=unused).encode()).hexdigest()[:16]


def automations_of(config: Config) -> list[Automation]:
    """The config's entries, and for each label of `stale` one by which a comment takes it off."""
    own_settings = [automation.stale for automation in config.automations if automation.stale]
    labels = {settings.label for settings in [config.stale, *own_settings] if settings.label}
    implied = []
    for label in sorted(labels):
        quoted = f"`{label}`" if '"' in label else f'"{label}"'
        entry = {"event": "issue_comment.created", "request": f"unlabel {quoted}", "allow": ["remove_label"]}
        implied.append(Automation.model_validate({**entry, "if": {"label": [label]}}))
    return [*config.automations, *implied]


def refresh_subscriptions(
    services: Services, seen: Repository, seen_at: float, *, bypass_cache: bool = False
) -> tuple[Repository, Config | Problem]:
    """Read the config, and store which events it listens for. An invalid file listens as the last valid one did.

    Returns the repository as it is now, and that config. With `bypass_cache` the file is read afresh, and no later
    request or event relies on that reading.
    """
    database = services.database
    repository, changed_at = database.read(repositories.latest, seen, seen_at)
    if bypass_cache:
        config = services.repository_cache.read_config(repository)
    else:
        config = services.repository_cache.config(repository, changed_at)
    if isinstance(config, Problem):
        events = database.read(subscriptions.last_known, repository.id)
    else:
        events = _listened_for(config)
    if database.read(subscriptions.events, repository.id) != events:
        checked_at = 0 if bypass_cache else time.time()
        database.write(subscriptions.note, repository, changed_at, events, checked_at)
        services.listeners.forget()
    return repository, config


def _listened_for(config: Config) -> list[str]:
    events: list[str] = sorted({automation.event for automation in automations_of(config)})
    return [*events, subscriptions.SLASH_COMMANDS] if config.slash_commands else events


def job_for(
    services: Services,
    repository: Repository,
    config: Config,
    automation: Automation,
    thread: Thread | None,
    at: float,
    targets: Sequence[int] = (),
    workflow_run: int | None = None,
) -> AutomationJob:
    """The app is the sender, with no role: whoever caused the event lends the run nothing."""
    request = Request(
        repository=repository,
        thread=thread,
        source=Source(kind="automation", parent_id=workflow_run),
        text=without_leading_mention(automation.request, services.identity.slug),
        at=at,
        sender=services.login,
        role=Role.NONE,
        grant=Grant(
            allow=[tool for tool in automation.allow if tool not in automation.propose],
            propose=automation.propose,
            labels=automation.labels,
            presets=automation.preset,
            targets=list(targets),
            event=automation.event,
        ),
        stale=config.stale.under(automation.stale) if automation.stale else None,
    )
    return AutomationJob(request=request, entry=digest(automation), uses_model=_uses_model(services, request))


def _uses_model(services: Services, request: Request) -> bool:
    if not services.models.configured:
        return False
    repository, changed_at = services.database.read(repositories.latest, request.repository, request.at)
    config = services.repository_cache.config(repository, changed_at)
    labels = partial(services.repository_cache.labels, repository, changed_at, fresh=False)
    scene = scene_of(request, labels, shortcuts=config.shortcuts if isinstance(config, Config) else {})
    try:
        return parse(request.text, scene) is None
    except Problem:
        return False


def queue_of(installation: int, repository_id: int, number: int | None) -> str:
    """Where a thread's automations wait. In the thread's own queue, they would hold up a maintainer's command."""
    slot = (repository_id + (number or 0)) % AT_ONCE
    return f"automations:{installation}:{slot}"


def ci_refresh_job(occasion: str, installation: int, repository_id: int, ref: str, number: int) -> NewJob:
    """`ref` is the branch or commit under which the pull request's report is followed."""
    payload = json.dumps({"repository": repository_id, "branch": ref, "number": number})
    queue = queue_of(installation, repository_id, number)
    return NewJob(f"ci_ended:{occasion}:{number}", "ci_ended", payload, "slow", installation, queue)


def enqueue(tx: Tx, payload: AutomationJob, occasion: str, budget: str, runs_per_hour: int, delivery: str) -> bool:
    """Store one job for each entry and occasion. False if that job was stored before, or is over budget.

    Runs of a model count against the named hourly budget. Past it, one job an hour is stored, to record that.
    """
    repository = payload.request.repository
    now = time.time()
    budget_key = f"automations:{repository.id}:{budget}"
    starts = key_values.get(tx, budget_key) or []
    recent_starts = [at for at in starts if at > now - _HOUR]
    key = f"automation:{repository.id}:{payload.entry}:{occasion}"
    if payload.uses_model and len(recent_starts) >= runs_per_hour:
        payload = replace(payload, over_budget=budget)
        key = f"{budget_key}:{now // _HOUR:.0f}"
    queue = queue_of(repository.installation, repository.id, payload.request.number)
    job = NewJob(key, "automation", payload.json(), "slow", repository.installation, queue, delivery=delivery)
    is_new = jobs.add(tx, job)
    if not is_new or payload.over_budget:
        return False
    if payload.uses_model:
        key_values.put(tx, budget_key, [*recent_starts, now])
    return True
