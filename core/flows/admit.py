"""From a stored mention to a request, if its sender may ask."""

import time
from typing import Any

from core.actions.approve import take_up
from core.actions.authority import authorise
from core.commands.grammar import Scene, read_comment
from core.domain.request import Request, Source
from core.domain.roles import Role
from core.errors import Problem
from core.github.payloads import Event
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
_COPIED_MAIL = "The comment seems to hold a copy of someone else's message."


def admit(services: Services, job: Job) -> tuple[Run, Problem | None] | None:
    """The run to open, and why it can only be answered, if so. None: the sender gets no reply."""
    event = Event.read(job.payload)
    words, sender, handle = event.words, event.sender, services.identity.slug
    assert words is not None and sender is not None
    # A look that came after the mention answers for it too, so a stranger's backlog costs one call and not the quota.
    repository = event.where()
    who, now = (repository.id, sender.login), time.time()
    if job.lease == 1 and job.created_at < services.stranger_at(*who):
        return None
    try:
        addressed = find_request(words.body, handle)
        if addressed is None:
            return None
        obstacle = None
        if event.action == "edited":
            before = (event.changes or {}).get("body", {}).get("from")
            if before is None or find_request(before, handle) is not None:
                return None
            obstacle = Problem("EDITED", "Editing a comment never starts a run.", "Post the request as a new comment.")
        elif REDACTED in addressed.text[addressed.mentions[0] :]:
            fix = "Revoke it, delete the comment, and ask again without it."
            obstacle = Problem("REFUSED", "The request seems to hold a credential.", fix)
    except Problem as too_large:
        if event.action == "edited":
            return None
        addressed, obstacle = Addressed("", [0]), too_large

    request = Request(
        repository=repository,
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
        doubt=_COPIED_MAIL if may_hold_copied_mail(addressed.text) else "",
        at=written.timestamp() if (written := words.created_at or words.submitted_at) else job.created_at,
        sender=sender.login,
        sender_id=sender.id,
        role=Role.NONE,
    )
    run = Run.of(services, job, job.id, request, job.created_at)
    if job.lease > 1:
        take_up(run)
    may_ask = authorise(run) or _only_decides(run.request)
    services.note_stranger(*who, now if run.request.role < Role.TRIAGE and not may_ask else None)
    return (run, obstacle) if may_ask else None


def _only_decides(request: Request) -> bool:
    """Whoever can press the buttons can comment instead, even where `respond_to` is higher."""
    if request.role < Role.WRITE:
        return False
    try:
        reading = read_comment(request.text, request.mentions, Scene(request.number, False, request.sender, None, list))
    except Problem:
        return False
    return reading is not None and all(call.name in ("approve", "reject") for call in reading.calls)
