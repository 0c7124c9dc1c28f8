"""GitHub never retries a failed delivery. So the app asks which ones failed, and fetches those that matter."""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

import structlog
from pydantic import ValidationError
from pydantic_core import to_json

from core.errors import RetryLater, Unavailable
from core.github.client import Client
from core.github.times import seconds_of
from core.github.wire import Response
from core.inbox.intake import RELEVANT, receive
from core.services import Services
from core.store import facts, jobs
from core.store.jobs import Job

log = structlog.get_logger()

T = TypeVar("T")
FRESH = 6 * 3600  # an older request would surprise its sender
OVERLAP = 15 * 60  # the list can lag
MOST_PAGES = 500


def on_catch_up(services: Services, job: Job) -> None:
    started, database = time.time(), services.database
    caught_up = database.read(facts.get, "caught_up") or 0
    if caught_up > job.created_at:  # a later look has done this one's work
        return
    if database.read(jobs.earlier_is_running, job):  # or each of several processes would fetch every delivery
        raise RetryLater(1, "Another catch-up is running")
    # A new database knows nothing of what an earlier one had handled.
    born = database.read(facts.get, "born")
    since = max(started - FRESH, born, caught_up - OVERLAP)
    arrived: set[str] = set()
    missed: dict[str, dict[str, Any]] = {}
    for attempt in _attempts(services, since):
        if 200 <= (attempt["status_code"] or 0) < 300:
            arrived.add(attempt["guid"])
        elif (attempt["event"], attempt["action"] or "") in RELEVANT:
            missed[attempt["guid"]] = attempt

    for guid, attempt in reversed(missed.items()):  # oldest first, to keep each thread's order
        if guid not in arrived and not database.read(facts.get, f"recovered:{guid}"):
            delivery = _patiently(partial(services.app.api.find, "/app/hook/deliveries/{}", attempt["id"]))
            with suppress(ValidationError):
                if delivery and receive(services, attempt["event"], guid, to_json(delivery["request"]["payload"])):
                    log.info("recovered", delivery=guid, kind=attempt["event"])
            database.write(facts.put, f"recovered:{guid}", True)
    database.write(facts.put, "caught_up", started)


def _attempts(services: Services, since: float) -> Iterator[dict[str, Any]]:
    """Newest first. GitHub's own filter for failures may miss time-outs, so all are listed."""
    api, cursor = services.app.api, None
    for _ in range(MOST_PAGES):
        response = _patiently(partial(_page, api, cursor))
        for attempt in response.json():
            if seconds_of(attempt["delivered_at"]) < int(since):
                return
            yield attempt
        if not (cursor := response.linked("next").get("cursor")):
            return
    log.warning("catch_up_cut_short", listed=MOST_PAGES * 100)


def _page(api: Client, cursor: str | None) -> Response:
    return api.call("GET", api.url("/app/hook/deliveries", per_page=100, cursor=cursor))


def _patiently(read: Callable[[], T], tries: int = 3) -> T:
    """GitHub is often still shaky after an outage, and a long catch-up would never end if each slip began it anew."""
    try:
        return read()
    except Unavailable:
        if tries == 1:
            raise
        return _patiently(read, tries - 1)
