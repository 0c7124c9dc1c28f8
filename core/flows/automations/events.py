"""Issue, pull request and workflow events: they start automations, and keep what was learned current."""

import time
from contextlib import suppress
from dataclasses import replace
from functools import partial

from core.domain.request import Repository
from core.errors import Problem
from core.flows.automations.causes import cause_of
from core.flows.automations.conditions import holds, holds_for_event, subject_of
from core.flows.automations.failures import log_invalid_config
from core.flows.automations.occasions import occasion_of
from core.flows.automations.queueing import automations_of, ci_refresh_job, enqueue, job_for, refresh_subscriptions
from core.github.client import Client
from core.github.payloads import Event, Item, WorkflowRun
from core.services import Services
from core.store import ci_reports, history, jobs, key_values
from core.store.database import Tx
from core.store.jobs import Job

QUIET = 15.0  # seconds without a further push, after which a burst is over
_KEEP_LAST_PUSH = 24 * 3600  # seconds


def route_event(services: Services, job: Job) -> None:
    """Start the automations that an event sets off, and pass the event on to what follows CI or learns from issues."""
    event = Event.read(job.payload)
    try:
        started = _start_automations(services, job, event)
        if event.workflow_run and not started:
            services.database.write(_refresh_ci_reports, job, event.where(), event.workflow_run.head_branch)
    finally:
        if event.teaches and services.database.read(history.state, event.where().id):
            from core.learning.history_sync import keep_up  # brings in scikit-learn

            with suppress(Problem):  # the next round of reading makes up for it
                keep_up(services, event)


def route_last_push(services: Services, job: Job) -> None:
    """Start the automations for a push, unless a later push to the same pull request has followed it."""
    event = Event.read(job.payload)
    if services.database.read(key_values.get, _last_push_key(event)) == job.delivery:
        _start_automations(services, job, event)


def _start_automations(services: Services, job: Job, event: Event) -> bool:
    """Store a job for each automation that fits the event. True if any of them will run."""
    cause = cause_of(services, event)
    if cause is None:
        return False
    if event.workflow_run and not event.workflow_run.failed:
        return False
    repository, config = refresh_subscriptions(services, event.where(), job.created_at)
    if isinstance(config, Problem):
        log_invalid_config(repository, config)
        return False
    entries = [automation for automation in automations_of(config) if automation.event == event.trigger]
    if not entries:
        return False
    if event.action == "synchronize" and job.kind == "activity":  # it comes back as a job of the kind "pushed"
        services.database.write(_await_quiet, job, event)
        return False

    api = services.github.reader(repository)
    item = event.item
    failed = event.workflow_run
    if failed and (failed.pull_requests or failed.event.startswith("pull_request")):
        item = _pull_of(api, failed)
        if item is None:
            return False
    thread = item.thread() if item else None
    added_label = event.label.name if event.label else ""
    subject = subject_of(api, item, added_label, branch=failed.head_branch if failed else "")
    is_maintainer = partial(cause.is_maintainer, api, repository.id)
    workflow_run = failed.id if failed else None
    runs_per_hour = config.budgets.automation_runs_per_hour

    started = False
    for automation in entries:
        condition = automation.condition
        if not cause.counts_for(automation, config, event, item):
            continue
        if not (holds_for_event(condition, event, item, cause.login, is_maintainer) and holds(condition, subject)):
            continue
        trusted = is_maintainer()
        if event.label and not trusted:  # an issue template lets anyone set its labels
            continue
        payload = job_for(services, repository, config, automation, thread, job.created_at, workflow_run=workflow_run)
        payload.request.set_off_by = cause.run_id
        payload.labels_at = _labels_at(event)
        payload.added_label = added_label if condition.label else ""
        budget = "maintainers" if trusted else "strangers"
        occasion = occasion_of(services, event, cause)
        will_run = services.database.write(enqueue, payload, occasion, budget, runs_per_hour, job.delivery)
        started = started or will_run
    return started


def _labels_at(event: Event) -> float:
    """When a label was added, or a comment or review was written. For other events, 0."""
    post = event.comment or event.review
    if post:
        moment = post.created_at or post.submitted_at
    else:
        moment = event.item.updated_at if event.label and event.item else None
    return moment.timestamp() if moment else 0


def _refresh_ci_reports(tx: Tx, job: Job, repository: Repository, branch: str) -> None:
    for number in ci_reports.followed(tx, repository.id, branch):
        refresh = ci_refresh_job(str(job.id), repository.installation, repository.id, branch, number)
        jobs.add(tx, replace(refresh, delivery=job.delivery))


def _last_push_key(event: Event) -> str:
    assert event.item is not None
    return f"pushed:{event.where().id}:{event.item.number}"


def _await_quiet(tx: Tx, job: Job, event: Event) -> None:
    """Note this push as the last, and look at it again once the time for a further one has passed."""
    key = f"pushed:{job.id}"
    later = jobs.NewJob(key, "pushed", job.payload, installation=job.installation, delivery=job.delivery, delay=QUIET)
    is_new = jobs.add(tx, later)
    if is_new:
        key_values.put(tx, _last_push_key(event), job.delivery)
        key_values.prune(tx, "pushed:", time.time() - _KEEP_LAST_PUSH)


def _pull_of(api: Client, failed: WorkflowRun) -> Item | None:
    """The open pull request whose head is still the commit that failed."""
    named = [api.find("pulls/{}", pull.number) for pull in failed.pull_requests or [] if pull]
    candidates = [pull for pull in named if pull]
    if not candidates:  # the event names no pull request from a fork
        candidates = api.get("pulls", sort="updated", direction="desc", per_page=100)
    for pull in candidates:
        if pull["head"]["sha"] == failed.head_sha and pull["state"] == "open":
            return Item.of(pull)
    return None
