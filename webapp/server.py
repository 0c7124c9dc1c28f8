"""Running a process: the web app under granian, or a worker of a cluster."""

import gc
import os
import signal
import socket
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any

from core.settings import Settings, bad_setting

if TYPE_CHECKING:
    from webapp.runtime import Runtime

LAST_REQUESTS = 3.0  # seconds. With the jobs' drain it stays within the 30 that platforms allow.


def serve(settings: Settings) -> None:
    if settings.has_app:
        settings.require_app()
    address = _free_address(settings)
    with _starting():
        from granian import Granian
        from granian.constants import Interfaces, RuntimeModes

        from webapp.app import create_app

        runtime = _start(settings)
        app = create_app(runtime)

    class InThisProcess(Granian):  # type: ignore[misc, valid-type]
        """granian would supervise a child from a second interpreter and start a third, at 70 MB for the two."""

        def _serve(self, target: Any, loader: Any) -> None:
            self._init_shared_socket()
            self._spawn_worker(0, target, loader).inner.run()

    closed = threading.Event()
    ending = threading.Thread(target=_end_after_signal, args=(runtime, _signals(), closed), name="ending", daemon=True)
    ending.start()
    InThisProcess(
        "countersign",
        address=address,
        port=settings.port,
        interface=Interfaces.WSGI,
        websockets=False,
        runtime_mode=RuntimeModes.st,
        blocking_threads=16,
        backpressure=1024,
        log_enabled=False,
    ).serve(target_loader=lambda: app, wrap_loader=False)
    closed.set()
    ending.join()


def work(settings: Settings) -> None:
    if settings.broker_url is None:
        fix = "A worker is part of a cluster: set it and `DATABASE_URL`. Alone, `countersign serve` does its own work."
        raise bad_setting("BROKER_URL", "is not set", fix)
    stop = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stop.set())
    with _starting():
        runtime = _start(settings, working=True)
    stop.wait()
    _end(runtime)


@contextmanager
def _starting() -> Iterator[None]:
    with suppress(OSError):
        if sys.platform == "linux" and os.sched_getscheduler(0) == os.SCHED_OTHER:
            # A thread that wakes would only interrupt the running one, and then wait for its lock on the interpreter.
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
    gc.disable()  # what is loaded at the start stays for good, so collecting garbage among it only costs time
    try:
        yield
    finally:
        gc.freeze()
        gc.set_threshold(20_000)
        gc.enable()


def _start(settings: Settings, working: bool | None = None) -> "Runtime":
    import structlog

    from core import logs
    from webapp.runtime import Runtime

    logs.configure(settings.secrets())
    structlog.configure(cache_logger_on_first_use=True)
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


def _signals() -> int:
    """A pipe that hears of each signal, whoever handles it."""
    heard, told = os.pipe()
    os.set_blocking(told, False)
    signal.set_wakeup_fd(told)
    return heard


def _end_after_signal(runtime: "Runtime", signals: int, closed: threading.Event) -> None:
    """granian waits for its open requests without limit, so one stalled sender would keep the process for ever."""
    os.read(signals, 1)
    closed.wait(LAST_REQUESTS)
    _end(runtime)


def _end(runtime: "Runtime") -> None:
    runtime.stop()
    os._exit(0)  # threads that still wait for a model have lost their leases, and are not waited for


def _free_address(settings: Settings) -> str:
    """granian shares a port that is taken without a word, so look first."""
    try:
        family, _, _, _, address = socket.getaddrinfo(settings.host, settings.port, socket.AF_UNSPEC)[0]
        socket.create_server(address, family=family).close()
    except OSError as error:
        fault = f"and `HOST` give an address that cannot be used: {error.strerror}"
        raise bad_setting("PORT", fault, "Stop what listens there, or choose another.") from None
    return str(address[0])
