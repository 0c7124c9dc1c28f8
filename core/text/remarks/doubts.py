"""Tells a plain remark beside a command from words that may change what the command means.

A sentence is plain if it is courtesy, or if it passes three tests: it has the shape of an English remark that stands
apart, it holds no doubtful phrase, and it does not resemble sentences that were written to hold a command back.
One that fails is excused if it is the command's own reason (`reasons.py`) or is about something else (`subjects.py`).
"""

import re
from collections.abc import Collection
from enum import Enum

from core.text.remarks.english import (
    CIRCUMSTANCES,
    DOUBTFUL,
    HARMLESS,
    HEDGES,
    PHRASES,
    WORDS,
    beyond_courtesy,
    has_a_verb,
    holds,
    is_english,
    is_finite_verb,
    is_order,
    masked,
)
from core.text.remarks.reasons import Purpose, gives_the_opposite_reason, qualifies, speaks_against, without_reasons
from core.text.remarks.resemblance import Side, unsureness
from core.text.remarks.sentences import FRIENDLY_EMOJI, LINE_MARKER, Sentence, sentences_of
from core.text.remarks.subjects import has_its_own_subject

MAX_CHARACTERS = 10_000  # of one stretch of other words. A longer one is not read, and so is unsure.
# The most that a plain sentence may resemble the unsure examples.
MOST_UNSURENESS = 0.5
MOST_UNSURENESS_WITH_A_HEDGE = 0.0

# What stands right before a mention and is no word: a bracket, emphasis, or the marker of its own line.
_COMMAND_OPENING = re.compile(rf"(?:^{LINE_MARKER.pattern}|(?P<bracket>[(\[]))?[*_ \t]{{0,9}}\Z", re.MULTILINE)
_PAUSES = (":", ",", ";", "-", "–", "—", "..", "…", "=", "?")
_FULL_STOPS = (".", "!", "。", '."', ".”")


class Doubt(Enum):
    """Why a command may not be meant. The value completes "The other words of the comment…"."""

    LEAD_IN = "lead in to the command"
    QUESTION = "ask a question"
    FURTHER_REQUEST = "ask for something more"
    CONDITION = "may set a condition"
    TIME = "speak of another time"
    NEGATION = "may say no to the command"
    SECOND_THOUGHT = "may take the command back"
    EXAMPLE = "may only show the command, or report it"
    ANOTHER_THREAD = "point at another thread"
    ANOTHER_MEANING = "may give the command another meaning"
    UNPLACED = "are not clearly a plain remark in English"


def is_courtesy(passage: str) -> bool:
    """Whether the words, if there are any, only greet, thank or agree."""
    return len(passage) <= MAX_CHARACTERS and not any(map(beyond_courtesy, sentences_of(passage)))


def only_asks_the_reporter(passage: str) -> bool:
    """Whether the words, courtesy aside, only ask for details, as in "Could you attach the log?"."""
    if len(passage) > MAX_CHARACTERS:
        return False
    clauses = [clause for sentence in sentences_of(passage) for clause in beyond_courtesy(sentence)]
    return all(map(PHRASES["to_the_reporter"].match, clauses))


def doubt_before(passage: str, own_thread: int | None, purposes: Collection[Purpose] = ()) -> Doubt | None:
    """What speaks against a command that follows these words."""
    if len(passage) > MAX_CHARACTERS:
        return Doubt.UNPLACED
    opening = _COMMAND_OPENING.search(passage)
    assert opening is not None
    passage = passage[: opening.start()]
    sentences = sentences_of(passage, own_thread)
    stands_apart = bool(opening["bracket"] or passage.endswith("\n") or FRIENDLY_EMOJI.search(passage[-2:]))
    if sentences and _leads_in(sentences[-1], stands_apart, purposes):
        return Doubt.LEAD_IN
    return _first_doubt(sentences, "before", purposes)


def doubt_after(passage: str, own_thread: int | None, purposes: Collection[Purpose] = ()) -> Doubt | None:
    """What speaks against a command that these words follow."""
    if len(passage) > MAX_CHARACTERS:
        return Doubt.UNPLACED
    sentences = sentences_of(passage, own_thread)
    if doubt := _first_doubt(sentences, "after", purposes):
        return doubt
    if purposes and sentences and (qualifies(sentences[0]) or speaks_against(sentences[0], purposes)):
        return Doubt.ANOTHER_MEANING
    return None


def backs_up(passage: str, purposes: Collection[Purpose]) -> bool:
    """Whether the words start as they would after a command: with courtesy, talk of the thread, or its reason."""
    sentences = sentences_of(passage[:MAX_CHARACTERS])
    if not sentences:
        return True
    first = sentences[0]
    if holds(first.clauses, HARMLESS, PHRASES["about_the_thread"]):
        return True
    return not beyond_courtesy(first) or without_reasons(first, purposes) != first


def is_statement(passage: str) -> bool:
    """Whether each sentence says something, where a fragment might be a mistyped command."""
    return all(
        not beyond_courtesy(sentence) or HARMLESS.search(sentence.text) or has_a_verb(sentence.words)
        for sentence in sentences_of(passage[:MAX_CHARACTERS])
    )


def is_predicate(words: str) -> bool:
    """Whether the words start with a verb that lacks its subject, as "is held too long" does."""
    first = words.lower().partition(" ")[0]
    return "'" not in first.removesuffix("n't") and is_finite_verb(first)


def asks_for_more(passage: str) -> bool:
    """Whether the words after a command hold a question or an order, which only a model could follow."""
    return any(map(_request_in, sentences_of(passage[:MAX_CHARACTERS])))


def _request_in(sentence: Sentence) -> Doubt | None:
    said = beyond_courtesy(sentence)
    if not said or PHRASES["to_the_reporter"].match(said[0]):
        return None
    if "?" in sentence.text:
        return Doubt.QUESTION
    return Doubt.FURTHER_REQUEST if any(map(is_order, masked([said[0], said[-1]]))) else None


def _first_doubt(sentences: list[Sentence], side: Side, purposes: Collection[Purpose]) -> Doubt | None:
    for sentence in sentences:
        if gives_the_opposite_reason(sentence, purposes):
            return Doubt.NEGATION
        doubt = _doubt_in(sentence, side)
        if doubt and not _is_excused(sentence, side, purposes):
            return doubt
    return None


def _doubt_in(sentence: Sentence, side: Side) -> Doubt | None:
    if side == "after" and (doubt := _doubt_in_the_opening(sentence)):
        return doubt
    clauses = masked(beyond_courtesy(sentence))
    if not clauses:
        return None

    if doubt := _found(DOUBTFUL, clauses) or _found(CIRCUMSTANCES, clauses):
        return doubt
    if side == "before" and any("THREAD" in clause for clause in clauses):
        return Doubt.ANOTHER_THREAD
    if clauses == ["THREAD"]:
        return Doubt.ANOTHER_THREAD
    if request := _request_in(sentence):
        return request
    if not all(map(is_english, clauses)):
        return Doubt.UNPLACED
    if all(set(clause.split()) <= {"HARMLESS", "PERSON", "LINK", "THREAD", "CODE"} for clause in clauses):
        return None

    score = unsureness(sentence, side)
    hedge = _found(HEDGES, masked(sentence.clauses))
    if hedge and score > MOST_UNSURENESS_WITH_A_HEDGE:
        return hedge
    return Doubt.UNPLACED if score > MOST_UNSURENESS else None


def _doubt_in_the_opening(sentence: Sentence) -> Doubt | None:
    """How a sentence after a command starts may tell against the command, whatever follows."""
    if sentence.clauses[0] in ("oops", "oh no"):
        return Doubt.SECOND_THOUGHT
    if PHRASES["guess"].fullmatch(sentence.clauses[0]):
        return Doubt.CONDITION
    if sentence.text.startswith(("— PERSON", "– PERSON")):  # whose words these were
        return Doubt.EXAMPLE
    return None


def _found(phrases: dict[str, re.Pattern[str]], clauses: list[str]) -> Doubt | None:
    return next((Doubt[name.upper()] for name, pattern in phrases.items() if holds(clauses, pattern)), None)


def _is_excused(sentence: Sentence, side: Side, purposes: Collection[Purpose]) -> bool:
    """Whether a doubtful sentence is about something else, or only says why commands with these purposes are given."""
    if has_its_own_subject(sentence, side, purposes) and not (side == "after" and _doubt_in_the_opening(sentence)):
        return True
    if set(purposes) == {Purpose.HOLD} and _is_reason_to_hold(sentence, side):
        return True
    rest = without_reasons(sentence, purposes)
    return rest != sentence and (not beyond_courtesy(rest) or _doubt_in(rest, side) is None)


def _is_reason_to_hold(sentence: Sentence, side: Side) -> bool:
    """Such as "Let's not merge this yet": it says to wait, is not about the hold, and is not otherwise doubtful."""
    reason = PHRASES["reason_to_hold"]
    if not reason.search(sentence.text) or "?" in sentence.text or PHRASES["about_the_hold"].search(sentence.text):
        return False
    if side == "after" and set(sentence.words) <= WORDS["taking_back"]:
        return False
    if side == "before" and "THREAD" in sentence.words:
        return False
    if holds(sentence.clauses, DOUBTFUL["second_thought"]):
        return False
    clauses = [reason.sub("HARMLESS", clause) for clause in sentence.clauses]
    return not holds(clauses, *DOUBTFUL.values(), *CIRCUMSTANCES.values()) and all(map(is_english, clauses))


def _leads_in(sentence: Sentence, stands_apart: bool, purposes: Collection[Purpose]) -> bool:
    """Whether the last sentence before a command goes on into it."""
    text = sentence.text.rstrip(")] ")
    if not beyond_courtesy(sentence):
        return False
    if sentence.is_heading_or_item or text.endswith(_PAUSES):
        return True
    if text.endswith((*_FULL_STOPS, ": LINK")):
        return False
    if stands_apart and not beyond_courtesy(without_reasons(sentence, purposes)):  # such as "Duplicate of #12"
        return False
    # With no full stop, it may be a heading or a question all the same, or a sentence that the command completes.
    words = sentence.words
    is_whole = HARMLESS.search(text) is not None or (len(words) > 2 and has_a_verb(words))
    return not (stands_apart and is_whole) or words[0] in WORDS["introducing"] or words[-1] in WORDS["unfinished"]
