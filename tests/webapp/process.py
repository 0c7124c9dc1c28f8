"""`countersign serve` as a real process."""

import json
import os
import re
import socket
import subprocess
import sys
import time
from contextlib import suppress

import httpx

from core.settings import Settings


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        return taken.getsockname()[1]


def until(condition, timeout=90):
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, "It did not happen."
        time.sleep(0.05)
    return value


def logged(server, event):
    lines = [json.loads(line) for line in server.log.read_text().splitlines() if line.startswith("{")]
    return [line for line in lines if line["event"] == event]


class Serve:
    def __init__(self, folder, env):
        settings = {"PORT": str(free_port()), "COUNTERSIGN_HOME": str(folder / "home"), **env}
        inherited = {name: value for name, value in os.environ.items() if name.lower() not in Settings.model_fields}
        self.url, self.log = f"http://127.0.0.1:{settings['PORT']}", folder / f"{time.monotonic_ns()}.log"
        with self.log.open("w") as log:
            command = [sys.executable, "-m", "webapp", "serve"]
            self.process = subprocess.Popen(command, env=inherited | settings, stdout=log, stderr=log)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    def answers(self):
        with suppress(httpx.TransportError):
            return httpx.get(f"{self.url}/healthz").status_code == 200
        return False

    def up(self):
        until(lambda: self.process.poll() is not None or self.answers())
        assert self.process.poll() is None, self.log.read_text()
        return self

    def ending(self):
        return self.process.wait(90), self.log.read_text()

    @property
    def setup_link(self):
        return re.search(r"http\S+/setup\?token=\S+", self.up().log.read_text())[0]
