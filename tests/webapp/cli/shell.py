"""Two ways to run a command: in this process, which is quick, and as a process of its own on a pseudo-terminal."""

import logging
import os
import pty
import select
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import structlog
from click.testing import CliRunner

from core.settings import Settings
from webapp.cli import main

ROOT = Path(__file__).parents[3]


def _unset():
    return dict.fromkeys([*map(str.upper, Settings.model_fields), "FORCE_COLOR", "TTY_COMPATIBLE", "COLUMNS"])


def _homeless(tmp_path, env):
    return {"COUNTERSIGN_HOME": str(tmp_path / "unused")} | dict(env)


def countersign(env, *words, typed=None):
    """With these settings and no others."""
    logs, handlers, on_term = structlog.get_config(), logging.root.handlers[:], signal.getsignal(signal.SIGTERM)
    try:
        return CliRunner().invoke(main, [*map(str, words)], typed, _unset() | env, catch_exceptions=False)
    finally:
        structlog.configure(**logs)
        logging.root.handlers[:] = handlers
        signal.signal(signal.SIGTERM, on_term)


def run(tmp_path, *words, env=(), input=None):
    """For a command that needs no deployment."""
    return countersign(_homeless(tmp_path, env), *words, typed=input)


class Terminal:
    def __init__(self, tmp_path, *words, env=()):
        plain = {"TERM": "xterm", "NO_COLOR": "1", "TMPDIR": str(tmp_path)}
        env = os.environ | _unset() | plain | _homeless(tmp_path, env)
        self.screen = ""
        signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it, and so would the child
        self.keyboard, device = pty.openpty()
        self.process = subprocess.Popen(
            [sys.executable, "-m", "webapp", *map(str, words)],
            cwd=ROOT,
            env={name: value for name, value in env.items() if value is not None},
            stdin=device,
            stdout=device,
            stderr=device,
        )
        os.close(device)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self.keyboard)

    def type(self, text):
        os.write(self.keyboard, text.encode())

    def interrupt(self):
        self.process.send_signal(signal.SIGINT)

    def expect(self, text):
        assert self._read(lambda: text in self.screen), f"No {text!r} in:\n{self.screen}"

    def status(self):
        self._read(lambda: False)
        return self.process.wait(30)

    def _read(self, enough):
        deadline = time.monotonic() + 180
        with suppress(OSError):  # the process has ended
            while not enough() and time.monotonic() < deadline:
                if select.select([self.keyboard], [], [], 1)[0]:
                    if not (data := os.read(self.keyboard, 65536)):
                        break
                    self.screen += data.decode(errors="replace")
        return enough()
