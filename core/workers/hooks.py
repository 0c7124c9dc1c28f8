"""Workers' lifecycle events, for operators' hooks."""

import queue
import threading
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import Literal

import structlog

from core.run import Run
from core.store.workers import Worker

Name = Literal["on_worker_start", "on_worker_update", "on_worker_finish", "on_worker_fail"]
BACKLOG = 1000  # events that one hook may fall behind before they are dropped

log = structlog.get_logger()


@dataclass(frozen=True)
class WorkerEvent:
    name: Name
    run_id: int
    repository: str
    worker: str
    detail: str


def emit(run: Run, name: Name, worker: Worker, detail: str = "") -> None:
    inboxes = _inboxes(name)
    if not inboxes:
        return
    if name == "on_worker_start" and detail and run.journal.record().sealed:
        detail = ""  # a model wrote it, and a hook may post it anywhere
    event = WorkerEvent(name, run.id, run.request.repository.name, worker.name, detail)
    for inbox in inboxes:
        with suppress(queue.Full):
            inbox.put_nowait(event)


@cache
def _inboxes(name: Name) -> list[queue.Queue[WorkerEvent]]:
    """Each hook is loaded and called on a thread of its own, so one that fails or hangs changes no outcome."""
    inboxes = []
    for point in entry_points(group="countersign.hooks", name=name):
        inbox: queue.Queue[WorkerEvent] = queue.Queue(BACKLOG)
        threading.Thread(target=_serve, args=(point, inbox), name=f"hook {point.value}", daemon=True).start()
        inboxes.append(inbox)
    return inboxes


def _serve(point: EntryPoint, inbox: queue.Queue[WorkerEvent]) -> None:
    while True:
        event = inbox.get()
        try:
            point.load()(event)
        except Exception as error:
            log.warning("hook_failed", hook=point.value, run=event.run_id, error=repr(error))
