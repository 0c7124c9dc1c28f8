"""Similar issues and likely labels. A repository's index and labeller are built from its stored history, and cached."""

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
from core.tools.context import Context
from core.tools.evidence import last_events
from core.tools.label_policy import is_protected

ROOM = 256 << 20  # bytes, for all repositories together
QUICK = 500  # issues that can be learned from in a moment

_MOST_SIMILAR = 5
_VERSIONS_AT_ONCE = 50  # of the history, read into an index in one query
_RETRAIN_AFTER = 3600  # seconds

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
    labels: Set[str]  # those that it was allowed to learn
    examples: int
    lessons: int  # the history's count when it was trained
    at: float

    @property
    def nbytes(self) -> int:
        return self.labeller.nbytes

    def is_current(self, state: history.State) -> bool:
        """Training on a long history is slow, so for an hour a change to one example in a hundred is let pass."""
        tolerated = self.examples // 100 if time.time() - self.at < _RETRAIN_AFTER else 0
        return state.lessons - self.lessons <= tolerated


@dataclass(frozen=True)
class Suggestions:
    """Likeliest first, and without the labels that the issue has."""

    new: list[Suggestion] = field(default_factory=list)
    removed: list[Suggestion] = field(default_factory=list)  # someone took these off the issue, so they stay off


_kept: TTLCache[Any, Any] = TTLCache(ROOM, 24 * 3600, getsizeof=lambda kept: kept.nbytes)
_cache_lock = threading.Lock()
_training_lock = threading.Lock()  # one at a time, since each may take a few hundred megabytes


def similar(run: Run, state: history.State, thread: Thread) -> list[tuple[history.Issue, float]]:
    """The closest issues with their scores, best first. An automation is shown only older ones."""
    database = run.services.database
    repository = run.request.repository.id
    key = ("index", repository, state.progress.born)
    with _cache_lock:
        kept: _Indexed = _kept.setdefault(key, _Indexed())
    with kept.lock:
        while kept.version < state.version:
            until = min(kept.version + _VERSIONS_AT_ONCE, state.version)
            for number, packed in database.read(history.changed, repository, kept.version, until):
                kept.index.put(number, packed)
            kept.version = until
    _keep(key, kept)  # again, since its size has changed
    [vector] = embed_issues([(thread.title, thread.body)])
    before = thread.number if run.request.is_automation else None
    matches = kept.index.query(
        thread.title, thread.body, vector, before=before, skip=thread.number, limit=_MOST_SIMILAR
    )
    found = [(database.read(history.issue, repository, match.number), match.score) for match in matches]
    return [(issue, score) for issue, score in found if issue and issue.packed]


def suggestions(run: Run, state: history.State, thread: Thread, quick: bool = False) -> Suggestions:
    """`quick`: make do with an outdated labeller, or with none, rather than wait for a long training."""
    labeller = _labeller(run, state, quick)
    if labeller is None:
        return Suggestions()
    events = last_events(run.context, thread.number, "labeled", "unlabeled")
    present = {label.lower() for label in thread.labels}
    [vector] = embed_issues([(thread.title, thread.body)])
    found = Suggestions()
    for suggestion in labeller.predict(thread.title, thread.body, vector):
        name = suggestion.label.lower()
        if name in events and events[name]["event"] == "unlabeled":
            found.removed.append(suggestion)
        elif name not in events and name not in present:
            found.new.append(suggestion)
    return found


def _labeller(run: Run, state: history.State, quick: bool) -> Labeller | None:
    key = ("labels", run.request.repository.id, state.progress.born)
    labels = _learnable_labels(run.context)

    def cached() -> Labeller | None:
        with _cache_lock:
            kept: _Trained | None = _kept.get(key)
        if kept is None or kept.labels != labels:
            return None
        return kept.labeller if quick or kept.is_current(state) else None

    labeller = cached()
    if labeller:
        return labeller
    may_train = _training_lock.acquire(blocking=not quick)
    if not may_train:
        return None
    try:
        labeller = cached()  # another thread may have trained it meanwhile
        if labeller:
            return labeller
        examples = list(_examples(run, state, labels))
        if quick and len(examples) > QUICK:
            return None
        labeller = learn(examples)
        _keep(key, _Trained(labeller, labels, len(examples), state.lessons, time.time()))
        return labeller
    finally:
        _training_lock.release()


def _learnable_labels(context: Context) -> set[str]:
    protected = [*context.config.protected_labels, *context.config.blocking_labels]
    return {
        label
        for label in context.labels(False)
        if not is_protected(label, protected) and not _WORKFLOW.search(label.lower().replace("_", " "))
    }


def _examples(run: Run, state: history.State, learnable: Set[str]) -> Iterator[Example]:
    """Issues whose labels a maintainer has seen to.

    A missing label counts as one that does not fit. So an issue that bears a guess of the app's is left out whole.
    """
    database = run.services.database
    repository = run.request.repository.id
    dictated = database.read(history.dictated, repository, run.services.login)
    for issue, actors in database.read(history.labelled, repository, state.progress.horizon, 2 * MAX_ISSUES):
        # A label that a maintainer told the app to add counts as their own.
        actors |= {label: "maintainer" for label in actors if (issue.number, label) in dictated}
        labels = set(issue.labels.split("\n")) & learnable
        imported = not actors and issue.created_at < state.progress.born  # labelled, and yet with no events
        vetted = imported or "maintainer" in actors.values()
        guessed = any(actors.get(label) == "app" for label in labels)
        if labels and vetted and not guessed:
            yield Example(issue.title, issue.body, vector_of(issue.packed), labels)


def _keep(key: object, kept: _Indexed | _Trained) -> None:
    with _cache_lock, suppress(ValueError):  # larger than all the room
        _kept.pop(key, None)
        _kept[key] = kept
