"""Structured logs: a JSON object a line, or columns on a terminal. They hold no secret."""

import logging
import sys
from collections.abc import Sequence
from typing import Any

import structlog

from core.text.secrets import REDACTED, redact


def configure(secrets: Sequence[str], level: int = logging.INFO) -> None:
    known = [secret for secret in secrets if len(secret) >= 6]

    def scrub(_: object, __: str, event: Any) -> Any:
        for key, value in event.items():
            if isinstance(value, str):
                for secret in known:
                    value = value.replace(secret, REDACTED)
                event[key] = redact(value)
        return {key: value for key, value in event.items() if value is not None}

    steps: list[Any] = [
        structlog.contextvars.merge_contextvars,
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper("iso"),
        structlog.processors.format_exc_info,
        scrub,
    ]
    renderer: Any = structlog.processors.JSONRenderer()
    if sys.stderr.isatty():
        renderer = structlog.dev.ConsoleRenderer(exception_formatter=structlog.dev.plain_traceback)
    structlog.configure(
        [*steps, renderer],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=structlog.WriteLoggerFactory(sys.stderr),
    )
    libraries = logging.StreamHandler()
    libraries.setFormatter(structlog.stdlib.ProcessorFormatter(renderer, foreign_pre_chain=steps))
    logging.basicConfig(level=logging.WARNING, handlers=[libraries], force=True)
