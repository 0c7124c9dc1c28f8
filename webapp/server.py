"""Running a process: the web app under uvicorn, or a worker of a cluster."""

import logging
import os
import signal
import socket
import threading

import structlog
import uvicorn

from core import logs
from core.settings import Settings, bad_setting
from core.throttle import Throttle
from tasks.node import DRAIN
from webapp import connections
from webapp.app import create_app
from webapp.front import Front
from webapp.runtime import Runtime

# Seconds before and after the jobs' drain. In all, that is within the 30 that platforms allow for stopping.
LAST_REQUESTS = 3
HANDING_BACK = 1.5  # of the unfinished jobs. If the database hangs, their leases run out instead.
_STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT)


def serve(settings: Settings) -> None:
    if settings.has_app:
        settings.require_app()
    listener = _listen(settings)
    settings = settings.model_copy(update={"port": listener.getsockname()[1]})  # for `PORT=0`, the system chose it
    runtime = Runtime(settings)
    server = _web_server(runtime)

    def stop(*_: object) -> None:
        """While uvicorn runs, it takes the signals itself: it closes the port and lets running requests finish."""
        if runtime.node is None and not server.started:
            os._exit(0)  # no work has begun, and the start may be waiting for GitHub or the database
        server.should_exit = True

    for number in _STOP_SIGNALS:
        signal.signal(number, stop)
    _start(runtime)
    server.run([listener])
    if server.force_exit:  # a second Ctrl-C, while it was still closing the port
        os._exit(128 + signal.SIGINT)
    _end(runtime)


def _web_server(runtime: Runtime) -> uvicorn.Server:
    app = create_app(runtime)
    for name in (app.name, "uvicorn.error"):
        logging.getLogger(name).addFilter(Throttle())
    most = connections.most_that_fit()
    config = uvicorn.Config(
        Front(app, runtime, most_waiting=most),
        http=connections.limited(most),
        ws="none",
        lifespan="off",
        timeout_keep_alive=connections.IDLE_SECONDS,
        limit_connection_max_age=connections.REUSE_SECONDS,
        timeout_graceful_shutdown=LAST_REQUESTS,
        proxy_headers=False,  # `/metrics` has to see them, and the real peer
        server_header=False,
        log_config=None,
        log_level="error",  # it warns of each malformed request, and anyone can send those
        access_log=False,
    )
    return uvicorn.Server(config)


def work(settings: Settings) -> None:
    if settings.broker_url is None:
        fix = "A worker is part of a cluster: set it and `DATABASE_URL`. Alone, `countersign serve` does its own work."
        raise bad_setting("BROKER_URL", "is not set", fix)
    if not settings.has_app:
        fix = "Finish the set-up that `countersign serve` offers, and give this worker the App's settings."
        raise bad_setting("GITHUB_APP_ID", "is not set", fix)
    stop = threading.Event()
    for number in _STOP_SIGNALS:
        signal.signal(number, lambda *_: stop.set())
    runtime = Runtime(settings)
    _start(runtime, working=True)
    stop.wait()
    _end(runtime)


def _start(runtime: Runtime, working: bool | None = None) -> None:
    settings = runtime.settings
    logs.configure(settings.secrets())
    structlog.configure(cache_logger_on_first_use=True)
    if not (working or settings.has_app):
        runtime.await_setup()
        link = f"{settings.countersign_url or _local_address(settings)}/setup?token={runtime.setup_token}"
        print(f"Countersign has no GitHub App yet. To create one, open\n\n    {link}\n", flush=True)
        return
    runtime.start(settings, working)
    assert runtime.services is not None
    address = None if working else _address(settings.host, settings.port)
    structlog.get_logger().info("ready", handle=f"@{runtime.services.identity.slug}", listening=address)


def _end(runtime: Runtime) -> None:
    log = structlog.get_logger()
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # a second Ctrl-C ends it at once, which loses no more than a crash
    log.info("draining", at_most_seconds=DRAIN)
    stopping = threading.Thread(target=runtime.stop, name="stopping", daemon=True)
    stopping.start()
    stopping.join(DRAIN + HANDING_BACK)
    log.info("stopped", cut_jobs_short=runtime.node is not None and runtime.node.dispatcher.busy)
    os._exit(0)  # threads that still wait for a model have lost their leases, and are not waited for


def _listen(settings: Settings) -> socket.socket:
    """The port opens before the rest starts, so a delivery that comes meanwhile waits and is not refused."""
    try:
        family, _, _, _, address = socket.getaddrinfo(settings.host, settings.port, type=socket.SOCK_STREAM)[0]
        both_families = family == socket.AF_INET6 and socket.has_dualstack_ipv6()
        return socket.create_server(address, family=family, dualstack_ipv6=both_families)
    except socket.gaierror as error:
        raise bad_setting("HOST", f"cannot be looked up: {error.strerror}", "Try `127.0.0.1` or `0.0.0.0`.") from None
    except OSError as error:
        fault = f"and `HOST` give an address that cannot be used: {error.strerror}"
        raise bad_setting("PORT", fault, "Stop what listens there, or choose another.") from None


def _local_address(settings: Settings) -> str:
    host = "localhost" if settings.host in ("0.0.0.0", "::") else settings.host
    return f"http://{_address(host, settings.port)}"


def _address(host: str, port: int) -> str:
    is_ipv6 = ":" in host
    return f"[{host}]:{port}" if is_ipv6 else f"{host}:{port}"
