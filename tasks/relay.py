"""The relay publishes due jobs' ids. The sweeper keeps leases alive, and takes back those that ran out."""

import socket
import threading
import time
from collections.abc import Mapping
from uuid import uuid4

import structlog
from celery import Celery

from core.flows import periodic
from core.flows.snapshot_upkeep import SnapshotUpkeep
from core.store import clock, jobs, key_values, orders, scheduler
from core.store.database import Tx
from core.throttle import Throttle
from tasks.dispatcher import Dispatcher
from tasks.step import task_for

log = structlog.get_logger()

# All in seconds.
IDLE = 0.25  # how soon a retry that has come due, or a job that another process stored, is noticed
BREATH = 0.01  # the pause between two looks at the queue during a storm
AFTER_A_FAILURE = 1.0
SWEEP = 2.0
CHORES = 60.0
SECOND_LOOK = 10.0  # deliveries fail until the port is open, and GitHub lists them late

STORM = 5  # wake-ups in a row, each within a breath of the last look


class Relay:
    """Every process runs one. None is special: the database settles who publishes a job."""

    def __init__(
        self, dispatcher: Dispatcher, apps: Mapping[jobs.Lane, Celery], threads: Mapping[jobs.Lane, int]
    ) -> None:
        self.dispatcher = dispatcher
        self.services = dispatcher.services
        self.apps = apps
        self.turns = scheduler.Turns(self.services.policy.pace)
        self.heartbeat = f"worker:{socket.gethostname()}:{uuid4().hex[:8]}" if threads else None
        self.snapshots = SnapshotUpkeep(self.services)
        self.publishing = threading.Event()
        self._stopped = threading.Event()
        self._throttle = Throttle()

    def publish_forever(self) -> None:
        """Every delivery and every job's end wakes the relay. It looks at once, or in a storm once for many."""
        woken = self.services.work_waiting
        quick_wake_ups = 0
        while self.publishing.is_set():
            woken.clear()
            self._publish()
            if woken.wait(BREATH):
                quick_wake_ups += 1
            else:
                quick_wake_ups = 0
            if quick_wake_ups >= STORM:
                time.sleep(BREATH)
            woken.wait(IDLE)

    def _publish(self) -> None:
        try:
            for job in self.services.database.write(self.turns.take):
                self.apps[job.lane].send_task(task_for(job), (job.id,), ignore_result=True)
        except Exception as error:  # the database or the broker is away. What was taken is swept back.
            self._warn("relay_failed", error)
            time.sleep(AFTER_A_FAILURE)

    def sweep_forever(self) -> None:
        chores_due = 0.0
        extra_looks = 2  # after a start or an outage, missed deliveries are looked for at once, and once more
        while not self._stopped.is_set():
            try:
                self.dispatcher.renew_leases()
                self.services.database.write(self._sweep)
                if time.monotonic() >= chores_due:
                    self.services.database.write(periodic.offer, starting=extra_looks > 0)
                    extra_looks = max(0, extra_looks - 1)
                    chores_due = time.monotonic() + (SECOND_LOOK if extra_looks else CHORES)
                    self.services.wake_relay()
                self.snapshots.sweep()
            except Exception as error:  # without this thread, every lease would run out
                self._warn("sweep_failed", error)
                chores_due = 0.0
                extra_looks = 2
            self._stopped.wait(SWEEP)

    def stop_sweeping(self) -> None:
        self._stopped.set()

    def _sweep(self, tx: Tx) -> None:
        if taken_back := jobs.sweep(tx):
            log.info("swept", jobs=taken_back)
        if mended := clock.mend(tx, self.services.policy.pace):
            log.warning("clock_went_back", waits_mended=mended)
        if orders.offer_due(tx):
            self.services.wake_relay()
        self.services.watched_repositories = orders.watched_repositories(tx)
        if self.heartbeat:
            key_values.put(tx, self.heartbeat, True)
        # With no worker alive nothing is published, so ids do not pile up in the broker.
        workers = 1 if self.services.database.embedded else key_values.live_workers(tx)
        self.turns.share = scheduler.SHARE * workers

    def _warn(self, event: str, error: Exception) -> None:
        if self._throttle.allows((event, type(error))):
            log.warning(event, error=str(error))
