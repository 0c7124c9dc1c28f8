"""Schedules. Every process offers the same jobs, and their keys, which name the period, let one of each through."""

import time
from contextlib import suppress
from functools import partial
from itertools import islice

from core.domain.config import Condition
from core.domain.request import Repository
from core.flows.automations.conditions import changed_paths, holds
from core.flows.automations.runs import order, place, watched_config
from core.github.payloads import Item, Repo
from core.github.refusals import Refusal
from core.services import Services
from core.store import key_values, subscriptions
from core.store.jobs import Job, NewJob

SECONDS = {"hour": 3600, "day": 24 * 3600, "week": 7 * 24 * 3600}
MONDAY = 4 * SECONDS["day"]  # the epoch's first
SELECTED_AMONG = 3000


def offer_schedules(services: Services, job: Job) -> None:
    hour, day = _period("hour"), _period("day")
    services.enqueue(*(_look_at(each, f"hour:{hour}") for each in services.database.read(subscriptions.scheduled)))
    if services.database.read(key_values.get, "surveyed") != day:
        # Those that are known here are surveyed too, in case the news of an uninstall was never delivered.
        for number in services.database.read(subscriptions.installations):
            services.enqueue(NewJob(f"survey:{number}:{day}", "survey", "{}", "slow", number))
        for installation in services.app.api.every("/app/installations"):
            account, number = installation["account"] or {}, installation["id"]
            if services.serves(account.get("login", ""), account.get("id", 0)):
                services.app.tokens.note_permissions(number, installation["permissions"])
                services.enqueue(NewJob(f"survey:{number}:{day}", "survey", "{}", "slow", number))
        services.database.write(key_values.put, "surveyed", day)


def survey_installation(services: Services, job: Job) -> None:
    """Find the schedules that no webhook told of, and forget the repositories that are gone."""
    try:
        listed = list(services.app.lister(job.installation).every("/installation/repositories", under="repositories"))
    except Refusal as refusal:
        if refusal.code != "NOT_INSTALLED":  # suspended, say, and so it may come back
            return
        listed = []
    services.database.write(subscriptions.keep_only, job.installation, {each["id"] for each in listed})
    for found in (Repo.of(each) for each in listed if not each.get("archived")):
        if found.owner and services.serves(found.owner.login, found.owner.id):
            services.enqueue(_look_at(found.seen_by(job.installation), f"survey:{job.id}"))


def start_schedules(services: Services, job: Job) -> None:
    """Start those of a repository's schedules that have not run in their present period."""
    with suppress(Refusal):  # the app is no longer let in; the next survey forgets the repository
        seen = Repository.read(job.payload)
        repository, config = watched_config(services, seen, job.created_at, in_passing=True)
        for automation in (each for each in config.automations if each.event == "schedule"):
            targets = _selected(services, repository, automation.condition)
            if targets != []:
                placed = order(services, repository, automation, None, time.time(), targets or ())
                most = config.budgets.automation_runs_per_hour
                services.database.write(place, placed, str(_period(automation.every)), "schedules", most, "")


def _period(every: str) -> int:
    return int(time.time() - MONDAY) // SECONDS[every]


def _look_at(repository: Repository, occasion: str) -> NewJob:
    key, line = f"schedule:{repository.id}:{occasion}", f"schedules:{repository.installation}"
    return NewJob(key, "schedule", repository.json(), "slow", repository.installation, line)


def _selected(services: Services, repository: Repository, condition: Condition) -> list[int] | None:
    """The open items that the `if` selects, idlest first. None if there is no `if`."""
    if condition == Condition():
        return None
    api = services.github.reader(repository)
    kind = "pulls" if condition.base or condition.paths or condition.draft is not None else "issues"
    items = map(Item.of, islice(api.every(kind, sort="updated", direction="asc"), SELECTED_AMONG))
    return [item.number for item in items if holds(condition, item, partial(changed_paths, api, item))]
