"""The relay publishes due jobs' ids. The sweeper keeps leases alive, and takes back those that ran out."""

import socket
import threading
import time
from collections.abc import Mapping
from uuid import uuid4

import structlog
from celery import Celery

from core.inbox import chores
from core.inbox.dispatch import Dispatcher
from core.store import facts, jobs, queue
from core.store.database import Tx
from tasks.app import TASK

log = structlog.get_logger()

IDLE = 0.25  # how soon a retry that has come due, or a job that another process stored, is noticed
BREATH = 0.015
SWEEP = 2.0
CHORES = 60.0
SECOND_LOOK = 10.0  # deliveries fail until the port is open, and GitHub lists them late


class Relay:
    """Every process runs one. None is special: the database settles who publishes a job."""

    def __init__(
        self, dispatcher: Dispatcher, apps: Mapping[jobs.Lane, Celery], threads: Mapping[jobs.Lane, int]
    ) -> None:
        self.dispatcher, self.services, self.apps = dispatcher, dispatcher.services, apps
        self.turns = queue.Turns(self.services.policy.pace, threads if dispatcher.goes_on else None)
        self.heartbeat = f"worker:{socket.gethostname()}:{uuid4().hex[:8]}" if threads else None
        self.publishing = threading.Event()
        self._stopped = threading.Event()

    def publish_forever(self) -> None:
        waiting, hurried = self.services.work_waiting, 0
        while self.publishing.is_set():
            waiting.clear()
            try:
                for job_id, lane in self.services.database.write(self.turns.take):
                    self.apps[lane].send_task(TASK, (job_id,), ignore_result=True)
            except Exception as error:  # the database or the broker is away. What was taken is swept back.
                log.warning("relay_failed", error=str(error))
                time.sleep(1)
            # Every delivery and every ending wakes the relay. In a storm, it looks once for many of them.
            hurried = hurried + 1 if waiting.wait(BREATH) else 0
            if hurried > 4:
                time.sleep(BREATH)
            waiting.wait(IDLE)

    def sweep_forever(self) -> None:
        due, looks = 0.0, 2  # after a start or an outage, missed deliveries are looked for at once, and once more
        while not self._stopped.is_set():
            try:
                self.dispatcher.renew_leases()
                self.services.database.write(self._sweep)
                if time.monotonic() >= due:
                    self.services.database.write(chores.offer, starting=looks > 0)
                    looks = max(0, looks - 1)
                    due = time.monotonic() + (SECOND_LOOK if looks else CHORES)
                    self.services.work_waiting.set()
            except Exception as error:  # without this thread, every lease would run out
                log.warning("sweep_failed", error=str(error))
                due, looks = 0.0, 2
            self._stopped.wait(SWEEP)

    def stop_sweeping(self) -> None:
        self._stopped.set()

    def _sweep(self, tx: Tx) -> None:
        if taken_back := jobs.sweep(tx):
            log.info("swept", jobs=taken_back)
        if self.heartbeat:
            facts.put(tx, self.heartbeat, True)
        # With no worker alive nothing is published, so ids do not pile up in the broker.
        self.turns.share = queue.SHARE * (1 if self.services.database.embedded else facts.live_workers(tx))
