"""Starting Countersign and its peers, each pinned to one core with all that it needs."""

import json
import os
import socket
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from benchmarks import metrics, node
from benchmarks.rows import BULLMQ, OURS, PROBOT, require
from sandbox import Sandbox

ROOT = Path(__file__).parents[2]
PEERS = ROOT / "benchmarks" / "peers"
PATIENCE = 300  # seconds
SERVER_CORE, DRIVER_CORE = sorted(os.sched_getaffinity(0))[:2]


@dataclass
class Contender:
    name: str
    port: int
    processes: list[psutil.Process]
    ready_after: float

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    def wait_until_idle(self) -> None:
        """Only Countersign says whether it has work left."""
        deadline = time.monotonic() + PATIENCE
        while self.name == OURS and metrics.unfinished_jobs(self.url):
            require(time.monotonic() < deadline, "The work did not end")
            time.sleep(0.05)

    def _all(self) -> list[psutil.Process]:
        found = list(self.processes)
        for parent in self.processes:
            found += parent.children(recursive=True)
        return found

    def cpu_seconds(self) -> float:
        times = [process.cpu_times() for process in self._all()]
        return sum(each.user + each.system for each in times)

    def megabytes(self) -> float:
        """Resident memory, added up over its processes, so that shared pages count twice."""
        return sum(process.memory_info().rss for process in self._all()) / 1e6


@contextmanager
def side_by_side(hub: Sandbox, accounts: Iterable[str], **env: str) -> Iterator[list[Contender]]:
    """Countersign, Probot with BullMQ, and plain Probot. Countersign starts last, since it goes on loading."""
    node.install(PEERS)
    with (
        probot(hub, env, durable=False) as plain,
        probot(hub, env, durable=True) as durable,
        countersign(hub, accounts, env) as ours,
    ):
        yield [ours, durable, plain]


@contextmanager
def countersign(hub: Sandbox, accounts: Iterable[str], env: Mapping[str, str]) -> Iterator[Contender]:
    """As shipped, with its log on, once the work of its start is done. Writes are not paced, nor are the peers'."""
    with tempfile.TemporaryDirectory() as home:
        policy = Path(home, "policy.yml")
        policy.write_text(json.dumps({"accounts": list(accounts), "pace": {"per_second": 100_000, "burst": 1000}}))
        settings = {**hub.env(), "COUNTERSIGN_HOME": home, "COUNTERSIGN_POLICY": str(policy), **env}
        port = _free_port()
        began = time.monotonic()
        with _process([sys.executable, "-m", "webapp", "serve"], port, settings, "/readyz") as process:
            ours = Contender(OURS, port, [process], time.monotonic() - began)
            ours.wait_until_idle()
            yield ours


@contextmanager
def probot(hub: Sandbox, env: Mapping[str, str], durable: bool) -> Iterator[Contender]:
    settings = {**hub.env(), "NODE_ENV": "production", **env}
    processes = []
    with ExitStack() as stack:
        if durable:
            folder = stack.enter_context(tempfile.TemporaryDirectory())
            redis_port = _free_port()
            options = f"--bind 127.0.0.1 --port {redis_port} --appendonly yes --appendfsync always".split()
            redis = _process(["redis-server", *options, "--dir", folder], redis_port, {})
            processes.append(stack.enter_context(redis))
            settings["REDIS_PORT"] = str(redis_port)
        port = _free_port()
        began = time.monotonic()
        bot = _process(["node", str(PEERS / "bot.js")], port, settings, "/ping")
        processes.append(stack.enter_context(bot))
        yield Contender(BULLMQ if durable else PROBOT, port, processes, time.monotonic() - began)


@contextmanager
def _process(command: list[str], port: int, env: Mapping[str, str], path: str = "") -> Iterator[psutil.Process]:
    with tempfile.TemporaryFile() as log:
        environment = {"PATH": os.environ["PATH"], "HOME": os.environ["HOME"], "PORT": str(port), **env}
        pinned = ["taskset", "-c", str(SERVER_CORE), *command]
        process = psutil.Popen(pinned, cwd=ROOT, env=environment, stdout=log, stderr=log)
        try:
            deadline = time.monotonic() + 60
            while not _answers(port, path):
                if process.poll() is not None or time.monotonic() > deadline:
                    log.seek(0)
                    raise RuntimeError(f"{command[0]} did not start: {log.read().decode()}")
                time.sleep(0.01)
            yield process
        finally:
            process.terminate()
            process.wait(40)


def _answers(port: int, path: str) -> bool:
    with suppress(OSError), socket.create_connection(("127.0.0.1", port), timeout=30) as connection:
        if not path:
            return True
        connection.sendall(f"GET {path} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
        return connection.recv(100).startswith(b"HTTP/1.1 200")
    return False


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])
