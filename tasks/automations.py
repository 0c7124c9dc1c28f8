"""From an event or a schedule to an automation's request."""

from core.flows.automations import ci_comment, events, runs, schedules
from tasks.step import Step, step


@step(starts="activity")
def route_event(task: Step, job_id: int) -> None:
    """Store a job for each automation that an event sets off, and keep what was learned current."""
    task.work_on(job_id, events.route_event)


@step(starts="pushed")
def route_last_push(task: Step, job_id: int) -> None:
    """The same for a push, once no further one has followed."""
    task.work_on(job_id, events.route_last_push)


@step(starts="automation")
def run_automation(task: Step, job_id: int) -> None:
    """Route an automation's request to the steps that a person's would take."""
    task.work_on(job_id, runs.route_automation)


@step(starts="ci_ended")
def refresh_ci_comment(task: Step, job_id: int) -> None:
    """Edit a pull request's CI report after a workflow run has ended."""
    task.work_on(job_id, ci_comment.refresh_ci_comment)


@step(starts="clock")
def offer_schedules(task: Step, job_id: int) -> None:
    """Store a job for each repository that has a schedule, and once a day for each installation."""
    task.work_on(job_id, schedules.offer_schedules)


@step(starts="survey")
def survey_installation(task: Step, job_id: int) -> None:
    """Find the schedules that no webhook told of, and forget the repositories that are gone."""
    task.work_on(job_id, schedules.survey_installation)


@step(starts="schedule")
def start_schedules(task: Step, job_id: int) -> None:
    """Store a job for each of a repository's schedules that is due."""
    task.work_on(job_id, schedules.start_schedules)
