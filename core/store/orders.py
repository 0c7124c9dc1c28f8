"""Standing orders: a journalled action or a command, and the condition that it waits for.

An order is `armed`, and ends as `done` or `disarmed`. While its pull request is in a merge queue, it is `queued`.
A "look" is one job that checks an order. Only a look fires an order, and an order's looks run one at a time.
"""

import json
import secrets
import time
from dataclasses import dataclass, field, fields, replace
from typing import Any, Literal

from core.domain.call import Call
from core.domain.orders import DELETION, MERGE, AfterMerge
from core.domain.request import Request
from core.domain.when import Kind
from core.store import actions, jobs, runs
from core.store.actions import Result
from core.store.database import Tx

State = Literal["armed", "queued", "done", "disarmed"]

# However many webhooks come, an order gets one look in this many seconds on average, after a first burst.
SECONDS_A_LOOK = 30
BURST = 20
_OFFERED_AT_ONCE = 200
_OFFERED_AGAIN_AFTER = 60  # seconds, if the look has not set another time by then
LIVE = "orders.due_at IS NOT NULL AND orders.state IN ('armed', 'queued')"


def _new_id() -> str:
    return secrets.token_hex(8)


@dataclass(kw_only=True)
class Order:
    id: str = field(default_factory=_new_id)
    run_id: int  # of the request that gave it
    position: int | None = None  # of its action in that run
    command: str | None = None  # or else the command that it proposes, as JSON
    installation: int
    repository_id: int
    number: int  # the thread that it is about
    head: str = ""  # the commit whose checks it waits for
    kind: Kind
    subject: str
    title: str
    state: State = "armed"
    reason: str = ""  # what it waits for, or why it was disarmed
    created_at: float
    ends_at: float  # when it fires, if it waits for a time. Any other expires then.
    due_at: float | None = 0  # of its next look. None once it has ended and people have been told
    looked_at: float = 0
    paced_until: float = 0  # each look adds SECONDS_A_LOOK. Over BURST looks ahead of now, webhooks hurry it no more
    checks_seen: str = ""  # a fingerprint of the checks, while all have passed
    unchanged_since: float = 0  # when those checks were first seen, or when it joined the merge queue
    alert: str = ""  # the trouble that people were last told of, while it lasts
    alerts: int = 0  # how often people were told of a trouble
    refusals: int = 0  # by GitHub, of its write
    withdrawn_by: int | None = None  # the run whose reply says that it has ended

    @property
    def is_live(self) -> bool:
        return self.state in ("armed", "queued")

    @property
    def batch(self) -> str:
        """Of the write that takes it out of a merge queue."""
        return f"order:{self.id}"

    @property
    def call(self) -> Call:
        assert self.command is not None
        return Call(**json.loads(self.command))


def stored_command(call: Call) -> str:
    return json.dumps({"name": call.name, "args": call.args}, sort_keys=True)


def add(tx: Tx, order: Order) -> None:
    names = [each.name for each in fields(Order)]
    placeholders = ", ".join(f":{name}" for name in names)
    tx.run(f"INSERT INTO orders ({', '.join(names)}) VALUES ({placeholders})", **vars(order))


def split(tx: Tx, order: Order, part: AfterMerge, rest: AfterMerge) -> None:
    """The order keeps one part of its command, and a copy of it gets the rest. One that has ended stays as it is."""
    runs.lock(tx, order.run_id)
    sql = f"UPDATE orders SET command = :command, title = :title WHERE id = :id AND {LIVE}"
    if tx.run(sql, id=order.id, command=stored_command(part.command), title=part.title):
        copy = replace(order, id=_new_id(), command=stored_command(rest.command), title=rest.title)
        add(tx, copy)
        look_now(tx, copy)


def _select(tx: Tx, where: str, **values: Any) -> list[Order]:
    rows = tx.all(f"SELECT * FROM orders WHERE {where} ORDER BY created_at, position, title", **values)
    return [Order(**row._asdict()) for row in rows]


def get(tx: Tx, order_id: str) -> Order | None:
    return next(iter(_select(tx, "id = :id", id=order_id)), None)


def of_run(tx: Tx, run_id: int) -> list[Order]:
    return _select(tx, "run_id = :id", id=run_id)


def given_with(tx: Tx, order: Order, subject: str) -> list[Order]:
    """Those of the same request, about the same thread."""
    return [other for other in of_run(tx, order.run_id) if (other.number, other.subject) == (order.number, subject)]


def live_on(tx: Tx, repository_id: int, number: int) -> list[Order]:
    return _select(tx, f"{LIVE} AND repository_id = :id AND number = :number", id=repository_id, number=number)


def live_at(tx: Tx, repository_id: int, head: str) -> list[Order]:
    return _select(tx, f"{LIVE} AND repository_id = :id AND head = :head", id=repository_id, head=head)


def live_in_thread(tx: Tx, request: Request) -> list[Order]:
    """Those about the request's thread, and those that were given in it."""
    where = f"""{LIVE} AND repository_id = :id
    AND (number = :number OR run_id IN (SELECT id FROM runs WHERE repository_id = :id AND number = :number))"""
    return _select(tx, where, id=request.repository.id, number=request.number)


def withdrawn_by(tx: Tx, request: Request, run_id: int) -> list[Order]:
    return _select(tx, "repository_id = :id AND withdrawn_by = :run", id=request.repository.id, run=run_id)


def count_by_subject(tx: Tx, repository_id: int) -> dict[str, int]:
    """Of the live ones."""
    sql = f"SELECT subject, count(*) AS total FROM orders WHERE {LIVE} AND repository_id = :id GROUP BY subject"
    return {row.subject: row.total for row in tx.all(sql, id=repository_id)}


def numbers_with_one(tx: Tx, repository_id: int) -> set[int]:
    """The threads that a live order is about."""
    rows = tx.all(f"SELECT number FROM orders WHERE {LIVE} AND repository_id = :id", id=repository_id)
    return {row.number for row in rows}


def count_queued(tx: Tx, repository_id: int) -> int:
    sql = f"SELECT count(*) FROM orders WHERE {LIVE} AND state = 'queued' AND repository_id = :id"
    return int(tx.value(sql, id=repository_id))


def live_runs(tx: Tx) -> list[int]:
    return [row.run_id for row in tx.all(f"SELECT DISTINCT run_id FROM orders WHERE {LIVE}")]


def watched_repositories(tx: Tx) -> frozenset[int]:
    """Those where a webhook may bear on an order."""
    rows = tx.all(f"SELECT DISTINCT repository_id FROM orders WHERE {LIVE} AND subject != 'reminder'")
    return frozenset(row.repository_id for row in rows)


def offer_due(tx: Tx) -> int:
    """Add a job for each look that has come due. Returns how many there were."""
    now = time.time()
    rows = tx.all(
        "SELECT * FROM orders WHERE due_at <= :now ORDER BY due_at LIMIT :most", now=now, most=_OFFERED_AT_ONCE
    )
    for row in rows:
        look_now(tx, Order(**row._asdict()), "slow")  # there may be many, and they must hold up no command
    return len(rows)


def look_now(tx: Tx, order: Order, lane: jobs.Lane = "quick") -> None:
    """Add a job for a look, unless one is waiting to start."""
    queue = f"order:{order.id}"
    if not tx.one("SELECT 1 FROM jobs WHERE thread = :queue AND state IN ('pending', 'queued')", queue=queue):
        key = f"{queue}:{secrets.token_hex(8)}"
        payload = json.dumps({"order": order.id})
        jobs.add(tx, jobs.NewJob(key, "order", payload, lane, order.installation, queue, order.run_id))
    sql = "UPDATE orders SET due_at = :at WHERE id = :id AND due_at < :at"
    tx.run(sql, id=order.id, at=time.time() + _OFFERED_AGAIN_AFTER)


def hurry(tx: Tx, order: Order, delay: float = 0) -> None:
    """Bring the next look forward, as far as the bound on looks allows."""
    now = time.time()
    at = max(now + delay, order.paced_until - BURST * SECONDS_A_LOOK)
    if at <= now:
        look_now(tx, order)
    else:
        look_by(tx, order, at)


def look_by(tx: Tx, order: Order, at: float) -> None:
    """Make sure that the next look comes no later than this."""
    tx.run("UPDATE orders SET due_at = :at WHERE id = :id AND due_at > :at", id=order.id, at=at)


def begin_look(tx: Tx, order: Order, next_at: float) -> None:
    """The next look is fixed before this one reads anything, so it comes however this one ends."""
    now = time.time()
    paced_from = min(max(order.paced_until, now), now + BURST * SECONDS_A_LOOK)
    tx.run(
        """UPDATE orders SET due_at = :next_at, looked_at = :now, paced_until = :paced_until
        WHERE id = :id AND due_at IS NOT NULL""",
        id=order.id,
        next_at=next_at,
        now=now,
        paced_until=paced_from + SECONDS_A_LOOK,
    )


def save_progress(tx: Tx, order: Order) -> bool:
    """What a look has found. False if the order has ended meanwhile."""
    runs.lock(tx, order.run_id)
    return bool(
        tx.run(
            f"""UPDATE orders SET state = :state, reason = :reason, checks_seen = :checks_seen, alert = :alert,
            unchanged_since = :unchanged_since, alerts = :alerts, refusals = :refusals, ends_at = :ends_at
            WHERE id = :id AND {LIVE}""",
            **vars(order),
        )
    )


def end(tx: Tx, order: Order, state: State, reason: str = "", by_run: int | None = None) -> bool:
    """False if it has ended already. An action that is being sent is left to the look that sends it.

    `by_run` is the run whose reply tells of the ending. With none, a disarming gets a comment of its own.
    """
    runs.lock(tx, order.run_id)
    sql = f"UPDATE orders SET state = :state, reason = :reason, withdrawn_by = :by WHERE id = :id AND {LIVE}"
    if not tx.run(sql, id=order.id, state=state, reason=reason, by=by_run):
        return False
    if state == "disarmed" and order.position is not None:
        actions.move(tx, order.run_id, order.position, ("armed", "ready"), "disarmed", Result(error=reason))
    if order.subject == MERGE:
        for other in live_on(tx, order.repository_id, order.number):
            if other.subject == DELETION:  # it may have come with an order that this one replaced
                look_now(tx, other)
    return True


def disarm(tx: Tx, order: Order, reason: str, by_run: int | None = None) -> None:
    """From outside a look. The look that follows tells people, and leaves the merge queue."""
    if end(tx, order, "disarmed", reason, by_run):
        look_now(tx, order)


def stop_looking(tx: Tx, order: Order) -> None:
    tx.run("UPDATE orders SET due_at = NULL WHERE id = :id", id=order.id)


def repositories_of(tx: Tx, installation: int) -> dict[int, list[int]]:
    """Those with live orders, each with the runs that gave them."""
    found: dict[int, list[int]] = {}
    for order in _select(tx, f"{LIVE} AND installation = :id", id=installation):
        found.setdefault(order.repository_id, []).append(order.run_id)
    return found


def delete_in(tx: Tx, installation: int, repository_id: int | None) -> None:
    """With the looks that have yet to start, which would keep their runs from being pruned."""
    scope = "installation = :installation AND repository_id = coalesce(:repository, repository_id)"
    tx.run(
        f"""UPDATE jobs SET state = 'done', thread = NULL WHERE state IN ('pending', 'queued') AND kind = 'order'
        AND run_id IN (SELECT run_id FROM orders WHERE {scope})""",
        installation=installation,
        repository=repository_id,
    )
    tx.run(f"DELETE FROM orders WHERE {scope}", installation=installation, repository=repository_id)
