"""From a stored mention to a request, if its sender may ask. This only reads GitHub."""

import time
from dataclasses import dataclass
from typing import Any

from core.actions.authority import may_ask
from core.domain.request import Request, Source
from core.domain.roles import Role
from core.errors import Problem
from core.flows.read_ahead import glance_at, read_role_and_ahead
from core.github.payloads import Event, Words
from core.run import Run
from core.services import Services
from core.store.jobs import Job
from core.text.mail import may_hold_copied_mail
from core.text.mention import Addressed, find_request
from core.text.outbound import code, fence
from core.text.secrets import REDACTED

_SOURCES: dict[str, Any] = {
    "issue_comment": "comment",
    "pull_request_review": "review",
    "pull_request_review_comment": "review_comment",
    "discussion_comment": "discussion_comment",
}
_UNREAD = Addressed("", [0])  # stands for a comment that is too large to read
_COPIED_MAIL = "The comment seems to hold a copy of someone else's message."
_EDITED = Problem("EDITED", "Editing a comment never starts a run.", "Post the request as a new comment.")
_CREDENTIAL = Problem(
    "REFUSED", "The request seems to hold a credential.", "Revoke it, delete the comment, and ask again without it."
)


@dataclass(frozen=True)
class Admitted:
    run: Run  # not yet in the journal
    obstacle: Problem | None  # why the request can only be answered


def admit(services: Services, job: Job) -> Admitted | None:
    """None if the sender gets no reply."""
    event = Event.read(job.payload)
    words = event.words
    sender = event.sender
    assert words is not None and sender is not None
    repository_id = event.where().id
    # A role check made after the mention has already found no access, so a stranger's backlog costs one call in all.
    if job.created_at < services.last_seen_as_stranger(repository_id, sender.login):
        return None
    addressed, obstacle = _read(event, words, services.identity.slug)
    if addressed is None:
        return None

    run = Run.of(services, job, job.id, _request(event, words, addressed, job), job.created_at)
    looked_at = time.time()
    # GitHub's mark on the comment only says whether reading ahead is likely to pay. The live role decides.
    run.request.role = read_role_and_ahead(run) if words.by_insider else run.repo.role_of(sender.login)
    services.note_stranger(repository_id, sender.login, looked_at if run.request.role < Role.TRIAGE else None)
    if may_ask(run) or _only_decides(run.request):
        return Admitted(run, obstacle)
    return None


def admit_to_give_up(services: Services, job: Job, failed: Job) -> Run | None:
    """A run for the reply that gives up on a mention. Only the role decides, since the config may be what failed."""
    event = Event.read(failed.payload)
    assert event.words is not None
    addressed, _ = _read(event, event.words, services.identity.slug)
    if addressed is None:
        return None
    run = Run.of(services, job, failed.id, _request(event, event.words, addressed, failed), failed.created_at)
    run.request.role = run.repo.role_of(run.request.sender)
    return run if run.request.role >= Role.TRIAGE else None


def _read(event: Event, words: Words, handle: str) -> tuple[Addressed | None, Problem | None]:
    """What was said to the app, if anything, and why it can only be answered, if so."""
    is_edit = event.action == "edited"
    try:
        addressed = find_request(words.body, handle)
        if addressed and is_edit:
            before = (event.changes or {}).get("body", {}).get("from")
            mention_is_new = before is not None and find_request(before, handle) is None
            return (addressed, _EDITED) if mention_is_new else (None, None)
    except Problem as too_large:
        return (None, None) if is_edit else (_UNREAD, too_large)
    if addressed and REDACTED in addressed.text[addressed.mentions[0] :]:
        return addressed, _CREDENTIAL
    return addressed, None


def _request(event: Event, words: Words, addressed: Addressed, job: Job) -> Request:
    assert event.sender is not None
    written = words.created_at or words.submitted_at
    return Request(
        repository=event.where(),
        thread=event.thread(),
        source=Source(
            kind=_SOURCES.get(event.name, "body"),
            id=words.id,
            node_id=words.node_id,
            parent_id=words.parent_id or words.in_reply_to_id,
            url=words.html_url,
            context=f"{code(words.path)}\n{fence(words.diff_hunk, 'diff')}" if words.path else "",
        ),
        text=addressed.text,
        mentions=addressed.mentions,
        has_blocks=addressed.has_blocks,
        doubt=_COPIED_MAIL if may_hold_copied_mail(addressed.text) else "",
        at=written.timestamp() if written else job.created_at,
        sender=event.sender.login,
        sender_id=event.sender.id,
        role=Role.NONE,
    )


def _only_decides(request: Request) -> bool:
    """Whoever can press the buttons can comment instead, even where `respond_to` is higher."""
    if request.role < Role.WRITE:
        return False
    calls = glance_at(request).calls
    return bool(calls) and all(call.name in ("approve", "reject") for call in calls)
