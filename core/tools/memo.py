"""GitHub as one proposal, or one click, sees it."""

import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

T = TypeVar("T")


class Memo:
    """Each read is made once, so that a plan and its grounds describe the same state, and share their calls."""

    def __init__(self) -> None:
        self._results: dict[Hashable, Any] = {}
        self._locks: dict[Hashable, threading.Lock] = {}

    def get(self, key: Hashable, read: Callable[[], T]) -> T:
        with self._locks.setdefault(key, threading.Lock()):
            if key not in self._results:
                self._results[key] = read()
            result: T = self._results[key]
            return result

    def clear(self) -> None:
        self._results.clear()
        self._locks.clear()
