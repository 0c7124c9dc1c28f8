"""Whether the author of a pull request has doubts about its merge. English only.

An author has no say in a merge, so their chat is read more mildly than a maintainer's. But they are often the first
to know of a fault, and they tell of it in any words.
"""

import re

from core.text.objections import finds_fault, goes_along_with_a_merge, is_second_thought
from core.text.remarks.doubts import MAX_CHARACTERS
from core.text.remarks.english import beyond_courtesy
from core.text.remarks.sentences import Sentence, sentences_of
from core.text.small_talk import is_small_talk, without_assent_to_a_merge

_TROUBLE = re.compile(
    r"n['\u2019]t\b|\b(?:wh?oops|argh|ugh|hmm+|oh no|crap|damn|sorry|actually|unfortunately|but|though|however"
    r"|hang on|(?:one|a) (?:sec\w*|moment|minute)|pause|yet|before|first(?! (?:pr|contribution|time|pull))|until|still"
    r"|let me|give me|one more|instead|noticed|reali[sz]ed|spotted|forg[eo]t\w*|miss(?:ed|ing)|accident\w*|mistake\w*"
    r"|typo|bugs?|regression|br(?:eak|oke)\w*|crash\w*|fail\w*|leak\w*|delet\w+|revert\w*|fixing|push\w*|draft)\b",
    re.IGNORECASE,
)
_CONTENT = re.compile(
    r"\b(?:thanks?|thx|ty|cheers|appreciate\w*|glad|happy|great|awesome|nice\w*|love|perfect|fun|excited|kudos"
    r"|agreed|understood|sure|good|fine|will do|feel free|pleasure|welcome|done|addressed|resolved|learned)\b",
    re.IGNORECASE,
)
_WHAT_COMES_NEXT = re.compile(r"\b(?:releas\w+|publish\w*|eta|backport\w*|anything else|(?:other|more) issues|next)\b")
_ASKS_ABOUT_CI = re.compile(r"\W*why (?:is|are|did) (?:the )?(?:ci|checks?|build) (?:fail\w*|red)\W*", re.IGNORECASE)
_THANKS_BY_NAME = re.compile(r"\b(?i:thanks|thank you),? [A-Z][a-z]+(?=[.!]|\Z)")
_ABOUT_THE_MERGE = re.compile(r"\b(?:merg\w+|land\w*|queue|should)\b", re.IGNORECASE)


def may_have_doubts(words: str) -> bool:
    """True unless the words name no trouble, and each clause sounds content or asks what comes next."""
    if goes_along_with_a_merge(words) or _ASKS_ABOUT_CI.fullmatch(words):
        return False
    rest = without_assent_to_a_merge(words)
    if len(rest) > MAX_CHARACTERS or _TROUBLE.search(rest) or finds_fault(rest) or is_second_thought(rest):
        return True
    if _ABOUT_THE_MERGE.search(rest):
        return True
    return not all(map(_is_untroubled, sentences_of(_THANKS_BY_NAME.sub("Thanks", rest))))


def _is_untroubled(sentence: Sentence) -> bool:
    if sentence.text.endswith("?") and _WHAT_COMES_NEXT.search(sentence.text):
        return True
    return all(_CONTENT.search(clause) or is_small_talk(clause) for clause in beyond_courtesy(sentence))
