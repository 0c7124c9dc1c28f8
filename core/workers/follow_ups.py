"""What a request knows of the earlier runs in its thread: the model gets their story, the evaluator far less."""

import json
import re
from functools import partial
from typing import Any

from core.domain.request import Request
from core.domain.roles import Role
from core.errors import Problem
from core.parallel import parallel
from core.run import Run
from core.store import runs, story
from core.store.actions import Action
from core.store.runs import Record
from core.text.mention import find_request
from core.text.secrets import redact
from core.text.slash_lines import SLASH_LINE
from core.tools.current_body import current_body
from core.tools.shape import clip

SOURCE = "the app's earlier runs in this thread, oldest first"

MOST_RUNS = 8
HISTORY_BUDGET = 14_000  # characters, for all of them
MOST_OWN_REQUESTS = 3
OWN_WORDS_BUDGET = 4_000  # characters

_PREVIEW_BUDGET = 8_000  # characters, for the proposals of all the runs
_MOST_ACTIONS = 10  # of one run
_LONGEST_TEXT = 800  # characters of a request, an answer or a plan
_LONGEST_LINE = 200  # characters of a title or a reason
_WITHDRAWN = "(since edited or deleted by its sender)"
# What each kind of message is called in the history. Words that were withheld from the thread are not among them.
_SAID = {"plan": "plan", "closing": "answer", "question": "question", "problem": "problem"}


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
    return was_taken_up and _is_public(record) and not record.request.doubt and _still_stands(run, record)


def _still_stands(run: Run, record: Record) -> bool:
    """Whether an earlier request's words are still on GitHub as they were. Read once for each proposal."""
    if record.request.is_automation or not record.request.source.id:  # a rule or a click, which left no words there
        return True
    return run.context.memo.get((_is_unchanged, record.id), partial(_is_unchanged, run, record.request))


def _is_unchanged(run: Run, earlier: Request) -> bool:
    handle = run.services.identity.slug

    def as_it_was_read(slash: re.Match[str]) -> str:
        """A line that the request lacks was for another bot."""
        return f"@{handle} {slash['line']}" if slash["line"].rstrip() in earlier.text else ""

    try:
        body = redact(current_body(run.context.api, earlier) or "")
        readings = [find_request(body, handle), find_request(SLASH_LINE.sub(as_it_was_read, body), handle)]
    except Problem:  # it cannot be read, or has grown too large to be
        return False
    return any(reading and reading.text.split() == earlier.text.split() for reading in readings)


def history(run: Run) -> dict[str, str]:
    """For the lead's first prompt, under the name of its source. The newest runs come first in the budget."""
    stories = _stories(run)
    standing = parallel(*(partial(_still_stands, run, told.run) for told in stories))
    entries: list[str] = []
    previews = _Previews()
    room = HISTORY_BUDGET
    for told, stands in zip(stories, standing, strict=True):
        entry = json.dumps(_entry(told, stands, previews), ensure_ascii=False, separators=(",", ":"))
        if entries and len(entry) > room:
            break
        entries.append(clip(entry, room))
        room -= len(entry)
    return {SOURCE: "\n".join(reversed(entries))} if entries else {}


def _stories(run: Run) -> list[story.Story]:
    """Of the last runs that used a model or proposed something, which `help` and `approve` do not."""
    stories = []
    for record in earlier_runs(run):
        told = run.services.database.read(story.load, record.id)
        if record.kind == "model" or told.actions:
            stories.append(told)
        if len(stories) == MOST_RUNS:
            break
    return stories


class _Previews:
    """Deals out the room for proposals' text. What was done is on GitHub, so only the rest needs any."""

    def __init__(self) -> None:
        self.room = _PREVIEW_BUDGET

    def of(self, action: Action) -> str:
        if action.state == "done" or self.room <= 0:
            return ""
        shown = clip(action.plan.preview, self.room)
        self.room -= len(shown)
        return shown


def _entry(told: story.Story, request_stands: bool, previews: _Previews) -> dict[str, Any]:
    request = told.run.request
    entry: dict[str, Any] = {
        "from": "the repository's config" if request.is_automation else f"@{request.sender}",
        "request": clip(request.text, _LONGEST_TEXT) if request_stands else _WITHDRAWN,
    }
    actions = told.told
    if actions:
        entry["proposals"] = [_proposal(action, previews) for action in actions[:_MOST_ACTIONS]]
    if len(actions) > _MOST_ACTIONS:
        entry["more_proposals"] = len(actions) - _MOST_ACTIONS
    for kind, name in _SAID.items():
        if said := told.said(kind):
            entry[name] = clip(said[-1], _LONGEST_TEXT)
    return entry


def _proposal(action: Action, previews: _Previews) -> dict[str, str]:
    result = action.result
    parts = {
        "tool": action.plan.tool,
        "title": clip(action.plan.title, _LONGEST_LINE),
        "outcome": action.state,
        "why": clip(result.error, _LONGEST_LINE),
        "url": result.outcome.url,
        "content": previews.of(action),
    }
    return {name: text for name, text in parts.items() if text}
