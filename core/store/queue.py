"""Which jobs go next: in order within a thread, fairly across installations, and at GitHub's pace."""

import time
from collections import Counter
from collections.abc import Mapping

from core.config.schema import Pace
from core.errors import RateLimited
from core.store.database import Tx
from core.store.jobs import LANES, Lane

QUEUED = 32  # ids in the broker for each lane. The backlog stays here, where it can be reordered.
SHARE = 8  # threads of each lane, in each worker process, that one installation may fill
BROKER_PATIENCE = 8.0

_WAITING_LANES = f"""SELECT lane FROM ({" UNION ALL ".join(f"SELECT '{lane}' AS lane" for lane in LANES)}) lanes
WHERE EXISTS (SELECT 1 FROM jobs WHERE state = 'pending' AND jobs.lane = lanes.lane)"""
_UNDERWAY = """SELECT lane, installation, count(*), count(*) FILTER (WHERE state = 'queued') FROM jobs
WHERE state IN ('queued', 'running') GROUP BY lane, installation"""
# Only both ends of a long backlog are looked at, since most of it may be waiting in one thread, or for a retry.
_END = """(SELECT {} FROM jobs WHERE state = 'pending' AND lane = :lane AND installation = {}
    ORDER BY id {} LIMIT 250) one_end"""
_DUE_AT_AN_END = " OR ".join(
    f"EXISTS (SELECT 1 FROM {_END.format('due_at', 'waiting.installation', end)} WHERE due_at <= :now)"
    for end in ("ASC", "DESC")
)
_ENDS = " UNION ALL ".join(f"SELECT id FROM {_END.format('id', ':installation', end)}" for end in ("ASC", "DESC"))
# Hops from one installation to the next through the index, so that one's backlog costs the others nothing.
_DUE = f"""
WITH RECURSIVE waiting(installation) AS (
    SELECT min(installation) FROM jobs WHERE state = 'pending' AND lane = :lane AND installation > :after
    UNION ALL
    SELECT (SELECT min(installation) FROM jobs
            WHERE state = 'pending' AND lane = :lane AND installation > waiting.installation)
    FROM waiting WHERE waiting.installation IS NOT NULL
)
SELECT installation FROM waiting WHERE installation IS NOT NULL AND NOT EXISTS (
    SELECT 1 FROM installations i WHERE i.id = waiting.installation AND (paused_until > :now OR paced_until > :ahead)
) AND ({_DUE_AT_AN_END}) LIMIT :most"""
# Without `|| ''`, SQLite finds the rows to change by reading all that are pending.
_TAKE = f"""
UPDATE jobs SET state = 'queued', due_at = :until WHERE state || '' = 'pending' AND id IN (
    SELECT id FROM jobs j WHERE id IN ({_ENDS}) AND due_at <= :now
    AND (lane = 'urgent' OR NOT EXISTS (SELECT 1 FROM jobs e WHERE e.thread = j.thread AND e.id < j.id))
    ORDER BY id LIMIT :most
) RETURNING id"""


class Turns:
    """Deals out jobs round robin. No installation gets more than `share` workers of a lane."""

    def __init__(self, pace: Pace, threads: Mapping[Lane, int] | None = None) -> None:
        """Give `threads` if they are all the workers that there are, and each goes on to the next queued job itself."""
        self.pace, self.threads = pace, threads
        self.share = SHARE
        self._last = dict.fromkeys(LANES, -1)

    def take(self, tx: Tx) -> list[tuple[int, Lane]]:
        """Mark the next jobs as queued, and return those that need publishing."""
        lanes = [row[0] for row in tx.all(_WAITING_LANES)]
        if not lanes:
            return []
        tx.take_turns("queue")  # or two relays would each deal out a whole share
        queued: Counter[str] = Counter()
        underway: Counter[str] = Counter()
        busy: dict[tuple[str, int], int] = {}
        for lane, installation, count, unclaimed in tx.all(_UNDERWAY):
            queued[lane] += unclaimed
            underway[lane] += count
            busy[lane, installation] = count
        publish: list[tuple[int, Lane]] = []
        for lane in lanes:
            taken = self._take_lane(tx, lane, QUEUED - queued[lane], busy)
            idle = max(0, self.threads[lane] - underway[lane]) if self.threads else None
            publish += [(job, lane) for job in taken[:idle]]
        return publish

    def _take_lane(self, tx: Tx, lane: Lane, room: int, busy: dict[tuple[str, int], int]) -> list[int]:
        now = time.time()
        ahead = now + _allowance(self.pace, lane == "urgent")
        taken: list[int] = []
        seen: set[int] = set()
        after, wrapped = self._last[lane], self._last[lane] < 0
        while len(taken) < room:
            found = [row[0] for row in tx.all(_DUE, lane=lane, after=after, now=now, ahead=ahead, most=room)]
            for installation in found:
                most = min(self.share - busy.get((lane, installation), 0), room - len(taken))
                if most > 0 and installation not in seen:
                    seen.add(installation)
                    until = now + BROKER_PATIENCE
                    rows = tx.all(_TAKE, lane=lane, installation=installation, now=now, until=until, most=most)
                    taken += sorted(row[0] for row in rows)
                    if len(taken) == room:
                        self._last[lane] = installation
                        return taken
            if len(found) == room:
                after = found[-1]
            elif wrapped:
                self._last[lane] = -1
                break
            else:
                after, wrapped = -1, True
        return taken


def charge(tx: Tx, installation: int, pace: Pace, urgent: bool) -> float:
    """Count one write. Returns 0, or the seconds to wait if the installation has used up its burst."""
    now = time.time()
    ahead = now + _allowance(pace, urgent)
    if tx.run(
        """INSERT INTO installations (id, paced_until) VALUES (:id, :now + :step) ON CONFLICT (id) DO UPDATE
        SET paced_until =
            CASE WHEN installations.paced_until > :now THEN installations.paced_until ELSE :now END + :step
        WHERE installations.paced_until <= :ahead AND installations.paused_until <= :now""",
        id=installation,
        now=now,
        step=1 / pace.per_second,
        ahead=ahead,
    ):
        return 0
    paced, paused = tx.one("SELECT paced_until, paused_until FROM installations WHERE id = :id", id=installation)
    return max(0.01, float(paced) - ahead, float(paused) - now)


def pause(tx: Tx, installation: int, limit: RateLimited) -> None:
    tx.run(
        """INSERT INTO installations (id, paused_until) VALUES (:id, :until)
        ON CONFLICT (id) DO UPDATE SET paused_until = :until WHERE installations.paused_until < :until""",
        id=installation,
        until=time.time() + limit.seconds,
    )


def _allowance(pace: Pace, urgent: bool) -> float:
    """How far ahead of the pace an installation may get. Clicks have a burst of their own, on top."""
    return (pace.burst * (2 if urgent else 1) - 1) / pace.per_second
