"""Why CI fails, from GitHub's own records."""

from collections.abc import Iterator

from core.receipt.render import render
from core.run import Run
from core.store.runs import Entry
from core.tools.builtin.failures import diagnose
from core.tools.builtin.pulls import any_pull


def why_ci_failing(run: Run, number: int | None) -> Iterator[Entry]:
    """On an issue, the question is about the default branch."""
    request = run.request
    on_issue = request.thread is not None and (request.thread.kind, request.number) == ("issue", number)
    head = any_pull(run.context, number)["head"]["sha"] if number and not on_issue else None
    failed_run = request.source.parent_id if request.grant and not number else None
    found = diagnose(run.context, head, failed_run, lines=30)
    if found.failures or not request.grant:
        yield Entry("answer", render("ci", found=found, home=f"{request.repository.url}/"))
