"""Issue, pull request and workflow events: they start automations, and keep what was learned current."""

import json
import threading
import time
from contextlib import suppress
from functools import cache, partial

from cachetools import TTLCache, cached

from core.domain.config import Automation
from core.domain.request import Repository
from core.domain.roles import Role
from core.errors import Problem
from core.flows.automations.conditions import changed_paths, holds, names_author
from core.flows.automations.runs import line_of, order, place, watched_config
from core.github.client import Client
from core.github.payloads import Event, Item, WorkflowRun
from core.github.roles import live_role
from core.services import Services
from core.store import ci_reports, history, jobs, key_values
from core.store.database import Tx
from core.store.jobs import Job

QUIET = 15.0  # seconds without a further push, after which a burst is over


def route_event(services: Services, job: Job) -> None:
    event = Event.read(job.payload)
    try:
        started = _automate(services, job, event)
        if event.workflow_run and not started:
            services.database.write(_refresh_ci_reports, job, event.where(), event.workflow_run.head_branch)
    finally:
        if event.teaches and services.database.read(history.state, event.where().id):
            from core.learning.reading import keep_up  # brings in scikit-learn

            with suppress(Problem):  # the next round of reading makes up for it
                keep_up(services, event)


def route_last_push(services: Services, job: Job) -> None:
    """Only the last push of a burst goes on."""
    event = Event.read(job.payload)
    if services.database.read(key_values.get, _last_push(event)) == job.delivery:
        _automate(services, job, event)


def _automate(services: Services, job: Job, event: Event) -> bool:
    """True if it started a run."""
    sender = event.sender
    if sender is None or sender.login == services.login:
        return False
    if event.workflow_run and not event.workflow_run.failed:
        return False
    repository, config = watched_config(services, event.where(), job.created_at)
    entries = [automation for automation in config.automations if automation.event == event.trigger]
    if not entries:
        return False
    if event.action == "synchronize" and job.kind == "activity":
        services.database.write(_await_quiet, job, event)
        return False

    api = services.github.reader(repository)
    item = event.item
    failed = event.workflow_run
    if failed and (failed.pull_requests or failed.event.startswith("pull_request")):
        item = _pull_of(api, failed)
        if item is None:
            return False
    paths = cache(lambda: list(changed_paths(api, item)))
    thread = item.thread() if item else None
    # An `if` on a label is about the one that was just added.
    judged = item.model_copy(update={"labels": [event.label]}) if item and event.label else item
    started = False
    for automation in entries:
        # Two bots could keep each other going, so another counts only where the config names it.
        if not (sender.is_person or names_author(automation.condition, item) or item is None):
            continue
        if not holds(automation.condition, judged, paths, failed.head_branch if failed else ""):
            continue
        trusted = sender.is_person and _role(api, repository.id, sender.login) >= Role.TRIAGE
        if event.label and not trusted:  # an issue template lets anyone set its labels
            continue
        placed = order(services, repository, automation, thread, job.created_at, (), failed.id if failed else None)
        whose = "maintainers" if trusted else "strangers"
        most = config.budgets.automation_runs_per_hour
        started |= services.database.write(place, placed, _occasion(event, automation), whose, most, job.delivery)
    return started


def _refresh_ci_reports(tx: Tx, job: Job, repository: Repository, branch: str) -> None:
    for number in ci_reports.followed(tx, repository.id, branch):
        payload = json.dumps({"repository": repository.id, "branch": branch, "number": number})
        key = f"ci_ended:{job.id}:{number}"
        line = line_of(repository, number)
        jobs.add(tx, jobs.NewJob(key, "ci_ended", payload, "slow", job.installation, line, delivery=job.delivery))


def _occasion(event: Event, automation: Automation) -> str:
    """The same for every delivery of one event. A workflow run counts once, so that re-running it cannot loop."""
    if event.workflow_run:
        return str(event.workflow_run.id)
    item = event.item
    assert item is not None
    if event.label:
        return f"{item.number}:{item.updated_at}:{event.label.name if automation.condition.label else ''}"
    return f"{item.number}:{item.head.sha if item.head else ''}"


def _last_push(event: Event) -> str:
    assert event.item is not None
    return f"pushed:{event.where().id}:{event.item.number}"


def _await_quiet(tx: Tx, job: Job, event: Event) -> None:
    waiting = partial(jobs.NewJob, installation=job.installation, delivery=job.delivery, delay=QUIET)
    if jobs.add(tx, waiting(f"pushed:{job.id}", "pushed", job.payload)):
        key_values.put(tx, _last_push(event), job.delivery)
        key_values.prune(tx, "pushed:", time.time() - 24 * 3600)


def _pull_of(api: Client, failed: WorkflowRun) -> Item | None:
    """The open pull request whose head this still is. The event names none for a fork."""
    named = [api.find("pulls/{}", each.number) for each in failed.pull_requests or [] if each]
    pulls = [*filter(None, named)] or api.get("pulls", sort="updated", direction="desc", per_page=100)
    current = (pull for pull in pulls if pull["head"]["sha"] == failed.head_sha and pull["state"] == "open")
    return next(map(Item.of, current), None)


@cached(TTLCache(4096, 60), key=lambda api, *who: (api.api_url, *who), lock=threading.Lock())
def _role(api: Client, repository_id: int, login: str) -> Role:
    """Cached, so that a flood does not use up the quota. No write rests on it."""
    return live_role(api, login)
