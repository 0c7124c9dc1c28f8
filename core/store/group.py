"""SQLite has one writer, and a commit costs a sync. So one thread commits for all that are waiting."""

import threading
from collections import deque
from collections.abc import Callable
from typing import Any

from msgspec import Struct

from core.errors import StoreUnavailable


class Write(Struct, eq=False):
    work: Callable[..., Any]
    arguments: tuple[Any, ...]
    turn: threading.Lock  # released when the write has ended, or when its thread is to commit for the others
    ended: bool = False
    result: Any = None
    error: Exception | None = None


class Groups:
    def __init__(self, commit: Callable[[list[Write]], None]) -> None:
        """`commit` gives each write of a group its result or its error."""
        self._commit = commit
        self._waiting: deque[Write] = deque()
        self._guard = threading.Lock()
        self._committing = False

    def join(self, work: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
        mine = Write(work, arguments, threading.Lock())
        mine.turn.acquire()
        with self._guard:
            self._waiting.append(mine)
            leading, self._committing = not self._committing, True
        if not leading:
            mine.turn.acquire()
        if not mine.ended:
            self._lead()
        if mine.error:
            raise mine.error
        return mine.result

    def _lead(self) -> None:
        group = [self._waiting.popleft() for _ in range(len(self._waiting))]
        try:
            self._commit(group)
        except BaseException:  # such as Ctrl-C: the others must not take their writes for stored
            for write in group:
                write.error = StoreUnavailable("The commit was interrupted")
            raise
        finally:
            for write in group:
                write.ended = True
                write.turn.release()
            with self._guard:
                self._committing = bool(self._waiting)
                if self._waiting:
                    self._waiting[0].turn.release()
