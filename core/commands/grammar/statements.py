"""Tells a statement that starts with a command's word from the command: "lock (the mutex) is held too long"."""

import re

from core.text.remarks.doubts import is_courtesy, is_predicate

_MOST_READ = 200  # characters after the command

# An aside between commas, dashes or brackets, and the word with which the sentence goes on.
_ASIDE = re.compile(r"(?:,(?P<commas>[^,.!?\n]+),| ?[-–—] [^,.!?\n]+ [-–—]| ?\([^()\n]*\),?) (?P<next>[\w']+) ")
# A clause with a subject is no aside: "close, it is fixed, works for me".
_CLAUSE = re.compile(r" (?:it|this|that|i|we|they|\w+ed|looks|seems|thanks|please)\b", re.IGNORECASE)
# Nouns that head a note, as in "Lock - the mutex is the problem".
_HEADING = re.compile(r"(?:lock(?:ing)?|draft) ?(?:[-–—] |\()(?:the|an?|my|our) ", re.IGNORECASE)
# A reason, and then the sentence's own verb: "locking because of the GIL is slow".
_REASON_THEN_VERB = re.compile(
    r" (?:because of|(?:as )?per|as (?:discussed|agreed|requested))\b[^,.!?\n]* (?:is|was|are|were|seems|has)\b"
    r"| (?:because|since) [^,.!?\n]*\b(?:is|was) \w+ (?:is|was)\b",
    re.IGNORECASE,
)
_GERUND_SINCE = re.compile(r"\w+ing since v?\d", re.IGNORECASE)  # "closing since 2.1 is slow"
_OUTCOME = re.compile(r",? and (?:the|it|nothing|everything|you|your) ", re.IGNORECASE)  # "close it, and the app hangs"
# The sentence's own verb, or an idiom: "merge only works for admins", "ready when you are".
_GOES_ON = re.compile(
    r" only (?:works|worked|applies|happens|needs|does|is)\b| when(?:ever)? you are\W*$", re.IGNORECASE
)
_FORM = re.compile(r"\w+: [^\n]*\n\w+: ")  # "Title: …", with "Version: …" on the next line
_UPDATE = re.compile(r"\W*update\W*", re.IGNORECASE)  # it heads whatever follows it


def begins_a_statement(words: str, rest: str) -> bool:
    """Whether words that could be a command are only the subject or the heading of the rest."""
    rest = rest[:_MOST_READ]
    if _UPDATE.fullmatch(words):
        return not is_courtesy(rest)
    sentence = words.strip() + rest
    if _HEADING.match(sentence) or _GERUND_SINCE.match(sentence):
        return " " not in words.strip()
    if _REASON_THEN_VERB.match(rest) or _OUTCOME.match(rest) or _GOES_ON.match(rest):
        return True
    if rest.startswith("\n") and _FORM.match(sentence):
        return True
    aside = _ASIDE.match(rest)
    if aside is None or _CLAUSE.match(aside["commas"] or ""):
        return False
    return is_predicate(aside["next"]) and not is_courtesy(aside["next"])
