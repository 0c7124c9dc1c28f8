"""Show people and models the characters that a screen would hide."""

import re
import unicodedata

_UNUSUAL = re.compile(r"[^\t\n -~]")
# Letters and marks that take no room, although Unicode does not class them as format characters.
_BLANK = re.compile("[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u3164\uffa0\ufe00-\ufe0f\U000e0100-\U000e01ef]")
_JOINERS = "\u200c\u200d\ufe0e\ufe0f"
_UNSEEN_CATEGORIES = ("Cc", "Cf", "Cs", "Zl", "Zp")  # control, format, surrogate, and line and paragraph separators


def reveal(text: str) -> str:
    """Spell out characters that cannot be seen, such as those that reorder code. Emoji and scripts keep joiners."""

    def spell(match: re.Match[str]) -> str:
        character = match[0]
        if unicodedata.category(character) not in _UNSEEN_CATEGORIES and not _BLANK.match(character):
            return character
        before = text[max(0, match.start() - 2) : match.start()]
        base = before.rstrip(_JOINERS)[-1:]  # the character that a joiner would belong to
        if character in _JOINERS and not base.isascii():
            return character
        return "␍" if character == "\r" else f"⟨U+{ord(character):04X}⟩"

    return _UNUSUAL.sub(spell, text)
