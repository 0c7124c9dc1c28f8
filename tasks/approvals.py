"""What ends an approval. Each of these carries out what was approved, and tells people."""

from core.flows import clicks, commands, overtaken_merges, terminal
from tasks.step import Step, step


@step(starts="click")
def decide_by_click(task: Step, job_id: int) -> None:
    """Approve or Reject on a check run. A click on Undo is proposed, and handed to `carry_out`."""
    task.work_on(job_id, clicks.follow_click)


@step()
def decide_by_comment(task: Step, job_id: int) -> None:
    """`approve`, `reject` or `cancel`."""
    task.work_on(job_id, commands.decide_by_comment)


@step(starts="terminal_answer")
def decide_at_prompt(task: Step, job_id: int) -> None:
    """The answer to a prompt in the terminal."""
    task.work_on(job_id, terminal.decide_at_prompt)


@step(starts="merge")
def end_overtaken_merge(task: Step, job_id: int) -> None:
    """The pull request has been merged without this approval."""
    task.work_on(job_id, overtaken_merges.end_approval)


@step(starts="expiry")
def expire_approval(task: Step, job_id: int) -> None:
    """Nobody has decided in time."""
    task.work_on(job_id, clicks.expire_approval)
