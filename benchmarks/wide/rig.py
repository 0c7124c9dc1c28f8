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
from benchmarks.rows import Row, require
from benchmarks.speed.contenders import PATIENCE, ROOT, Contender, countersign
from sandbox import Sandbox
from tests.fake_model import FakeModel
from tests.harness import replies

CONFIG = ".github/countersign.yml"


@dataclass
class Rig:
    hub: Sandbox
    model: FakeModel
    app: Contender
    env: dict[str, str]
    database: sqlite3.Connection
    quick: bool
    found: dict[tuple[str, str], list[float]] = field(default_factory=dict)
    _settled_to: int = 0  # no job up to this id is waited for
    _has_backlog: bool = False

    @property
    def rounds(self) -> int:
        return 1 if self.quick else 3

    def size(self, full: int) -> int:
        return full // 50 if self.quick else full

    def rows(self) -> list[Row]:
        """What was noted several times counts by its median."""
        return [Row(what, self.app.name, median(values), unit) for (what, unit), values in self.found.items()]

    def note(self, what: str, value: float, unit: str) -> None:
        self.found.setdefault((what, unit), []).append(value)

    def value(self, query: str, *values: object) -> Any:
        return self.database.execute(query, values).fetchone()[0]

    def settle(self) -> None:
        """Until no job is left. It reads the database, since asking `/metrics` this often would slow the server."""
        deadline = time.monotonic() + PATIENCE
        unfinished = "SELECT EXISTS (SELECT 1 FROM jobs WHERE id > ? AND state NOT IN ('done', 'failed'))"
        newest = self._newest_job()
        while self.value(unfinished, self._settled_to):
            require(time.monotonic() < deadline, "The work did not end")
            time.sleep(0.002)
        self._settled_to = newest
        failure = self.database.execute("SELECT error FROM jobs WHERE state = 'failed'").fetchone()
        require(failure is None, f"A job failed: {failure}")

    def _newest_job(self) -> int:
        return int(self.value("SELECT coalesce(max(id), 0) FROM jobs"))

    def calls_against_quota(self) -> int:
        return sum(not call.path.startswith("/app") for call in self.hub.calls)

    def timed(self, what: str, act: Callable[[], object], happened: Callable[[], object]) -> None:
        """Until no job is left, with the sandbox's own time."""
        self.hub.drain()
        self.settle()
        self.hub.calls.clear()
        cpu_before = self.app.cpu_seconds()
        began = time.perf_counter()
        act()
        self.settle()
        self.note(what, (time.perf_counter() - began) * 1000, "ms")
        self.note(what, (self.app.cpu_seconds() - cpu_before) * 1000, "ms of CPU")
        require(happened(), f"{what} did not happen")
        calls = self.calls_against_quota()
        if calls and not self._has_backlog:
            self.note(what, calls, "GitHub calls")

    def ask(self, what: str, thread: Any, text: str, happened: Callable[[], object] | str) -> None:
        """A string stands for words that a new reply must hold."""
        before = len(replies(thread))

        def answered() -> object:
            if callable(happened):
                return happened()
            return any(happened in each for each in replies(thread)[before:])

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
        ended = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True, timeout=PATIENCE)
        self.note(what, (time.perf_counter() - began) * 1000, "ms")
        require(ended.returncode == 0 and sign in ended.stdout, f"{what} printed: {ended.stdout}{ended.stderr}")

    def configured(self, name: str, config: str) -> Any:
        """A new repository, whose config the app has heard of."""
        with self.unseen():
            repo = self.hub.add_repo(name)
        self.hub.maintainer.push(repo, {CONFIG: config})
        self.hub.drain()
        self.settle()
        return repo

    @contextmanager
    def unseen(self) -> Iterator[None]:
        """For setting a scene: no webhook is sent."""
        self.hub.drain()
        url = self.hub.webhook_url
        self.hub.webhook_url = None
        yield
        self.hub.webhook_url = url

    @contextmanager
    def unnoted(self) -> Iterator[None]:
        """For requests that only prepare a measure."""
        kept = self.found
        self.found = {}
        yield
        self.found = kept

    @contextmanager
    def beside_a_backlog(self) -> Iterator[None]:
        """The jobs so far are not waited for. Their calls mix with those of what is timed, so none are counted."""
        self._settled_to = self._newest_job()
        self._has_backlog = True
        yield
        self._has_backlog = False

    @contextmanager
    def weighed(self, what: str) -> Iterator[None]:
        """How far the server's memory rises, sampled every 10 ms."""
        samples = [self.app.megabytes()]
        ended = threading.Event()

        def sample() -> None:
            while not ended.wait(0.01):
                samples.append(self.app.megabytes())

        threading.Thread(target=sample, daemon=True).start()
        try:
            yield
        finally:
            ended.set()
        self.note(what, max(samples) - samples[0], "MB more at its peak")


@contextmanager
def serving(quick: bool, accounts: Sequence[str] = (), with_model: bool = True) -> Iterator[Rig]:
    with Sandbox() as hub, FakeModel() as model, TemporaryDirectory() as home:
        hub.rate_limit = 10**9
        env = hub.env() | {"COUNTERSIGN_HOME": home}
        if with_model:
            env |= model.env() | model.evaluator_env()
        with (
            countersign(hub, accounts, env) as app,
            closing(sqlite3.connect(f"{home}/countersign.db", timeout=30, isolation_level=None)) as database,
        ):
            rig = Rig(hub, model, app, env, database, quick)
            hub.webhook_url = f"{app.url}/webhook"
            rig.settle()
            yield rig
