"""A front for the stand-in that answers a command's three calls from memory.

The stand-in spends about 2 ms on those calls, so by itself it would hold every contender to 500 commands a second.
"""

import asyncio
import io
import re
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from http.client import parse_headers

from benchmarks.speed.load import LENGTH
from sandbox import Sandbox
from sandbox.server import answer

_REPLAYED = re.compile(rb"(?:GET|POST) (/repos/\S+/(permission|issues/\d+/labels|reactions)) ")


class Replay:
    """The stand-in gives the first answer of each of the three kinds, and all answers to other calls."""

    def __init__(self, hub: Sandbox) -> None:
        self.hub, self.url = hub, ""
        self.calls: list[tuple[str, bytes]] = []  # path and body
        self.last_at = 0.0
        self._answers: dict[bytes, bytes] = {}

    def answer(self, head: bytes, body: bytes) -> bytes:
        if not (call := _REPLAYED.match(head)):
            return self._ask(head, body)
        self.calls.append((call[1].decode(), body))
        self.last_at, kind = time.time(), call[2].rpartition(b"/")[2]
        if kind not in self._answers:
            self._answers[kind] = self._ask(head, body)
        return self._answers[kind]

    def _ask(self, head: bytes, body: bytes) -> bytes:
        line, _, headers = head.partition(b"\r\n")
        method, target, _ = line.decode().split()
        return answer(self.hub.server, method, target, parse_headers(io.BytesIO(headers)), body)


class _Connection(asyncio.Protocol):
    def __init__(self, replay: Replay) -> None:
        self.replay, self.received = replay, b""

    def connection_made(self, transport: asyncio.Transport) -> None:
        self.transport = transport

    def data_received(self, data: bytes) -> None:
        self.received += data
        head, blank, body = self.received.partition(b"\r\n\r\n")
        length = LENGTH.search(head)
        if blank and len(body) >= (int(length[1]) if length else 0):
            self.received = b""
            self.transport.write(self.replay.answer(head, body))


@contextmanager
def replaying(hub: Sandbox) -> Iterator[Replay]:
    replay, loop = Replay(hub), asyncio.new_event_loop()
    server = loop.run_until_complete(loop.create_server(partial(_Connection, replay), "127.0.0.1", 0, backlog=1024))
    replay.url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
    thread = threading.Thread(target=loop.run_forever, name="replay", daemon=True)
    thread.start()
    try:
        yield replay
    finally:
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        server.close()
        loop.close()
