"""Which jobs go next: in order within a thread, fairly across installations, and at GitHub's pace."""

import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from core.domain.config import Pace
from core.store import pacing
from core.store.database import Tx
from core.store.jobs import LANES, Lane

QUEUED = 32  # ids in the broker for each lane. The backlog stays here, where it can be reordered.
SHARE = 8  # threads of each lane, in each worker process, that one installation may fill
BROKER_PATIENCE = 8.0  # seconds after which an id that nobody has claimed is published again
LOOKED_AT = 250  # jobs at each end of an installation's backlog
_PAGE = 32  # installations
_BEFORE_ALL = -1  # the app's own chores belong to installation 0


@dataclass(frozen=True)
class DueJob:
    id: int
    lane: Lane
    kind: str
    step: str | None


class Turns:
    """Deals out jobs round robin. No installation gets more than `share` workers of a lane."""

    def __init__(self, pace: Pace | None) -> None:
        self.pace = pace
        self.share = SHARE
        self._last_served = dict.fromkeys(LANES, _BEFORE_ALL)

    def take(self, tx: Tx) -> list[DueJob]:
        """Mark the next jobs as queued, and return them for publishing."""
        lanes = _lanes_with_pending_jobs(tx)
        if not lanes:
            return []
        tx.take_turns("queue")  # or two relays would each deal out a whole share
        underway = tx.all("SELECT lane, installation, state FROM jobs WHERE state IN ('queued', 'running')")
        taken: list[DueJob] = []
        for lane in lanes:
            in_lane = [job for job in underway if job.lane == lane]
            room = QUEUED - sum(job.state == "queued" for job in in_lane)
            busy = Counter(job.installation for job in in_lane)
            taken += self._choose(tx, lane, room, busy)
        until = time.time() + BROKER_PATIENCE
        tx.many(
            "UPDATE jobs SET state = 'queued', due_at = :until WHERE id = :id AND state = 'pending'",
            [{"id": job.id, "until": until} for job in taken],
        )
        return taken

    def _choose(self, tx: Tx, lane: Lane, room: int, busy: Counter[int]) -> list[DueJob]:
        if room <= 0:
            return []
        chosen: list[DueJob] = []
        for installation in self._in_turn(tx, lane):
            most = min(self.share - busy[installation], room - len(chosen))
            if most > 0:
                chosen += _ready_jobs(tx, lane, installation, most)
            if len(chosen) == room:
                self._last_served[lane] = installation
                return chosen
        self._last_served[lane] = _BEFORE_ALL
        return chosen

    def _in_turn(self, tx: Tx, lane: Lane) -> Iterator[int]:
        """Each installation that has work, starting after the one that was served last."""
        last_served = self._last_served[lane]
        yield from self._waiting_after(tx, lane, last_served)
        if last_served == _BEFORE_ALL:
            return
        for installation in self._waiting_after(tx, lane, _BEFORE_ALL):
            if installation > last_served:
                return
            yield installation

    def _waiting_after(self, tx: Tx, lane: Lane, after: int) -> Iterator[int]:
        lead = pacing.allowed_lead(self.pace, "decision" if lane == "urgent" else "person")
        while True:
            page = _waiting_installations(tx, lane, after, lead)
            yield from page
            if len(page) < _PAGE:
                return
            after = page[-1]


def _lanes_with_pending_jobs(tx: Tx) -> list[Lane]:
    rows = tx.all(
        """WITH lanes(name) AS (VALUES ('urgent'), ('quick'), ('slow'), ('guest'))
        SELECT name FROM lanes WHERE EXISTS (SELECT 1 FROM jobs WHERE state = 'pending' AND lane = lanes.name)"""
    )
    return [row.name for row in rows]


def _waiting_installations(tx: Tx, lane: Lane, after: int, lead: float) -> list[int]:
    """A page of those that have a job due, and are neither paused nor more than `lead` seconds ahead of their pace.

    The query steps from each installation to the next, so that one's backlog costs the others nothing.
    """
    rows = tx.all(
        """WITH RECURSIVE waiting(installation) AS (
            SELECT min(installation) FROM jobs WHERE state = 'pending' AND lane = :lane AND installation > :after
            UNION ALL
            SELECT (
                SELECT min(installation) FROM jobs
                WHERE state = 'pending' AND lane = :lane AND installation > waiting.installation
            )
            FROM waiting WHERE installation IS NOT NULL
        )
        SELECT installation FROM waiting
        WHERE EXISTS (
            SELECT 1 FROM jobs
            WHERE state = 'pending' AND lane = :lane AND installation = waiting.installation AND due_at <= :now
        )
        AND NOT EXISTS (
            SELECT 1 FROM installations
            WHERE id = waiting.installation AND (paused_until > :now OR paced_until > :now + :lead)
        )
        LIMIT :most""",
        lane=lane,
        after=after,
        now=time.time(),
        lead=lead,
        most=_PAGE,
    )
    return sorted(row.installation for row in rows)


def _ready_jobs(tx: Tx, lane: Lane, installation: int, most: int) -> list[DueJob]:
    """Those that are due and first in their thread, oldest first.

    Most of a long backlog may be waiting in one thread, or for a retry. So only its oldest jobs are looked at, and
    those that came due last. The rest move up in their turn.
    """
    rows = tx.all(
        """WITH oldest AS (
            SELECT id FROM jobs WHERE state = 'pending' AND lane = :lane AND installation = :installation
            ORDER BY id LIMIT :looked_at
        ), newly_due AS (
            SELECT id FROM jobs WHERE state = 'pending' AND lane = :lane AND installation = :installation
            AND due_at <= :now ORDER BY due_at DESC LIMIT :looked_at
        )
        SELECT id, lane, kind, step FROM jobs job
        WHERE id IN (SELECT id FROM oldest UNION ALL SELECT id FROM newly_due)
        AND due_at <= :now
        AND (lane = 'urgent' OR NOT EXISTS (
            SELECT 1 FROM jobs earlier WHERE earlier.thread = job.thread AND earlier.id < job.id
        ))
        ORDER BY id LIMIT :most""",
        lane=lane,
        installation=installation,
        now=time.time(),
        looked_at=LOOKED_AT,
        most=most,
    )
    return [DueJob(*row) for row in rows]
