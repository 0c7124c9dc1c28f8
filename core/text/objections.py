"""Whether the words of a later comment speak against a merge or a closing that was asked for. English only."""

import re

from core.text.remarks.doubts import MAX_CHARACTERS, is_courtesy, only_asks_the_reporter
from core.text.remarks.english import beyond_courtesy
from core.text.remarks.sentences import Sentence, sentences_of
from core.text.small_talk import is_small_talk, without_assent_to_a_merge, without_nudges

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
    r"|crashes|regresses|breaking|(?:is|are) (?:missing|broken)|will (?:crash|break|fail|leak|hang)"
    r"|no longer works?|(?:does|do|will) not work|(?:does|do|wo)n['\u2019]t work|stopped working)\b",
    re.IGNORECASE,
)
# Words by which praise, or an approving review, may ask for something before the merge.
_RESERVATION = re.compile(
    r"\?|n['\u2019]t\b|\b(?:but|though|except|modulo|if|unless|once|when|after|before|until|first|then|pending|assuming"
    r"|provided|subject to|please|should|must|needs?|let['\u2019]?s|merg\w+|land\w*"
    r"|(?:apart|aside) from|other than|besides|although|however|as long as|(?:am|decided) against)\b",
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
_NIT = re.compile(r"\W*+(?:(?:tiny|small|super) )?(?:nit(?:pick)?|optional|non-?blocking)\b", re.IGNORECASE)
_BEFORE_THE_MERGE = re.compile(r"\b(?:before|first|merg\w+)\b", re.IGNORECASE)
_RERUN = re.compile(r"^[^\w\n]*+(?:please )?(?:re-?run|retry|retest)\b", re.IGNORECASE | re.MULTILINE)
_HOLD = re.compile(r"\W*+(?:please )?hold\b(?! cancel)", re.IGNORECASE)
_KEEPS_IT_OPEN = re.compile(
    r"\b(?:keep\w*|open|wait|stop|hold|cancel|abort|withdraw|disarm|never ?mind|scratch that|confirmed"
    r"|(?:can|could|able to) repro\w*"
    r"|still (?:relevant|valid|needed|happen\w+))\b|(?:\bnot|n['\u2019]t|\bno need to)\b[^.!?\n]{0,20}\bclos",
    re.IGNORECASE,
)
_ASKS_IF_IT_LASTS = re.compile(r"\b(?:(?:does|is|if|whether) (?:it|this|that) still \w+)", re.IGNORECASE)
# The rest are for the clauses of `sentences_of`.
_FINDS_OUT = (
    r"(?:try|re-?try|run|re-?run|test|check|double-check|verify|confirm|paste|post|attach|share|send|provide|include|add"
    r"|give|show|tell|describe|explain|clarify|elaborate|fill|upload|upgrade|update|enable|reply|respond|answer"
    r"|let (?:us|me) know|report back|get back)"
)
_ASKS_THE_REPORTER = re.compile(
    rf"(?:(?:please|pls|also|and|just|(?:can|could|would) (?:you|u)) )*{_FINDS_OUT}\b"
    r"|(?:(?:we|i)(?:'d|'ll)? )?(?:still )?needs? (?:\w+ ){0,3}(?:repro\w*|example|logs?|details|info\w*)\b"
)
_QUESTION_ON_THE_FAULT = re.compile(
    r"(?:which|what|how|where)\b|(?:do|did|have|are|were) you\b"
    r"|(?:does|did|is) (?:it|this|that|the \w+) (?:still|also|only|happen|help|work|occur|persist)\b"
)
_TAKES_IT_ON = re.compile(
    r"\b(?:should\w*|must|let's|why|anyone|someone|(?:can|could|shall|do|don't) we|clos(?:e|ed|ing)|timer|countdown"
    r"|(?:i|we)(?:'ll| will| want| plan|'d like to)|(?:will|to|can|could|please) (?:fix|take|pick|implement)"
    r"|fixing|(?:working on|looking into) (?:it|this|a)|investigating|bisected|assign\w*|a (?:pr|patch|pull request)"
    r"|(?:a|our|real|actual) (?:bug|regression|fault)|valid|legit\w*|you(?:'re| are) right|good (?:idea|catch|find)"
    r"|reproduced|reproduces|same (?:here|thing|problem|error|failure)|too|as well|(?:see|found|hit) (?:it|this) "
    r"(?:now|myself)|backlog|roadmap|milestone|blocker|security)\b"
)


def is_second_thought(words: str) -> bool:
    return _SECOND_THOUGHT.search(words) is not None


def warns(words: str) -> bool:
    return _WARNING.search(words) is not None


def finds_fault(words: str) -> bool:
    return warns(words) or _FAULT.search(words) is not None


def stops_a_merge(words: str) -> bool:
    return _STOPS_A_MERGE.search(words) is not None


def is_a_nit(words: str) -> bool:
    """Whether the words say at their start that they may be ignored, and do not go back on that."""
    return _NIT.match(words) is not None and _BEFORE_THE_MERGE.search(words) is None


def asks_for_a_hold(words: str) -> bool:
    return _HOLD.match(words) is not None


def asks_for_a_rerun(words: str) -> bool:
    return _RERUN.search(words) is not None


def keeps_it_open(words: str) -> bool:
    return _KEEPS_IT_OPEN.search(_ASKS_IF_IT_LASTS.sub("", words)) is not None


def has_a_reservation(words: str) -> bool:
    words = without_assent_to_a_merge(words)
    return _RESERVATION.search(words) is not None or is_second_thought(words) or warns(words) or stops_a_merge(words)


def goes_along_with_a_merge(words: str) -> bool:
    """There is no end to the ways of objecting, so whatever is not known to be harmless may object."""
    if is_courtesy(words):
        return True
    if len(words) > MAX_CHARACTERS or has_a_reservation(words):
        return False
    rest = without_assent_to_a_merge(words)
    return not finds_fault(rest) and is_small_talk(rest)


def goes_along_with_a_closing(words: str) -> bool:
    """Whether each sentence is courtesy, asks the reporter for something, or says that it is still missing."""
    if len(words) > MAX_CHARACTERS:
        return False
    rest = without_nudges(words)
    return only_asks_the_reporter(rest) or all(map(_leaves_it_to_the_reporter, sentences_of(rest)))


def _leaves_it_to_the_reporter(sentence: Sentence) -> bool:
    clauses = beyond_courtesy(sentence)
    if not clauses:
        return True
    is_question = sentence.text.endswith("?") and _QUESTION_ON_THE_FAULT.match(clauses[0]) is not None
    asks = is_question or _ASKS_THE_REPORTER.match(clauses[0]) is not None
    return asks and _TAKES_IT_ON.search(sentence.text) is None
