"""What a reviewer's first prompt holds besides the pull request: the linked issue, the threads, and a wider diff."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from core.actions.receipt.render import render
from core.domain.call import Call
from core.errors import Problem
from core.parallel import parallel
from core.run import Run
from core.store.workers import Worker
from core.text.closing_keywords import closed_by
from core.text.inbound import visible
from core.text.references import named_numbers
from core.tools.builtin.reviews import CreatePullRequestReview
from core.tools.context import Context
from core.tools.fixes import linked_issues
from core.tools.patches import file_pages
from core.tools.pull_files import UNREAD, drop_unread_note
from core.tools.shape import clip
from core.tools.threads import as_seen
from core.workers import further_tools, preload
from core.workers.reviewing import excerpts
from core.workers.reviewing.asked import SECURITY, Asked
from core.workers.reviewing.privacy import review_of
from core.workers.reviewing.scope import Scope, scope_of
from core.workers.routing.presets import Route

MOST_ISSUES = 2
MOST_WIDENED = 10  # files
_UNDONE_OF_A_FILE = 2_000  # characters
_UNDONE_IN_ALL = 20_000
_UNREAD_NAMED = 40  # files
_PULL = "get_pull_request_context"
_NO_THREADS = '{"items":[]}'

_GUIDE = (
    "Make each finding a comment on a line of the patch: `12+` and `12 ` are line 12, and `12-` is line 12 with side "
    "LEFT. What is missing, such as a test, goes on the line that calls for it. Keep findings out of the review's "
    "body, which only sums up. Repeat nothing that a review thread says. "
    "The review is your answer, so give finish another only if the request also asks something else."
)
_SECOND = (
    "You reviewed this before, at {commit}. `files` holds only what changed since, and `undone` what was taken back. "
    "Comment only on that. If it breaks other code, comment on the changed line that does so."
)
_OLDER_WEAKNESS = (
    "Speak of a security weakness that the code had before only in a comment on its own line, which the app keeps "
    "private, and nowhere else."
)
_SEALED = (
    "The review is the only write you can make, and only its comments on added or removed lines become public. They "
    "must speak only of what the change does, and name no file that it leaves alone. Comment on a weakness in other "
    "code too, on its own file and line, even outside the patch: the app shows that, the review's body and your answer "
    "to the maintainers alone. Read no alerts, or nothing can be posted."
)
# Where the pull request is no longer open, or the run cannot have the tool.
_AS_AN_ANSWER = "You cannot post a review here. Give your findings as your answer, each with its file and line."
_SEALED_ANSWER = "Only the maintainers will read it."
_PUBLIC_ANSWER = "Anyone can read it, so leave out any security weakness that is already in the default branch."


@dataclass(frozen=True)
class Briefing:
    loaded: Mapping[str, str]  # for the first message, by source
    guide: str = ""  # for the system prompt
    head: str = ""  # the commit that the reviewer is shown
    is_sealed: bool = False  # it is a security review of a public repository

    def instruct(self, lead: Worker) -> None:
        lead.prompt = f"{lead.prompt}\n\n{self.guide}".rstrip()
        lead.reviewed_head = self.head


def nothing_new(run: Run) -> str | None:
    """The whole answer to a request for a review, if the last one has covered everything."""
    asked = review_of(run)
    scope = _scope(run, asked) if asked else None  # read before the patches are, so that no push goes unreviewed
    if asked and asked.is_all and scope and scope.is_empty:
        return render("review_is_current", since=scope.since)
    return None


def brief(run: Run, route: Route, loaded: Mapping[str, str], is_confidential: bool) -> Briefing:
    """Add to what is loaded for any request. `is_confidential`: routing, or the request, has the run sealed."""
    asked = review_of(run)
    scope = _scope(run, asked) if asked else None
    if asked is None or scope is None:
        return Briefing(loaded)
    which = {} if run.context.is_own(asked.number) else {"number": asked.number}
    pull = Call(_PULL, which)
    calls = [pull, Call("list_pull_request_review_threads", which)]
    calls += [Call("get_issue", {"number": number}) for number in _linked_issues(run.context, scope)]
    found = {**loaded, **preload.load_found(run, [call for call in calls if preload.source_name(call) not in loaded])}
    found = {source: text for source, text in found.items() if text != _NO_THREADS}
    source = preload.source_name(pull)
    if source in found:
        found[source] = _reshaped(run.context, found[source], scope)
    is_sealed = is_confidential or (asked.focus == SECURITY and not run.request.repository.private)
    return Briefing(found, _guide(run, route, scope, is_sealed), scope.head, is_sealed)


def _guide(run: Run, route: Route, scope: Scope, is_sealed: bool) -> str:
    can_post = _can_post(run, route, scope)
    parts = [_GUIDE if can_post else _AS_AN_ANSWER]
    if scope.since:
        parts.append(_SECOND.format(commit=scope.since[:7]))
    if is_sealed:
        parts.append(_SEALED if can_post else _SEALED_ANSWER)
    elif not run.request.repository.private:
        parts.append(_OLDER_WEAKNESS if can_post else _PUBLIC_ANSWER)
    return " ".join(parts)


def _can_post(run: Run, route: Route, scope: Scope) -> bool:
    within_reach = [*route.tools, *further_tools.on_request(route, run.repo.config)]
    return scope.pull["state"] == "open" and CreatePullRequestReview.tool_name in within_reach


def _scope(run: Run, asked: Asked) -> Scope | None:
    try:
        return scope_of(run.context, asked)
    except Problem:  # it is no pull request, say. The model finds that out for itself.
        return None


def _linked_issues(context: Context, scope: Scope) -> list[int]:
    """Those that the pull request closes, or else those that it names."""
    pull = as_seen(context, scope.pull)
    text = f"{pull['title']}\n{visible(pull['body'] or '')}"
    repository = context.repository
    closed = closed_by(text, repository.name, repository.url) or linked_issues(context, pull["number"])
    numbers = closed or named_numbers(text, repository.name)
    return sorted(number for number in numbers if number not in (pull["number"], context.request.number))[:MOST_ISSUES]


def _reshaped(context: Context, result: str, scope: Scope) -> str:
    """The pull request's context, with only the patches to review, each reaching up to what encloses it."""
    try:
        pull = json.loads(result)
    except ValueError:  # it was too long, and was cut
        return result
    if scope.since:
        pull["files"] = _changed_since(context, scope)
    modified = [entry for entry in pull["files"]["items"] if _can_be_widened(entry)]
    parallel(*(partial(_widen, context, entry, scope.head) for entry in modified[:MOST_WIDENED]))
    return json.dumps(pull, ensure_ascii=False, separators=(",", ":"))


def _changed_since(context: Context, scope: Scope) -> dict[str, Any]:
    """The first page of what changed. What the whole diff's first page left unread is no longer to the point."""
    number = scope.pull["number"]
    context.findings.pages.pop(number, None)
    drop_unread_note(context, number)
    first, *rest = file_pages(list(scope.files))
    undone = {file["filename"]: "\n".join(file.get("undone", ())) for file in scope.files}
    room = _UNDONE_IN_ALL
    for entry in first:
        rows = undone.pop(entry["path"], "")
        if rows and room > 0:
            entry["undone"] = clip(rows, _UNDONE_OF_A_FILE)
            room -= len(entry["undone"])
    files: dict[str, Any] = {"items": [{key: excerpts.clean(text) for key, text in each.items()} for each in first]}
    unread = list(dict.fromkeys(entry["path"] for page in rest for entry in page))
    if unread:
        files["more"] = f"{len(unread)} more files changed since. They are among list_pull_request_files's pages."
        files["not_read"] = [excerpts.clean(path) for path in unread[:_UNREAD_NAMED]]
        context.note(render("review_unread", opening=UNREAD.format(number), unread=unread))
    return files


def _can_be_widened(entry: dict[str, Any]) -> bool:
    return "patch" in entry and "part" not in entry and entry["change"].startswith(("modified", "renamed"))


def _widen(context: Context, entry: dict[str, Any], head: str) -> None:
    with suppress(Problem):  # the patch will do as it is
        entry["patch"] = excerpts.widened(entry["patch"], excerpts.file_lines(context, entry["path"], head))
