"""Structured logs: a JSON object a line, or columns on a terminal. They hold no secret."""

import logging
import re
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import structlog

from core.text.secrets import REDACTED, redact

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_known: list[str] = []


class _Logger(structlog.WriteLogger):
    """Drops a line that cannot be written. A full disk or a closed pipe must not end the thread that logs."""

    def msg(self, message: str) -> None:
        with suppress(OSError):
            super().msg(message)

    log = debug = info = warn = warning = msg
    fatal = failure = err = error = critical = exception = msg


def hide(secrets: Sequence[str]) -> None:
    """Keep these out of every later line."""
    long_enough = [secret for secret in secrets if len(secret) >= 6]
    _known[:] = sorted({*_known, *long_enough}, key=len, reverse=True)  # longest first, since one may hold another


def scrubbed(value: Any) -> Any:
    """Without secrets, however deep they lie, and without characters that would steer a terminal."""
    if value is None or isinstance(value, int | float):
        return value
    if isinstance(value, dict):
        return {scrubbed(key): scrubbed(each) for key, each in value.items() if each is not None}
    if isinstance(value, list | tuple):
        return [scrubbed(each) for each in value]
    text = str(value)
    for secret in _known:
        text = text.replace(secret, REDACTED)
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], redact(text))


def _scrub(_: object, __: str, event: Any) -> Any:
    # Keys that start with an underscore are structlog's own.
    return {key: value if key[0] == "_" else scrubbed(value) for key, value in event.items() if value is not None}


def configure(secrets: Sequence[str], level: int = logging.INFO) -> None:
    hide(secrets)
    steps: list[Any] = [
        structlog.contextvars.merge_contextvars,
        structlog.processors.format_exc_info,
        _scrub,
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper("iso"),
    ]
    renderer: Any = structlog.processors.JSONRenderer(default=None)  # scrubbing leaves nothing but JSON's types
    if sys.stderr.isatty():
        renderer = structlog.dev.ConsoleRenderer(exception_formatter=structlog.dev.plain_traceback)
    logger = _Logger(sys.stderr)
    structlog.configure(
        [*steps, renderer],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=lambda *_: logger,
    )
    libraries = logging.StreamHandler()
    libraries.setFormatter(structlog.stdlib.ProcessorFormatter(renderer, foreign_pre_chain=steps))
    logging.basicConfig(level=logging.WARNING, handlers=[libraries], force=True)
