"""Why CI fails, from GitHub's own records."""

from collections.abc import Iterator

from core.actions.receipt.render import render
from core.run import Run
from core.store import ci_reports
from core.store.messages import Message
from core.tools.builtin.failures import Diagnosis, diagnose
from core.tools.builtin.pulls import any_pull

LINES = 40  # of each log


def why_ci_failing(run: Run, number: int | None) -> Iterator[Message]:
    """On an issue, the question is about the default branch."""
    request = run.request
    on_issue = request.thread is not None and (request.thread.kind, request.number) == ("issue", number)
    pull = any_pull(run.context, number) if number and not on_issue else None
    if pull and number and request.is_automation and number == request.number:
        # First, so that a workflow run that ends during the diagnosis is heard.
        for ref in (pull["head"]["ref"], pull["head"]["sha"]):
            run.services.database.write(ci_reports.follow, request.repository.id, ref, number)
        found = diagnose(run.context, lines=LINES, pull=pull)
        yield Message("ci_failing" if found.failed else "ci_not_failing", report(run, found))
        return
    failed_run = request.source.parent_id if request.is_automation and not number else None
    found = diagnose(run.context, run_id=failed_run, lines=LINES, pull=pull)
    if found.failed or not request.is_automation:
        yield Message("answer", report(run, found))


def report(run: Run, found: Diagnosis) -> str:
    return render("ci", found=found, home=f"{run.request.repository.url}/")
