"""The story of a thread's earlier runs, as a follow-up's model is told it. It carries no authority."""

import json
from functools import partial
from typing import Any

from core.parallel import parallel
from core.run import Run
from core.store import story
from core.store.actions import Action
from core.tools.shape import clip
from core.workers.follow_ups import earlier_runs, still_stands

SOURCE = "the app's earlier runs in this thread, oldest first"

MOST_RUNS = 8
HISTORY_BUDGET = 14_000  # characters, for all of them

_PREVIEW_BUDGET = 8_000  # characters, for the proposals of all the runs
_MOST_ACTIONS = 10  # of one run
_LONGEST_TEXT = 800  # characters of a request, an answer or a plan
_LONGEST_LINE = 200  # characters of a title or a reason
_WITHDRAWN = "(since edited or deleted by its sender)"
# What each kind of message is called in the history. Words that were withheld from the thread are not among them.
_SAID = {"plan": "plan", "closing": "answer", "question": "question", "problem": "problem"}


def for_prompt(run: Run) -> dict[str, str]:
    """For the lead's first prompt, under the name of its source. The newest runs come first in the budget."""
    stories = _stories(run)
    standing = parallel(*(partial(still_stands, run, told.run) for told in stories))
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
