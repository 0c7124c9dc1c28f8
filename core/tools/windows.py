"""A file as a model reads it: a window of lines, each after its number and a bar."""

import re
from itertools import pairwise

from core.tools.arguments import invalid
from core.tools.shape import redact_lines

USUAL_LINES = 150
MOST_LINES = 500
MOST_CHARACTERS = 16_000

_NUMBER = re.compile(r"^([0-9]{1,9})\|", re.MULTILINE)


def numbered(number: int, line: str) -> str:
    return f"{number}|{line}"


def has_numbers(text: str) -> bool:
    return bool(_NUMBER.search(text))


def copied_numbers(text: str) -> int:
    """How many lines start with a number as a window's do, each one more than the last. 0 if they are out of order."""
    numbers = [int(number) for number in _NUMBER.findall(text)]
    in_order = all(later == earlier + 1 for earlier, later in pairwise(numbers))
    return len(numbers) if in_order else 0


def window(text: str, first: int = 1, last: int | None = None) -> str:
    """The lines from `first` to `last`, or as many of them as fit, under a heading that says how to read on."""
    lines = redact_lines(text).removesuffix("\n").split("\n")
    if first > len(lines):
        raise invalid(f"The file has only {len(lines)} lines.", "Give a lower start_line.")
    if last is not None and last < first:
        raise invalid("end_line is before start_line.", "Give a higher end_line, or leave it out.")
    count = USUAL_LINES if last is None else min(last - first + 1, MOST_LINES)
    shown: list[str] = []
    size = 0
    for number, line in enumerate(lines[first - 1 : first - 1 + count], first):
        size += len(line) + 1
        if shown and size > MOST_CHARACTERS:
            break
        if len(line) > MOST_CHARACTERS:
            line = f"{line[:MOST_CHARACTERS]} [the rest of this line is cut]"
        shown.append(numbered(number, line))
    end = first + len(shown) - 1
    more = f". There is more: ask for start_line {end + 1}" if end < len(lines) else ""
    return "\n".join([f"[lines {first}-{end} of {len(lines)}{more}]", *shown])
