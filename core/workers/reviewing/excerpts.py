"""Numbered pieces of code, for a reviewer and for the check of a finding."""

import re

from core.text.invisible import reveal
from core.tools.builtin.repository import text_file
from core.tools.context import Context
from core.tools.shape import clip, redact_lines

LEAD_IN = 2  # lines added above each hunk, which has three already
FURTHEST = 10  # lines above a hunk that are shown to reach what encloses it. From further up, only that line is.
_LONGEST_LINE = 300  # characters
_GAP = "..."
_ROW = re.compile(r"(\d+)([ +-])(.*)")  # of a numbered patch
_DEFINITION = re.compile(
    r"\s*(?:[\w()]+ ){0,3}(?:def|class|fn|fun|func|function|impl|interface|module|struct|sub)\b"
    r"|\s*(?:public|private|protected|static) .*\("
    r"|[A-Za-z_].*\(.*[{,)]\s*$"
)


def clean(text: str) -> str:
    """As every read's result is: without credentials, and with invisible characters spelt out."""
    return reveal(redact_lines(text).replace("\r\n", "\n"))


def file_lines(context: Context, path: str, commit: str) -> list[str]:
    """Read once."""
    text = context.once(text_file, path, commit).removeprefix("\ufeff")
    return clean(text).removesuffix("\n").split("\n")


def numbered_lines(lines: list[str], first: int, last: int) -> list[str]:
    numbers = range(max(first, 1), min(last, len(lines)) + 1)
    return [f"{number} {clip(lines[number - 1], _LONGEST_LINE)}" for number in numbers]


def widened(patch: str, lines: list[str]) -> str:
    """A numbered patch with more of the new file's `lines` above each hunk, up to the definition that it stands in."""
    rows: list[str] = []
    shown_to = 0
    for hunk in patch.split(f"\n{_GAP}\n"):
        parsed = [found for found in map(_ROW.match, hunk.split("\n")) if found]
        numbers = [int(found[1]) for found in parsed if found[2] != "-"]
        above = [_GAP]
        if numbers and parsed[0][2] == " " and numbers[-1] <= len(lines):
            changed = next((found[3] for found in parsed if found[2] != " " and found[3].strip()), "")
            above = _above(lines, shown_to, numbers[0], _indent(changed))
        rows += [*above, hunk]
        shown_to = max(numbers, default=shown_to)
    return "\n".join(rows).removeprefix(f"{_GAP}\n")


def _above(lines: list[str], shown_to: int, start: int, indent: int) -> list[str]:
    """The rows between the line `shown_to` and a hunk that begins at `start`, and whose change is indented so far."""
    enclosing = _enclosing(lines, shown_to, start, indent)
    first = max(start - LEAD_IN, shown_to + 1)
    rows = []
    if enclosing and enclosing >= start - FURTHEST:
        first = min(first, enclosing)
    elif enclosing:
        rows = [_GAP, *numbered_lines(lines, enclosing, enclosing)]
    if first > shown_to + 1:
        rows.append(_GAP)
    return rows + numbered_lines(lines, first, start - 1)


def _enclosing(lines: list[str], shown_to: int, start: int, indent: int) -> int | None:
    """The nearest definition that is indented less than the change, unless it is shown already."""
    for number in range(min(start + 2, len(lines)), shown_to, -1):
        line = lines[number - 1][:_LONGEST_LINE]
        if _indent(line) >= indent or not line.lstrip()[:1].isalpha():
            continue
        if _DEFINITION.match(line):
            return number if number < start else None
        indent = _indent(line)  # an `if`, say, which a definition may enclose in turn
    return None


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
