"""Keeps what repeats from filling the log: requests that anyone can send, and the failures of an outage."""

import logging
import time

EVERY = 60  # seconds


class Throttle(logging.Filter):
    """Lets each cause through once a minute. As a logger's filter, it takes an exception's type for the cause."""

    def __init__(self) -> None:
        super().__init__()
        self._quiet_until: dict[object, float] = {}

    def allows(self, cause: object) -> bool:
        now = time.monotonic()
        if now < self._quiet_until.get(cause, now):
            return False
        self._quiet_until[cause] = now + EVERY
        return True

    def filter(self, record: logging.LogRecord) -> bool:
        return not record.exc_info or self.allows(record.exc_info[0])
