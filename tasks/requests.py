"""The way of a request.

    route_mention ─┬────────────────────────────┬─> carry_out
                   ├─> propose_slow_commands ───┤
                   ├─> decide_by_comment ───────┘
                   └─> acknowledge ─> run_lead <─> run_specialist

An automation's request and one from the terminal are routed to the same steps.
"""

from core.flows import commands, models, routing, terminal
from tasks.step import Step, step


@step(starts="mention")
def route_mention(task: Step, job_id: int) -> None:
    """Check the sender's role and read the comment. Quick commands go to the gate. It only reads GitHub."""
    task.work_on(job_id, routing.route_mention)


@step(starts="terminal")
def route_terminal_request(task: Step, job_id: int) -> None:
    """The same for `countersign ask`."""
    task.work_on(job_id, terminal.route_request)


@step()
def propose_slow_commands(task: Step, job_id: int) -> None:
    """Put to the gate commands that read a lot, or that the evaluator must judge. It only reads GitHub."""
    task.work_on(job_id, commands.propose_slow_commands)


@step()
def carry_out(task: Step, job_id: int) -> None:
    """Make the commands' writes that need no approval, and answer."""
    task.work_on(job_id, commands.carry_out)


@step()
def acknowledge(task: Step, job_id: int) -> None:
    """React with eyes to a request for the model."""
    task.work_on(job_id, models.acknowledge)


@step(starts="resume")
def run_lead(task: Step, job_id: int) -> None:
    """Run the model's turns, make the writes that the gate lets through, and answer."""
    task.work_on(job_id, models.run_lead)


@step(starts="specialist")
def run_specialist(task: Step, job_id: int) -> None:
    """Run one specialist, which only reads, and wake its parent."""
    from core.workers import specialist  # brings in pydantic-ai

    task.work_on(job_id, specialist.run_specialist)
