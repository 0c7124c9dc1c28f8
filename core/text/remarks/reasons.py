"""Words that are a reason for one kind of command, or that speak against it. They are listed in `reasons.toml`."""

import re
import tomllib
from collections.abc import Collection
from enum import Enum, auto
from functools import cache
from importlib.resources import files
from typing import Literal

from core.text.remarks.sentences import Sentence


class Purpose(Enum):
    """What a command is for. Each but the last has a table in `reasons.toml`."""

    HOLD = auto()
    DRAFT = auto()
    CLOSE = auto()
    DUPLICATE = auto()
    REOPEN = auto()
    PUT_RIGHT = auto()
    LOCK = auto()
    UNLOCK = auto()
    PIN = auto()
    CLASSIFY = auto()
    ASK = auto()
    TAKE = auto()
    LEAVE = auto()
    HAND_OVER = auto()
    SCHEDULE = auto()
    RERUN = auto()
    READY = auto()
    WAIT = auto()
    SWEEP = auto()
    OTHER = auto()


_TABLES = tomllib.loads(files(__package__).joinpath("reasons.toml").read_text("utf-8"))
_LONGEST = 200  # characters of a reason
_WORD = (
    r"(?!(?:if|unless|until|till|once|when|after|before|but|or|first|then|later|tomorrow|yet|maybe|not|never|only"
    r"|\w+n't|bots?|commands?|comment|line|following|below|next|example|kidding|supposedly"
    r"|labels?|assignment|hold|plan|ok|okay|whether|that|say|said|would|posting)\b)[\w'+-]+"
)
_IT = "(?:this(?: one| issue| pr)?|it|that)"
_SLOTS = {
    "<words>": f"{_WORD}(?: {_WORD}){{0,11}}",
    "<it>": _IT,
    "<it_is>": f"(?:{_IT}(?:'s| is| was| has been) )?(?:already |now )?",
    "<time>": r"(?:(?:on|by|until|this|next|in a|in a few|over the) (?:\w*days?|weeks?|weekend|months?)|tomorrow)",
}
_OPENING = "(?:(?:and|but|so|as|since|because|unfortunately) )?"


def without_reasons(sentence: Sentence, purposes: Collection[Purpose]) -> Sentence:
    """What is left of the sentence when the commands' own reasons are taken out."""
    tables = [purpose.name.lower() for purpose in purposes]
    clauses = sentence.clauses
    if _is_listed(" ".join(clauses), tables, "for"):
        return Sentence("", sentence.is_heading_or_item)
    left = [clause for clause in clauses if not _is_reason(clause, tables)]
    return sentence if left == clauses else Sentence(", ".join(left), sentence.is_heading_or_item)


def speaks_against(sentence: Sentence, purposes: Collection[Purpose]) -> bool:
    """Whether the sentence after a command gives it another meaning, as in "close it, the socket leaks"."""
    tables = [purpose.name.lower() for purpose in purposes]
    return any(_is_listed(clause, tables, "against") for clause in without_reasons(sentence, purposes).clauses)


def gives_the_opposite_reason(sentence: Sentence, purposes: Collection[Purpose]) -> bool:
    """As "This isn't fixed" does beside `close`: it is a reason to reopen."""
    tables = [_TABLES.get(purpose.name.lower(), {}) for purpose in purposes]
    opposites = [table["opposite"] for table in tables if "opposite" in table]
    return any(_is_listed(clause, opposites, "for") for clause in without_reasons(sentence, purposes).clauses)


def qualifies(sentence: Sentence) -> bool:
    """Whether the sentence after a command adds to it, as in "lock, 48 hours" and "close. #12 as well."."""
    return _is_listed(sentence.clauses[0], ["any"], "against")


def _is_reason(clause: str, tables: list[str]) -> bool:
    """Or several of them, as in "the tests pass and I've addressed the comments"."""
    return _is_listed(clause, tables, "for") or all(_is_listed(part, tables, "for") for part in clause.split(" and "))


def _is_listed(words: str, tables: list[str], side: Literal["for", "against"]) -> bool:
    if len(words) > _LONGEST:
        return False
    return any(pattern.fullmatch(words) for table in tables for pattern in _patterns(table, side))


@cache
def _patterns(table: str, side: str) -> list[re.Pattern[str]]:
    phrases = _TABLES.get(table, {}).get(side, [])
    spelt_out = [re.sub(r"<\w+>", lambda slot: _SLOTS[slot[0]], phrase) for phrase in phrases]
    return [re.compile(f"{_OPENING}(?:{phrase})") for phrase in spelt_out]
