"""Applying a model's edit to a file's text, without changing what the model could not see.

A model reads a file with LF line ends, without its byte-order mark, and with invisible characters spelt out. It cannot
tell whether the last line is ended. What it writes is in the same form.
"""

import re
from collections.abc import Mapping
from typing import NamedTuple

from core.errors import Problem
from core.text.invisible import reveal
from core.text.outbound import code
from core.tools.arguments import invalid
from core.tools.diff import counterparts
from core.tools.windows import copied_numbers, has_numbers

BOM = "\ufeff"
_LINE_END = re.compile(r"\r\n|\r|\n")


class _Line(NamedTuple):
    text: str
    ending: str  # empty for what follows the last line end


def replaced(path: str, text: str, old: str, new: str) -> str:
    """The text with `new` in place of `old`, which must occur once. A lone line end stands for all of its kind."""
    _refuse_line_numbers(text, old, at_least=1)
    _refuse_line_numbers(text, new, at_least=2)
    old = _with_invisible(old, text)
    new = _with_invisible(new, text)
    if _converts_line_ends(old, new):
        is_one_line_end = _LINE_END.fullmatch(old) and old in text
        if is_one_line_end or _occurs_once(old, text):
            return text.replace(old, new)
    if _ends_lines_in_cr(text):
        start, end = _place(path, text, _LINE_END.sub("\r", old))
        return text[:start] + _LINE_END.sub("\r", new) + text[end:]
    if "\r\n" in old and _occurs_once(old, text):  # whoever wrote this knows the line ends
        start = text.find(old)
        end = start + len(old)
    else:
        if "\r\n" in old:
            old = _with_lf(old)
            new = _with_lf(new)
        start, end = _place(path, text, old)
    return text[:start] + _with_endings(new, text[start:end], _ending_near(text, start)) + text[end:]


def rewritten(text: str, new: str) -> str:
    """`new` in place of the whole text. Lines that read as before stay as they were."""
    _refuse_line_numbers(text, new, at_least=2)
    mark = BOM if text.startswith(BOM) or new.startswith(BOM) else ""
    text = text.removeprefix(BOM)
    new = _with_invisible(new.removeprefix(BOM), text)
    before = _with_lf(text).removesuffix("\n")
    after = _with_lf(new).removesuffix("\n")
    last_line = after.rpartition("\n")[2]
    if before != after and last_line and before.rpartition("\n")[2] == last_line:
        if not text.endswith("\n"):
            new = new.rstrip("\r\n") if new.endswith("\n") else new
        elif not new.endswith("\n"):
            new += "\n"
    return mark + _with_endings(new, text, _ending_near(text, 0))


def appended(text: str, new: str) -> str:
    """`new` after the text's last line, as whole lines that end as that line does."""
    _refuse_line_numbers(text, new, at_least=2)
    ending = "\r" if _ends_lines_in_cr(text) else _ending_near(text, len(text))
    if text.removeprefix(BOM) and not text.endswith(("\r", "\n")):
        text += ending
    added = _with_lf(_with_invisible(new, text)).removesuffix("\n")
    return text + f"{added}\n".replace("\n", ending)


def no_change(texts: Mapping[str, str]) -> Problem:
    """For edits that leave these files, by path, as they are. A model may have meant their line ends."""
    for path, text in texts.items():
        if "\r\n" in text:
            return invalid(
                f"These edits change nothing. {code(path)} has CRLF line ends, which an edit keeps.",
                r'To convert them to LF, use `edit_files` with `old` "\r\n" and `new` "\n".',
            )
    return invalid("These edits change nothing.", "Read the files again.")


def _refuse_line_numbers(text: str, written: str, at_least: int) -> None:
    """A read shows each line after its number. A file whose own lines start that way can still be edited."""
    if copied_numbers(written) >= at_least and written not in text and not has_numbers(text):
        raise invalid("This edit holds line numbers, which the file lacks.", "Leave out the `12|` before each line.")


def _ends_lines_in_cr(text: str) -> bool:
    return "\r" in text and "\n" not in text


def _converts_line_ends(old: str, new: str) -> bool:
    return "\r" in old and _LINE_END.split(old) == _LINE_END.split(new)


def _lines(text: str) -> list[_Line]:
    """Only LF ends a line, as in Git. The CRs before it belong to the ending."""
    *ended, rest = text.split("\n")
    lines = []
    for row in ended:
        words = row.rstrip("\r")
        lines.append(_Line(words, row[len(words) :] + "\n"))
    return [*lines, _Line(rest, "")]


def _with_lf(text: str) -> str:
    return "\n".join(line.text for line in _lines(text))


def _with_invisible(written: str, text: str) -> str:
    """Put back the invisible characters of `text` that a model has copied in their spelt-out form."""
    for character in set(_with_lf(text.removeprefix(BOM))):
        spelling = reveal(character)
        if spelling != character and spelling not in text:
            written = written.replace(spelling, character)
    return written


def _occurs_once(part: str, text: str) -> bool:
    start = text.find(part)
    return start >= 0 and text.find(part, start + 1) < 0


def _place(path: str, text: str, old: str) -> tuple[int, int]:
    """Where `old` starts and ends in the text, whichever line ends it has there."""
    seen = _with_lf(text)
    if old not in seen:
        raise invalid(f"`old` does not occur in {code(path)}.", "Read the file on that branch, and copy exactly.")
    if not _occurs_once(old, seen):
        raise invalid(f"`old` occurs more than once in {code(path)}.", "Include more of the lines around it.")
    lines = _lines(text)

    def in_text(offset: int) -> int:
        earlier = lines[: seen.count("\n", 0, offset)]
        return offset + sum(len(line.ending) - 1 for line in earlier)

    start = seen.find(old)
    return in_text(start), in_text(start + len(old))


def _ending_near(text: str, offset: int) -> str:
    """That of the line at this place, or else of the line before it."""
    at = text.find("\n", offset)
    if at < 0:
        at = text.rfind("\n")
    return "\r\n" if at > 0 and text[at - 1] == "\r" else "\n"


def _with_endings(new: str, old: str, ending: str) -> str:
    """A line ends like the one that it replaces, or else like the one before it. A CRLF that was written out stays."""
    before = _lines(old)
    after = _lines(new)
    seen_before = [reveal(line.text) for line in before]
    seen_after = [reveal(line.text) for line in after]
    origins = counterparts(seen_before, seen_after)
    result = []
    for at, line in enumerate(after):
        words = line.text
        if at in origins:
            origin = origins[at]
            ending = before[origin].ending or ending
            if seen_before[origin] == seen_after[at] and line.text == seen_after[at]:
                words = before[origin].text
        result.append(words + (ending if line.ending == "\n" else line.ending))
    return "".join(result)
