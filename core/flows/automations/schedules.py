"""Schedules. Every process tries to add the same jobs. A job's key names its period, so only one of each is stored."""

import time
from contextlib import suppress
from itertools import islice

from core.commands import stale
from core.commands.automation_requests import commands_in
from core.domain.automation import Automation, Condition
from core.domain.config import Config
from core.domain.request import Repository
from core.errors import Problem
from core.flows.automations.conditions import holds, subject_of
from core.flows.automations.failures import log_invalid_config
from core.flows.automations.queueing import enqueue, job_for, refresh_subscriptions
from core.flows.lifecycle import drop_orders_outside
from core.github.client import Client
from core.github.payloads import Item, Repo
from core.github.refusals import Refusal
from core.services import Services
from core.store import key_values, subscriptions
from core.store.jobs import Job, NewJob

SECONDS = {"hour": 3600, "day": 24 * 3600, "week": 7 * 24 * 3600}
MONDAY = 4 * SECONDS["day"]  # the first Monday after the epoch, from which periods are counted
SELECTED_AMONG = 3000  # the open items that an `if` is tested on


def offer_schedules(services: Services, job: Job) -> None:
    """Add this hour's job for each repository that has a schedule, and today's survey of each installation."""
    hour = _period("hour")
    day = _period("day")
    scheduled = services.database.read(subscriptions.scheduled)
    services.enqueue(*(_schedule_job(repository, f"hour:{hour}") for repository in scheduled))
    if services.database.read(key_values.get, "surveyed") == day:
        return
    # Those that are known here are surveyed too, in case the news of an uninstall was never delivered.
    for installation_id in services.database.read(subscriptions.installations):
        services.enqueue(_survey_job(installation_id, day))
    for installation in services.app.api.every("/app/installations"):
        account = installation["account"] or {}
        if services.serves(account.get("login", ""), account.get("id", 0)):
            services.app.tokens.note_permissions(installation["id"], installation["permissions"])
            services.enqueue(_survey_job(installation["id"], day))
    services.database.write(key_values.put, "surveyed", day)


def survey_installation(services: Services, job: Job) -> None:
    """Find the schedules that no webhook told of, and forget the repositories that are gone."""
    try:
        listed = list(services.app.lister(job.installation).every("/installation/repositories", under="repositories"))
    except Refusal as refusal:
        if refusal.code != "NOT_INSTALLED":  # suspended, say, and so it may come back
            return
        listed = []
    kept = {each["id"] for each in listed}
    services.database.write(subscriptions.keep_only, job.installation, kept)
    services.database.write(drop_orders_outside, job, kept)
    for each in listed:
        if each.get("archived"):
            continue
        found = Repo.of(each)
        if found.owner and services.serves(found.owner.login, found.owner.id):
            services.enqueue(_schedule_job(found.seen_by(job.installation), f"survey:{job.id}"))


def start_schedules(services: Services, job: Job) -> None:
    """Start those of a repository's schedules that have not run in their present period."""
    with suppress(Refusal):  # the app is no longer let in; the next survey forgets the repository
        seen = Repository.read(job.payload)
        repository, config = refresh_subscriptions(services, seen, job.created_at, bypass_cache=True)
        if isinstance(config, Problem):
            log_invalid_config(repository, config)
            return
        runs_per_hour = config.budgets.automation_runs_per_hour
        for automation in config.automations:
            if automation.event != "schedule":
                continue
            targets = []
            if automation.condition != Condition():  # it has an `if`
                targets = _selected(services.github.reader(repository), automation, config)
                if not targets:
                    continue
            payload = job_for(services, repository, config, automation, None, time.time(), targets)
            occasion = str(_period(automation.every))
            services.database.write(enqueue, payload, occasion, "schedules", runs_per_hour, delivery="")


def _period(every: str) -> int:
    """The number of the present hour, day or week."""
    return int(time.time() - MONDAY) // SECONDS[every]


def _schedule_job(repository: Repository, occasion: str) -> NewJob:
    key = f"schedule:{repository.id}:{occasion}"
    queue = f"schedules:{repository.installation}"
    return NewJob(key, "schedule", repository.json(), "slow", repository.installation, queue)


def _survey_job(installation_id: int, day: int) -> NewJob:
    return NewJob(f"survey:{installation_id}:{day}", "survey", lane="slow", installation=installation_id)


def _selected(api: Client, automation: Automation, config: Config) -> list[int]:
    """The numbers of the open items that the `if` selects, idlest first."""
    condition = automation.condition
    # The threads that `stale` has warned are the least idle, and it must still find them.
    most = stale.SCANNED if "stale" in commands_in(automation.request, config) else SELECTED_AMONG
    only_pulls = condition.base or condition.paths or condition.draft is not None
    listed = api.every("pulls" if only_pulls else "issues", sort="updated", direction="asc")
    items = map(Item.of, islice(listed, most))
    return [item.number for item in items if holds(condition, subject_of(api, item))]
