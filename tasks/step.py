"""What makes a function one of the app's Celery tasks."""

from collections.abc import Callable

from celery import Task, shared_task

from core.store.scheduler import DueJob
from tasks.dispatcher import Flow

_FIRST_STEPS: dict[str, str] = {}  # by the kind of job


class Step(Task):  # type: ignore[misc]
    def work_on(self, job_id: int, flow: Flow) -> None:
        """Run `flow` under the job's lease. A next step in the same lane follows at once, while the caches are warm."""
        next_step = self.app.dispatcher.run(job_id, self.app.lane, flow)
        if next_step:
            self.app.tasks[_task_name(next_step)](job_id)


Function = Callable[[Step, int], None]


def step(*, starts: str | None = None) -> Callable[[Function], Function]:
    """Declare a task, named after its function. `starts` is the kind of job that begins with it."""

    def declare(function: Function) -> Function:
        if starts:
            _FIRST_STEPS[starts] = function.__name__
        task: Function = shared_task(name=_task_name(function.__name__), base=Step, bind=True)(function)
        return task

    return declare


def task_for(job: DueJob) -> str:
    """The name of the task that takes a job next."""
    return _task_name(job.step or _FIRST_STEPS[job.kind])


def _task_name(step_name: str) -> str:
    return f"countersign.{step_name}"
