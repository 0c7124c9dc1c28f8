"""Undo: propose the inverse of what a run did. It passes the gate like any other write."""

from collections.abc import Iterable, Iterator

from core.actions.execute import tool_of
from core.domain.call import Call
from core.run import Run
from core.store import actions, approvals, runs
from core.store.actions import Action
from core.store.runs import Entry
from core.tools.already import ALREADY_SO


def undo(run: Run, approval_id: str | None = None) -> Iterator[Call | Entry]:
    """Reverse one approval's actions, or else the latest run in this thread that is not undone yet."""
    run_id, done = _to_undo(run, approval_id)
    if not run.config.dry_run:  # so that of two undos that race, one has nothing to do
        done = run.write(lambda tx, me: [a for a in done if actions.claim_for_undo(tx, run_id, a.position, me)])
    if not done:
        yield Entry("answer", "There is nothing to undo in this thread.")
        return
    yield Entry("undo", f"of run {run_id}")
    for action in reversed(done):
        inverse = tool_of(action).inverse(run.context, action.step, action.result.outcome)
        if inverse is None:
            yield Entry("note", f"This cannot be undone: {action.plan.title}.")
        elif not inverse:
            yield Entry("note", f"Left alone, as it was so before or has been changed since: {action.plan.title}.")
        for write in inverse or ():
            yield Call(write.tool_name, write.model_dump(mode="json", exclude_none=True))


def _not_given_up(run: Run, newest_first: list[int]) -> Iterator[int]:
    """Leaves out each run whose undoing was rejected, refused or needless, since a second try would end the same."""
    database, given_up = run.services.database, set()
    for run_id in newest_first:
        undoes = [entry.text for entry in database.read(runs.trace, run_id) if entry.kind == "undo"]
        if undoes:
            ended = database.read(actions.of_run, run_id)
            if any(action.state in ("rejected", "refused") or action.result.code == ALREADY_SO for action in ended):
                given_up.update(undoes)
        elif f"of run {run_id}" not in given_up:
            yield run_id


def _to_undo(run: Run, approval_id: str | None) -> tuple[int, list[Action]]:
    database = run.services.database
    if approval_id and (approval := database.read(approvals.get, approval_id)):
        candidates: Iterable[int] = [approval.run_id]
    else:
        in_thread = [record.id for record in database.read(runs.in_thread, run.request)]
        candidates = _not_given_up(run, in_thread)
    for run_id in candidates:
        done = [
            action
            for action in database.read(actions.of_run, run_id)
            if action.state == "done"
            and not action.result.outcome.data.get("unchanged")
            and action.undone_by in (None, run.id)
            and approval_id in (None, action.approval_id)
        ]
        if done:
            return run_id, done
    return 0, []
