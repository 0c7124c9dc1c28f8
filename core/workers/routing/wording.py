"""A request's wording, cut into the clauses that the router and `wants_answer` look at."""

import re
import unicodedata

# Text in double, curly or single quotes. An apostrophe inside a word opens no quotation.
QUOTED = re.compile(r'"[^"\n]{0,300}"|“[^”\n]{0,300}”|(?<!\w)\'[^\'\n]{0,300}\'(?!\w)')
_SENTENCE = re.compile(r"(?<=[.!?;])\s+|\n")
_JOINT = re.compile(r", | and | then ")
# What follows one of these describes something, and is no longer the requester's order.
_DESCRIPTION = re.compile(r": | (?:where|whether|if|when|because|which|who|lets?|allows?|(?:can|could)(?! you)) ")
# Mentions, greetings and polite openings at the start of a clause: "@app hi, could you please".
_COURTESY = re.compile(
    r"^(?:(?:@[\w-]+|hi|hey|hello|ok|okay|please|pls|kindly|just|now|also|and|then|thanks|thank you"
    r"|(?:can|could|would|will) (?:you|u)|i (?:need|want) you to)\b[ ,:!.]*)*"
)
# The verbs of routine housekeeping.
ORDER = re.compile(
    r"(?:(?:un|re)?(?:label|assign)|tag|triage|close|reopen|merge|re-?run|retry|cancel|add|remove|delete|rename|react)\b"
)


def plain(text: str) -> str:
    """In lower case, with single spaces and straight apostrophes, and without backticks."""
    lines = unicodedata.normalize("NFKC", text).casefold().replace("’", "'").replace("`", "").splitlines()
    return "\n".join(" ".join(line.split()) for line in lines).strip()


def clauses_of(text: str) -> list[str]:
    """The parts of a request that can open with an order or a question, without quotations and courtesies."""
    clauses = []
    for sentence in _SENTENCE.split(QUOTED.sub("it", text)):
        sentence = _COURTESY.sub("", sentence)
        aside = _DESCRIPTION.search(sentence)
        cut = aside.start() if aside else len(sentence)
        parts = _JOINT.split(sentence[:cut])
        parts[-1] += sentence[cut:]
        clauses += [_COURTESY.sub("", part).strip(" .!?;,") for part in parts]
    return [clause for clause in clauses if clause]
