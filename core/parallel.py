"""Calls that do not depend on each other, to GitHub or an evaluator, made at the same time."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextvars import copy_context
from typing import Any

_pool = ThreadPoolExecutor(64, thread_name_prefix="parallel")


def parallel(*calls: Callable[[], Any]) -> list[Any]:
    """Make several calls in one round. All of them end before the first failure is raised."""
    if len(calls) < 2:
        return [call() for call in calls]
    futures = [_pool.submit(copy_context().run, call) for call in calls[1:]]
    try:
        first = calls[0]()
        # A call that no thread has taken up runs here, so that nested rounds cannot starve the pool.
        rest = [call() if future.cancel() else future.result() for call, future in zip(calls[1:], futures, strict=True)]
    finally:
        wait([future for future in futures if not future.cancel()])
    return [first, *rest]
