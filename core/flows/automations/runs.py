"""From an automation's job to a run, which then takes the steps that a person's request would."""

from core.domain.config import Config
from core.errors import Problem
from core.flows import routing
from core.flows.automations.queueing import AutomationJob, automations_of, digest
from core.flows.quota import leave_calls_to_people
from core.run import Run
from core.services import Services
from core.store.jobs import Job, NextStep


def route_automation(services: Services, job: Job) -> NextStep | None:
    run = Run.load(services, job, job.id)
    if run:
        return routing.route_again(run)
    payload = AutomationJob.read(job.payload)
    run = Run.of(services, job, job.id, payload.request, job.created_at)
    leave_calls_to_people(run)
    config = run.repo.config
    if not any(digest(automation) == payload.entry for automation in automations_of(config)):
        return None  # it was taken out of the config while it waited
    refusal = _over_budget(config, payload.over_budget) if payload.over_budget else None
    return routing.route(run, refusal)


def _over_budget(config: Config, whose: str) -> Problem:
    most = config.budgets.automation_runs_per_hour
    cause = f"Events from {whose} have started {most} model runs in an hour, so further ones are skipped."
    return Problem("BUDGET_EXCEEDED", cause, "Commands still work. Raise `budgets.automation_runs_per_hour`.")
