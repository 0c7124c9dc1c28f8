"""Tells a statement that starts with a command's word from the command: "lock (the mutex) is held too long"."""

import re
from dataclasses import dataclass

from core.commands.grammar.verbs import from_progressive
from core.text.remarks.doubts import is_courtesy, is_predicate

_MOST_READ = 200  # characters on either side of the command's end


@dataclass(frozen=True)
class _Shape:
    words: str = ".*"  # all of those that could be a command
    rest: str = ""  # how the text after them starts

    def fits(self, words: str, rest: str) -> bool:
        return bool(re.match(self.rest, rest, re.I) and re.fullmatch(self.words, words, re.I | re.S))


_TO_THE_PAUSE = r"[^,.!?\n]*"
_AS_AGREED = "(as )?per|as (discussed|agreed|requested)"
# These are no commands.
_STATEMENTS = (
    # "Lock - the mutex is the problem"
    _Shape("lock|locking|draft", r" ?([-–—] |\()(the|an?|my|our) "),
    # "closing since 2.1 is slow"
    _Shape(r"\w+ing", r" since v?\d"),
    # "locking because of the GIL is slow"
    _Shape(rest=rf" (because of|{_AS_AGREED})\b{_TO_THE_PAUSE} (is|was|are|were|seems|has)\b"),
    _Shape(rest=rf" (because|since) {_TO_THE_PAUSE}\b(is|was) \w+ (is|was)\b"),
    # "close it, and the app hangs"
    _Shape(rest=",? and (the|it|nothing|everything|you|your) "),
    # "merge only works for admins"
    _Shape(rest=r" only (works|worked|applies|happens|needs|does|is)\b"),
    _Shape(rest=r" when green (would|is|was|also|only|does|did|works|waits)\b"),
    # "ready when you are"
    _Shape(rest=r" when(ever)? you are\W*$"),
    # "Close. Please reopen if it comes back", whose second part is for the author
    _Shape(r".*[.!\n]\s*please (re-?open|mark (\w+ )?as ready)( this| it)?", ",? (if|when|once) "),
    # "Title: …" in a form, with "Version: …" on the next line
    _Shape(r"\w+: [^\n]*", r"\n\w+: "),
)
# These are commands only if the rest backs that up.
_AMBIGUOUS = (
    # "close! Almost there."
    _Shape(r"\w+!+", r"(?!\n)"),
    # "reopen it, the dialog is blank"
    _Shape(
        r"(close|re-?open|(un)?lock|(un)?pin) it|(re-?open|lock)\.",
        r",? (the|my|your) (\w+ ){1,2}(?!was |has )(are|\w+s)\b",
    ),
    # "it should be closed, the editor stays open"
    _Shape(r"(it (can|should|needs to)|time to|going to|i need to|you can \w+ it).*", ","),
    # "take it, it's MIT licensed"
    _Shape("take it|take this|rebuild|run tests", ","),
)
_GIVES_A_REASON = re.compile(", (?:since|as|because) ", re.IGNORECASE)
_UPDATE = re.compile(r"\W*update\W*", re.IGNORECASE)  # it heads whatever follows it
# An aside between commas, dashes or brackets, and the word with which the sentence goes on.
_ASIDE = re.compile(r"(?:,(?P<commas>[^,.!?\n]+),| ?[-–—] [^,.!?\n]+ [-–—]| ?\([^()\n]*\),?) (?P<next>[\w']+) ")
# A clause with a subject is no aside: "close, it is fixed, works for me".
_CLAUSE = re.compile(r" (?:it|this|that|i|we|they|\w+ed|looks|seems|thanks|please)\b", re.IGNORECASE)


def begins_a_statement(words: str, rest: str) -> bool:
    """Whether words that could be a command are only the subject or the heading of the rest."""
    rest = rest[:_MOST_READ]
    if _UPDATE.fullmatch(words):
        return not is_courtesy(rest)
    if words.endswith((".", "!", "?")):
        return False
    last_words = words.strip()[-_MOST_READ:]
    return any(shape.fits(last_words, rest) for shape in _STATEMENTS) or _goes_on_after_an_aside(rest)


def may_begin_a_statement(words: str, rest: str) -> bool:
    """Whether the words are a command only if the rest backs that up.

    "Closing it, the fix is out" gives an order, and "closing it, the editor hangs" tells what happens on closing.
    """
    words = words.strip()
    if _GIVES_A_REASON.match(rest):
        return False
    is_a_participle = rest.startswith(",") and from_progressive(words) is not None
    return is_a_participle or any(shape.fits(words, rest[:_MOST_READ]) for shape in _AMBIGUOUS)


def _goes_on_after_an_aside(rest: str) -> bool:
    aside = _ASIDE.match(rest)
    if aside is None or _CLAUSE.match(aside["commas"] or ""):
        return False
    return is_predicate(aside["next"]) and not is_courtesy(aside["next"])
