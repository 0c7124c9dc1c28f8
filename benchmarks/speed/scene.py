"""The stand-in for GitHub, and the signed deliveries that every contender gets alike."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from benchmarks.speed import load
from benchmarks.speed.contenders import DRIVER_CORE
from sandbox import Sandbox

PAYLOAD_BYTES = 14_000  # a usual issue_comment delivery
COMMAND = "@countersign label bug"
REPORT = "The widget crashes on start when its config file is missing. Steps, logs and versions follow.\n\n" * 10

_UNREAD_URL = "https://api.github.com/repos/acme/widgets/unread/00000000"
_UNREAD_FIELD_BYTES = len(f'"unread_000_url":"{_UNREAD_URL}",')


@contextmanager
def github(installations: int = 0) -> Iterator[Sandbox]:
    """It sends no webhook of its own accord, so no contender hears the echo of a write."""
    with ExitStack() as stack:
        stack.callback(os.sched_setaffinity, 0, os.sched_getaffinity(0))
        os.sched_setaffinity(0, {DRIVER_CORE})  # the load and the stand-in stay off the contenders' core
        hub = stack.enter_context(Sandbox())
        hub.rate_limit = 10**9
        for number in range(installations):
            hub.add_repo(f"account-{number}/widgets")
        yield hub


def held(hub: Sandbox, act: Callable[[], object]) -> tuple[str, dict[str, Any]]:
    """The event and payload of an act's last delivery, padded to the usual size with fields that nobody reads."""
    hub.delivery_mode = "hold"
    act()
    hub.delivery_mode = "send"
    delivery = hub.held[-1]
    hub.held.clear()
    fields = (PAYLOAD_BYTES - len(delivery.body)) // _UNREAD_FIELD_BYTES
    padding = {f"unread_{number:03}_url": _UNREAD_URL for number in range(fields)}
    return delivery.event, delivery.payload | {"unread": padding}


def request(hub: Sandbox, event: str, payload: dict[str, Any]) -> bytes:
    body = json.dumps(payload, separators=(",", ":")).encode()
    return load.signed(hub.app.webhook_secret, event, body)


def request_for(hub: Sandbox, act: Callable[[], object]) -> bytes:
    return request(hub, *held(hub, act))


def new_issue(hub: Sandbox, repo: Any) -> Any:
    """Each command gets one. In a used one, the label would be there already, and nothing would be written."""
    return hub.stranger.open_issue(repo, "It crashes on start", REPORT)
