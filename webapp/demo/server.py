"""The demo's `countersign serve`: a process of its own, which gets only the settings that the demo gives it."""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx

from core.errors import Problem
from core.settings import Settings
from core.store.connect import open_database
from core.store.database import Database
from sandbox import Sandbox

START_SECONDS = 90
# The server exits when its input ends, which happens when the demo does, even if that is killed.
_SERVE = """
import os, threading
from webapp.cli import main

def exit_with_the_demo():
    os.read(0, 1)
    os._exit(1)

threading.Thread(target=exit_with_the_demo, daemon=True).start()
main(["serve"])
"""
_POLICY = "pace: {per_second: 100, burst: 100}"  # the sandbox does not limit writes as GitHub does
# The starts of the names of other variables that would steer the server.
_FOREIGN = ("CELERY_", "PROMETHEUS_", "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY")


@contextmanager
def serving(hub: Sandbox, model_env: Mapping[str, str]) -> Iterator[Database]:
    """While this is open, the hub's webhooks go to the app. It gives the app's database."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    url = f"http://127.0.0.1:{port}"
    with TemporaryDirectory(prefix="countersign-demo-", ignore_cleanup_errors=True) as home:
        env = {
            name: value
            for name, value in os.environ.items()
            if name.lower() not in Settings.model_fields and not name.upper().startswith(_FOREIGN)
        }
        env |= hub.env() | {"COUNTERSIGN_HOME": home, "COUNTERSIGN_URL": url, "PORT": str(port), "HF_HUB_OFFLINE": "1"}
        policy = Path(home, "policy.yml")
        policy.write_text(_POLICY)
        env |= {"COUNTERSIGN_POLICY": str(policy), **model_env}
        log = Path(home, "log")
        with log.open("wb") as output:
            process = subprocess.Popen(
                [sys.executable, "-c", _SERVE],
                cwd=Path(__file__).parents[2],  # the code that runs the demo, whatever folder it was started in
                env=env,
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        with process:
            try:
                _await_ready(process, url)
                hub.webhook_url = f"{url}/webhook"
                hub.dashboard_url = f"{url}/runs"
                with closing(open_database(Settings(countersign_home=Path(home)))) as database:
                    yield database
            except TimeoutError as error:
                last = log.read_text(errors="replace").splitlines()[-8:]
                raise Problem("DEMO_FAILED", f"{error}\n", "\n".join(["The app's log ends:", *last])) from None
            finally:
                hub.webhook_url = None
                process.terminate()
                with suppress(subprocess.TimeoutExpired):
                    process.wait(10)


def _await_ready(process: "subprocess.Popen[bytes]", url: str) -> None:
    deadline = time.monotonic() + START_SECONDS
    with httpx.Client(trust_env=False) as client:
        while process.poll() is None and time.monotonic() < deadline:
            with suppress(httpx.TransportError):
                if client.get(f"{url}/readyz").is_success:
                    return
            time.sleep(0.05)
    raise TimeoutError("`countersign serve` did not start.")
