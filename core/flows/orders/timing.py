"""When a standing order is looked at next, if no webhook brings that forward."""

import time

from core.domain.orders import HOUR, REMINDER
from core.store import orders
from core.store.database import Tx
from core.store.orders import Order

# The shortest and the longest pause between two looks, in seconds, by the kind of the order's condition.
_PAUSES = {"green": (30, 600), "merged": (30, 1800), "time": (HOUR, 6 * HOUR)}
_PAUSES_WHEN_OVERDUE = (30, HOUR)
_PAUSE_FOR_EACH_QUEUED = 30  # seconds for each order in a repository's merge queue, so more orders cost no more calls


def next_look(tx: Tx, order: Order) -> float:
    now = time.time()
    if now >= order.ends_at:  # this look ends it, unless something is in the way
        return now + _pause(now - order.ends_at, *_PAUSES_WHEN_OVERDUE)
    if order.subject == REMINDER:
        return order.ends_at
    pause = _pause(now - max(order.created_at, order.unchanged_since), *_PAUSES[order.kind])
    if order.state == "queued":  # GitHub may merge at any moment, so an objection must be noticed soon
        pause = min(pause, _PAUSE_FOR_EACH_QUEUED * orders.count_queued(tx, order.repository_id))
    return min(now + pause, order.ends_at)


def _pause(waited: float, shortest: float, longest: float) -> float:
    """A tenth of the time so far, since what has not happened soon is seldom about to."""
    return min(max(waited / 10, shortest), longest)
