"""Decide from a request's words, with no model, whether it asks for a written answer."""

import re

from core.workers.routing.wording import ORDER, QUOTED, clauses_of, plain

# A clause that asks for words outright: "explain this", "tl;dr", "tell me why", "give me a summary".
_ASKS = re.compile(
    r"(?:summari[sz]e|explain|describe|review)(?:$| (?:this|these|the|that|it|my|our|what|why|how|pr|#\d+)\b| #\d)"
    r"|tl;?dr$|tell me (?:what|why|how|which|who|where|whether|about)\b|give me an? (?:summary|overview|explanation)\b"
    r"|answer(?:$| (?:them|him|her|this|it)$| (?:\S+ ){0,3}questions?$| @[\w-]+$)"
    r"|(?:reply|respond) to (?:\S+ ){0,3}questions?$"
)
# How a question opens, if it ends in a question mark. Without the mark, only a narrower opening counts: "why does".
_QUESTION = re.compile(r"(?:what|why|how|where|who|which|is|are|does|did|was|were|has)\b")
_UNMARKED_QUESTION = re.compile(r"(?:what|why|how|where|who|when)(?:'s| is| are| was| were| does| did| has)\b")
_POLITE_ORDER = re.compile(r"\b(?:can|could|would|will) (?:you|u)\b")
# Any hint that an order may want words back as well: "close it and say why". "The report" is only a noun.
_ABOUT_WORDS = re.compile(
    r"\b(?:what|why|how|which|who|whether|tell|know|say|expla|summar|review|repl|answer|thought|think|look|list)"
    r"|(?<!this )(?<!the )(?<!bug )(?<!crash )\breport"
)
# Suggestions dressed as questions, requests for silence, and words that are meant for somewhere other than the reply.
_DOUBT = re.compile(
    r"\b(?:(?:don'?t|do not|never|no need to) (?:you|we|reply|answer|comment|post|say|respond|explain|summar\w+|review)"
    r"|why not|(?:how|what) about|possible|possibility|mind|able to|ok(?:ay)? (?:to|if)|chance|any way|without"
    r"|silent(?:ly)?|quiet(?:ly)?|private(?:ly)?|no (?:reply|comments?|answer)|yourself|never ?mind|actually|what a)\b"
    r"|\b(?:summari[sz]e|explain|describe)\b.{0,200}\b(?:in|into|to|as) (?:the |an? |its )?(?:new |pr )?"
    r"(?:readme|docs?|description|title|changelog|file|issue|gist|commit|body)\b"
)
_SILENCE = re.compile(
    r"\b(?:silent(?:ly)?|quiet(?:ly)?|privately|no (?:reply|comments?|questions)"
    r"|(?:don'?t|do not|never|no need to|without) (?:reply|replying|comment|commenting|respond|responding))\b"
)


def wants_silence(text: str) -> bool:
    return bool(_SILENCE.search(QUOTED.sub("it", plain(text))))


def wants_answer(text: str) -> bool | None:
    """Whether the request itself asks for words back. None when in doubt, since a wrong yes posts a model's text."""
    text = QUOTED.sub("it", plain(text))
    clauses = clauses_of(text)
    if not clauses or _DOUBT.search(text):
        return None
    if any(_ASKS.match(clause) for clause in clauses):
        return True
    question = _QUESTION if text.endswith("?") else _UNMARKED_QUESTION
    if len(clauses) == 1 and question.match(clauses[0]):
        return True
    only_orders = all(ORDER.match(clause) for clause in clauses) and not _ABOUT_WORDS.search(text)
    may_be_a_question = "?" in text and not _POLITE_ORDER.search(text)
    if only_orders and not may_be_a_question:
        return False
    return None
