"""Deadlines for calls to GitHub. One thread keeps them all: a `threading.Timer` for each call costs far more CPU."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

TICK = 0.1  # seconds by which a deadline may be overrun

CutOff = Callable[[], None]  # must neither block nor raise


class Watchdog:
    """Its thread runs only while there is something to watch."""

    def __init__(self) -> None:
        self._deadlines: dict[CutOff, float] = {}
        self._watching = False
        self._lock = threading.Lock()

    @contextmanager
    def deadline(self, seconds: float, cut_off: CutOff) -> Iterator[None]:
        """Call `cut_off` if the block takes longer than `seconds`. It is never called once the block has ended."""
        with self._lock:
            if not self._watching:
                threading.Thread(target=self._watch, name="watchdog", daemon=True).start()
                self._watching = True
            self._deadlines[cut_off] = time.monotonic() + seconds
        try:
            yield
        finally:
            with self._lock:
                self._deadlines.pop(cut_off, None)

    def _watch(self) -> None:
        while True:
            time.sleep(TICK)
            with self._lock:
                now = time.monotonic()
                overdue = [cut_off for cut_off, deadline in self._deadlines.items() if deadline <= now]
                for cut_off in overdue:
                    del self._deadlines[cut_off]
                    cut_off()
                if not self._deadlines:
                    self._watching = False
                    return
