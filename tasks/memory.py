"""kombu's memory transport, woken by each message instead of polling for one."""

import threading
from typing import Any

from kombu.transport import memory


class Channel(memory.Channel):  # type: ignore[misc]
    def basic_publish(self, *args: Any, **options: Any) -> None:
        super().basic_publish(*args, **options)
        self.connection.arrived.set()


class Transport(memory.Transport):  # type: ignore[misc]
    Channel = Channel

    def __init__(self, client: Any, **options: Any) -> None:
        super().__init__(client, **options)
        self.arrived: threading.Event = client.transport_options["arrived"]()

    def drain_events(self, connection: Any, timeout: float | None = None) -> None:
        self.arrived.clear()
        try:
            super().drain_events(connection, timeout=0)
        except TimeoutError:
            if not self.arrived.wait(timeout):
                raise
