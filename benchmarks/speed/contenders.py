"""Starting Countersign and its peers, each pinned to one core with all that it needs."""

import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from sandbox import Sandbox

PEERS = Path(__file__).parents[1] / "peers"
SERVER_CORE, DRIVER_CORE = sorted(os.sched_getaffinity(0))[:2]


@dataclass
class Contender:
    name: str
    port: int
    processes: list[psutil.Process]
    ready_after: float

    def _all(self) -> list[psutil.Process]:
        return [each for parent in self.processes for each in (parent, *parent.children(recursive=True))]

    def cpu_seconds(self) -> float:
        return sum(sum(process.cpu_times()[:2]) for process in self._all())

    def megabytes(self) -> float:
        """Resident memory, added up over its processes, so that shared pages count twice."""
        return sum(process.memory_info().rss for process in self._all()) / 1e6


def install_peers() -> None:
    if not (PEERS / "node_modules").exists():
        subprocess.run(["npm", "install", "--no-package-lock", "--silent"], cwd=PEERS, check=True)


@contextmanager
def countersign(hub: Sandbox, accounts: list[str], env: Mapping[str, str] = {}) -> Iterator[Contender]:
    """As shipped, with its log on. Only the pacing of writes is off, as it is for the peers."""
    with tempfile.TemporaryDirectory() as home:
        policy = Path(home, "policy.yml")
        policy.write_text(json.dumps({"accounts": accounts, "pace": {"per_second": 100_000, "burst": 1000}}))
        settings = {**hub.env(), "COUNTERSIGN_HOME": home, "COUNTERSIGN_POLICY": str(policy), **env}
        port, began = _free_port(), time.monotonic()
        with _process([sys.executable, "-m", "webapp", "serve"], port, settings, "/readyz") as process:
            yield Contender("Countersign", port, [process], time.monotonic() - began)


@contextmanager
def probot(hub: Sandbox, durable: bool, env: Mapping[str, str] = {}) -> Iterator[Contender]:
    env, processes = {**hub.env(), "NODE_ENV": "production", **env}, []
    with ExitStack() as stack:
        if durable:
            folder, port = stack.enter_context(tempfile.TemporaryDirectory()), _free_port()
            options = f"--bind 127.0.0.1 --port {port} --appendonly yes --appendfsync always".split()
            processes.append(stack.enter_context(_process(["redis-server", *options, "--dir", folder], port, {})))
            env["REDIS_PORT"] = str(port)
        port, began = _free_port(), time.monotonic()
        processes.append(stack.enter_context(_process(["node", str(PEERS / "bot.js")], port, env, "/ping")))
        yield Contender("Probot + BullMQ" if durable else "Probot", port, processes, time.monotonic() - began)


@contextmanager
def _process(command: list[str], port: int, env: Mapping[str, str], path: str = "") -> Iterator[psutil.Process]:
    with tempfile.TemporaryFile() as log:
        environment = {"PATH": os.environ["PATH"], "HOME": os.environ["HOME"], "PORT": str(port), **env}
        process = psutil.Popen(["taskset", "-c", str(SERVER_CORE), *command], env=environment, stdout=log, stderr=log)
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
