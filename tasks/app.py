"""The Celery app. Each of its tasks takes a job's id; everything else is in the database."""

import threading
from uuid import uuid4

from celery import Celery

from core.store.jobs import Lane
from tasks import approvals, automations, broker, orders, requests, upkeep  # noqa: F401  (importing declares the tasks)
from tasks.dispatcher import Dispatcher


class LaneApp(Celery):  # type: ignore[misc]
    """One for each lane, since a Celery app has one set of queues to consume."""

    def __init__(self, lane: Lane, dispatcher: Dispatcher) -> None:
        super().__init__("countersign", set_as_current=False)
        self.lane = lane
        self.dispatcher = dispatcher


def make_app(broker_url: str | None, lane: Lane, dispatcher: Dispatcher) -> LaneApp:
    app = LaneApp(lane, dispatcher)
    app.conf.update(
        task_default_queue=f"countersign.{lane}",
        # Unlike `broker_url`, these two cannot be overruled by another program's CELERY_BROKER_URL.
        broker_read_url=broker_url or "memory://localhost",
        broker_write_url=broker_url or "memory://localhost",
        task_ignore_result=True,
        task_default_delivery_mode="transient",
        # The sweeper publishes again whatever is lost, so neither side needs to try hard.
        task_publish_retry=False,
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        broker_channel_error_retry=True,
        broker_heartbeat=0,
        worker_enable_remote_control=False,
        worker_hijack_root_logger=False,
        # The relay already limits what is in the broker, and a worker claims a job only when it has a free thread.
        worker_prefetch_multiplier=0,
    )
    if broker_url:
        broker.require_driver(broker_url)
        patience = {"max_retries": 0, "socket_connect_timeout": 3, "socket_timeout": 10, "socket_keepalive": True}
        app.conf.update(broker_transport_options=patience, broker_use_ssl=broker.tls_options(broker_url))
    else:
        arrived = threading.Event()
        app.conf.update(
            broker_transport="tasks.memory:Transport",
            broker_transport_options={"arrived": lambda: arrived},
            task_default_queue=f"countersign.{lane}.{uuid4().hex}",  # memory queues are shared by the whole process
        )
    app.finalize()
    return app
