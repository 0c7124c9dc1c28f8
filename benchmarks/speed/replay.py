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

_REPLAYED = re.compile(rb"(?P<method>GET|POST) (?P<path>/repos/\S+/(?:permission|issues/\d+/labels|reactions)) ")


class Replay:
    """The stand-in gives the first answer of each of the three kinds, and all answers to other calls."""

    def __init__(self, hub: Sandbox) -> None:
        self.hub = hub
        self.url = ""
        self.writes: list[tuple[str, bytes]] = []  # path and body
        self.last_write_at = 0.0
        self._answers: dict[tuple[bytes, bytes], bytes] = {}

    def answer(self, head: bytes, body: bytes) -> bytes:
        call = _REPLAYED.match(head)
        if call is None:
            return self._ask(head, body)
        if call["method"] == b"POST":
            self.last_write_at = time.perf_counter()
            self.writes.append((call["path"].decode(), body))
        kind = (call["method"], call["path"].rpartition(b"/")[2])
        if kind not in self._answers:
            self._answers[kind] = self._ask(head, body)
        return self._answers[kind]

    def _ask(self, head: bytes, body: bytes) -> bytes:
        line, _, headers = head.partition(b"\r\n")
        method, target, _ = line.decode().split()
        return answer(self.hub.server, method, target, parse_headers(io.BytesIO(headers)), body)


class _Connection(asyncio.Protocol):
    def __init__(self, replay: Replay) -> None:
        self.replay = replay
        self.received = b""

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
    replay = Replay(hub)
    loop = asyncio.new_event_loop()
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
