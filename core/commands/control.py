"""Commands about the app's own work: help, config and status."""

from collections.abc import Iterator

from core.actions.receipt.render import render
from core.commands.needs import missing_extras
from core.config.parse import CONFIG_PATHS, describe
from core.errors import Problem
from core.run import Run
from core.store import jobs, runs, story
from core.store.messages import Message
from core.text.outbound import fence
from core.tools.changed import Changed


def show_help(run: Run, lost: bool = False) -> Iterator[Message]:
    handle = run.services.identity.slug
    model = run.services.models.configured
    yield Message("answer", render("help", handle=handle, model=model, lost=lost, terminal=run.in_terminal))


def show_config(run: Run) -> Iterator[Message]:
    """On a pull request that changes the file, also what it would become. That is checked, and never obeyed."""
    if not run.repo.config_problem:
        yield Message("answer", f"The policy in effect here:\n\n{fence(describe(run.repo.config), 'yaml')}")
        for problem in missing_extras(run.repo.config):
            yield Message("note", problem.markdown)
    thread = run.request.thread
    if thread is None or thread.kind != "pull":
        return
    if Changed(run.repo.api, thread.number).include(*CONFIG_PATHS):
        head = run.repo.api.get("pulls/{}", thread.number)["head"]["sha"]
        proposed = run.services.repository_cache.read_config(run.request.repository, head)
        if isinstance(proposed, Problem):
            yield Message("answer", f"This pull request's config is not valid. {proposed.markdown}")
        else:
            yield Message("answer", f"This pull request would make it:\n\n{fence(describe(proposed), 'yaml')}")


def status(run: Run) -> Iterator[Message]:
    database = run.services.database
    stories = [database.read(story.load, record.id) for record in unfinished_runs(run)]
    yield Message("answer", render("status", stories=stories, queued=len(jobs_in_line(run))))


def unfinished_runs(run: Run) -> list[runs.Record]:
    """In this thread, and those of automations that have no thread to be seen in."""
    database = run.services.database
    here = [record for record in database.read(runs.in_thread, run.request, unfinished=True) if record.id != run.id]
    return here[::-1] + database.read(runs.waiting_without_thread, run.request.repository.id)


def jobs_in_line(run: Run) -> list[jobs.Job]:
    thread = jobs.thread_key(run.request.repository.id, run.request.number)
    return run.services.database.read(jobs.unopened, thread, run.job.id)
