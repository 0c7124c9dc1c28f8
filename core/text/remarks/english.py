"""The words and phrases of `english.toml`, and the little grammar that they give."""

import re
import tomllib
from collections.abc import Iterable
from importlib.resources import files
from itertools import dropwhile, takewhile

from core.text.remarks.resemblance import is_known
from core.text.remarks.sentences import Sentence

_TABLES = tomllib.loads(files(__package__).joinpath("english.toml").read_text("utf-8"))


def _any_of(phrases: Iterable[str]) -> re.Pattern[str]:
    choices = "|".join(f"(?:{phrase})" for phrase in phrases)
    return re.compile(rf"(?<![\w'-])(?:{choices})(?![\w'-])")


WORDS = {kind: frozenset(words.split()) for kind, words in _TABLES["words"].items()}
PHRASES = {kind: _any_of(phrases) for kind, phrases in _TABLES["phrases"].items()}
HARMLESS = _any_of([*_TABLES["phrases"]["harmless"], *_TABLES["phrases"]["to_the_reporter"]])
# These three are by the name of the doubt that they raise.
DOUBTFUL = {name: _any_of([phrases]) for name, phrases in _TABLES["doubtful"].items()}
CIRCUMSTANCES = {name: _any_of([phrases]) for name, phrases in _TABLES["circumstances"].items()}
HEDGES = {name: _any_of([phrases]) for name, phrases in _TABLES["hedges"].items()}


def holds(clauses: list[str], *patterns: re.Pattern[str]) -> bool:
    return any(pattern.search(clause) for pattern in patterns for clause in clauses)


def beyond_courtesy(sentence: Sentence) -> list[str]:
    """The clauses that do more than greet, thank or agree."""
    return [clause for clause in sentence.clauses if not PHRASES["courtesy"].fullmatch(clause)]


def masked(clauses: list[str]) -> list[str]:
    """With the word HARMLESS for each everyday turn of phrase."""
    return [HARMLESS.sub("HARMLESS", clause) for clause in clauses]


def is_english(clause: str) -> bool:
    """It may hold some words of the trade that no example has."""
    words = clause.removesuffix("?").split()
    if any(word in WORDS["foreign"] or not re.fullmatch(r"[\w'+-]+", word, re.ASCII) for word in words):
        return False
    known = [word for word in words if word == "HARMLESS" or is_known(word)]
    has_grammar = len(words) > 2 and any(word in WORDS["english"] for word in words)
    return len(known) >= len(words) * (0.25 if has_grammar else 0.5)


def is_finite_verb(word: str) -> bool:
    return word in WORDS["verbs"] or word.endswith(("ed", "'s", "n't")) or (word.endswith("s") and len(word) > 4)


def has_a_verb(words: list[str]) -> bool:
    """Its subject may be left out, as in "looks like a regression"."""
    has_person = len(words) > 1 and words[0] in ("i", "we", "you", "they")
    return has_person or words[0].endswith("ing") or any(map(is_finite_verb, words))


def is_order(clause: str) -> bool:
    """Such as "explain the crash", but not "search is slow"."""
    words = list(dropwhile(lambda word: word in WORDS["openers"], clause.split()))
    return bool(words) and words[0] in WORDS["orders"] and not any(map(is_finite_verb, words[1:2]))


def is_advice(clause: str) -> bool:
    """Such as "please upgrade", which only a person could follow."""
    return PHRASES["advice"].match(clause) is not None


def is_main_clause(clause: str) -> bool:
    """Whether it starts with something that could be said alone, as "only on Windows" and "if it recurs" do not."""
    words = list(takewhile(lambda word: word not in WORDS["subordinating"], clause.split()))
    if len(words) < 2 or words[0] in WORDS["narrowing"] or PHRASES["courtesy"].fullmatch(" ".join(words)):
        return False
    return len(words) > 3 or has_a_verb(words) or is_advice(clause)
