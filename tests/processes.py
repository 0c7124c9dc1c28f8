"""Real `countersign serve` and `countersign worker` processes."""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from tests.servers import HOST, free_port

ROOT = Path(__file__).parent.parent


class Process:
    """It keeps its port and its log from one start to the next."""

    def __init__(self, command, env, folder, module="webapp"):
        self.command, self.module, self.port = command, module, free_port()
        self.env = {"PATH": os.environ["PATH"], **env, "PORT": str(self.port)}
        self.url, self.log = f"http://{HOST}:{self.port}", folder / f"{command}-{self.port}.log"

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()

    def start(self):
        with self.log.open("a") as log:
            self._logged = log.tell()
            command = [sys.executable, "-m", self.module, self.command]
            self.process = subprocess.Popen(
                command, env=self.env, cwd=ROOT, stdout=log, stderr=log, start_new_session=True
            )

    def wait_until_ready(self):
        """A start can fail on an injected fault. Then it starts again, as under a supervisor."""
        deadline = time.monotonic() + 120
        while not self._ready():
            assert time.monotonic() < deadline, self.log.read_text()
            if self.process.poll() is not None:
                self.start()
            time.sleep(0.05)

    def _ready(self):
        if b'"ready"' not in self.log.read_bytes()[self._logged :]:
            return False
        with socket.socket() as probe:
            return self.command == "worker" or probe.connect_ex((HOST, self.port)) == 0

    def signal(self, number):
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, number)

    def kill(self):
        self.signal(signal.SIGKILL)
        self.process.wait()
