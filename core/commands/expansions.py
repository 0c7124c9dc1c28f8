"""Commands that become tool calls once code has filled something in."""

from collections.abc import Iterator

from core.actions.receipt.render import render
from core.domain.call import Call
from core.errors import Problem
from core.run import Run
from core.store.messages import Message
from core.text.outbound import code
from core.tools.builtin.pulls import any_pull

FAILED_RUNS = ("failure", "timed_out", "cancelled")


def dictated_comment(run: Run, number: int | None, body: str, is_saved: bool = False) -> Iterator[Call]:
    """It names its requester, so that nobody can speak as the app. A saved reply is the project's own word."""
    speaks_for_itself = is_saved or run.in_terminal or run.request.is_automation
    named = body if speaks_for_itself else f"@{run.request.sender} says:\n\n{body}"
    yield _comment(run, number, named)


def ask_for(run: Run, number: int | None, what: list[str]) -> Iterator[Call]:
    thread = run.request.thread
    author = thread.author if thread and number in (None, thread.number) and thread.author in thread.people else None
    requester = None if run.in_terminal or run.request.is_automation else run.request.sender
    yield _comment(run, number, render("ask_for", what=what, author=author, requester=requester))


def delete_branch(run: Run, number: int | None, branch: str | None) -> Iterator[Call]:
    if branch is None:
        head = any_pull(run.context, number)["head"]
        if (head["repo"] or {}).get("id") != run.request.repository.id:
            raise Problem("REFUSED", f"The branch {code(head['ref'])} is in a fork.", "Its owner can delete it.")
        branch = head["ref"]
    yield Call("delete_branch", {"branch": branch})


def rerun_failed_checks(run: Run, number: int | None) -> Iterator[Call | Message]:
    head = any_pull(run.context, number)["head"]["sha"]
    latest: dict[object, dict[str, object]] = {}
    for each in run.repo.api.every("actions/runs", under="workflow_runs", head_sha=head):  # newest first
        latest.setdefault((each["workflow_id"], each["event"]), each)
    failed = [each["id"] for each in latest.values() if each["conclusion"] in FAILED_RUNS]
    yield from (Call("rerun_workflow_run", {"run_id": run_id}) for run_id in failed)
    if not failed:
        yield Message("answer", f"No GitHub Actions run has failed on `{head[:7]}`, so there is nothing to re-run.")


def _comment(run: Run, number: int | None, body: str) -> Call:
    thread = run.request.thread
    if number is None and thread and thread.kind == "discussion":
        return Call("add_discussion_comment", {"number": thread.number, "body": body})
    return Call("add_issue_comment", {"number": number, "body": body})
