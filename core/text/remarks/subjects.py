"""Whether a sentence beside a command is about something else, so that its conditions and times are its own.

"Stay on 1.8 until we publish a fix" is whole, and points at nothing. "Not until we publish a fix" leans on the
command, and "That can wait until we publish a fix" points at it.
"""

from collections.abc import Collection

from core.text.remarks.english import (
    CIRCUMSTANCES,
    DOUBTFUL,
    PHRASES,
    beyond_courtesy,
    holds,
    is_advice,
    is_english,
    is_main_clause,
    is_order,
    masked,
)
from core.text.remarks.reasons import Purpose
from core.text.remarks.resemblance import Side, unsureness
from core.text.remarks.sentences import Sentence

# The most that such a sentence may resemble the unsure examples.
MOST_UNSURENESS = -0.3
MOST_UNSURENESS_IF_WEIGHTY = -1.0

# Commands that tell people that a matter is settled, and those of which nothing is known.
_WEIGHTY = {Purpose.CLOSE, Purpose.LOCK, Purpose.READY, Purpose.SWEEP, Purpose.OTHER}


def has_its_own_subject(sentence: Sentence, side: Side, purposes: Collection[Purpose]) -> bool:
    said = beyond_courtesy(sentence)
    clauses = masked(said)
    if not purposes or holds(clauses, PHRASES["about_the_command"], *DOUBTFUL.values()):
        return False
    if not any(map(is_main_clause, said)) or not all(map(is_english, clauses)):
        return False
    names_the_original = Purpose.DUPLICATE in purposes and holds(said, PHRASES["about_a_duplicate"])
    if _names_another_thread(clauses, side) and not names_the_original:
        return False
    if "?" in sentence.text:
        return Purpose.ASK in purposes and _asks_the_author(sentence)
    if any(is_order(clause) and not is_advice(clause) for clause in clauses):
        return False
    if _WEIGHTY.isdisjoint(purposes):
        return unsureness(sentence, side) < MOST_UNSURENESS
    if holds(clauses, PHRASES["left_open"]) and not any(map(is_advice, said)):
        return False
    return unsureness(sentence, side) < MOST_UNSURENESS_IF_WEIGHTY


def _asks_the_author(question: Sentence) -> bool:
    """As "What is in your config?" does. "Can you explain the crash?" may be for the app."""
    words = question.words
    after_you = " ".join(words).partition("you ")[2]
    return bool({"you", "your"} & set(words)) and not {"this", "that"} & set(words) and not is_order(after_you)


def _names_another_thread(clauses: list[str], side: Side) -> bool:
    is_named_first = side == "before" and any("THREAD" in clause for clause in clauses)
    return is_named_first or holds(clauses, CIRCUMSTANCES["another_thread"])
