"""Commands about the app's own work: help, config and status."""

from collections.abc import Iterator

from core.actions.receipt.render import render
from core.actions.recheck import is_void
from core.commands import config_check, labelers, shortcuts
from core.config.parse import CONFIG_PATHS, describe_changes
from core.domain.config import Config
from core.domain.roles import Role
from core.errors import Problem
from core.run import Run
from core.store import jobs, orders, runs, story
from core.store.messages import Message
from core.tools.builtin.pulls import seen_pull
from core.tools.catalog import tools
from core.tools.changed import Changed
from core.tools.label_policy import blocks_among

# The examples in `help` that each tool carries out, so that those of a tool that cannot be used are left out.
_HELP_EXAMPLES = {
    "add_labels": ["label bug", "label +bug -question", "label #12 as bug", "triage", "hold"],
    "remove_label": ["label +bug -question", "unhold"],
    "add_assignees": ["assign me"],
    "remove_assignees": ["unassign @name"],
    "request_reviewers": ["r? @name"],
    "add_issue_comment": ['comment "text"', "ask for a repro", "remind me in 2 weeks"],
    "update_issue": ['retitle "text"', "milestone 2.0", "reopen"],
    "lock_conversation": ["lock"],
    "set_issue_type": ["set type Bug"],
    "close_issue": [
        "close",
        "close #12",
        "close as not planned",
        "duplicate of #1",
        "close in 14 days unless the author replies",
    ],
    "update_pull_request": ["mark as draft", "mark as ready", "change the base to main"],
    "rerun_workflow_run": ["re-run failed checks", "re-run the lint job"],
    "merge_pull_request": ["merge", "squash and merge", "merge when green"],
    "update_pull_request_branch": ["update the branch"],
    "delete_branch": ["delete the branch"],
    "backport_pull_request": ["backport to 1.x"],
    "revert_pull_request": ["revert this"],
    "create_branch": ["backport to 1.x", "revert this"],
    "create_pull_request": ["backport to 1.x", "revert this"],
    "create_release": ["release v1.2.3"],
}
_NEEDS_LESS_THAN_ITS_TOOL = {"change the base to main": ("pull_requests",)}


def show_help(run: Run) -> Iterator[Message]:
    """Only what can be done in this thread, in short lines."""
    thread = run.request.thread
    config = run.repo.config
    by_tool = config.require_approval if isinstance(config.require_approval, dict) else {}
    is_open = thread is None or thread.state == "open"
    is_closed_pull = thread is not None and thread.kind == "pull" and not is_open
    text = render(
        "help",
        handle=run.services.identity.slug,
        model=run.services.models.configured,
        terminal=run.in_terminal,
        place=thread.kind if thread else "nowhere",
        is_open=is_open,
        is_merged=is_closed_pull and seen_pull(run.context, None)["merged"],
        blocks=blocks_among(config, thread.labels) if thread else [],
        shortcuts=config.shortcuts,
        barred=_out_of_reach(run),
        is_triager=run.request.role < Role.WRITE and not run.in_terminal,
        all_wait=config.require_approval is True or config.evaluation.max_risk < 1,
        tools_that_wait=[name for name, setting in by_tool.items() if setting is True],
    )
    yield Message("answer", text)


def _out_of_reach(run: Run) -> set[str]:
    """The examples whose tool the config excludes, and those that need a permission which the App was not given."""
    barred = {example for tool in run.repo.config.exclude for example in _HELP_EXAMPLES.get(tool, ())}
    if run.in_terminal:
        return barred
    granted = run.services.app.tokens.known_permissions(run.request.repository.installation)
    if granted is None:
        return barred
    for tool, examples in _HELP_EXAMPLES.items():
        for example in examples:
            needed = _NEEDS_LESS_THAN_ITS_TOOL.get(example, tools()[tool].permissions)
            if any(granted.get(permission) != "write" for permission in needed):
                barred.add(example)
    return barred


def show_config(run: Run) -> Iterator[Message]:
    """On a pull request that changes the file, also what it would become. That is checked, and never obeyed."""
    if not run.repo.config_problem:
        yield from _shown(run, run.repo.config, is_proposed=False)
    thread = run.request.thread
    if thread is None or thread.kind != "pull":
        return
    if Changed(run.repo.api, thread.number).include(*CONFIG_PATHS):
        head = run.repo.api.get("pulls/{}", thread.number)["head"]["sha"]
        proposed = run.services.repository_cache.read_config(run.request.repository, head)
        if isinstance(proposed, Problem):
            yield Message("answer", f"This pull request's config is not valid. {proposed.markdown}")
        else:
            yield from _shown(run, proposed, is_proposed=True)


def _shown(run: Run, config: Config, is_proposed: bool) -> Iterator[Message]:
    yield Message("answer", render("config", changes=describe_changes(config), is_proposed=is_proposed))
    has_model = run.services.models.configured
    problems = [*shortcuts.mistakes(config), *config_check.warnings(config, has_model, run.repo.labels)]
    if not is_proposed:  # the pull request may bring the labeler's file too
        problems += labelers.labeler_mistakes(run, config)
    for problem in problems:
        yield Message("note", problem.markdown)


def status(run: Run) -> Iterator[Message]:
    database = run.services.database
    stories = [database.read(story.load, record.id) for record in unfinished_runs(run)]
    live = database.read(orders.live_in_thread, run.request)
    standing = [(order, run.sibling(order.run_id).request) for order in live]
    stories = [each for each in stories if not each.only_stands]
    queued = len(jobs_in_line(run))
    yield Message("answer", render("status", stories=stories, void=_void(run, stories), orders=standing, queued=queued))


def _void(run: Run, stories: list[story.Story]) -> list[str]:
    """The waiting approvals for this thread that a click would refuse, as after a push."""
    return [
        approval.id
        for each in stories
        for approval in each.approvals
        if approval.state == "pending"
        and all(action.plan.target == run.request.number for action in each.under(approval))
        and is_void(run.sibling(each.run.id), each.under(approval))
    ]


def unfinished_runs(run: Run) -> list[runs.Record]:
    """In this thread, and those of automations that have no thread to be seen in."""
    database = run.services.database
    here = [record for record in database.read(runs.in_thread, run.request, unfinished=True) if record.id != run.id]
    return here[::-1] + database.read(runs.waiting_without_thread, run.request.repository.id)


def jobs_in_line(run: Run) -> list[jobs.Job]:
    thread = jobs.thread_key(run.request.repository.id, run.request.number)
    return run.services.database.read(jobs.unopened, thread, run.job.id)
