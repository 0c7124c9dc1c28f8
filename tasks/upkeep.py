"""Work that no request asks for."""

from core.flows import catch_up, give_up, lifecycle, periodic
from core.learning import history_sync
from tasks.step import Step, step


@step(starts="catch_up")
def fetch_missed_deliveries(task: Step, job_id: int) -> None:
    """Store the deliveries that GitHub failed to make."""
    task.work_on(job_id, catch_up.catch_up)


@step(starts="give_up")
def give_up_with_reply(task: Step, job_id: int) -> None:
    """Say in its thread that a job has failed for good."""
    task.work_on(job_id, give_up.give_up)


@step(starts="lifecycle")
def follow_installation(task: Step, job_id: int) -> None:
    """Cancel the work, and delete the copied text, of what the App has left."""
    task.work_on(job_id, lifecycle.follow_installation)


@step(starts="learn")
def read_history(task: Step, job_id: int) -> None:
    """Read on in a repository's issues, to learn from them."""
    task.work_on(job_id, history_sync.read_history)


@step(starts="tidy")
def tidy(task: Step, job_id: int) -> None:
    """Delete old payloads and conversations."""
    task.work_on(job_id, periodic.tidy)
