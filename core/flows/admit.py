"""From a stored mention to a request, if its sender may ask. This only reads GitHub."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import structlog

from core.actions.authority import may_ask
from core.domain.request import Request, Source
from core.domain.roles import Role
from core.errors import Problem
from core.flows import outsiders
from core.flows.automations.queueing import refresh_subscriptions
from core.flows.read_ahead import glance_at, read_ahead_for_shortcuts, read_role_and_ahead, read_role_and_config
from core.flows.slash_commands import find_slash_request
from core.github.payloads import Event, Words
from core.run import Run
from core.services import Services
from core.store import subscriptions
from core.store.jobs import Job
from core.text.mail import may_hold_copied_mail
from core.text.mention import Addressed, find_request, with_quotes_ended
from core.text.outbound import code, fence
from core.text.secrets import REDACTED
from core.text.slash_lines import has_slash_line

log = structlog.get_logger()

_SOURCES: dict[str, Any] = {
    "issue_comment": "comment",
    "pull_request_review": "review",
    "pull_request_review_comment": "review_comment",
    "discussion_comment": "discussion_comment",
}
_UNREAD = Addressed("", [0])  # stands for words that are only answered, such as a comment that is too large to read
_COPIED_MAIL = "The comment seems to hold a copy of someone else's message."
_EDITED = Problem("EDITED", "Editing a comment never starts a run.", "Post the request as a new comment.")
_QUOTED = Problem(
    "QUOTED",
    "The request stands straight under a quote, so GitHub shows it as part of the quote, and it was not carried out.",
    "If you meant it, post it in a new comment, with a blank line under any quote.",
)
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
    admitted = _unchecked(services, job, job, event)
    if admitted is None:
        return None
    run = admitted.run
    run.request.role = _role_of_sender(run, event)
    admitted = _with_slash_commands(admitted, event, job)
    if admitted is None:
        return None
    if may_ask(run):
        if run.request.role < Role.WRITE:
            outsiders.lend_to_triager(run)
        return admitted
    if _only_decides(run.request):
        return admitted
    return None if admitted.obstacle else _admit_outsider(run)


def _admit_outsider(run: Run) -> Admitted | None:
    """Someone who may not ask is heard only for a shortcut that the config opens to them."""
    if not outsiders.lend_authority(run):
        return None
    past_the_limit = outsiders.count_use(run)
    if past_the_limit > outsiders.ANSWERED_PAST_THE_LIMIT:
        log.info("dropped", why="Too many shortcuts from outsiders", url=run.request.source.url)
        return None
    read_ahead_for_shortcuts(run)
    return Admitted(run, outsiders.obstacle(run, past_the_limit))


def admit_to_give_up(services: Services, job: Job, failed: Job) -> Run | None:
    """A run for the reply that gives up on a mention. Only the role decides, since the config may be what failed."""
    event = Event.read(failed.payload)
    admitted = _unchecked(services, job, failed, event)
    if admitted and not admitted.run.request.is_mention:
        admitted = _with_slash_commands(admitted, event, failed)
    if admitted is None:
        return None
    run = admitted.run
    run.request.role = run.repo.role_of(run.request.sender)
    return run if run.request.role >= Role.TRIAGE else None


def _unchecked(services: Services, job: Job, mention: Job, event: Event) -> Admitted | None:
    """The request as far as it can be read without GitHub. `job` does the work, and `mention` stored the event."""
    words = event.words
    assert words is not None
    handle = services.identity.slug
    addressed, obstacle = _read(event, words, partial(find_request, handle=handle))
    is_mention = addressed is not None
    if not is_mention and _may_hold_slash_commands(event):
        # A first reading, for the reads ahead. The config has yet to say whether it counts.
        addressed, obstacle = _read(event, words, partial(find_slash_request, handle=handle, shortcuts={}))
        addressed = addressed or _UNREAD
    if addressed is None:
        return None
    request = _request(event, words, addressed, mention)
    request.is_mention = is_mention
    return Admitted(Run.of(services, job, mention.id, request, mention.created_at), obstacle)


def _role_of_sender(run: Run, event: Event) -> Role:
    assert event.words is not None
    services = run.services
    repository_id = run.request.repository.id
    sender = run.request.sender
    # A role check made after the mention has already found no access, so a stranger's backlog costs one call in all.
    if run.job.created_at < services.last_seen_as_stranger(repository_id, sender):
        return Role.NONE
    looked_at = time.time()
    # GitHub's mark on the comment only says whether reading ahead is likely to pay. The live role decides.
    role = read_role_and_ahead(run) if event.words.by_insider else read_role_and_config(run)
    services.note_stranger(repository_id, sender, looked_at if role < Role.TRIAGE else None)
    return role


def _may_hold_slash_commands(event: Event) -> bool:
    return event.action != "edited" and event.words is not None and has_slash_line(event.words.body)


def _with_slash_commands(admitted: Admitted, event: Event, mention: Job) -> Admitted | None:
    """The request as the config has it read. None if, so read, the comment asks nothing."""
    if not _may_hold_slash_commands(event):
        return admitted
    assert event.words is not None
    run = admitted.run
    request = run.request
    # This lets the intake drop the next such comment, where the config does not ask for them.
    refresh_subscriptions(run.services, request.repository, mention.created_at)
    if not _takes_slash_commands(run):
        return admitted if request.is_mention else None
    shortcuts = None if run.repo.config_problem else run.repo.config.shortcuts
    find = partial(find_slash_request, handle=run.services.identity.slug, shortcuts=shortcuts)
    addressed, obstacle = _read(event, event.words, find)
    if addressed is None:
        return None
    request.text = addressed.text
    request.mentions = addressed.mentions
    request.has_blocks = addressed.has_blocks
    request.doubt = _doubt_about(addressed)
    return Admitted(run, obstacle)


def _takes_slash_commands(run: Run) -> bool:
    """While the config is invalid, the last valid one counts, so that a `/hold` is told why it does nothing."""
    if not run.repo.config_problem:
        return run.repo.config.slash_commands
    listened_for = run.services.database.read(subscriptions.last_known, run.request.repository.id)
    return subscriptions.SLASH_COMMANDS in listened_for


def _read(
    event: Event, words: Words, find: Callable[[str], Addressed | None]
) -> tuple[Addressed | None, Problem | None]:
    """What was said to the app, if anything, and why it can only be answered, if so."""
    is_edit = event.action == "edited"
    try:
        addressed = find(words.body)
        if addressed and is_edit:
            before = (event.changes or {}).get("body", {}).get("from")
            mention_is_new = before is not None and find(before) is None
            return (addressed, _EDITED) if mention_is_new else (None, None)
        if addressed is None and not is_edit and _is_under_a_quote(words.body, find):
            return _UNREAD, _QUOTED
    except Problem as too_large:
        return (None, None) if is_edit else (_UNREAD, too_large)
    if addressed and REDACTED in addressed.text[addressed.mentions[0] :]:
        return addressed, _CREDENTIAL
    return addressed, None


def _is_under_a_quote(body: str, find: Callable[[str], Addressed | None]) -> bool:
    """Such words may be the sender's own, or the rest of a pasted quotation. So they get an answer, and never act."""
    separated = with_quotes_ended(body)
    return separated != body and find(separated) is not None


def _doubt_about(addressed: Addressed) -> str:
    return _COPIED_MAIL if may_hold_copied_mail(addressed.text) else ""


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
        doubt=_doubt_about(addressed),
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
