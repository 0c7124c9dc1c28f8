"""From an automation's job to a run, which then takes the steps that a person's request would."""

import time

from core.commands.label_history import LabelHistory
from core.domain.automation import Automation
from core.domain.config import Config
from core.errors import Problem
from core.flows import routing
from core.flows.automations.failures import log_invalid_config
from core.flows.automations.queueing import AutomationJob, automations_of, digest
from core.flows.quota import leave_calls_to_people
from core.run import Run
from core.services import Services
from core.store.jobs import Job, NextStep
from core.text.label_names import has_any

LATE = 5  # seconds after its event, from which a run first checks that its label is as it was


def route_automation(services: Services, job: Job) -> NextStep | None:
    run = Run.load(services, job, job.id)
    if run:
        return routing.route_again(run)
    payload = AutomationJob.read(job.payload)
    run = Run.of(services, job, job.id, payload.request, job.created_at)
    leave_calls_to_people(run)
    config = run.repo.config
    if run.repo.config_problem:
        log_invalid_config(run.request.repository, run.repo.config_problem)
        return None
    automation = next((entry for entry in automations_of(config) if digest(entry) == payload.entry), None)
    if automation is None:
        return None  # it was taken out of the config while it waited
    if _is_overtaken(run, automation, payload):
        return None
    refusal = _over_budget(config, payload.over_budget) if payload.over_budget else None
    return routing.route(run, refusal)


def _is_overtaken(run: Run, automation: Automation, payload: AutomationJob) -> bool:
    """Whether the run is late, and a person has meanwhile changed the labels that started it. Their word is newer."""
    thread = run.request.thread
    labels_at = payload.labels_at
    if thread is None or not labels_at or time.time() - labels_at < LATE:
        return False
    history = LabelHistory(run, thread.number)
    if payload.added_label:
        return history.was_changed_by_hand(payload.added_label, ["unlabeled"])
    labels = [name for name in thread.labels if has_any(automation.condition.label, [name])]
    changed = [name for name in labels if history.was_changed_by_hand(name, ["labeled", "unlabeled"], labels_at)]
    return bool(labels) and changed == labels


def _over_budget(config: Config, whose: str) -> Problem:
    most = config.budgets.automation_runs_per_hour
    cause = f"Events from {whose} have started {most} model runs in an hour, so further ones are skipped."
    return Problem("BUDGET_EXCEEDED", cause, "Commands still work. Raise `budgets.automation_runs_per_hour`.")
