"""Periodic jobs. Every process tries to add them. A job's key names its period, so only one is stored for each."""

import json
import time

from core.services import Services
from core.store import approvals, deleted_comments, jobs, key_values, pacing, removals, retention
from core.store.database import Tx
from core.store.jobs import Job, NewJob

PERIODS = {"catch_up": 300, "tidy": 600, "clock": 600}  # the kinds of job that recur, and the seconds between them
KEEP_PAYLOADS = 8 * 24 * 3600  # longer than GitHub offers redelivery, since their keys stop repeats
_PRUNED_AT_ONCE = 2000
_KEEP_HEARTBEATS = 3600  # seconds


def offer(tx: Tx, starting: bool) -> None:
    """Add the periodic jobs that are due, and one for each approval that has expired."""
    now = time.time()
    if starting and key_values.get(tx, "born") is None:
        key_values.put(tx, "born", now)  # when this database was first used
    for kind, seconds in PERIODS.items():
        # A process that is starting runs them at once, under a key that no period has.
        period = now if starting else int(now // seconds)
        jobs.add(tx, NewJob(f"{kind}:{period}", kind))
    for short_id, run_id, installation in approvals.overdue(tx):
        payload = json.dumps({"approval": short_id})
        jobs.add(tx, NewJob(f"expiry:{short_id}", "expiry", payload, "quick", installation, run_id=run_id))


def tidy(services: Services, job: Job) -> None:
    """Prune payloads, conversations and copies of threads. Runs, actions, approvals and the trace stay."""
    before = time.time() - KEEP_PAYLOADS
    # Each batch is a transaction of its own, so that other writes get their turn.
    while services.database.write(jobs.prune, before, _PRUNED_AT_ONCE) == _PRUNED_AT_ONCE:
        pass
    while services.database.write(retention.prune_old_runs, before):
        pass
    services.database.write(pacing.prune)
    services.database.write(removals.prune, before)
    services.database.write(deleted_comments.prune, before)
    services.database.write(key_values.prune, "worker:", time.time() - _KEEP_HEARTBEATS)
    services.database.write(key_values.prune, "recovered:", before)
    services.database.write(key_values.prune, "labelled:", before)
