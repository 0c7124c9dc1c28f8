"""What a review covers: the whole pull request, or what changed since the app's last review of it."""

from dataclasses import dataclass
from typing import Any

from core.errors import Problem
from core.parallel import parallel
from core.text.markers import reviewed
from core.tools import interdiff
from core.tools.builtin.pulls import seen_pull
from core.tools.changed import Changed
from core.tools.context import Context
from core.tools.patches import Kind, file_pages, reading_order
from core.tools.pull_files import UNREAD
from core.workers.reviewing.asked import Asked


@dataclass(frozen=True)
class Scope:
    pull: dict[str, Any]
    since: str = ""  # the commit that the last review saw. Without one, the review covers everything.
    files: tuple[interdiff.File, ...] = ()  # what changed since then

    @property
    def head(self) -> str:
        return str(self.pull["head"]["sha"])

    @property
    def is_empty(self) -> bool:
        return bool(self.since) and not self.files


def scope_of(context: Context, asked: Asked) -> Scope:
    """Read once."""
    return context.once(_read, asked)


def has_unread_source(context: Context, scope: Scope) -> bool:
    """Whether a patch of source code is on a page that the reviewer has not been shown."""
    number = scope.pull["number"]
    if not any(note.startswith(UNREAD.format(number)) for note in context.findings.notes):
        return False
    files = list(scope.files) if scope.since else Changed(context.api, number).until(lambda _: False)
    read = [1] if scope.since else context.findings.pages.get(number, [])
    source = [file for file in files if reading_order(file) == Kind.SOURCE]  # which comes first in the pages
    unread = [page for at, page in enumerate(file_pages(source), 1) if at not in read]
    return any("patch" in entry for page in unread for entry in page)


def _read(context: Context, asked: Asked) -> Scope:
    pull, since = parallel(lambda: seen_pull(context, asked.number), lambda: _last_reviewed(context, asked))
    if since in ("", pull["head"]["sha"]):
        return Scope(pull, since)
    try:
        before, now = parallel(
            lambda: context.api.get("compare/{}...{}", pull["base"]["sha"], since, per_page=1)["files"],
            lambda: Changed(context.api, asked.number).until(lambda _: False),
        )
    except Problem:  # after a force-push, GitHub may have dropped that commit
        return Scope(pull)
    return Scope(pull, since, tuple(interdiff.since(before, now)))


def _last_reviewed(context: Context, asked: Asked) -> str:
    last = ""
    if not asked.afresh:
        for review in context.api.every("pulls/{}/reviews", asked.number):
            focus, commit = reviewed(review["body"])
            if focus == asked.focus and context.wrote(review["user"]):
                last = commit
    return last
