"""Runs the jobs of one request from the terminal. Each task is called on a thread of its own, with no broker."""

import json
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from core.actions.execute import UNKNOWN
from core.flows.terminal import RUN, personal_services
from core.services import Services
from core.settings import Settings
from core.store import actions, approvals, jobs, run_state, runs, scheduler, story
from core.store.database import Tx
from tasks.app import make_app
from tasks.dispatcher import Dispatcher
from tasks.step import task_for


class Session:
    """Only the session's own threads write to the database while work goes on, so Ctrl-C cuts no transaction short."""

    def __init__(self, services: Services) -> None:
        self.services = services
        self.database = services.database
        self.dispatcher = Dispatcher(services)
        self.apps = {lane: make_app(None, lane, self.dispatcher) for lane in jobs.LANES}

    def deal(self) -> None:
        turns = scheduler.Turns(self.services.policy.pace)
        while self.dispatcher.open:
            self.services.work_waiting.clear()
            self.dispatcher.renew_leases()
            for job in self.database.write(turns.take):
                task = self.apps[job.lane].tasks[task_for(job)]
                threading.Thread(target=task, args=(job.id,), daemon=True).start()
            self.services.work_waiting.wait(0.25)

    def story(self) -> story.Story | None:
        return self.database.read(lambda tx: story.load(tx, RUN) if runs.get(tx, RUN) else None)

    def unfinished(self) -> list[tuple[float, str | None]]:
        """For each job that has yet to end: how long it is put off, and after which error."""
        sql = "SELECT state, due_at, error FROM jobs WHERE state IN ('pending', 'queued', 'running')"
        rows = self.database.read(lambda tx: tx.all(sql))
        return [(row.due_at - time.time() if row.state == "pending" else 0, row.error) for row in rows]

    def errors(self) -> list[str]:
        """Why jobs were given up. A specialist's parent has already said so."""
        return [job.error for job in self.database.read(jobs.failed) if job.kind != "specialist"]

    def answer(self, approval: approvals.Approval, approve: bool) -> None:
        payload = json.dumps([approval.id, approve])
        self.services.enqueue(jobs.NewJob(f"answer:{approval.id}", "terminal_answer", payload, "urgent", run_id=RUN))

    def stop(self, reason: str) -> None:
        """Nothing more is sent. A write that is on its way may still record how it ended."""

        def cancel(tx: Tx) -> None:
            if runs.get(tx, RUN):
                run_state.cancel(tx, RUN, RUN, self.services.login, reason)
            else:
                jobs.sweep(tx, everything=True)  # without its lease, the job cannot open the run

        self.dispatcher.open = False
        self.database.write(cancel)

    def sending(self) -> list[actions.Action]:
        return [action for action in self.database.read(actions.of_run, RUN) if action.state == "sending"]

    def abandon(self) -> None:
        for action in self.sending():
            self.database.write(actions.end, RUN, action, "unknown", actions.Result.of(UNKNOWN))


@contextmanager
def session(settings: Settings, text: str, name: str, number: int | None, dry_run: bool) -> Iterator[Session]:
    """Start work on a request."""
    with personal_services(settings, text, name, number, dry_run) as services:
        opened = Session(services)
        dealer = threading.Thread(target=opened.deal, daemon=True)
        dealer.start()
        try:
            yield opened
        finally:
            opened.dispatcher.open = False
            services.work_waiting.set()
            dealer.join()
