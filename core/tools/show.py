"""Pieces of titles and previews: everything visible, nothing live."""

import re
import unicodedata
from collections.abc import Iterable

from pydantic import BaseModel

from core.text.outbound import code, fence
from core.tools.arguments import invalid

_UNUSUAL = re.compile(r"[^\t\n -~]")
# Letters and marks that take no room, although Unicode does not class them as format characters.
_BLANK = re.compile("[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u3164\uffa0\ufe00-\ufe0f\U000e0100-\U000e01ef]")
_JOINERS = "\u200c\u200d\ufe0e\ufe0f"


def reveal(text: str) -> str:
    """Spell out characters that cannot be seen, such as those that reorder code. Emoji and scripts keep joiners."""

    def spell(match: re.Match[str]) -> str:
        character, start = match[0], match.start()
        if unicodedata.category(character) not in ("Cc", "Cf", "Cs", "Zl", "Zp") and not _BLANK.match(character):
            return character
        base = text[max(0, start - 2) : start].rstrip(_JOINERS)[-1:]
        if character in _JOINERS and not base.isascii():
            return character
        return "␍" if character == "\r" else f"⟨U+{ord(character):04X}⟩"

    return _UNUSUAL.sub(spell, text)


def block(text: str, language: str = "markdown") -> str:
    return fence(reveal(text), language)


def names(values: Iterable[str]) -> str:
    return ", ".join(code(reveal(value)) for value in values)


def fields(**values: object) -> str:
    """A preview with each given value under its name."""
    parts = []
    for name, value in values.items():
        if value is not None:
            text, label = str(value), name.replace("_", " ").capitalize()
            short = text.isprintable() and 0 < len(text) <= 100
            parts.append(f"{label}: {code(reveal(text))}" if short else f"{label}:\n\n{block(text)}")
    return "\n\n".join(parts)


def changes(call: BaseModel, *identifiers: str) -> str:
    """The preview of an update: every argument that was given, but for those that say what to update."""
    given = call.model_dump(exclude=set(identifiers), exclude_none=True)
    if not given:
        raise invalid("The call changes nothing.", "Give at least one new value.")
    return fields(**given)
