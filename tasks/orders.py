"""Standing orders. The sweeper stores a job for each look that is due, and webhooks bring looks forward."""

from core.flows.orders import after_merge, look
from tasks.step import Step, step


@step(starts="order")
def look_at_order(task: Step, job_id: int) -> None:
    """Fire an order whose condition holds, or disarm one whose grounds are gone, and tell people."""
    task.work_on(job_id, look.look)


@step(starts="after_merge")
def propose_after_merge(task: Step, job_id: int) -> None:
    """Put to the gate a command that waited for a merge. It only reads GitHub."""
    task.work_on(job_id, after_merge.propose)
