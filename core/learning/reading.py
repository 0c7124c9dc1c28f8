"""Read a repository's history a page at a time, newest first, and keep up with it from webhooks."""

import threading
import time
from collections.abc import Sequence
from typing import Any

from core import extras
from core.domain.request import Repository
from core.errors import RetryLater
from core.github.client import Client
from core.github.payloads import Event, Item, User
from core.github.refusals import Refusal
from core.run import Run
from core.services import Services
from core.store import history, repositories
from core.store.history import Progress
from core.store.jobs import Job, NewJob
from core.text.secrets import redact
from core.text.timestamps import seconds_of, timestamp

WHILE_WAITING = 30.0  # seconds of a round's reading that a request waits for; the rest is done in the background
SLICE = 3.0  # seconds for which the background holds a worker, to the end of a page
ROUND = 24 * 3600  # how often the history is checked for what webhooks missed
MOST_PAGES = 1500
# The shares of the hourly quota that must be left.
RESERVE, RESERVE_WHILE_WAITING = 0.7, 0.2

_LISTS = {"issues/events": {"per_page": "100"}, "issues": {"per_page": "100", "state": "all"}}
_turns = [threading.Lock() for _ in range(64)]  # so that a process does not read one page twice at once


def learn_now(run: Run) -> history.State:
    """Start learning, or bring it up to date. A long history is left to a job, with its newest part read."""
    services, repository, now = run.services, run.request.repository, time.time()
    database = services.database
    state = database.read(history.state, repository.id)
    if state is None:
        database.write(history.begin, repository, Progress(born=now, began=now, pages=_LISTS, horizon=now))
    elif not state.progress.pages and now - state.progress.began > (0 if run.in_terminal else ROUND):
        last, since = state.progress, state.progress.began - 60
        pages = _LISTS | {"issues": _LISTS["issues"] | {"since": timestamp(since)}}
        fresh = Progress(born=last.born, began=now, since=since, pages=pages, horizon=last.horizon)
        database.write(history.move_on, repository.id, last, fresh)
    while (state := database.read(history.state, repository.id)) and state.progress.pages:
        waited = time.time() - now if run.in_terminal else state.progress.seconds  # a terminal has no background
        if waited >= WHILE_WAITING or _turn_page(services, repository, RESERVE_WHILE_WAITING):
            if not run.in_terminal:  # keyed by the hour, so that a job that was given up gets a successor
                key, payload = f"learn:{repository.id}", repository.json()
                hourly = f"{key}:{state.progress.began}:{now // 3600:.0f}"
                services.enqueue(NewJob(hourly, "learn", payload, "slow", repository.installation, key))
            state = database.read(history.state, repository.id)
            break
    if state is None:
        raise RetryLater(1, "The history was forgotten while it was read")
    return state


def read_history(services: Services, job: Job) -> None:
    if not extras.installed("learn"):
        return  # the progress is kept, and the first request with the extra goes on from it
    seen = Repository.read(job.payload)
    repository, _ = services.database.read(repositories.latest, seen, job.created_at)
    until = time.monotonic() + SLICE
    while (state := services.database.read(history.state, repository.id)) and state.progress.pages:
        if time.monotonic() > until:
            raise RetryLater(SLICE, "Learning gives way to other work")
        if wait := _turn_page(services, repository, RESERVE):
            raise RetryLater(wait, "Learning leaves the rest of the hourly quota alone")


def _turn_page(services: Services, repository: Repository, reserve: float) -> float:
    """Read and store the next page. Returns the seconds to wait before another, if the quota is low."""
    with _turns[repository.id % len(_turns)]:
        started, state = time.monotonic(), services.database.read(history.state, repository.id)
        if state is None or not state.progress.pages:
            return 0
        before, after = state.progress, state.progress.model_copy(deep=True)
        path = next(iter(after.pages))  # the lists take turns
        found, following, wait = _fetch(services.github.reader(repository), path, after.pages.pop(path), reserve)
        issues, labellings = [], []
        if path == "issues":
            items = [Item.of(each) for each in found if not each.get("pull_request")]
            issues = _prepared(services, repository, items)
        elif found is not None:
            labellings = [labelling for each in reversed(found) if (labelling := _from_event(services, each))]
            oldest = seconds_of(found[-1]["created_at"]) if found else 0
            if not before.since:  # GitHub ends this list at 300 pages, whatever came before
                after.horizon = oldest if following or before.pages[path].get("page") == "300" else 0
            following = following if oldest > before.since else None
        elif "page" not in before.pages[path]:
            after.horizon = 0
        after.read, after.seconds = before.read + 1, before.seconds + time.monotonic() - started
        if following and after.read < MOST_PAGES:
            after.pages[path] = following
        services.database.write(history.save, repository.id, issues, labellings)
        services.database.write(history.move_on, repository.id, before, after)
        return wait


def _fetch(api: Client, path: str, query: dict[str, str], reserve: float) -> tuple[Any, dict[str, str] | None, float]:
    """GitHub pages a long list by cursor, so the next query comes from its link."""
    try:
        response = api.call("GET", api.url(path, **query))
    except Refusal as refusal:
        if path == "issues" or refusal.status not in (404, 410, 422):
            raise
        return None, None, 0
    limit, left, reset = (int(response.header(f"x-ratelimit-{n}") or 0) for n in ("limit", "remaining", "reset"))
    following = response.linked("next") or None
    return response.json(), following, max(reset - time.time(), 60) if left < reserve * limit else 0


def keep_up(services: Services, event: Event) -> None:
    """Take in a webhook about an issue or a label, with no call to GitHub."""
    repository, item = event.where(), event.issue
    if event.name == "label" and event.label and event.changes:
        services.database.write(history.rename_label, repository.id, event.changes["name"]["from"], event.label.name)
    elif item and event.action in ("deleted", "transferred"):
        gone = history.Issue(item.number, 0, time.time(), "gone", "", "", "", b"")
        services.database.write(history.save, repository.id, [gone], [])
    elif item:
        [issue] = _prepared(services, repository, [item])
        actor = _actor(services, event.sender, item)
        labellings = [history.Labelling(item.number, event.label.name, actor, issue.updated_at)] if event.label else []
        services.database.write(history.save, repository.id, [issue], labellings)


def _prepared(services: Services, repository: Repository, items: Sequence[Item]) -> list[history.Issue]:
    extras.require("learn", "Learning")
    from core.learning.duplicates import pack
    from core.learning.labels import embed_issues

    issues = []
    for item in items:
        title, body = (redact(text).replace("\0", "") for text in (item.title, item.body))
        body = body if len(body) <= 8000 else f"{body[:6000]}\n{body[-2000:]}"
        known = services.database.read(history.issue, repository.id, item.number)
        if known and (known.title, known.body) == (title, body):
            packed = known.packed
        else:
            packed = pack(title, body, embed_issues([(title, body)])[0])
        created, updated = (at.timestamp() if at else time.time() for at in (item.created_at, item.updated_at))
        state = item.state_reason or "closed" if item.state == "closed" else "open"
        labels = "\n".join(["", *item.thread().labels, ""])
        issues.append(history.Issue(item.number, created, updated, state, labels, title, body, packed))
    return issues


def _from_event(services: Services, event: dict[str, Any]) -> history.Labelling | None:
    if event["event"] not in ("labeled", "unlabeled") or not event.get("issue") or event["issue"].get("pull_request"):
        return None
    item, at = Item.of(event["issue"]), seconds_of(event["created_at"])
    actor = _actor(services, User.of(event["actor"] or {}), item)
    return history.Labelling(item.number, event["label"]["name"], actor, at)


def _actor(services: Services, user: User | None, item: Item) -> history.Actor:
    """Labelling takes the triage role, except that a template labels an issue in its author's name."""
    if user and user.login == services.login and user.type == "Bot":
        return "app"
    if user is None or not user.is_person:
        return "other"
    # The association grants nothing here. At worst, it costs or adds an example.
    return "other" if not item.by_insider and item.user and item.user.login == user.login else "maintainer"
