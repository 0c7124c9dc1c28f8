"""Finding the lines that hold a text or fit a pattern. RE2 never backtracks, so no pattern takes long."""

import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import re2

from core.text.outbound import code
from core.tools.arguments import invalid
from core.tools.shape import redact_lines

MOST_LINES = 1_000  # that are counted in one file
_LONGEST_LINE = 200  # bytes shown
_LEAD_IN = 60  # bytes shown before a match in a longer line
# The time is looked at after each block, and a block takes at worst its size times the pattern's.
_BLOCK = 32_000  # bytes
_LARGEST_PATTERN = 2_000  # RE2's instructions

Pattern = Any  # RE2 has no type hints
Lines = list[tuple[int, str]]  # each after its number


@dataclass
class Found:
    files: dict[str, Lines] = field(default_factory=dict)  # the matching lines, by path
    files_read: int = 0
    has_more: bool = False
    timed_out: bool = False


def compiled(query: str, is_pattern: bool) -> Pattern:
    """It ignores case, and a match lies within one line."""
    options = re2.Options()
    options.case_sensitive = False
    options.never_nl = True
    options.never_capture = True
    options.log_errors = False
    written = query.encode(errors="replace")
    try:
        pattern = re2.compile(b"(?m)" + (written if is_pattern else re2.escape(written)), options)
    except re2.error as error:
        cause = f"That is no pattern in RE2's syntax: {code(error.args[0].decode(errors='replace'))}."
        raise invalid(cause, "Write it without lookaround or backreferences, or search for plain text.") from None
    if pattern.programsize > _LARGEST_PATTERN:
        raise invalid("That pattern is too large.", "Use a shorter one, or smaller counts in braces.")
    return pattern


def search(
    files: Iterable[tuple[str, str | None]],
    is_wanted: Callable[[str], bool],
    pattern: Pattern,
    most_files: int,
    deadline: float,
) -> Found:
    """`files` are paths with their texts. `deadline` is by `time.monotonic`."""
    found = Found()
    try:
        for path, text in files:
            _require_time(deadline)
            if not text or not is_wanted(path):
                continue
            found.files_read += 1
            if next(_matching_lines(text, pattern, deadline), None) is None:
                continue
            # Credentials go before the search that counts. One line of a key would not be recognised by itself,
            # and whether a guess matches would give a secret away.
            lines = list(_matching_lines(redact_lines(text), pattern, deadline))
            if not lines:
                continue
            if len(found.files) == most_files:
                found.has_more = True
                break
            found.files[path] = lines
    except TimeoutError:
        found.timed_out = True
    return found


def with_neighbours(text: str, matches: Lines, around: int) -> Lines:
    """The matches in a file's text, each with up to `around` lines on either side."""
    rows = redact_lines(text).removesuffix("\n").split("\n")
    lines = {}
    for match, _ in matches:
        for number in range(max(match - around, 1), min(match + around, len(rows)) + 1):
            lines[number] = _shortened(rows[number - 1].encode(), match_at=0)
    lines.update(matches)  # a long line is shown around its match
    return sorted(lines.items())


def _matching_lines(text: str, pattern: Pattern, deadline: float) -> Iterator[tuple[int, str]]:
    content = text.removesuffix("\n").encode()
    position = 0
    number = 1
    counted_to = 0
    left = MOST_LINES
    while position < len(content) and left:
        _require_time(deadline)
        block_end = _end_of_block(content, position)
        match = pattern.search(content, position, block_end)
        if match is None:
            position = block_end
            continue
        start = content.rfind(b"\n", 0, match.start()) + 1
        end = content.find(b"\n", match.start())
        if end < 0:
            end = len(content)
        number += content.count(b"\n", counted_to, start)
        counted_to = start
        yield number, _shortened(content[start:end], match.start() - start)
        left -= 1
        position = end + 1


def _require_time(deadline: float) -> None:
    if time.monotonic() > deadline:
        raise TimeoutError


def _end_of_block(content: bytes, start: int) -> int:
    """The end of a line, unless that line is itself as long as a block."""
    line_end = content.find(b"\n", start + _BLOCK, start + 2 * _BLOCK)
    return line_end if line_end >= 0 else min(start + 2 * _BLOCK, len(content))


def _shortened(line: bytes, match_at: int) -> str:
    if len(line) <= _LONGEST_LINE:
        return line.decode()
    start = max(0, match_at - _LEAD_IN)
    end = start + _LONGEST_LINE
    before = "…" if start else ""
    after = "…" if end < len(line) else ""
    return before + line[start:end].decode(errors="ignore") + after
