"""kombu's memory transport, woken by each message instead of polling for one."""

import threading
from queue import Empty
from typing import Any

from kombu.transport import memory


class Channel(memory.Channel):  # type: ignore[misc]
    def _put(self, queue: str, message: Any, **options: Any) -> None:
        super()._put(queue, message, **options)
        self.connection.arrived.set()


class Transport(memory.Transport):  # type: ignore[misc]
    Channel = Channel

    def __init__(self, client: Any, **options: Any) -> None:
        super().__init__(client, **options)
        self.arrived: threading.Event = client.transport_options["arrived"]()

    def drain_events(self, connection: Any, timeout: float | None = None) -> None:
        self.arrived.clear()
        try:
            self.cycle.get(self._deliver, timeout=timeout)
        except Empty:
            if not self.arrived.wait(timeout):
                raise TimeoutError from None
