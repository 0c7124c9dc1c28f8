"""Whether the words of a later comment speak against a merge or a closing that was asked for. English only."""

import re

from core.text.remarks.doubts import MAX_CHARACTERS, is_courtesy
from core.text.remarks.sentences import sentences_of

_SECOND_THOUGHT = re.compile(
    r"\b(open|keep|not|don['\u2019]?t|wait|stop|hold|cancel|abort|withdraw|disarm|(de|un)queue|veto)\b"
    r"|\b(never ?mind|nvm|scratch that|forget (it|that)|request changes)\b|\A\W*(actually,? )?(no|nope)([,.!]|\s*\Z)"
    r"|\b(disable|turn off)[ -]auto|\bmerge off\b|\b(from|out of) the (merge )?queue|(?<!\S)r-(?!\S)",
    re.IGNORECASE,
)
# Statements that would be plain remarks beside a command, and are warnings under a pull request that is to be merged.
_WARNING = re.compile(
    r"(?:\bnot|n['\u2019]t)\b[^.!?\n]{0,40}\b(?:ready|merg|ship|land|safe)"
    r"|\b(?:breaks|broke|needs more|found an? (?:bug|regression|problem))\b"
    r"|\b(?:lgtm|good(?: to (?:me|go|merge))?|fine|ok(?:ay)?|ready|approv\w+),? (?:but|once|when|after|as soon as)\b",
    re.IGNORECASE,
)
# Milder than a warning: an approving review may say these of the code that the pull request replaces.
_FAULT = re.compile(
    r"\b(?:wrong|incorrect|unsafe|insecure|risky|concern(?:s|ed)?|worrie[sd]|blocking|blocker|needs|lacks|leaks"
    r"|crashes|regresses|(?:is|are) (?:missing|broken)|will (?:crash|break|fail|leak|hang))\b",
    re.IGNORECASE,
)
# Words by which praise, or an approving review, may ask for something before the merge.
_RESERVATION = re.compile(
    r"\?|n['\u2019]t\b|\b(?:but|though|except|modulo|if|unless|once|when|after|before|until|first|then|pending|assuming"
    r"|provided|subject to|please|should|must|needs?|let['\u2019]?s|merg\w+|land\w*)\b",
    re.IGNORECASE,
)
# Narrower than a warning, for people whose other remarks do not count.
_STOPS_A_MERGE = re.compile(
    r"(?:\bdo not|\bdon['\u2019]?t|\b(?:should|must)(?: not|n['\u2019]t)|\blet['\u2019]?s not) "
    r"(?:be )?(?:merge|land|ship)"
    r"|(?:\bnot|n['\u2019]t) (?:quite |yet )?ready\b|\bhold (?:on|off|the merge)\b|\bplease (?:wait|hold|stop)\b"
    r"|\b(?:cancel|stop|abort) (?:the )?(?:auto-?)?merge|\A\W*(?:wait|stop)(?:[,.!:]|\Z)"
    r"|\b(?:found|spotted|noticed) (?:an?|another) (?:bug|regression|mistake)\b|\b(?:let me|about to|need to) push\b",
    re.IGNORECASE,
)
_HOLD = re.compile(r"\W*+(?:please )?hold\b(?! cancel)", re.IGNORECASE)
_KEEPS_IT_OPEN = re.compile(
    r"\b(?:keep\w*|open|wait|stop|hold|cancel|abort|withdraw|disarm|never ?mind|scratch that|confirmed"
    r"|(?:can|could|able to) repro\w*"
    r"|still (?:relevant|valid|needed|happen\w+))\b|(?:\bnot|n['\u2019]t|\bno need to)\b[^.!?\n]{0,20}\bclos",
    re.IGNORECASE,
)

# What is said while a merge waits for its checks. These are for the clauses of `sentences_of`.
# Praise opens its clause. Further in, the same words are in "this no longer works" and "I doubt this helps".
_LEAD_IN = (
    r"(?:(?:i|we|this|it|that|(?:i|it|that)['\u2019][ms]|am|is|looks|will|have|confirmed|just|what|an?|many|very|really"
    r"|so|all) )*"
)
_GOOD = r"(?:nice|great|good|awesome|excellent|neat|helpful)"
_PRAISE = re.compile(
    rf"{_LEAD_IN}(?:{_GOOD}|thanks?|thx|love|glad|happy|welcome|congrat\w*|appreciate\w*|helps?|looking forward"
    r"|approved|works(?!.* only\b)|(?:tested|verified)(?!.* and (?!it works)))\b"
    rf"|the (?:\w+ ){{1,3}}(?:is|are|looks?) {_GOOD}$|(?:cc|fyi)(?: PERSON)*$"
)
_ABOUT_CI = re.compile(r"flak\w+|re-?r[ua]n\w*|restart\w*|re-?trigger\w*|retr(?:y|ied|ying)|retest\w*")
_BLAMES_CI = re.compile(r"\bfail\w* \w+ unrelated|\bunrelated (?:\w+ )?failures?|\bci is (?:slow|stuck|green)")
# All else that such a clause may hold. "Restarting the server loses all sessions" is about the change.
_BESIDE_CI = re.compile(
    r"i|i['\u2019]ll|will|have|let|me|it|them|this|that|the|an?|one|is|are|was|were|looks?|seems?|like|just|known|probably"
    r"|again|now|and|on|ci|tests?|jobs?|checks?|builds?|workflows?|runs?|fail\w*|unrelated|slow|stuck|green"
    r"|network|linux|windows|macos|CODE|LINK|NUMBER"
)
_REPEATS_THE_ORDER = re.compile(
    r"(?:(?:i will |i['\u2019]ll |this will |will )?merge|merging) (?:this |it )?(?:when|once|as soon as) "
    r"(?:ci |it |(?:the )?(?:checks|tests) )?(?:(?:is |are )?green|pass(?:es)?)\b",
    re.IGNORECASE,
)


def is_second_thought(words: str) -> bool:
    return _SECOND_THOUGHT.search(words) is not None


def warns(words: str) -> bool:
    return _WARNING.search(words) is not None


def finds_fault(words: str) -> bool:
    return warns(words) or _FAULT.search(words) is not None


def stops_a_merge(words: str) -> bool:
    return _STOPS_A_MERGE.search(words) is not None


def asks_for_a_hold(words: str) -> bool:
    return _HOLD.match(words) is not None


def keeps_it_open(words: str) -> bool:
    return _KEEPS_IT_OPEN.search(words) is not None


def has_a_reservation(words: str) -> bool:
    words = _REPEATS_THE_ORDER.sub("", words)
    return _RESERVATION.search(words) is not None or is_second_thought(words) or warns(words) or stops_a_merge(words)


def goes_along_with_a_merge(words: str) -> bool:
    """Whether the words only thank, praise, or speak of running the checks again.

    There is no end to the ways of objecting, so this lists what is harmless, and whatever else is said may object.
    """
    if is_courtesy(words):
        return True
    if len(words) > MAX_CHARACTERS or has_a_reservation(words) or finds_fault(words):
        return False
    sentences = sentences_of(_REPEATS_THE_ORDER.sub("", words))
    clauses = [clause for sentence in sentences for clause in sentence.clauses]
    return all(is_courtesy(clause) or _PRAISE.match(clause) or _is_about_ci(clause) for clause in clauses)


def _is_about_ci(clause: str) -> bool:
    words = clause.split()
    has_a_cue = any(map(_ABOUT_CI.fullmatch, words)) or _BLAMES_CI.search(clause) is not None
    return has_a_cue and all(_ABOUT_CI.fullmatch(word) or _BESIDE_CI.fullmatch(word) for word in words)
