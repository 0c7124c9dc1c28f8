"""Each repository's index and labeller: built from its stored history, and kept while there is room."""

import re
import threading
import time
from collections.abc import Iterator, Set
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from cachetools import TTLCache

from core.domain.request import Thread
from core.learning.duplicates import Index, vector_of
from core.learning.labels import MAX_ISSUES, Example, Labeller, Suggestion, embed_issues, learn
from core.run import Run
from core.store import history
from core.tools.builtin.labels import is_protected
from core.tools.evidence import last_events

ROOM = 256 << 20  # bytes, for all repositories together
QUICK = 500  # issues that can be learned from in a moment

# Labels that say where an issue stands or what was decided, which its text cannot tell.
_WORKFLOW = re.compile(
    r"^\W*(?:status|state|stage|lifecycle|resolution|triage|closed|s)\s*[:/\]-](?!(?:bar|management|machine)\b)"
    r"|\b(?:needs?|needed|awaiting|waiting|pending|blocked|(?:un)?triaged?|stale|inactive|wip|in.progress|in.review"
    r"|on.hold|won.?t.?(?:fix|do)|duplicate|invalid|(?:un)?confirmed|accepted|rejected|declined|fixed|resolved|released"
    r"|done|ready|planned|backlog|answered|verified|locked|pinned|spam|help.wanted|good.first.issue|more.info\w*)\b"
)


@dataclass
class _Indexed:
    index: Index = field(default_factory=Index)
    version: int = 0
    lock: threading.Lock = field(default_factory=threading.Lock)

    @property
    def nbytes(self) -> int:
        return self.index.nbytes + 1000


@dataclass(frozen=True)
class _Trained:
    labeller: Labeller
    labels: Set[str]
    examples: int
    lessons: int
    at: float

    @property
    def nbytes(self) -> int:
        return self.labeller.nbytes


_kept: TTLCache[Any, Any] = TTLCache(ROOM, 24 * 3600, getsizeof=lambda kept: kept.nbytes)
_keeping = threading.Lock()
_training = threading.Lock()  # one at a time, since each may take a few hundred megabytes


def similar(run: Run, state: history.State, thread: Thread) -> list[tuple[history.Issue, float]]:
    """The closest issues with their scores, best first. An automation is shown only older ones."""
    database, repository = run.services.database, run.request.repository.id
    key = ("index", repository, state.progress.born)
    with _keeping:
        kept: _Indexed = _kept.setdefault(key, _Indexed())
    with kept.lock:
        while kept.version < state.version:
            until = min(kept.version + 50, state.version)
            for number, packed in database.read(history.changed, repository, kept.version, until):
                kept.index.put(number, packed)
            kept.version = until
    _keep(key, kept)
    vector, before = embed_issues([(thread.title, thread.body)])[0], thread.number if run.request.grant else None
    matches = kept.index.query(thread.title, thread.body, vector, before=before, skip=thread.number, limit=5)
    found = [(database.read(history.issue, repository, match.number), match.score) for match in matches]
    return [(issue, score) for issue, score in found if issue and issue.packed]


def suggestions(run: Run, state: history.State, thread: Thread, quick: bool = False) -> list[Suggestion]:
    """Likeliest first, without the labels that the issue has or that were taken off it."""
    labeller = _labeller(run, state, quick)
    if labeller is None:
        return []
    touched = last_events(run.context, thread.number, "labeled", "unlabeled").keys() | map(str.lower, thread.labels)
    predicted = labeller.predict(thread.title, thread.body, embed_issues([(thread.title, thread.body)])[0])
    return [suggestion for suggestion in predicted if suggestion.label.lower() not in touched]


def _labeller(run: Run, state: history.State, quick: bool) -> Labeller | None:
    key = ("labels", run.request.repository.id, state.progress.born)
    protected = [*run.repo.config.protected_labels, *run.repo.config.blocking_labels]
    labels = {
        label
        for label in run.context.labels(False)
        if not (is_protected(label, protected) or _WORKFLOW.search(label.lower().replace("_", " ")))
    }

    def current() -> Labeller | None:
        with _keeping:
            kept: _Trained | None = _kept.get(key)
        if kept is None or kept.labels != labels:
            return None
        # A long history is learned again when enough has changed to pay for it.
        bearable = kept.examples // 100 if time.time() - kept.at < 3600 else 0
        return kept.labeller if quick or state.lessons - kept.lessons <= bearable else None

    if (labeller := current()) or not _training.acquire(blocking=not quick):
        return labeller
    try:
        if labeller := current():
            return labeller
        examples = list(_examples(run, state, labels))
        if quick and len(examples) > QUICK:
            return None
        labeller = learn(examples)
        _keep(key, _Trained(labeller, labels, len(examples), state.lessons, time.time()))
        return labeller
    finally:
        _training.release()


def _examples(run: Run, state: history.State, learnable: Set[str]) -> Iterator[Example]:
    """Issues whose labels a maintainer has seen to.

    A missing label counts as one that does not fit. So an issue that bears a guess of the app's is left out whole.
    """
    database, repository = run.services.database, run.request.repository.id
    dictated = database.read(history.dictated, repository, run.services.login)
    for issue, actors in database.read(history.labelled, repository, state.progress.horizon, 2 * MAX_ISSUES):
        actors |= {label: "maintainer" for label in actors if (issue.number, label) in dictated}
        labels = set(issue.labels.split("\n")) & learnable
        imported = not actors and issue.created_at < state.progress.born  # labelled, and yet with no events
        vetted = imported or "maintainer" in actors.values()
        if labels and vetted and all(actors.get(label) != "app" for label in labels):
            yield Example(issue.title, issue.body, vector_of(issue.packed), labels)


def _keep(key: object, kept: _Indexed | _Trained) -> None:
    with _keeping, suppress(ValueError):  # larger than all the room
        _kept.pop(key, None)
        _kept[key] = kept
