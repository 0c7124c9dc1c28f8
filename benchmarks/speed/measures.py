"""Each measure gives rows of (what, who, value, unit). Contenders take turns, and the median round counts."""

import json
import os
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import count, repeat
from operator import truediv
from statistics import median
from typing import Any

from benchmarks.speed import load
from benchmarks.speed.contenders import DRIVER_CORE, Contender, countersign, install_peers, probot
from benchmarks.speed.replay import Replay, replaying
from sandbox import Sandbox

Row = tuple[str, str, float, str]
WARM_UP, ROUNDS = 14, 31  # Node's compiler needs about 5,000 commands to reach its speed
RATIO = "our rate to its"
PAYLOAD_BYTES = 14_000  # a usual issue_comment delivery
COMMAND = "@countersign label bug"
REPORT = "The widget crashes on start when its config file is missing. Steps, logs and versions follow.\n\n" * 10


@contextmanager
def _github(installations: int = 1) -> Iterator[Sandbox]:
    install_peers()
    with ExitStack() as stack:
        stack.callback(os.sched_setaffinity, 0, os.sched_getaffinity(0))
        os.sched_setaffinity(0, {DRIVER_CORE})  # the load and the stand-in for GitHub stay off the contenders' core
        hub = stack.enter_context(Sandbox())
        hub.rate_limit = 10**9
        for number in range(installations):
            hub.add_repo(f"account-{number}/widgets")
        yield hub


@contextmanager
def _contenders(hub: Sandbox, **env: str) -> Iterator[list[Contender]]:
    with ExitStack() as stack:
        starting = [countersign(hub, list(hub.installations), env), probot(hub, True, env), probot(hub, False, env)]
        yield [stack.enter_context(each) for each in starting]


def _held(hub: Sandbox, act: Callable[[], object]) -> tuple[str, dict[str, Any]]:
    """The last delivery that an act causes, padded to the usual size with fields that nobody reads."""
    hub.delivery_mode = "hold"
    act()
    hub.delivery_mode = "send"
    delivery = hub.held[-1]
    hub.held.clear()
    padding = {f"unread_{n}_url": f"{hub.url}/repos/acme/widgets/unread/{n:08}" for n in range(400)}
    lacking = max(0, PAYLOAD_BYTES - len(delivery.body)) * len(padding) // len(json.dumps(padding))
    return delivery.event, delivery.payload | {"unread": dict(list(padding.items())[:lacking])}


def _request(hub: Sandbox, event: str, payload: dict[str, Any]) -> bytes:
    return load.signed(hub.app.webhook_secret, event, json.dumps(payload, separators=(",", ":")).encode())


def _command(hub: Sandbox, repo: Any) -> tuple[Any, bytes]:
    issue = hub.stranger.open_issue(repo, "It crashes on start", REPORT)
    return issue, _request(hub, *_held(hub, lambda: hub.maintainer.comment(issue, COMMAND)))


def _in_turns(what: str, contenders: Sequence[Contender], one: Callable[[Contender], tuple[int, float]]) -> list[Row]:
    """`one` returns how many it did, and in how many seconds. The first contender is ours.

    A shared machine's speed drifts, so rounds are short, and each ratio is taken within one round.
    """
    rates: dict[str, list[float]] = {each.name: [] for each in contenders}
    for number in range(-WARM_UP, ROUNDS):
        for each in contenders[:: 1 if number % 2 else -1]:
            done, seconds = one(each)
            if number >= 0:
                rates[each.name].append(done / seconds)
    ours, *peers = rates
    return [
        *((what, name, median(found), "/s") for name, found in rates.items()),
        *((what, peer, median(map(truediv, rates[ours], rates[peer])), RATIO) for peer in peers),
    ]


def _acknowledged(contender: Contender, requests: Any, total: int, status: int) -> tuple[int, float]:
    seconds, statuses = load.send(contender.port, requests)
    if statuses != {status if contender.name == "Countersign" else 200: total}:
        raise RuntimeError(f"{contender.name} answered {statuses}")
    return total, seconds


def ignored() -> list[Row]:
    rows = []
    with _github() as hub, _contenders(hub) as [ours, _, plain]:
        issue = hub.stranger.open_issue(hub.repos[0], "It crashes on start", REPORT)
        _, chatter = _held(hub, lambda: hub.stranger.comment(issue, "Same here."))
        for what, request in {
            "Ignored: an event that nothing handles": _request(hub, "check_suite", chatter | {"action": "requested"}),
            "Ignored: a comment with no mention": _request(hub, "issue_comment", chatter),
        }.items():

            def one(each: Contender, request: bytes = request) -> tuple[int, float]:
                return _acknowledged(each, repeat(request, 3000), 3000, 200)

            rows += _in_turns(what, [ours, plain], one)
    return rows


def stored() -> list[Row]:
    """Neither side works on what it stores: the peer has no worker, and GitHub tells Countersign to wait."""
    with _github() as hub, _contenders(hub, STORE_ONLY="1") as [ours, durable, _]:
        issue = hub.stranger.open_issue(hub.repos[0], "It crashes on start", REPORT)
        event, payload = _held(hub, lambda: hub.maintainer.comment(issue, COMMAND))
        hub.inject("primary_limit", path="/repos/*", times=None, seconds=3000)
        ids = count(10**10)

        def one(each: Contender) -> tuple[int, float]:
            fresh = (payload | {"comment": payload["comment"] | {"id": next(ids)}} for _ in range(1000))
            return _acknowledged(each, [_request(hub, event, body) for body in fresh], 1000, 202)

        return _in_turns("Requests durably acknowledged", [ours, durable], one)


def commands() -> list[Row]:
    """From the first delivery to the last thumbs-up, over 200 installations."""
    with _github(200) as hub, replaying(hub) as replay, _contenders(hub, GITHUB_API_URL=replay.url) as contenders:
        return _in_turns("Commands completed", contenders, partial(_complete_commands, replay))


def _complete_commands(replay: Replay, contender: Contender) -> tuple[int, float]:
    hub = replay.hub
    issues, requests = zip(*(_command(hub, repo) for _ in range(2) for repo in hub.repos), strict=True)
    replay.calls.clear()
    began = time.time()
    load.send(contender.port, requests)
    while len(replay.calls) < 3 * len(issues):
        if time.time() > began + 120:
            raise TimeoutError(f"{contender.name} did not finish")
        time.sleep(0.05)
    written = {path: json.loads(body) for path, body in replay.calls if body}
    for issue in issues:
        below = f"/repos/{issue.repo.full_name}/issues"
        label, reaction = f"{below}/{issue.number}/labels", f"{below}/comments/{issue.comments[0].id}/reactions"
        if (written.get(label), written.get(reaction)) != ({"labels": ["bug"]}, {"content": "+1"}):
            raise RuntimeError(f"{contender.name} missed a write")
    return len(issues), replay.last_at - began


def latency() -> list[Row]:
    """From sending the delivery until GitHub has applied the write."""
    rows = []
    with _github() as hub, _contenders(hub) as contenders:
        [repo] = hub.repos

        def timed(each: Contender, request: bytes, happened: Callable[[], object]) -> float:
            began = time.perf_counter()
            with socket.create_connection(("127.0.0.1", each.port)) as connection:
                connection.sendall(request)
                hub.wait_for(happened)
                seconds = time.perf_counter() - began
                connection.recv(4096)
            time.sleep(3 * hub.latency + 0.02)  # let it finish its answer
            return seconds * 1000

        def label(each: Contender) -> float:
            issue, request = _command(hub, repo)
            return timed(each, request, lambda: issue.labels)

        def merge(each: Contender, number: int) -> float:
            pull = hub.writer.open_pull(repo, "Change", files={f"{number}.txt": "x"})
            asked = _held(hub, lambda: hub.maintainer.comment(pull, "@countersign merge"))
            timed(each, _request(hub, *asked), lambda: pull.comments[1:])
            click = _held(hub, lambda: hub.maintainer.click(repo.check_runs[-1], "approve"))
            return timed(each, _request(hub, *click), lambda: pull.merged)

        for hub.latency, what in ((0, "GitHub answering at once"), (0.1, "GitHub answering in 100 ms")):
            rounds = [[label(each) for each in contenders] for _ in range(16)][1:]
            for each, found in zip(contenders, zip(*rounds, strict=True), strict=True):
                rows.append((f"Comment to label, {what}", each.name, median(found), "ms"))
        clicks = [merge(contenders[0], number) for number in range(8)][1:]
        rows.append(("Click to merge, GitHub answering in 100 ms", "Countersign", median(clicks), "ms"))
    return rows


def start_up() -> list[Row]:
    install_peers()
    ready: dict[str, list[float]] = {}
    memory: dict[str, list[float]] = {}
    with Sandbox() as hub:
        for _ in range(3):
            for starting in (countersign(hub, []), probot(hub, True), probot(hub, False)):
                with starting as each:
                    time.sleep(4)  # whatever it loads in the background counts
                    ready.setdefault(each.name, []).append(each.ready_after * 1000)
                    memory.setdefault(each.name, []).append(each.megabytes())

    def show_help() -> float:
        began = time.perf_counter()
        subprocess.run([sys.executable, "-m", "webapp", "--help"], check=True, capture_output=True)
        return (time.perf_counter() - began) * 1000

    return [
        *(("First start to ready", name, median(found), "ms") for name, found in ready.items()),
        *(("Idle memory", name, median(found), "MB") for name, found in memory.items()),
        ("`countersign --help`", "Countersign", median(show_help() for _ in range(9)), "ms"),
    ]
