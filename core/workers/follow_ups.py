"""The earlier runs in a request's thread, and which of their words still carry the requester's authority."""

import re
from functools import partial

from core.domain.request import Request
from core.domain.roles import Role
from core.errors import Problem
from core.run import Run
from core.store import runs
from core.store.runs import Record
from core.text.mention import find_request
from core.text.secrets import redact
from core.text.slash_lines import SLASH_LINE
from core.tools.current_body import current_body

MOST_OWN_REQUESTS = 3
OWN_WORDS_BUDGET = 4_000  # characters


def earlier_runs(run: Run) -> list[Record]:
    """Those that a follow-up may know of: none that read something non-public."""
    return [record for record in runs_before(run) if _is_public(record)]


def _is_public(record: Record) -> bool:
    return not (record.sealed or record.read_private)


def runs_before(run: Run) -> list[Record]:
    """The earlier runs whose requests were made in this thread, newest first."""
    request = run.request
    if request.thread is None or request.is_automation or run.in_terminal:
        return []
    found = [
        record
        for record in run.services.database.read(runs.in_thread, request)
        if (record.request.at, record.id) < (request.at, run.id) and record.request.source.kind != "terminal"
    ]
    return sorted(found, key=lambda record: (record.request.at, record.id), reverse=True)


def is_same_requester(earlier: Request, request: Request) -> bool:
    """Whether the same person asked, on their own authority. A login can pass to another account, so ids count too."""
    if earlier.is_automation or earlier.role < Role.TRIAGE:
        return False
    return (earlier.sender.lower(), earlier.sender_id) == (request.sender.lower(), request.sender_id)


def own_words(run: Run) -> list[str]:
    """The requester's last requests here, oldest first. They carry authority, so nobody else's words are among them.

    Each is whole, and none is passed over: the part that was left out might be the one that takes an order back.
    """
    found: list[str] = []
    room = OWN_WORDS_BUDGET
    for record in runs_before(run):
        earlier = record.request
        if not is_same_requester(earlier, run.request):
            continue
        if len(found) == MOST_OWN_REQUESTS or len(earlier.text) > room or not _lends_authority(run, record):
            break
        found.append(earlier.text)
        room -= len(earlier.text)
    return found[::-1]


def _lends_authority(run: Run, record: Record) -> bool:
    # A request that was only turned away, such as an edited comment, never had any.
    was_taken_up = record.kind == "model" or bool(record.commands)
    return was_taken_up and _is_public(record) and not record.request.doubt and still_stands(run, record)


def still_stands(run: Run, record: Record) -> bool:
    """Whether an earlier request's words are still on GitHub as they were. Read once for each proposal."""
    if record.request.is_automation or not record.request.source.id:  # a rule or a click, which left no words there
        return True
    return run.context.memo.get((_is_unchanged, record.id), partial(_is_unchanged, run, record.request))


def _is_unchanged(run: Run, earlier: Request) -> bool:
    handle = run.services.identity.slug

    def as_it_was_read(slash: re.Match[str]) -> str:
        """A line that the request lacks was for another bot."""
        return f"@{handle} {slash['line']}" if slash["line"].rstrip() in earlier.text else ""

    def says_the_same(body: str) -> bool:
        reading = find_request(body, handle)
        return reading is not None and reading.text.split() == earlier.text.split()

    try:
        body = redact(current_body(run.context.api, earlier) or "")
        return says_the_same(body) or says_the_same(SLASH_LINE.sub(as_it_was_read, body))
    except Problem:  # it cannot be read, or has grown too large to be
        return False
