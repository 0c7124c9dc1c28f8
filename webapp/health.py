"""What a platform asks of a running process: is it alive, is it ready, and its figures."""

import time
from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any, get_args

from flask import Blueprint, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, Metric, generate_latest

from core.errors import StoreUnavailable
from core.store import approvals, jobs, key_values, reports, spend
from core.store.database import Tx
from webapp import proxies
from webapp.runtime import Runtime

ALIVE_PATH = "/healthz"
ALIVE = "ok"
READY_PATH = "/readyz"
READY_SECONDS = 5  # a server that takes longer to tell is not ready
_PRIVATE = (
    "Metrics are served only on a private network, and not through a proxy. "
    "To scrape from the proxy's own machine, have the proxy set X-Forwarded-For."
)


def blueprint(runtime: Runtime) -> Blueprint:
    pages = Blueprint("health", __name__)

    @pages.get(ALIVE_PATH)
    def alive() -> str:
        return ALIVE

    @pages.get(READY_PATH)
    def ready() -> tuple[str, int]:
        if runtime.services is None or runtime.node is None:
            return "The App is not set up yet.", 503
        if ended := runtime.node.ended_loops():
            return f"These have stopped: {', '.join(ended)}.", 503
        try:
            # A real write, since a full disk still answers reads.
            runtime.services.database.write(key_values.put, "ready", True)
        except StoreUnavailable:
            return "Work cannot be stored.", 503
        return "ok", 200

    @pages.get("/metrics")
    def metrics() -> Response:
        try:
            if proxies.may_be_public(runtime):
                return Response(_PRIVATE, 404)
            if runtime.services is None:
                return Response("The App is not set up yet.", 503)
            return runtime.services.database.read(_metrics)
        except StoreUnavailable:
            return Response("The database cannot be read.", 503)

    return pages


def _metrics(tx: Tx) -> Response:
    """All come from the database, so every web process gives those of the whole cluster."""
    found: list[Metric] = []

    def add(name: str, text: str, values: Mapping[Any, float], *labels: str) -> None:
        kind = "counter" if name.endswith("_total") else "gauge"
        found.append(Metric(f"countersign_{name.removesuffix('_total')}", text, kind))
        for key, value in values.items():
            found[-1].add_sample(f"countersign_{name}", dict(zip(labels, key.split(), strict=True)), value)

    backlog = reports.backlog(tx)
    now = time.time()
    states = ("pending", "queued", "running", "parked", "failed")
    sizes = {f"{state} {lane}": 0 for state in states for lane in jobs.LANES}
    sizes |= {f"{row.state} {row.lane}": row.size for row in backlog}
    waiting = [row for row in backlog if row.state in ("pending", "queued")]
    ages = {lane: max((now - row.created_at for row in waiting if row.lane == lane), default=0) for lane in jobs.LANES}
    decided = dict.fromkeys(get_args(approvals.State), 0) | reports.approvals_by_state(tx)

    add("jobs", "Jobs that are not done.", sizes, "state", "lane")
    add("queue_age_seconds", "Age of the oldest job that waits for a worker.", ages, "lane")
    add("workers", "Worker processes seen in the last 15 seconds.", {"": key_values.live_workers(tx)})
    add("decisions_total", "Proposed writes, by the gate's verdict.", reports.decisions(tx), "verdict")
    add("approvals", "Approvals, by state.", decided, "state")
    add("spend_dollars", "Estimated cost of models, in all.", {"": reports.spent(tx)})
    add("spend_today_dollars", "The same since midnight UTC.", {"": reports.spent(tx, spend.today())})
    if (quota := reports.lowest_quota(tx)) is not None:
        add("github_quota_remaining", "Calls left to the installation that has the fewest.", {"": quota})
    return Response(generate_latest(SimpleNamespace(collect=lambda: found)), content_type=CONTENT_TYPE_PLAIN_0_0_4)
