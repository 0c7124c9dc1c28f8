"""Tells a statement that starts with a command's word from the command: "lock (the mutex) is held too long"."""

import re

from core.commands.grammar.verbs import from_progressive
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
    r" only (?:works|worked|applies|happens|needs|does|is)\b| when(?:ever)? you are\W*$"
    r"| when green (?:would|is|was|also|only|does|did|works|waits)\b",
    re.IGNORECASE,
)
_FORM = re.compile(r"\w+: [^\n]*\n\w+: ")  # "Title: …", with "Version: …" on the next line
_UPDATE = re.compile(r"\W*update\W*", re.IGNORECASE)  # it heads whatever follows it
# Advice to the author: "Close. Please reopen if it comes back."
_ADVICE = re.compile(r"[.!\n]\s*please (?:re-?open|mark (?:\w+ )?as ready)(?: this| it)?\Z", re.IGNORECASE)
_CONDITION = re.compile(r",? (?:if|when|once) ", re.IGNORECASE)
# What follows the mention in "@app is down" and "@app closed this too early", though not in "@app is this fixed?".
_PREDICATE = re.compile(
    r"(?:(?:is|was|has|does|did)(?:n'?t)?|can'?t|cannot|keeps|\w+s (?:is|are)(?= wrong| off| broken))"
    r" (?!(?:this|it|that|there|fixed|resolved|done|been (?:fixed|resolved)|repro\w*|an? dup\w*)\b)(?!.*\?)"
    r"|(?:closed|missed|ignored|locked|merged|backported|reopened|labell?ed|mislabell?ed) (?:this|it|my|the)\b",
    re.IGNORECASE,
)
# What comes before it in "we use @app for labels" and "I love that @app can lock threads".
_WITHIN_A_SENTENCE = re.compile(
    r"\b(?:to|with|by|from|of|for|about|via|use[sd]?|using|like|love|that|the|ran|run|tried|try|told|tell|asked|ask"
    r"|say|said|typed?|is|does|did|think|if|when|because|how|why|get|want|have) \Z",
    re.IGNORECASE,
)
# "Close!" may be an exclamation. In "it should be closed" and "time to close", the thread may not be meant.
_EXCLAMATION = re.compile(r"\w+!+")
_LOOSE = re.compile(
    r"it (?:can|should|needs to)|time to|going to|i need to|you can \w+ it|take this$"
    r"|(?:take|close|re-?open|(?:un)?lock|(?:un)?pin) it$|rebuild$",
    re.IGNORECASE,
)


def has_the_app_as_subject(after_the_mention: str) -> bool:
    return _PREDICATE.match(after_the_mention[:_MOST_READ]) is not None


def speaks_of_the_app(text: str, mention: int) -> bool:
    """Whether the mention is a word within a sentence about the app, rather than a call to it."""
    before = text[max(mention - _MOST_READ, 0) : mention]
    return _WITHIN_A_SENTENCE.search(before) is not None or has_the_app_as_subject(text[mention:])


def may_begin_a_statement(words: str, rest: str) -> bool:
    """Whether the words are a command only if the rest backs that up.

    "Closing it, the fix is out" gives an order, and "closing it, the editor hangs" tells what happens on closing.
    """
    words = words.strip()
    if rest.startswith(","):
        gives_a_reason = re.match(", (?:since|as|because) ", rest) is not None
        return not gives_a_reason and bool(from_progressive(words) or _LOOSE.match(words))
    return _EXCLAMATION.fullmatch(words) is not None and not rest.startswith("\n")


def begins_a_statement(words: str, rest: str) -> bool:
    """Whether words that could be a command are only the subject or the heading of the rest."""
    rest = rest[:_MOST_READ]
    if _UPDATE.fullmatch(words):
        return not is_courtesy(rest)
    if words.endswith((".", "!", "?")):
        return False
    sentence = words.strip() + rest
    if _HEADING.match(sentence) or _GERUND_SINCE.match(sentence):
        return " " not in words.strip()
    if _REASON_THEN_VERB.match(rest) or _OUTCOME.match(rest) or _GOES_ON.match(rest):
        return True
    if _CONDITION.match(rest) and _ADVICE.search(words[-_MOST_READ:]):
        return True
    if rest.startswith("\n") and _FORM.match(sentence):
        return True
    aside = _ASIDE.match(rest)
    if aside is None or _CLAUSE.match(aside["commas"] or ""):
        return False
    return is_predicate(aside["next"]) and not is_courtesy(aside["next"])
