"""Commands that become tool calls once code has filled something in."""

from collections.abc import Iterator

from core.actions.receipt.render import render
from core.domain.call import Call
from core.errors import Problem
from core.run import Run
from core.text.inert import links_in
from core.text.outbound import code
from core.text.placeholders import with_author
from core.tools.builtin.pulls import any_pull
from core.tools.links import is_a_maintainers


def dictated_comment(run: Run, number: int | None, body: str, is_saved: bool = False) -> Iterator[Call]:
    """It names its requester, so that nobody can speak as the app. A saved reply is the project's own word."""
    thread = run.request.thread
    if run.request.is_by_config and thread:
        body = with_author(body, thread.author)
    speaks_for_itself = is_saved or run.in_terminal or run.request.is_by_config
    named = body if speaks_for_itself else f"@{run.request.sender} says:\n\n{body}"
    if is_a_maintainers(run.request):  # it may have been dictated between backticks, where no link is trusted
        run.context.findings.links |= links_in(body)
    yield _comment(run, number, named)


def ask_for(run: Run, number: int | None, what: list[str]) -> Iterator[Call]:
    thread = run.request.thread
    author = thread.author if thread and number in (None, thread.number) and thread.author in thread.people else None
    requester = None if run.in_terminal or run.request.is_by_config else run.request.sender
    yield _comment(run, number, render("ask_for", what=what, author=author, requester=requester))


def delete_branch(run: Run, number: int | None, branch: str | None) -> Iterator[Call]:
    if branch is None:
        head = any_pull(run.context, number)["head"]
        if (head["repo"] or {}).get("id") != run.request.repository.id:
            raise Problem("REFUSED", f"The branch {code(head['ref'])} is in a fork.", "Its owner can delete it.")
        branch = head["ref"]
    yield Call("delete_branch", {"branch": branch})


def _comment(run: Run, number: int | None, body: str) -> Call:
    thread = run.request.thread
    if number is None and thread and thread.kind == "discussion":
        return Call("add_discussion_comment", {"number": thread.number, "body": body})
    return Call("add_issue_comment", {"number": number, "body": body})
