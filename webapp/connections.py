"""Limits on connections, which uvicorn leaves to a proxy. Anyone can open one, and there may be no proxy."""

import asyncio
import sys

from httptools import HttpParserError
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

MOST = 2000
LARGEST_HEAD = 32 * 1024
MOST_HEADERS = 100  # a tiny header takes thirty times its length in memory
IDLE_SECONDS = 75  # longer than the 60 for which load balancers commonly keep a connection
REUSE_SECONDS = 60  # an older connection is closed after its next response
REQUEST_SECONDS = 60  # the least time that a connection's last request gets before the connection is cut off


def limited(most: int, lifetime: float = REUSE_SECONDS + IDLE_SECONDS + REQUEST_SECONDS) -> type[asyncio.Protocol]:
    """uvicorn's protocol, for a server that keeps `most` connections, each for `lifetime` seconds at the longest."""
    oldest_first: dict[asyncio.Transport, asyncio.TimerHandle] = {}

    def cut_off(transport: asyncio.Transport) -> None:
        oldest_first.pop(transport).cancel()
        transport.abort()

    class Connection(HttpToolsProtocol):
        bytes_of_head = 0  # the trailers of a chunked body count too

        def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
            super().connection_made(transport)
            oldest_first[transport] = asyncio.get_running_loop().call_later(lifetime, cut_off, transport)
            if len(oldest_first) > most:
                cut_off(next(iter(oldest_first)))

        def connection_lost(self, error: Exception | None) -> None:
            if self.transport in oldest_first:
                oldest_first.pop(self.transport).cancel()
            super().connection_lost(None)  # given an error, uvicorn would keep the request until its idle time is over

        def data_received(self, data: bytes | memoryview) -> None:
            self.bytes_of_head += len(data)
            super().data_received(data)
            if self.bytes_of_head > LARGEST_HEAD or len(self.headers or ()) > MOST_HEADERS:
                self.send_400_response("The headers are too large.")

        def on_message_begin(self) -> None:
            if self.pipeline:  # requests that were sent without waiting for an answer. uvicorn would queue any number.
                raise HttpParserError("Too many requests at once.")
            super().on_message_begin()

        def on_body(self, body: bytes) -> None:
            self.bytes_of_head = 0
            super().on_body(body)

        def on_message_complete(self) -> None:
            self.bytes_of_head = 0
            super().on_message_complete()

    return Connection


def most_that_fit() -> int:
    """How many connections to keep. This raises the process's limit on open files as far as they need.

    Each can need three files: its socket, its body, and the waiting body of a sender who has left.
    """
    if sys.platform == "win32":
        return 500  # `select` is all that it has
    import resource

    files_per_connection = 3
    allowed, ceiling = resource.getrlimit(resource.RLIMIT_NOFILE)
    files_for_jobs = 2000
    wanted = MOST * files_per_connection + files_for_jobs
    if ceiling != resource.RLIM_INFINITY:
        wanted = min(wanted, ceiling)
    if allowed != resource.RLIM_INFINITY and allowed < wanted:
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, ceiling))
    return min(MOST, wanted // files_per_connection)
