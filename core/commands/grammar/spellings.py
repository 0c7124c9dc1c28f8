"""Other spellings of the commands' words, so that the phrasings need to know only the usual ones."""

import re
from functools import lru_cache

_NOUN = "labels?|milestone|title|type|base|priority|assignees?|reviewers?|method"

# Each is replaced in turn. Quoted texts have been set aside by now, and so stay as they were typed.
_SPELLINGS = {
    # Spaces
    " :(?= |$)": ":",
    rf"\b({_NOUN})[:=](?=\S)": r"\1: ",
    r" ?(->|=>|→) ?": " to ",
    r"(# |\bgh-)(?=\d)": "#",
    r"\b(assign|unassign|to|from|reviewer)@": r"\1 @",
    r"^(un|re) (?=lock|assign|hold|pin|claim|label|draft|title|target|test)": r"\1",
    r"\bmile stone\b": "milestone",
    r"\bsquashmerge\b": "squash merge",
    rf"\b(set|add|change|issue)[-_]({_NOUN})\b": r"\1 \2",
    r"^(labels?) ([+-]) ": r"\1 \2",
    # Short forms
    " w/ ": " with ",
    " '?n'? ": " and ",
    " 4 review": " for review",
    "^del ": "remove ",
    "^u ": "you ",
    "^i would ": "I'd ",
    r"^\+labels? ": "label ",
    "^-labels? ": "unlabel ",
    r"\bconvo\b": "conversation",
    # Words that mean the same
    "(?<= )both (?=.+ (?:and|&) )": "",
    "^(modify|alter|adjust|amend|rewrite|rephrase) (?!labels)": "change ",
    r"^(replace .+) by ": r"\1 with ",
    "^reschedule ": "schedule ",
    "^(repeat|redo) ": "rerun ",
    r"(?<=\w )(the )?current (issue|pr|thread)$": r"this \2",
    r"^(issue|pr) (?=can |should |is )": r"this \1 ",
    r"\btarget milestone\b": "milestone",
    "^de-?assign": "unassign",
    "^re-?lock": "lock",
    r"^do (?=close|merge|lock|reopen)": "",
    r"\bduplicated (of|by|with)\b": "duplicate of",
    r"^(close|reopen|merge|lock) (the same|here)$": r"\1 this",
    r"^(close|reopen|lock) the (bug|report)\b": r"\1 this",
    r"\bthis topic\b": "this thread",
    r"^(run|open) again (.+)": r"\1 \2 again",
}
_PATTERNS = {re.compile(pattern, re.IGNORECASE): usual for pattern, usual in _SPELLINGS.items()}


@lru_cache(maxsize=256)  # the same words are tried as part of many readings
def in_usual_spelling(words: str) -> str:
    for pattern, usual in _PATTERNS.items():
        words = pattern.sub(usual, words)
    return words
