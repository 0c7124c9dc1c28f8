"""A job's log: its end, and the lines there that tell why it failed."""

import re
from collections import deque
from collections.abc import Callable

from core.github.client import Client
from core.github.transport import Sink
from core.text.secrets import redact

KEPT = 1_000_000  # bytes at the end of a log; the rest streams past

_TIME_OR_COLOUR = re.compile(r"^\ufeff?\d{4}-\d\d-\d\dT[\d:.]+Z ?|\x1b\[[0-9;?]*[A-Za-z]", re.MULTILINE)
_FRAME = re.compile(r"##\[(end)?group\]")
_FAULT = re.compile(
    r"##\[error\]|^E {2,}|^not ok|\b(FAIL(ED|URE)?|ERROR|FATAL|Traceback|[Ff]atal|panic(ked)?|Killed)\b|ERR!"
    r"|\b[Ee]rror( ?\[?[A-Z]+\d+\]?)?:|(Error|Exception)(:|$)|[✕✖✗●] |[Tt]imed out|No space left|Segmentation fault"
)


def job_log(api: Client, job_id: int) -> list[str]:
    return tail(lambda sink: api.download(sink, "actions/jobs/{}/logs", job_id))


def tail(download: Callable[[Sink], object]) -> list[str]:
    """The last lines, without times, colours or credentials."""
    kept: deque[bytes] = deque()
    size, dropped = 0, False

    def keep(chunk: bytes) -> None:
        nonlocal size, dropped
        kept.append(chunk)
        size += len(chunk)
        while size - len(kept[0]) >= KEPT:
            size, dropped = size - len(kept.popleft()), True

    download(keep)
    text = redact(_TIME_OR_COLOUR.sub("", b"".join(kept).decode(errors="replace")))
    # A progress bar redraws its line after each carriage return.
    lines = [line.rstrip().rpartition("\r")[2] for line in text.rstrip().split("\n")]
    lines = [line if len(line) <= 400 else f"{line[:400]} [cut]" for line in lines]
    return ["[the start of the log is cut]", *lines[1:]] if dropped else lines


def telling(lines: list[str], most: int) -> list[str]:
    """At most `most` lines: the first faults, the end of the failed step, and what stands around other faults."""
    errors = [index for index, line in enumerate(lines) if line.startswith("##[error]")]
    end = errors[-1] + 1 if errors else len(lines)  # clean-up steps follow the failure
    steps = [index for index in range(errors[0] if errors else 0) if lines[index].startswith("##[group]Run ")]
    start = steps[-1] if steps else 0
    faults = [index for index in range(start, end) if _FAULT.search(lines[index])]
    around = [[near for near in (at, at + 1, at - 1, at + 2, at - 2, at + 3) if start <= near < end] for at in faults]
    closing = range(end - 1, start - 1, -1)
    wanted = [*faults[: most // 4], *closing[: most // 3], *(near for each in around for near in each), *closing]
    chosen = sorted(list(dict.fromkeys(wanted))[:most])
    shown = []
    for before, index in zip([None, *chosen], chosen, strict=False):
        shown += ["…"] * (before is not None and index > before + 1)
        shown.append(_FRAME.sub("", lines[index]))
    return [line for line in shown if line]
