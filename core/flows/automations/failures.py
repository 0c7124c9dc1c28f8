"""An automation posts nothing when it fails, since nobody asked it. The operator's log says why instead."""

import structlog

from core.domain.request import Repository
from core.errors import Problem
from core.run import Run
from core.store.story import FAILED, load

log = structlog.get_logger()


def log_invalid_config(repository: Repository, problem: Problem) -> None:
    """No rule runs, then or later: by the time the file is mended, the thread and the rules may both have changed."""
    log.warning("config_invalid", repository_id=repository.id, cause=problem.cause)


def log_failure(run: Run) -> None:
    """One warning for each thing that made the run fail. It ends with the code, as a reply would."""
    if run.journal.record().state != "failed":
        return
    story = run.journal.read(load)
    causes = story.said("problem")
    for action in story.told:
        if action.state in (*FAILED, "refused"):
            why = action.result.error or action.decision.reason
            causes.append(f"`{action.plan.tool}`: {why} (`{action.result.code or action.state.upper()}`)")
    for cause in causes:
        log.warning("automation_failed", repository_id=run.request.repository.id, cause=cause)
