"""Recover missed webhooks. GitHub never retries a failed delivery, so the app scans its list of deliveries.

A scan lists them newest first, notes those that failed and matter, and then fetches and stores each of those.
"""

import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple, TypeVar

import structlog
from pydantic import BaseModel
from pydantic_core import to_json

from core.errors import RetryLater, Unavailable
from core.flows.automations.outside_checks import RESULTS, follow_outside_checks
from core.flows.intake import RELEVANT, receive
from core.github.client import Client
from core.github.payloads import Malformed
from core.github.refusals import Refusal
from core.services import Services
from core.store import ci_reports, jobs, key_values, late
from core.store.database import Database, Tx
from core.store.jobs import Job
from core.text.timestamps import seconds_of

log = structlog.get_logger()

T = TypeVar("T")
FRESH = 6 * 3600  # seconds. To act on an older request would surprise its sender.
# A delivery can be listed late, below ones that were seen already. So a scan goes this far back past those.
OVERLAP = 15 * 60
PAGES_IN_A_TURN = 500  # then the job goes back in the queue, or it would be taken for stuck
MOST_RESULTS = 1000  # missed results of checks that one scan fetches. Each costs a call, and delays the next scan
_TRIES = 3
_SCAN_KEY = "look"  # where the unfinished scan is stored


class _Scan(BaseModel):
    """One reading of the list. It is stored with each page, so that any process can go on with it."""

    started: float
    seen_to: float  # the time of the newest delivery that earlier scans saw
    newest: float = 0  # and of the newest that this one saw
    pages: int = 0
    cursor: str | None = None
    listed: bool = False  # whether it has gone back far enough

    def page_key(self, page: int) -> str:
        """Where a page's missed deliveries are stored. Pages count from 1."""
        return f"missed:{self.started}:{page}"


class _Missed(NamedTuple):
    guid: str  # the same for every attempt at a delivery
    number: int  # the id of one attempt
    event: str
    at: float
    repository_id: int | None = None  # kept only for the result of a check

    @property
    def is_a_result(self) -> bool:
        return self.repository_id is not None


def catch_up(services: Services, job: Job) -> None:
    """Scan until one that started after this job was made has finished. One that was cut short is finished first."""
    database = services.database
    while True:
        caught_up = database.read(key_values.get, "caught_up") or 0
        if caught_up > job.created_at:  # another job has done this one's work
            return
        if database.read(jobs.earlier_is_running, job):  # or each of several processes would fetch every delivery
            raise RetryLater(1, "Another catch-up is running")
        unfinished = database.read(key_values.get, _SCAN_KEY)
        if unfinished:
            _complete(services, _Scan.model_validate(unfinished))
            continue
        seen_to = database.read(key_values.get, "deliveries_seen_to") or caught_up
        _complete(services, _Scan(started=time.time(), seen_to=seen_to))
        return


def _complete(services: Services, scan: _Scan) -> None:
    # Nothing from before the database was made is recovered: an earlier database may have handled it.
    database_made_at = services.database.read(key_values.get, "born")
    not_before = int(max(time.time() - FRESH, database_made_at))
    while not scan.listed:
        _list_a_page(services, scan, not_before)
        if scan.pages % PAGES_IN_A_TURN == 0:
            raise RetryLater(0, "A long look takes several turns")
    missing = _still_missing(services.database, scan, not_before)
    _recover(services, [missed for missed in missing if not missed.is_a_result])
    _recover_results(services, [missed for missed in missing if missed.is_a_result])
    services.database.write(_finish, scan)


def _list_a_page(services: Services, scan: _Scan, not_before: int) -> None:
    try:
        attempts, scan.cursor = _with_retries(partial(_page, services.app.api, scan.cursor))
    except Refusal:
        services.database.write(key_values.forget, _SCAN_KEY)  # GitHub may no longer know its cursor
        raise
    times = [seconds_of(attempt["delivered_at"]) for attempt in attempts]
    missed = []
    redelivered = []
    for attempt, at in zip(attempts, times, strict=True):
        kind = (attempt["event"], attempt["action"] or "")
        repository_id = attempt["repository_id"] if kind in RESULTS else None
        if kind not in RELEVANT and repository_id is None:
            continue
        arrived = 200 <= (attempt["status_code"] or 0) < 300
        if not arrived:
            missed.append(_Missed(attempt["guid"], attempt["id"], attempt["event"], at, repository_id))
        elif attempt["redelivery"]:
            redelivered.append(attempt["guid"])
    scan.pages += 1
    scan.newest = max([scan.newest, *times])
    far_enough = min(times, default=0) < max(not_before, scan.seen_to - OVERLAP)
    scan.listed = far_enough or not scan.cursor

    def save(tx: Tx) -> None:
        for guid in redelivered:
            key_values.put(tx, f"recovered:{guid}", True)
        if missed:
            key_values.put(tx, scan.page_key(scan.pages), missed)
        key_values.put(tx, _SCAN_KEY, scan.model_dump())

    services.database.write(save)


def _page(api: Client, cursor: str | None) -> tuple[list[dict[str, Any]], str | None]:
    """GitHub's own filter for failures may miss time-outs, so all are listed."""
    response = api.call("GET", api.url("/app/hook/deliveries", per_page=100, cursor=cursor))
    return response.json(), response.linked("next").get("cursor")


def _still_missing(database: Database, scan: _Scan, not_before: int) -> list[_Missed]:
    """One attempt for each delivery that has yet to be recovered. Oldest first, to keep each thread's order."""
    by_guid = {}
    for page in range(1, scan.pages + 1):
        for row in database.read(key_values.get, scan.page_key(page)) or []:
            missed = _Missed(*row)
            by_guid[missed.guid] = missed
    return [
        missed
        for missed in reversed(by_guid.values())
        if missed.at >= not_before and not database.read(key_values.get, f"recovered:{missed.guid}")
    ]


def _recover(services: Services, missing: list[_Missed]) -> None:
    """Clicks on Reject are stored first, so that anything that could approve finds them and waits for them."""
    clicks = {missed: _payload(services, missed) for missed in missing if missed.event == "check_run"}
    rejections = {missed: payload for missed, payload in clicks.items() if _is_rejection(payload)}
    for missed, payload in rejections.items():
        _take_in(services, missed, payload)
    for missed in missing:
        if missed not in rejections:
            payload = clicks[missed] if missed in clicks else _payload(services, missed)
            _take_in(services, missed, payload)


def _recover_results(services: Services, missing: list[_Missed]) -> None:
    """Fetch the latest results that a CI report may wait for. A standing order reads its checks itself."""
    with_reports = services.database.read(ci_reports.repositories)
    awaited = [missed for missed in missing if missed.repository_id in with_reports]
    for missed in awaited[-MOST_RESULTS:]:
        if payload := _payload(services, missed):
            follow_outside_checks(services, to_json(payload))
        services.database.write(key_values.put, f"recovered:{missed.guid}", True)


def _payload(services: Services, missed: _Missed) -> Any:
    """None if GitHub no longer has it."""
    delivery = _with_retries(partial(services.app.api.find, "/app/hook/deliveries/{}", missed.number))
    return delivery["request"]["payload"] if delivery else None


def _is_rejection(payload: Any) -> bool:
    return isinstance(payload, dict) and payload.get("requested_action") == {"identifier": "reject"}


def _take_in(services: Services, missed: _Missed, payload: Any) -> None:
    if payload:
        services.database.write(late.note, missed.guid, missed.at)  # before its job can start
        with suppress(Malformed):
            if receive(services, missed.event, missed.guid, to_json(payload)):
                log.info("recovered", delivery=missed.guid, kind=missed.event)
    services.database.write(key_values.put, f"recovered:{missed.guid}", True)


def _finish(tx: Tx, scan: _Scan) -> None:
    key_values.put(tx, "caught_up", scan.started)
    key_values.put(tx, "deliveries_seen_to", max(scan.newest, scan.seen_to))
    key_values.forget(tx, _SCAN_KEY)
    key_values.prune(tx, "missed:", time.time() - FRESH)


def _with_retries(read: Callable[[], T]) -> T:
    """Try again at once: GitHub is often still shaky after an outage, and each failure of the job delays it more."""
    for _ in range(_TRIES - 1):
        with suppress(Unavailable):
            return read()
    return read()
