"""Running a process: the web app under granian, or a worker of a cluster."""

import multiprocessing
import os
import signal
import socket
import sys
import threading
from typing import TYPE_CHECKING, Any

from core.errors import Problem
from core.settings import Settings, bad_setting, load_settings

if TYPE_CHECKING:
    from webapp.runtime import Runtime


def serve(settings: Settings) -> None:
    """granian's parent process only supervises. The app, and when embedded the workers, are in its one child."""
    from granian import Granian
    from granian.constants import Interfaces

    if settings.has_app:
        settings.require_app()
    Granian(
        "countersign",
        address=_free_address(settings),
        port=settings.port,
        interface=Interfaces.WSGI,
        websockets=False,
        blocking_threads=8,
        backpressure=1024,
        workers_kill_timeout=30,
        log_enabled=False,
    ).serve(spawn_target=_child)


def work(settings: Settings) -> None:
    if settings.broker_url is None:
        fix = "A worker is part of a cluster: set it and `DATABASE_URL`. Alone, `countersign serve` does its own work."
        raise bad_setting("BROKER_URL", "is not set", fix)
    stop = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stop.set())
    runtime = _start(settings, working=True)
    stop.wait()
    _end(runtime)


def _child(worker_id: int, name: str, _loader: object, *rest: Any) -> None:
    """granian's own worker, with the app's start before it and the drain after it. It has no hook for the second."""
    from granian import Granian

    from webapp.app import create_app

    threading.Thread(target=_follow_parent, name="parent watch", daemon=True).start()
    try:
        runtime = _start(load_settings())
    except Problem as problem:
        sys.exit(f"Error: {problem}")
    Granian._spawn_wsgi_worker(worker_id, name, lambda: create_app(runtime), *rest)
    _end(runtime)


def _start(settings: Settings, working: bool | None = None) -> "Runtime":
    import structlog

    from core import logs
    from webapp.runtime import Runtime

    logs.configure(settings.secrets())
    runtime = Runtime(settings)
    if not (working or settings.has_app):
        runtime.await_setup()
        link = f"{settings.countersign_url or _local_address(settings)}/setup?token={runtime.setup_token}"
        print(f"Countersign has no GitHub App yet. To create one, open\n\n    {link}\n", flush=True)
        return runtime
    runtime.start(settings, working)
    assert runtime.services is not None
    address = None if working else f"{settings.host}:{settings.port}"
    structlog.get_logger().info("ready", handle=f"@{runtime.services.identity.slug}", listening=address)
    return runtime


def _local_address(settings: Settings) -> str:
    host = "localhost" if settings.host in ("0.0.0.0", "::") else settings.host
    return f"http://{f'[{host}]' if ':' in host else host}:{settings.port}"


def _end(runtime: "Runtime") -> None:
    runtime.stop()
    os._exit(0)  # threads that still wait for a model have lost their leases, and are not waited for


def _follow_parent() -> None:
    """A child that outlived a killed parent would hold the port and the database."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _free_address(settings: Settings) -> str:
    """granian shares a port that is taken without a word, so look first."""
    try:
        family, _, _, _, address = socket.getaddrinfo(settings.host, settings.port, socket.AF_UNSPEC)[0]
        socket.create_server(address, family=family).close()
    except OSError as error:
        fault = f"and `HOST` give an address that cannot be used: {error.strerror}"
        raise bad_setting("PORT", fault, "Stop what listens there, or choose another.") from None
    return str(address[0])
