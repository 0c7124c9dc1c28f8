"""Reading a job's log in bounded memory: its end, and the passages before that which tell of a failure."""

import re
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial

from core.github.client import Client
from core.github.transport import Sink
from core.text.secrets import redact
from core.tools.ci_logs.excerpt import ERROR, STEP, Excerpt, excerpt
from core.tools.ci_logs.patterns import FAILURES_FOLLOW, HEADING

Download = Callable[[Sink], object]

KEPT = 1_000_000  # bytes at the end of a log; the rest streams past
CUT = "[the start of the log is cut]"
_BLOCK = 32_000  # bytes
_EARLY_BLOCKS = 32
_LONGEST_LINE = 400

_TIME_OR_COLOUR = re.compile(
    r"^\ufeff?\d{4}-\d\d-\d\dT[\d:.]+Z ?|\x1b\[[0-9;?]*[A-Za-z]|\x1b\(B"
    r"|\x1b\]8;[^\x07\x1b\n]*(?:\x07|\x1b\\)",  # a link for terminals
    re.MULTILINE,
)
# Searching for these is many times faster than decoding a block and trying each of its lines.
_HINTS = (
    *(b"FAIL", b"Failed ", b"Failure", b" failing", b"not ok", b"panic:", b"___", b"***", b" stdout --", "●".encode()),
    *(b"error:", b"error[", b"error TS", b"error CS", b" error  ", b"ERROR: ", b"ERROR!"),
)
_TRIES_FOR_A_HINT = 10  # lines in one block


def job_log(api: Client, job_id: int) -> list[str]:
    return tail(partial(_download, api, job_id))


def job_excerpt(api: Client, job_id: int, most: int) -> Excerpt:
    return excerpt(failure_log(partial(_download, api, job_id)), most)


def _download(api: Client, job_id: int, sink: Sink) -> None:
    api.download(sink, "actions/jobs/{}/logs", job_id)


def tail(download: Download) -> list[str]:
    """The last lines, without times, colours or credentials."""
    end = _End(lambda block: None)
    download(end.add)
    lines = _lines(b"".join(end.blocks))
    return [CUT, *lines[1:]] if end.is_cut else lines


def failure_log(download: Download) -> list[str]:
    """Like `tail`, after the earlier passages that tell of a failure. Many passing tests may follow a failed one."""
    early = _EarlyFailures()
    end = _End(early.consider)
    download(end.add)
    passages = early.passages
    if early.follows_on:
        passages[-1] += b"".join(end.blocks)
    else:
        passages.append(b"".join(end.blocks))
    lines: list[str] = []
    for passage in passages:
        lines += _lines(passage)
    return lines


class _End:
    """Keeps the last blocks of a stream, and hands on each block that it drops."""

    def __init__(self, on_drop: Callable[[bytes], None]) -> None:
        self.blocks: deque[bytearray] = deque([bytearray()])
        self.is_cut = False
        self._size = 0
        self._on_drop = on_drop

    def add(self, chunk: bytes) -> None:
        for start in range(0, len(chunk), _BLOCK):
            self._append(chunk[start : start + _BLOCK])
        while self._size - len(self.blocks[0]) >= KEPT:
            dropped = self.blocks.popleft()
            self._size -= len(dropped)
            self.is_cut = True
            self._on_drop(bytes(dropped))

    def _append(self, piece: bytes) -> None:
        """A full block ends with a whole line, unless the line is longer than a block."""
        self._size += len(piece)
        last = self.blocks[-1]
        last += piece
        if len(last) >= _BLOCK:
            whole = last.rfind(b"\n") + 1 or len(last)
            self.blocks.append(last[whole:])
            del last[whole:]


class _EarlyFailures:
    """Keeps the first blocks that report a failure, each with the block before it and the one after it."""

    def __init__(self) -> None:
        self.passages: list[bytes] = []
        self.follows_on = False  # the last block that was seen ends the last passage
        self._previous = b""
        self._wants_next = False
        self._kept = 0
        self._step_failed = False

    def consider(self, block: bytes) -> None:
        has_error = ERROR.encode() in block
        if STEP.encode() in block and not (has_error or self._step_failed):
            self.passages.clear()  # those were of steps that went well
            self.follows_on = False
            self._previous = b""
            self._kept = 0
        is_first_error = has_error and not self._step_failed
        self._step_failed |= has_error
        wanted = is_first_error or (self._kept < _EARLY_BLOCKS and (has_error or _reports_failure(block)))
        keep = wanted or self._wants_next
        if keep:
            if not self.follows_on:
                self.passages.append(self._previous)
            self.passages[-1] += block
            self._kept += 1
        self.follows_on = keep
        self._wants_next = wanted
        self._previous = block


def _reports_failure(block: bytes) -> bool:
    for line in _hinted_lines(block):
        text = _TIME_OR_COLOUR.sub("", line[: 2 * _LONGEST_LINE].decode(errors="replace")).strip()
        if HEADING.search(text) or FAILURES_FOLLOW.search(text):
            return True
    return False


def _hinted_lines(block: bytes) -> Iterator[bytes]:
    for hint in _HINTS:
        at = block.find(hint)
        for _ in range(_TRIES_FOR_A_HINT):
            if at < 0:
                break
            end = block.find(b"\n", at) + 1 or len(block)
            yield block[block.rfind(b"\n", 0, at) + 1 : end]
            at = block.find(hint, end)


def _lines(passage: bytes) -> list[str]:
    text = redact(_TIME_OR_COLOUR.sub("", passage.decode(errors="replace")))
    # A progress bar redraws its line after each carriage return.
    lines = [line.rstrip().rpartition("\r")[2] for line in text.rstrip().split("\n")]
    return [line if len(line) <= _LONGEST_LINE else f"{line[:_LONGEST_LINE]} [cut]" for line in lines]
