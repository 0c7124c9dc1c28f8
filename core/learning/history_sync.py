"""Read a repository's history a page at a time, newest first, and keep up with it from webhooks.

The reading goes in rounds. The first reads everything, and each later one what has changed since the one before.
"""

import threading
import time
from collections.abc import Sequence
from typing import Any, NamedTuple

from core import extras
from core.domain.request import Repository
from core.errors import RetryLater
from core.github.client import Client
from core.github.payloads import Event, Item, User
from core.github.refusals import Refusal
from core.run import Run
from core.services import Services
from core.store import history, repositories
from core.store.database import Database
from core.store.history import Progress
from core.store.jobs import Job, NewJob
from core.text.secrets import redact
from core.text.timestamps import seconds_of, timestamp

WHILE_WAITING = 30.0  # seconds of a round's reading that a request waits for; the rest is done in the background
SLICE = 3.0  # seconds for which the background holds a worker, to the end of a page
ROUND = 24 * 3600  # how often the history is checked for what webhooks missed
MOST_PAGES = 1500
# The shares of the hourly quota that must be left.
RESERVE = 0.7
RESERVE_WHILE_WAITING = 0.2

_OVERLAP = 60  # seconds by which a round reaches back into the one before
_LAST_EVENTS_PAGE = "300"  # GitHub ends the list of events here, whatever came before
_SHORTEST_QUOTA_WAIT = 60  # seconds
# Of a long body, this many characters are kept from its start and its end.
_BODY_HEAD = 6000
_BODY_TAIL = 2000

# The lists that a round reads, each with the query of its first page.
_LISTS = {"issues/events": {"per_page": "100"}, "issues": {"per_page": "100", "state": "all"}}
# Each repository uses one of these, so that a process does not read one page twice at once.
_locks = [threading.Lock() for _ in range(64)]


class _Page(NamedTuple):
    entries: list[dict[str, Any]] | None  # None if GitHub refuses the page
    next_query: dict[str, str] | None
    wait: float  # seconds before another page may be read, if the quota is low


def learn_now(run: Run) -> history.State:
    """Start learning, or bring it up to date. A long history is left to a job, with its newest part read."""
    services = run.services
    repository = run.request.repository
    now = time.time()
    _begin_round_if_due(services.database, repository, now, every=0 if run.in_terminal else ROUND)
    while progress := _unfinished_round(services.database, repository):
        # A terminal has no background, so there each request reads for that long again.
        waited = time.time() - now if run.in_terminal else progress.seconds
        if waited < WHILE_WAITING:
            quota_wait = _read_next_page(services, repository, RESERVE_WHILE_WAITING)
            if not quota_wait:
                continue
        if not run.in_terminal:
            services.enqueue(_background_job(repository, progress, now))
        break
    state = services.database.read(history.state, repository.id)
    if state is None:
        raise RetryLater(1, "The history was forgotten while it was read")
    return state


def _begin_round_if_due(database: Database, repository: Repository, now: float, every: float) -> None:
    state = database.read(history.state, repository.id)
    if state is None:
        database.write(history.begin, repository, Progress(born=now, began=now, pages=_LISTS, horizon=now))
        return
    last = state.progress
    if last.pages or now - last.began <= every:
        return
    since = last.began - _OVERLAP
    changed_issues = {**_LISTS["issues"], "since": timestamp(since)}
    pages = {**_LISTS, "issues": changed_issues}
    fresh = Progress(born=last.born, began=now, since=since, pages=pages, horizon=last.horizon)
    database.write(history.move_on, repository.id, last, fresh)


def _unfinished_round(database: Database, repository: Repository) -> Progress | None:
    state = database.read(history.state, repository.id)
    return state.progress if state and state.progress.pages else None


def _background_job(repository: Repository, progress: Progress, now: float) -> NewJob:
    queue = f"learn:{repository.id}"
    key = f"{queue}:{progress.began}:{now // 3600:.0f}"  # by the hour, so that a job that was given up gets a successor
    return NewJob(key, "learn", repository.json(), "slow", repository.installation, queue)


def read_history(services: Services, job: Job) -> None:
    """The background job: finish the round, a few seconds at a time."""
    if not extras.installed("learn"):
        return  # the progress is kept, and the first request with the extra goes on from it
    seen = Repository.read(job.payload)
    repository, _ = services.database.read(repositories.latest, seen, job.created_at)
    until = time.monotonic() + SLICE
    while _unfinished_round(services.database, repository):
        if time.monotonic() > until:
            raise RetryLater(SLICE, "Learning gives way to other work")
        wait = _read_next_page(services, repository, RESERVE)
        if wait:
            raise RetryLater(wait, "Learning leaves the rest of the hourly quota alone")


def _read_next_page(services: Services, repository: Repository, reserve: float) -> float:
    """Read and store the next page. Returns the seconds to wait before another, if the quota is low."""
    with _locks[repository.id % len(_locks)]:
        started = time.monotonic()
        before = _unfinished_round(services.database, repository)
        if before is None:
            return 0
        after = before.model_copy(deep=True)
        # The lists take turns: the first is taken out here, and goes to the back if it has another page.
        path = next(iter(after.pages))
        query = after.pages.pop(path)
        page = _fetch(services.github.reader(repository), path, query, reserve)
        entries = page.entries or []

        issues = []
        labellings = []
        has_more = True
        if path == "issues":
            items = [Item.of(entry) for entry in entries if not entry.get("pull_request")]
            issues = _prepared(services, repository, items)
        else:
            labellings = [_labelling(services, event) for event in reversed(entries) if _labels_an_issue(event)]
            oldest = seconds_of(entries[-1]["created_at"]) if entries else 0
            after.horizon = _horizon(before, query, page, oldest)
            has_more = oldest > before.since

        after.read += 1
        after.seconds += time.monotonic() - started
        if page.next_query and has_more and after.read < MOST_PAGES:
            after.pages[path] = page.next_query
        services.database.write(history.save, repository.id, issues, labellings)
        services.database.write(history.move_on, repository.id, before, after)
        return page.wait


def _horizon(before: Progress, query: dict[str, str], page: _Page, oldest: float) -> float:
    """How far back it is known who labelled, once this page of events is read. 0: no event is left to read."""
    if page.entries is None:
        return before.horizon if "page" in query else 0
    if before.since:  # a later round reads only new events
        return before.horizon
    older_may_exist = page.next_query or query.get("page") == _LAST_EVENTS_PAGE
    return oldest if older_may_exist else 0


def _fetch(api: Client, path: str, query: dict[str, str], reserve: float) -> _Page:
    """GitHub pages a long list by cursor, so the next query comes from its link."""
    try:
        response = api.call("GET", api.url(path, **query))
    except Refusal as refusal:
        if path == "issues" or refusal.status not in (404, 410, 422):
            raise
        return _Page(entries=None, next_query=None, wait=0)
    limit = int(response.header("x-ratelimit-limit") or 0)
    remaining = int(response.header("x-ratelimit-remaining") or 0)
    wait = 0.0
    if remaining < reserve * limit:
        reset = int(response.header("x-ratelimit-reset") or 0)
        wait = max(reset - time.time(), _SHORTEST_QUOTA_WAIT)
    return _Page(response.json(), response.linked("next") or None, wait)


def keep_up(services: Services, event: Event) -> None:
    """Take in a webhook about an issue or a label, with no call to GitHub."""
    repository = event.where()
    item = event.issue
    if event.name == "label" and event.label and event.changes:
        services.database.write(history.rename_label, repository.id, event.changes["name"]["from"], event.label.name)
    elif item and event.action in ("deleted", "transferred"):
        gone = history.Issue(
            item.number, created_at=0, updated_at=time.time(), state="gone", labels="", title="", body="", packed=b""
        )
        services.database.write(history.save, repository.id, [gone], [])
    elif item:
        [issue] = _prepared(services, repository, [item])
        actor = _actor(services, event.sender, item)
        labellings = [history.Labelling(item.number, event.label.name, actor, issue.updated_at)] if event.label else []
        services.database.write(history.save, repository.id, [issue], labellings)


def _prepared(services: Services, repository: Repository, items: Sequence[Item]) -> list[history.Issue]:
    """The issues as they are stored. One is embedded again only if its text has changed."""
    extras.require("learn", "Learning")
    from core.learning.duplicates import pack
    from core.learning.labels import embed_issues

    issues = []
    for item in items:
        title = _storable(item.title)
        body = _storable(item.body)
        if len(body) > _BODY_HEAD + _BODY_TAIL:
            body = f"{body[:_BODY_HEAD]}\n{body[-_BODY_TAIL:]}"
        known = services.database.read(history.issue, repository.id, item.number)
        if known and (known.title, known.body) == (title, body):
            packed = known.packed
        else:
            packed = pack(title, body, embed_issues([(title, body)])[0])
        created = item.created_at.timestamp() if item.created_at else time.time()
        updated = item.updated_at.timestamp() if item.updated_at else time.time()
        state = "open"
        if item.state == "closed":
            state = item.state_reason or "closed"
        labels = "\n".join(["", *item.thread().labels, ""])
        issues.append(history.Issue(item.number, created, updated, state, labels, title, body, packed))
    return issues


def _storable(text: str) -> str:
    return redact(text).replace("\0", "")  # PostgreSQL's text cannot hold a NUL


def _labels_an_issue(event: dict[str, Any]) -> bool:
    issue = event.get("issue")
    if not issue or issue.get("pull_request"):
        return False
    return event["event"] in ("labeled", "unlabeled")


def _labelling(services: Services, event: dict[str, Any]) -> history.Labelling:
    item = Item.of(event["issue"])
    at = seconds_of(event["created_at"])
    actor = _actor(services, User.of(event["actor"] or {}), item)
    return history.Labelling(item.number, event["label"]["name"], actor, at)


def _actor(services: Services, user: User | None, item: Item) -> history.Actor:
    """Labelling takes the triage role, except that a template labels an issue in its author's name."""
    if user and user.login == services.login and user.type == "Bot":
        return "app"
    if user is None or not user.is_person:
        return "other"
    is_author = item.user is not None and item.user.login == user.login
    # The association grants nothing here. At worst, it costs or adds an example.
    return "other" if is_author and not item.by_insider else "maintainer"
