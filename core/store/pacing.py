"""How fast an installation may write, counted across all processes.

By default, writes are kept within GitHub's own limits in every window of time. An operator's `pace`, a burst and a
steady rate after it, replaces those. Either way, a rate limit that GitHub reports pauses the installation.
"""

import time
from dataclasses import dataclass
from typing import Any, Literal

from core.domain.config import Pace
from core.errors import RateLimited
from core.store.database import Tx

Priority = Literal["automation", "person", "decision"]  # on whose behalf a write is made


@dataclass(frozen=True)
class Window:
    writes: int
    seconds: float


# GitHub's limits on creating content. It does not list the calls that count, so every write does.
# Each window is a little longer than GitHub's, since a write is counted here before it arrives there.
MINUTE = Window(writes=80, seconds=65)
HOUR = Window(writes=500, seconds=3605)

# How much of a window may be filled before a write has to wait. So automations leave room for people, people for
# decisions on approvals, and all of them for the further calls of actions that have begun.
_PERCENT_OF_WINDOW: dict[Priority, int] = {"automation": 60, "person": 90, "decision": 95}

# Seconds to wait when the cause is one that the relay watches, since it holds the job back for as long as that lasts.
_LEFT_TO_THE_RELAY = 1.0


def charge(tx: Tx, installation: int, pace: Pace | None, priority: Priority) -> float:
    """Count one write and return 0, or return the seconds to wait before asking again."""
    state = _lock(tx, installation)
    now = time.time()
    if state.paused_until > now:
        return _LEFT_TO_THE_RELAY
    if pace is None:
        return _charge_windows(tx, installation, priority, now)
    return _charge_burst(tx, installation, pace, priority, max(0, state.paced_until - now), now)


def charge_sequel(tx: Tx, installation: int) -> float:
    """Like `charge` at the default pace, for a further call of an action that has begun. It waits a minute at most."""
    _lock(tx, installation)
    now = time.time()
    wait = _until_there_is_room(tx, installation, MINUTE, 100, now)
    if wait == 0:
        _count(tx, installation, now)
    return wait


def _lock(tx: Tx, installation: int) -> Any:
    """Returns the installation's row, which is made if need be. Its writers take turns on it."""
    return tx.one(
        """INSERT INTO installations (id) VALUES (:id) ON CONFLICT (id) DO UPDATE SET id = :id
        RETURNING paced_until, paused_until""",
        id=installation,
    )


def _charge_windows(tx: Tx, installation: int, priority: Priority, now: float) -> float:
    percent = _PERCENT_OF_WINDOW[priority]
    wait = max(_until_there_is_room(tx, installation, window, percent, now) for window in (MINUTE, HOUR))
    if wait == 0:
        _count(tx, installation, now)
        return 0
    if priority != "automation":  # the relay need not start the jobs that wait behind this one
        _pace_until(tx, installation, now + min(wait, MINUTE.seconds))
    return wait


def _until_there_is_room(tx: Tx, installation: int, window: Window, percent: int, now: float) -> float:
    """With room for N writes, there is room again once the Nth latest has left the window."""
    allowed = window.writes * percent // 100
    written_at: float | None = tx.value(
        """SELECT at FROM recent_writes WHERE installation = :id AND at > :since
        ORDER BY at DESC LIMIT 1 OFFSET :newer""",
        id=installation,
        since=now - window.seconds,
        newer=allowed - 1,
    )
    if written_at is None:
        return 0
    # Writes that were counted while the clock ran fast must not keep their places for longer than others.
    tx.run("UPDATE recent_writes SET at = :now WHERE installation = :id AND at > :now", id=installation, now=now)
    return min(written_at, now) + window.seconds - now


def _count(tx: Tx, installation: int, now: float) -> None:
    tx.run("INSERT INTO recent_writes (installation, at) VALUES (:id, :now)", id=installation, now=now)


def _charge_burst(tx: Tx, installation: int, pace: Pace, priority: Priority, lead: float, now: float) -> float:
    """`lead` is how many seconds the steady rate would need to catch up with the writes made so far."""
    allowed = allowed_lead(pace, priority)
    if lead <= allowed:
        _pace_until(tx, installation, now + lead + 1 / pace.per_second)
        return 0
    if lead > longest_lead(pace):  # the clock ran fast, and the sweeper is about to mend that
        return _LEFT_TO_THE_RELAY
    return max(0.01, lead - allowed)


def _pace_until(tx: Tx, installation: int, until: float) -> None:
    tx.run("UPDATE installations SET paced_until = :until WHERE id = :id", id=installation, until=until)


def allowed_lead(pace: Pace | None, priority: Priority) -> float:
    """How many seconds `paced_until` may lie ahead while this priority still gets to write."""
    if pace is None:
        return MINUTE.seconds if priority == "decision" else 0
    if priority == "automation":
        burst = max(1, pace.burst // 2)  # the other half is left to people
    elif priority == "person":
        burst = pace.burst
    else:
        burst = 2 * pace.burst  # decisions have a burst of their own, on top
    return (burst - 1) / pace.per_second


def longest_lead(pace: Pace | None) -> float:
    """While the clock is right, `paced_until` never lies further ahead than this."""
    last_write = 1 / pace.per_second if pace else 0
    return allowed_lead(pace, "decision") + last_write + 1  # a cluster's clocks may differ by a second


def pause(tx: Tx, installation: int, limit: RateLimited) -> None:
    """A shorter pause does not lift a longer one."""
    now = time.time()
    tx.run(
        """INSERT INTO installations (id, paused_at, paused_until) VALUES (:id, :now, :until)
        ON CONFLICT (id) DO UPDATE SET paused_at = :now, paused_until = :until
        WHERE installations.paused_until < :until""",
        id=installation,
        now=now,
        until=now + limit.seconds,
    )


def prune(tx: Tx) -> None:
    """Writes are kept for an hour after they leave the window, so that a clock that runs fast deletes none in it."""
    tx.run("DELETE FROM recent_writes WHERE at < :before", before=time.time() - 2 * HOUR.seconds)
