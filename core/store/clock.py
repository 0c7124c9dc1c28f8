"""Mend the times that were stored while the clock ran fast, which would hold work up once it is corrected."""

import time

from core.domain.config import Pace
from core.store import jobs, pacing
from core.store.database import Tx

TOLERANCE = 5.0  # seconds. A time of writing that lies further ahead came from a wrong clock.


def is_in_the_future(written_at: float) -> bool:
    return written_at > time.time() + TOLERANCE


def mend(tx: Tx, pace: Pace | None) -> int:
    """Each wait that seems to begin in the future begins now, and keeps its length. Returns how many there were."""
    now = time.time()
    future = now + TOLERANCE
    delays = tx.run(
        """UPDATE jobs SET due_at = :now + (due_at - scheduled_at), scheduled_at = :now
        WHERE state = 'pending' AND due_at > :future AND scheduled_at > :future""",
        now=now,
        future=future,
    )
    leases = tx.run(
        "UPDATE jobs SET due_at = :now + :lease WHERE state IN ('queued', 'running') AND due_at > :future + :lease",
        now=now,
        future=future,
        lease=jobs.LEASE,
    )
    pauses = tx.run(
        """UPDATE installations SET paused_until = :now + (paused_until - paused_at), paused_at = :now
        WHERE paused_at > :future""",
        now=now,
        future=future,
    )
    paces = tx.run(
        "UPDATE installations SET paced_until = :now WHERE paced_until > :now + :longest",
        now=now,
        longest=pacing.longest_lead(pace),
    )
    # Otherwise no missed delivery would be looked for until that time.
    catch_ups = tx.run("DELETE FROM facts WHERE name = 'caught_up' AND at > :future", future=future)
    looks = tx.run(
        """UPDATE orders SET due_at = :now, looked_at = :now, paced_until = :now, checks_seen = ''
        WHERE due_at IS NOT NULL AND looked_at > :future""",
        now=now,
        future=future,
    )
    return delays + leases + pauses + paces + catch_ups + looks
