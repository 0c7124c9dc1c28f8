"""One process's part in the work: a relay, a sweeper and, unless it only serves the web, Celery workers."""

import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from celery.concurrency.thread import TaskPool
from celery.worker import WorkController

from core.errors import StoreUnavailable
from core.services import Services
from core.store import jobs, key_values
from tasks.app import make_app
from tasks.dispatcher import Dispatcher
from tasks.relay import Relay

# A pool for each lane, so that model runs cannot delay a command, nor commands a click, nor strangers anyone.
THREADS: Mapping[jobs.Lane, int] = {"urgent": 12, "quick": 24, "slow": 16, "guest": 16}
DRAIN = 25.0  # seconds. Platforms commonly allow 30 after SIGTERM.


class _Pool(TaskPool):  # type: ignore[misc]
    """Celery's thread pool looks a task up in its thread's current app, and this process has one app for each lane."""

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.executor = ThreadPoolExecutor(self.limit, "job", initializer=self.app.set_current)


class Node:
    def __init__(self, services: Services, working: bool, threads: Mapping[jobs.Lane, int] = THREADS) -> None:
        self.services = services
        self.threads = threads if working else {}
        self.dispatcher = Dispatcher(services)
        self.apps = {lane: make_app(services.settings.broker_url, lane, self.dispatcher) for lane in jobs.LANES}
        self.relay = Relay(self.dispatcher, self.apps, self.threads)
        self.workers: list[Any] = []
        self.loops: list[threading.Thread] = []

    def start(self) -> None:
        for lane, count in self.threads.items():
            worker = WorkController(
                app=self.apps[lane],
                hostname=f"{lane}@%h",
                pool_cls=_Pool,
                concurrency=count,
                use_eventloop=False,  # Celery has one event loop for a process, and here are several workers
                without_gossip=True,
                without_mingle=True,
                without_heartbeat=True,
            )
            self.workers.append(worker)
            self.loops.append(_spawn(worker.start, f"celery {lane}"))
        self.relay.publishing.set()
        self.loops.append(_spawn(self.relay.publish_forever, "relay"))
        self.loops.append(_spawn(self.relay.sweep_forever, "sweeper"))

    def ended_loops(self) -> list[str]:
        """The names of the threads that should run until `stop`, and do not."""
        return [loop.name for loop in self.loops if not loop.is_alive()]

    def stop(self, patience: float = DRAIN) -> None:
        """Take no new job, and let running ones end. One that outlasts this is resumed by another process."""
        self.relay.publishing.clear()
        self.services.work_waiting.set()
        self.dispatcher.open = False
        deadline = time.monotonic() + patience
        while self.dispatcher.busy and time.monotonic() < deadline:
            time.sleep(0.02)
        self.relay.stop_sweeping()
        with suppress(StoreUnavailable):
            self.services.database.write(self.dispatcher.release)
            if self.relay.heartbeat:
                self.services.database.write(key_values.forget, self.relay.heartbeat)
        for worker in self.workers:
            _spawn(worker.stop, "celery stop")


def _spawn(target: Callable[[], object], name: str) -> threading.Thread:
    thread = threading.Thread(target=target, name=name, daemon=True)
    thread.start()
    return thread
