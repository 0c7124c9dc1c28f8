"""Shared commits. SQLite has one writer and each commit waits for the disk, so one thread commits for all."""

import threading
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from core.errors import StoreUnavailable

Transaction = TypeVar("Transaction")
T = TypeVar("T")


@dataclass
class _Write:
    work: Callable[[Any], Any]
    ended: bool = False
    result: Any = None
    error: Exception | None = None


class SharedCommits(Generic[Transaction]):
    def __init__(self, begin: Callable[[], AbstractContextManager[Transaction]]) -> None:
        self._begin = begin
        self._waiting: list[_Write] = []
        self._committing = False
        self._commit_ended = threading.Condition(threading.Lock())

    def write(self, work: Callable[[Transaction], T]) -> T:
        """Run `work` in the next commit, on this thread or on another, and wait until that commit is on disk."""
        write = _Write(work)
        group = self._join(write)
        if group:
            self._lead(group)
        if write.error:
            raise write.error
        result: T = write.result
        return result

    def _join(self, write: _Write) -> list[_Write]:
        """Returns the writes that this thread is to commit. There are none if another thread has done it."""
        with self._commit_ended:
            self._waiting.append(write)
            while self._committing and not write.ended:
                self._commit_ended.wait()
            if write.ended:
                return []
            group = self._waiting
            self._waiting = []
            self._committing = True
            return group

    def _lead(self, group: list[_Write]) -> None:
        try:
            self._commit(group)
        except BaseException:  # such as Ctrl-C: the other threads must not take their writes for stored
            for write in group:
                write.error = StoreUnavailable("The commit was interrupted")
            raise
        finally:
            with self._commit_ended:
                for write in group:
                    write.ended = True
                self._committing = False
                self._commit_ended.notify_all()

    def _commit(self, group: list[_Write]) -> None:
        """When one write fails, the transaction is rolled back and the others run again without it."""
        while group:
            at_fault = group  # a failure to begin or to commit is everyone's
            try:
                with self._begin() as transaction:
                    for write in group:
                        at_fault = [write]
                        write.result = write.work(transaction)
                    at_fault = group
                return
            except Exception as error:
                for write in at_fault:
                    write.error = error
                group = [write for write in group if write.error is None]
