"""A real `countersign serve` with the sandbox and a scripted model, and a stopwatch for what it is asked."""

import os
import sqlite3
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import httpx

from benchmarks.cost.tasks import ANSWER
from benchmarks.speed.contenders import Contender, countersign
from benchmarks.speed.measures import Row
from sandbox import Sandbox
from tests.fake_model import FakeModel
from tests.harness import replies

PATIENCE = 300


@dataclass
class Rig:
    hub: Sandbox
    model: FakeModel
    app: Contender
    env: dict[str, str]
    database: sqlite3.Connection
    found: dict[tuple[str, str], list[float]] = field(default_factory=dict)
    busy: int = -1  # an installation whose jobs nobody waits for

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.app.port}"

    def rows(self) -> list[Row]:
        """What was noted several times counts by its median."""
        return [(what, self.app.name, median(values), unit) for (what, unit), values in self.found.items()]

    def note(self, what: str, value: float, unit: str) -> None:
        self.found.setdefault((what, unit), []).append(value)

    def value(self, query: str, *values: object) -> Any:
        return self.database.execute(query, values).fetchone()[0]

    def settle(self) -> None:
        left = """SELECT EXISTS (SELECT 1 FROM jobs WHERE state IN ('pending', 'queued', 'running', 'parked')
        AND lane IN ('urgent', 'quick', 'slow', 'guest') AND installation {} ?)"""
        deadline = time.monotonic() + PATIENCE
        while self.value(f"{left.format('<')} OR {left.format('>').removeprefix('SELECT')}", self.busy, self.busy):
            require(time.monotonic() < deadline, "The work did not end")
            time.sleep(0.002)
        require(not self.value("SELECT count(*) FROM jobs WHERE state = 'failed'"), "A job failed")

    def timed(self, what: str, act: Callable[[], object], happened: Callable[[], object]) -> None:
        """Until no job is left, with the sandbox's own time. The calls are those that count against a quota."""
        self.hub.drain()
        self.settle()
        self.hub.calls.clear()
        began = time.perf_counter()
        act()
        self.settle()
        self.note(what, (time.perf_counter() - began) * 1000, "ms")
        require(happened(), f"{what} did not happen")
        if self.busy < 0 and (calls := sum(not call.path.startswith("/app") for call in self.hub.calls)):
            self.note(what, calls, "GitHub calls")

    def ask(self, what: str, thread: Any, text: str, happened: Callable[[], object] | str) -> None:
        """A string stands for words that a new reply must hold."""
        before = len(replies(thread))

        def answered() -> object:
            return happened() if callable(happened) else any(happened in each for each in replies(thread)[before:])

        try:
            self.timed(what, lambda: self.hub.maintainer.comment(thread, f"@countersign {text}"), answered)
        except RuntimeError as error:
            error.add_note(f"The replies: {replies(thread)[before:]}")
            raise

    def question(self, what: str, thread: Any, text: str, preset: str, sign: str) -> None:
        """The model answers at once, if what it was given holds the sign."""
        self.model.script = lambda messages, _: ANSWER if sign in str(messages) else "I was not told."
        self.model.judge = lambda state, key: {preset: 0.9}.get(key)
        self.ask(what, thread, text, ANSWER)

    def approve(self, what: str, repo: Any, happened: Callable[[], object]) -> None:
        self.timed(what, lambda: self.hub.maintainer.click(repo.check_runs[-1], "approve"), happened)

    def page(self, what: str, client: httpx.Client, path: str, sign: str) -> None:
        pages: list[httpx.Response] = []
        for _ in range(3):
            self.timed(what, lambda: pages.append(client.get(path)), lambda: sign in pages[-1].raise_for_status().text)

    def shell(self, what: str, arguments: Sequence[object], sign: str, **env: str) -> None:
        command = [sys.executable, "-m", "webapp", *map(str, arguments)]
        environment = {name: os.environ[name] for name in ("PATH", "HOME")} | self.env | env
        began = time.perf_counter()
        ended = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=PATIENCE)
        self.note(what, (time.perf_counter() - began) * 1000, "ms")
        require(ended.returncode == 0 and sign in ended.stdout, f"{what} printed: {ended.stdout}{ended.stderr}")

    @contextmanager
    def unseen(self) -> Iterator[None]:
        """For setting a scene: no webhook is sent."""
        self.hub.drain()
        url, self.hub.webhook_url = self.hub.webhook_url, None
        yield
        self.hub.webhook_url = url

    @contextmanager
    def weighed(self, what: str) -> Iterator[None]:
        """How far the server's memory rises, sampled every 10 ms."""
        samples, ended = [self.app.megabytes()], threading.Event()

        def sample() -> None:
            while not ended.wait(0.01):
                samples.append(self.app.megabytes())

        threading.Thread(target=sample, daemon=True).start()
        try:
            yield
        finally:
            ended.set()
        self.note(what, max(samples) - samples[0], "MB more at its peak")


def require(condition: object, otherwise: str) -> None:
    if not condition:
        raise RuntimeError(otherwise)


@contextmanager
def serving(accounts: Sequence[str] = ()) -> Iterator[Rig]:
    with Sandbox() as hub, FakeModel() as model, TemporaryDirectory() as home:
        hub.rate_limit = 10**9
        env = hub.env() | model.env() | model.evaluator_env() | {"COUNTERSIGN_HOME": home}
        with (
            countersign(hub, [*accounts], env) as app,
            closing(sqlite3.connect(f"{home}/countersign.db", timeout=30, isolation_level=None)) as database,
        ):
            rig = Rig(hub, model, app, env, database)
            hub.webhook_url = f"{rig.url}/webhook"
            rig.settle()
            yield rig
