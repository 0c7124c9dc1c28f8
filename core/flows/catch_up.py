"""GitHub never retries a failed delivery. So the app asks which ones failed, and fetches those that matter."""

import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple, TypeVar

import structlog
from pydantic import BaseModel
from pydantic_core import to_json

from core.errors import RetryLater, Unavailable
from core.flows.intake import RELEVANT, receive
from core.github.client import Client
from core.github.payloads import Malformed
from core.github.refusals import Refusal
from core.services import Services
from core.store import jobs, key_values, late
from core.store.database import Tx
from core.store.jobs import Job
from core.text.timestamps import seconds_of

log = structlog.get_logger()

T = TypeVar("T")
FRESH = 6 * 3600  # an older request would surprise its sender
# A delivery can be listed late, below ones that were seen already. So a look goes back past the newest of those.
OVERLAP = 15 * 60
PAGES_IN_A_TURN = 500  # or the job would be taken for stuck


class _Look(BaseModel):
    """One reading of the list, newest first. It is stored with each page, so that any process can go on with it."""

    started: float
    seen_to: float  # the newest delivery that earlier looks saw
    newest: float = 0
    pages: int = 0
    cursor: str | None = None
    listed: bool = False


class _Missed(NamedTuple):
    guid: str
    number: int
    event: str
    at: float


def catch_up(services: Services, job: Job) -> None:
    database = services.database
    # A later look may have done this one's work. An earlier one that was cut short is finished first.
    while (caught_up := database.read(key_values.get, "caught_up") or 0) <= job.created_at:
        if database.read(jobs.earlier_is_running, job):  # or each of several processes would fetch every delivery
            raise RetryLater(1, "Another catch-up is running")
        new = {"started": time.time(), "seen_to": database.read(key_values.get, "deliveries_seen_to") or caught_up}
        look = _Look.model_validate(database.read(key_values.get, "look") or new)
        # A new database knows nothing of what an earlier one had handled.
        floor = int(max(time.time() - FRESH, database.read(key_values.get, "born")))
        while not look.listed:
            _list_a_page(services, look, floor)
            if look.pages % PAGES_IN_A_TURN == 0:
                raise RetryLater(0, "A long look takes several turns")
        _recover(services, look, floor)
        database.write(_finish, look)
        if look.started == new["started"]:
            return


def _list_a_page(services: Services, look: _Look, floor: int) -> None:
    try:
        attempts, look.cursor = _patiently(partial(_page, services.app.api, look))
    except Refusal:
        services.database.write(key_values.forget, "look")  # GitHub may no longer know its cursor
        raise
    times = [seconds_of(attempt["delivered_at"]) for attempt in attempts]
    missed = []
    redelivered = []
    for attempt, at in zip(attempts, times, strict=True):
        if (attempt["event"], attempt["action"] or "") in RELEVANT:
            if not 200 <= (attempt["status_code"] or 0) < 300:
                missed.append((attempt["guid"], attempt["id"], attempt["event"], at))
            elif attempt["redelivery"]:
                redelivered.append(attempt["guid"])
    look.pages += 1
    look.newest = max([look.newest, *times])
    oldest = min(times, default=0)
    look.listed = not look.cursor or oldest < max(floor, look.seen_to - OVERLAP)

    def keep(tx: Tx) -> None:
        for guid in redelivered:
            key_values.put(tx, f"recovered:{guid}", True)
        if missed:
            key_values.put(tx, f"missed:{look.started}:{look.pages}", missed)
        key_values.put(tx, "look", look.model_dump())

    services.database.write(keep)


def _page(api: Client, look: _Look) -> tuple[list[dict[str, Any]], str | None]:
    """GitHub's own filter for failures may miss time-outs, so all are listed."""
    response = api.call("GET", api.url("/app/hook/deliveries", per_page=100, cursor=look.cursor))
    return response.json(), response.linked("next").get("cursor")


def _recover(services: Services, look: _Look, floor: int) -> None:
    database = services.database
    pages = (database.read(key_values.get, f"missed:{look.started}:{page + 1}") or [] for page in range(look.pages))
    missed = {guid: attempt for page in pages for guid, *attempt in page}
    wanted = [
        _Missed(guid, number, event, at)
        for guid, (number, event, at) in reversed(missed.items())  # oldest first, to keep each thread's order
        if at >= floor and not database.read(key_values.get, f"recovered:{guid}")
    ]
    # Clicks on Reject are stored before anything that could approve, which then waits for them.
    clicks = {each: _payload(services, each) for each in wanted if each.event == "check_run"}
    rejections = {each: payload for each, payload in clicks.items() if _is_rejection(payload)}
    for each, payload in rejections.items():
        _take_in(services, each, payload)
    for each in wanted:
        if each not in rejections:
            _take_in(services, each, clicks[each] if each in clicks else _payload(services, each))


def _payload(services: Services, missed: _Missed) -> Any:
    """None if GitHub no longer has it."""
    delivery = _patiently(partial(services.app.api.find, "/app/hook/deliveries/{}", missed.number))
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


def _finish(tx: Tx, look: _Look) -> None:
    key_values.put(tx, "caught_up", look.started)
    key_values.put(tx, "deliveries_seen_to", max(look.newest, look.seen_to))
    key_values.forget(tx, "look")
    key_values.prune(tx, "missed:", time.time() - FRESH)


def _patiently(read: Callable[[], T], tries: int = 3) -> T:
    """GitHub is often still shaky after an outage, and each slip would put the job off for longer."""
    try:
        return read()
    except Unavailable:
        if tries == 1:
            raise
        return _patiently(read, tries - 1)
