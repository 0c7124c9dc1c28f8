"""When each call to the stand-in began and ended, and how many of them came one after another."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from math import inf
from typing import Any

from werkzeug import Response

from sandbox import Sandbox

CATCH_UP = "/app/hook/deliveries"  # Countersign lists these by the clock, and not for any request


@dataclass
class Call:
    line: str  # its method and path
    began: float
    ended: float = inf


class Timeline:
    """Logs the calls at the stand-in's server, so it sees every contender alike."""

    def __init__(self, hub: Sandbox) -> None:
        self.calls: list[Call] = []
        self._respond = hub.server.respond
        hub.server.respond = self._log

    def wait_for_silence(self, since: float, seconds: float) -> None:
        """Until no call has been under way for so many seconds."""
        while time.perf_counter() < max([since, *(call.ended for call in self.calls)]) + seconds:
            time.sleep(0.02)

    def _log(self, environ: dict[str, Any]) -> Response:
        call = Call(f"{environ['REQUEST_METHOD']} {environ['PATH_INFO']}", time.perf_counter())
        if CATCH_UP not in call.line:
            self.calls.append(call)
        try:
            return self._respond(environ)
        finally:
            call.ended = time.perf_counter()


def in_series(calls: Sequence[Call], last: Call) -> int:
    """The length of the longest chain that ends with `last`, in which each call began after the one before ended."""
    length = 1
    earliest = last
    for call in sorted(calls, key=lambda call: call.began, reverse=True):
        if call.ended <= earliest.began:
            length += 1
            earliest = call
    return length
