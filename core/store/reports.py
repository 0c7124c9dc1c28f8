"""Questions about many runs at once: for the dashboard, `countersign runs` and `/metrics`."""

import time
from collections.abc import Collection
from dataclasses import dataclass, replace
from math import ceil
from typing import Any

from sqlalchemy import BigInteger, bindparam, text

from core.store import orders, runs
from core.store.database import Tx

DAY = 86_400
LATE = 60  # seconds
MOST_PLOTTED = 20_000  # runs. It keeps the overview's cost the same however busy the repositories are.

# How a run stands, as people look for it: by its approval, if that waits or was not given, and otherwise by its state.
# A run that waits for no approval has a standing order.
OUTCOMES = ("running", "waiting", "standing", "done", "rejected", "expired", "failed", "cancelled")
_APPROVAL_STATES = {"waiting": "pending", "rejected": "rejected", "expired": "expired"}
_NOT_GIVEN = "SELECT run_id, state FROM approvals WHERE state IN ('pending', 'rejected', 'expired')"


@dataclass(frozen=True)
class Filter:
    repositories: Collection[int] | None = None  # None: all of them
    sender: str = ""
    state: str = ""  # one of OUTCOMES


@dataclass(frozen=True)
class Day:
    start: int
    runs: int = 0
    dollars: float = 0
    automatic: int = 0  # writes that ran unasked
    asked: int = 0
    rejected: int = 0
    latency: float | None = None  # the median, from the delivery to the first answer


def _ask(tx: Tx, sql: str, chosen: Filter, **values: Any) -> list[Any]:
    """Run a query in which `{chosen}` stands for the filter's conditions."""
    conditions = ["1 = 1"]
    parameters = []
    if chosen.repositories is not None:
        conditions.append("repository_id IN :repositories")
        # Written into the statement, since there may be more ids than a statement can have parameters.
        ids = list(chosen.repositories)
        parameters.append(bindparam("repositories", ids, BigInteger, expanding=True, literal_execute=True))
    if chosen.sender:
        conditions.append("sender = :sender")
        values["sender"] = chosen.sender.strip().removeprefix("@").lower().replace("\0", "")
    if chosen.state in _APPROVAL_STATES:
        conditions.append("runs.id IN (SELECT run_id FROM approvals WHERE state = :state)")
        values["state"] = _APPROVAL_STATES[chosen.state]
    elif chosen.state in ("done", "standing"):
        conditions.append(f"state = :state AND NOT EXISTS ({_NOT_GIVEN} AND run_id = runs.id)")
        values["state"] = "waiting" if chosen.state == "standing" else "done"
    elif chosen.state:
        conditions.append("state = :state")
        values["state"] = chosen.state
    statement = text(sql.format(chosen=" AND ".join(conditions))).bindparams(*parameters)
    return list(tx.connection.execute(statement, values))


def standing_orders(tx: Tx, chosen: Filter, most: int) -> list[tuple[orders.Order, runs.Record]]:
    """Each with the run that gave it, the soonest to end first."""
    sql = f"""SELECT id, run_id FROM orders WHERE {orders.LIVE}
    AND EXISTS (SELECT 1 FROM runs WHERE runs.id = orders.run_id AND {{chosen}}) ORDER BY ends_at LIMIT :most"""
    rows = _ask(tx, sql, replace(chosen, state=""), most=most)
    found = [(orders.get(tx, row.id), runs.get(tx, row.run_id)) for row in rows]
    return [(order, run) for order, run in found if order and run]


def latest(tx: Tx, chosen: Filter, most: int, before: int | None = None) -> list[runs.Record]:
    """Newest first."""
    if chosen.repositories is None and (chosen.sender or chosen.state):  # the indexes are ordered within a repository
        chosen = replace(chosen, repositories=repositories_named(tx, ""))
    sql = f"""SELECT {runs.COLUMNS} FROM runs WHERE id IN
    (SELECT id FROM runs WHERE {{chosen}} AND id < :before ORDER BY id DESC LIMIT :most) ORDER BY id DESC"""
    return [runs.record(row) for row in _ask(tx, sql, chosen, before=before or 2**63 - 1, most=most)]


def outcomes(tx: Tx, records: Collection[runs.Record]) -> dict[int, str]:
    """One of OUTCOMES for each run, put more exactly where it would mislead about the writes that were made."""
    found: dict[int, str] = {record.id: "standing" if record.state == "waiting" else record.state for record in records}
    statement = text(f"{_NOT_GIVEN} AND run_id IN :ids").bindparams(bindparam("ids", list(found), expanding=True))
    for row in tx.connection.execute(statement):
        found[row.run_id] = "waiting" if row.state == "pending" else row.state
    made = "SELECT run_id FROM actions WHERE state = 'done' AND run_id IN :ids"
    statement = text(made).bindparams(bindparam("ids", list(found), expanding=True))
    have_written = set(tx.connection.scalars(statement))
    for record in records:
        outcome = found[record.id]
        was_to_write = record.kind == "model" or record.undoes is not None
        if outcome in ("rejected", "expired") and record.id in have_written:
            found[record.id] = f"partly {outcome}"
        elif outcome == "done" and was_to_write and record.id not in have_written:
            found[record.id] = "answered"
    return found


def waiting(tx: Tx, chosen: Filter, most: int, skipped: int = 0) -> list[int]:
    """The runs whose approval waits, with the nearest to expiry first."""
    sql = """SELECT run_id FROM approvals JOIN runs ON runs.id = run_id WHERE approvals.state = 'pending' AND {chosen}
    ORDER BY approvals.created_at, run_id LIMIT :most OFFSET :skipped"""
    return [row.run_id for row in _ask(tx, sql, replace(chosen, state=""), most=most, skipped=skipped)]


def repositories_named(tx: Tx, name: str) -> list[int]:
    """Those that had this name in their latest run or, with no name, all. It reads one run of each repository."""
    rows = tx.all(
        """WITH RECURSIVE seen(id) AS (
            SELECT min(repository_id) FROM runs UNION ALL
            SELECT (SELECT min(repository_id) FROM runs WHERE repository_id > seen.id) FROM seen WHERE id IS NOT NULL
        ) SELECT id FROM seen WHERE id IS NOT NULL AND (:name = '' OR :name =
        (SELECT lower(repository) FROM runs WHERE repository_id = seen.id ORDER BY created_at DESC LIMIT 1))""",
        name=name.strip().lower(),
    )
    return [row.id for row in rows]


_DAYS = """
WITH recent AS (
    SELECT id, dollars, answered_at - created_at AS latency, CAST(floor(created_at / 86400) AS BIGINT) AS day FROM runs
    WHERE id IN (SELECT id FROM runs WHERE {chosen} AND created_at >= :since ORDER BY created_at DESC LIMIT :most)
), ranked AS (
    SELECT day, dollars, latency, count(latency) OVER (PARTITION BY day) AS answered,
    row_number() OVER (PARTITION BY day ORDER BY latency NULLS LAST) AS place FROM recent
), decided AS (
    SELECT day, count(*) FILTER (WHERE verdict = 'run') AS automatic, count(*) FILTER (WHERE verdict = 'ask') AS asked,
    count(*) FILTER (WHERE state = 'rejected') AS rejected
    FROM recent JOIN actions ON run_id = recent.id WHERE state NOT IN ('repeat', 'dry_run') GROUP BY day
)
SELECT day * 86400, count(*), sum(dollars),
coalesce(max(automatic), 0), coalesce(max(asked), 0), coalesce(max(rejected), 0),
avg(latency) FILTER (WHERE 2 * place BETWEEN answered AND answered + 2)
FROM ranked LEFT JOIN decided USING (day) GROUP BY day"""


def days(tx: Tx, chosen: Filter, count: int) -> list[Day]:
    """The last days in UTC, oldest first, from the latest `MOST_PLOTTED` runs."""
    since = (int(time.time()) // DAY - count + 1) * DAY
    found = {row[0]: Day(*row) for row in _ask(tx, _DAYS, chosen, since=since, most=MOST_PLOTTED)}
    return [found.get(start, Day(start)) for start in range(since, since + count * DAY, DAY)]


def failed_jobs(tx: Tx, most: int) -> tuple[list[Any], int]:
    """The newest, and how many there are."""
    sql = """SELECT id, kind, error, created_at FROM jobs WHERE id IN
    (SELECT id FROM jobs WHERE state = 'failed' ORDER BY id DESC LIMIT :most) ORDER BY id DESC"""
    return tx.all(sql, most=most), tx.value("SELECT count(*) FROM jobs WHERE state = 'failed'")


def delays(tx: Tx, chosen: Filter) -> list[str]:
    """Why requests are kept waiting. It cannot be said on GitHub, since a reply would wait in the same line."""
    now = time.time()
    rows = tx.all(
        """SELECT thread, created_at, paused_until FROM jobs LEFT JOIN installations i ON i.id = jobs.installation
        WHERE state = 'pending' AND kind = 'mention' AND (paused_until > :now OR created_at < :late)""",
        now=now,
        late=now - LATE,
    )
    if chosen.repositories is not None:
        wanted = set(map(str, chosen.repositories))
        rows = [row for row in rows if (row.thread or "").partition("#")[0] in wanted]
    limited = [row.paused_until - now for row in rows if (row.paused_until or 0) > now]
    found = []
    if limited:
        minutes = ceil(max(limited) / 60)
        found.append(f"Requests held back by GitHub's rate limit: {len(limited)}, for up to {minutes} min more.")
    late = len(rows) - len(limited)
    if late:
        found.append(f"Requests in line for over a minute: {late}. They wait for other work, pacing or a retry.")
    return found


def first_delivery(tx: Tx, since: float) -> str | None:
    sql = "SELECT delivery FROM jobs WHERE delivery != '' AND created_at >= :since ORDER BY id DESC LIMIT 1"
    delivery: str | None = tx.value(sql, since=since)
    return delivery


def backlog(tx: Tx) -> list[Any]:
    """The jobs that are not done: state, lane, how many, and when the oldest came."""
    return tx.all(
        """SELECT queue.state, queue.lane, size, created_at FROM (
            SELECT state, lane, count(*) AS size, min(id) AS oldest FROM jobs
            WHERE state IN ('pending', 'queued', 'running', 'parked', 'failed') GROUP BY state, lane
        ) queue JOIN jobs ON id = oldest"""
    )


def decisions(tx: Tx) -> dict[str, int]:
    sql = "SELECT count(*) FROM actions WHERE verdict = :verdict"
    return {verdict: tx.value(sql, verdict=verdict) for verdict in ("run", "ask", "refuse")}


def approvals_by_state(tx: Tx) -> dict[str, int]:
    return dict(tx.all("SELECT state, count(*) FROM approvals GROUP BY state"))


def spent(tx: Tx, since_day: str = "") -> float:
    return float(tx.value("SELECT sum(dollars) FROM spend WHERE scope = 'all' AND day >= :day", day=since_day) or 0)


def lowest_quota(tx: Tx) -> int | None:
    """GitHub refills a quota within the hour, so older readings say nothing."""
    rows = tx.all("SELECT value FROM facts WHERE name LIKE 'quota:%' AND at > :since", since=time.time() - 3600)
    return min((int(row.value) for row in rows), default=None)
