"""Tells a plain remark beside a command from words that may change what the command means.

A sentence is plain if it is courtesy, or if it passes three tests: it has the shape of an English remark that stands
apart, it holds no doubtful phrase, and it does not resemble sentences that were written to hold a command back.
A command's own reason, such as "This isn't fixed" beside `reopen`, need pass none of them.
"""

import re
import tomllib
from collections.abc import Collection, Iterable
from enum import Enum
from importlib.resources import files

from core.text.remarks.reasons import Purpose, qualifies, speaks_against, without_reasons
from core.text.remarks.resemblance import Side, is_known, unsureness
from core.text.remarks.sentences import FRIENDLY_EMOJI, LINE_MARKER, Sentence, sentences_of

MAX_CHARACTERS = 10_000  # of one stretch of other words. A longer one is not read, and so is unsure.
# The most that a plain sentence may resemble the unsure examples.
MOST_UNSURENESS = 0.5
MOST_UNSURENESS_WITH_A_HEDGE = 0.0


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


def _any_of(phrases: Iterable[str]) -> re.Pattern[str]:
    choices = "|".join(f"(?:{phrase})" for phrase in phrases)
    return re.compile(rf"(?<![\w'-])(?:{choices})(?![\w'-])")


def _by_doubt(table: dict[str, str]) -> dict[Doubt, re.Pattern[str]]:
    return {Doubt[name.upper()]: _any_of([phrases]) for name, phrases in table.items()}


_ENGLISH = tomllib.loads(files(__package__).joinpath("english.toml").read_text("utf-8"))
_WORDS = {kind: frozenset(words.split()) for kind, words in _ENGLISH["words"].items()}
_COURTESY = _any_of(_ENGLISH["phrases"]["courtesy"])
_TO_THE_REPORTER = _any_of(_ENGLISH["phrases"]["to_the_reporter"])
_HARMLESS = _any_of([*_ENGLISH["phrases"]["harmless"], *_ENGLISH["phrases"]["to_the_reporter"]])
_GUESS = _any_of(_ENGLISH["phrases"]["guess"])
_REASON_TO_HOLD = _any_of(_ENGLISH["phrases"]["reason_to_hold"])
_ABOUT_THE_HOLD = _any_of(_ENGLISH["phrases"]["about_the_hold"])
_DOUBTFUL = _by_doubt(_ENGLISH["doubtful"])
_HEDGES = _by_doubt(_ENGLISH["hedges"])

# What stands right before a mention and is no word: a bracket, emphasis, or the marker of its own line.
_COMMAND_OPENING = re.compile(rf"(?:^{LINE_MARKER.pattern}|(?P<bracket>[(\[]))?[*_ \t]{{0,9}}\Z", re.MULTILINE)
_PAUSES = (":", ",", ";", "-", "–", "—", "..", "…", "=", "?")
_FULL_STOPS = (".", "!", "。", '."', ".”")


def is_courtesy(passage: str) -> bool:
    """Whether the words, if there are any, only greet, thank or agree."""
    return len(passage) <= MAX_CHARACTERS and all(map(_is_courtesy, sentences_of(passage)))


def only_asks_the_reporter(passage: str) -> bool:
    """Whether the words, courtesy aside, only ask for details, as in "Could you attach the log?"."""
    if len(passage) > MAX_CHARACTERS:
        return False
    clauses = [clause for sentence in sentences_of(passage) for clause in sentence.clauses]
    return all(_COURTESY.fullmatch(clause) or _TO_THE_REPORTER.match(clause) for clause in clauses)


def doubt_before(passage: str, own_thread: int | None, purposes: Collection[Purpose] = ()) -> Doubt | None:
    """What speaks against a command that follows these words."""
    if len(passage) > MAX_CHARACTERS:
        return Doubt.UNPLACED
    opening = _COMMAND_OPENING.search(passage)
    assert opening is not None
    passage = passage[: opening.start()]
    sentences = sentences_of(passage, own_thread)
    stands_apart = bool(opening["bracket"] or passage.endswith("\n") or FRIENDLY_EMOJI.search(passage[-2:]))
    for last in sentences[-1:]:
        if _leads_in(last, stands_apart) and not _is_only_a_reason(last, stands_apart, purposes):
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
    """Whether the words start as they would after a command: with courtesy, an everyday phrase or its reason."""
    sentences = sentences_of(passage[:MAX_CHARACTERS])
    if not sentences:
        return True
    first = sentences[0]
    return _is_courtesy(first) or bool(_HARMLESS.search(first.text)) or without_reasons(first, purposes) != first


def is_statement(passage: str) -> bool:
    """Whether each sentence says something, where a fragment might be a mistyped command."""
    return all(
        _is_courtesy(sentence) or _HARMLESS.search(sentence.text) or _is_statement(sentence.words)
        for sentence in sentences_of(passage[:MAX_CHARACTERS])
    )


def asks_for_more(passage: str) -> bool:
    """Whether the words after a command hold a question or an order, which only a model could follow."""
    return any(map(_request_in, sentences_of(passage[:MAX_CHARACTERS])))


def _request_in(sentence: Sentence) -> Doubt | None:
    said = [clause for clause in sentence.clauses if not _COURTESY.fullmatch(clause)]
    if not said or _TO_THE_REPORTER.match(said[0]):
        return None
    if "?" in sentence.text:
        return Doubt.QUESTION
    if any(_is_order(_HARMLESS.sub("HARMLESS", clause).split()) for clause in (said[0], said[-1])):
        return Doubt.FURTHER_REQUEST
    return None


def _first_doubt(sentences: list[Sentence], side: Side, purposes: Collection[Purpose]) -> Doubt | None:
    for sentence in sentences:
        doubt = _doubt_in(sentence, side)
        if doubt and not _is_excused(sentence, side, purposes):
            return doubt
    return None


def _is_excused(sentence: Sentence, side: Side, purposes: Collection[Purpose]) -> bool:
    """Whether a doubtful sentence only says why commands with these purposes are given."""
    if set(purposes) == {Purpose.HOLD} and _is_reason_to_hold(sentence, side):
        return True
    rest = without_reasons(sentence, purposes)
    return rest != sentence and (_is_courtesy(rest) or _doubt_in(rest, side) is None)


def _is_only_a_reason(sentence: Sentence, stands_apart: bool, purposes: Collection[Purpose]) -> bool:
    """Whether words that go on into a command are only its reason, as "I'm on it," is for `assign me`.

    Before a comma they must state a fact. "No reply in two weeks," may be a rule for later.
    """
    rest = without_reasons(sentence, purposes)
    if not all(clause == "so" or _COURTESY.fullmatch(clause) for clause in rest.clauses):
        return False
    if sentence.is_heading_or_item or sentence.text.endswith(":"):
        return False
    states_a_fact = sentence.words[0] in _WORDS["stating"] or "THREAD" in sentence.words
    return states_a_fact or (stands_apart and not sentence.text.rstrip("?").endswith(_PAUSES))


def _is_reason_to_hold(sentence: Sentence, side: Side) -> bool:
    """Such as "Let's not merge this yet": it says to wait, is not about the hold, and is not otherwise doubtful."""
    if not _REASON_TO_HOLD.search(sentence.text) or "?" in sentence.text or _ABOUT_THE_HOLD.search(sentence.text):
        return False
    if side == "after" and set(sentence.words) <= _WORDS["taking_back"]:
        return False
    if side == "before" and "THREAD" in sentence.words:
        return False
    clauses = [_REASON_TO_HOLD.sub("HARMLESS", clause) for clause in sentence.clauses]
    return not _found(_DOUBTFUL, clauses) and all(_is_english(clause.split()) for clause in clauses)


def is_predicate(words: str) -> bool:
    """Whether the words start with a verb that lacks its subject, as "is held too long" does."""
    first = words.lower().partition(" ")[0]
    return "'" not in first.removesuffix("n't") and _is_finite_verb(first)


def _is_courtesy(sentence: Sentence) -> bool:
    return all(map(_COURTESY.fullmatch, sentence.clauses))


def _leads_in(sentence: Sentence, stands_apart: bool) -> bool:
    """Whether the last sentence before a command goes on into it."""
    text = sentence.text.rstrip(")] ")
    if _is_courtesy(sentence):
        return False
    if sentence.is_heading_or_item or text.endswith(_PAUSES):
        return True
    if text.endswith((*_FULL_STOPS, ": LINK")):
        return False
    # With no full stop, it may be a heading or a question all the same, or a sentence that the command completes.
    words = sentence.words
    is_whole = _HARMLESS.search(text) is not None or (len(words) > 2 and _is_statement(words))
    return not (stands_apart and is_whole) or words[0] in _WORDS["introducing"] or words[-1] in _WORDS["unfinished"]


def _doubt_in(sentence: Sentence, side: Side) -> Doubt | None:
    if side == "after" and sentence.clauses[0] == "oops":
        return Doubt.SECOND_THOUGHT
    if side == "after" and _GUESS.fullmatch(sentence.clauses[0]):
        return Doubt.CONDITION
    if _is_courtesy(sentence):
        return None
    said = [clause for clause in sentence.clauses if not _COURTESY.fullmatch(clause)]
    clauses = [_HARMLESS.sub("HARMLESS", clause) for clause in said]

    if doubt := _found(_DOUBTFUL, clauses):
        return doubt
    if side == "before" and any("THREAD" in clause for clause in clauses):
        return Doubt.ANOTHER_THREAD
    if clauses == ["THREAD"]:
        return Doubt.ANOTHER_THREAD
    if sentence.text.startswith(("— PERSON", "– PERSON")):  # whose words these were
        return Doubt.EXAMPLE
    if request := _request_in(sentence):
        return request
    if not all(_is_english(clause.removesuffix("?").split()) for clause in clauses):
        return Doubt.UNPLACED
    if all(set(clause.split()) <= {"HARMLESS", "PERSON", "LINK", "THREAD", "CODE"} for clause in clauses):
        return None

    score = unsureness(sentence, side)
    hedge = _found(_HEDGES, [_HARMLESS.sub("HARMLESS", clause) for clause in sentence.clauses])
    if hedge and score > MOST_UNSURENESS_WITH_A_HEDGE:
        return hedge
    return Doubt.UNPLACED if score > MOST_UNSURENESS else None


def _found(phrases: dict[Doubt, re.Pattern[str]], clauses: list[str]) -> Doubt | None:
    return next((doubt for doubt, pattern in phrases.items() if any(map(pattern.search, clauses))), None)


def _is_finite_verb(word: str) -> bool:
    return word in _WORDS["verbs"] or word.endswith(("ed", "'s", "n't")) or (word.endswith("s") and len(word) > 4)


def _is_statement(words: list[str]) -> bool:
    """It has a verb. Its subject may be left out, as in "looks like a regression"."""
    has_person = len(words) > 1 and words[0] in ("i", "we", "you", "they")
    return has_person or words[0].endswith("ing") or any(map(_is_finite_verb, words))


def _is_order(words: list[str]) -> bool:
    """Such as "explain the crash", but not "search is slow"."""
    start = next((index for index, word in enumerate(words) if word not in _WORDS["openers"]), len(words))
    if start == len(words) or words[start] not in _WORDS["orders"]:
        return False
    return not any(map(_is_finite_verb, words[start + 1 : start + 2]))


def _is_english(words: list[str]) -> bool:
    """It may hold some words of the trade that no example has."""
    if any(word in _WORDS["foreign"] or not re.fullmatch(r"[\w'+-]+", word, re.ASCII) for word in words):
        return False
    known = [word for word in words if word == "HARMLESS" or is_known(word)]
    has_grammar = len(words) > 2 and any(word in _WORDS["english"] for word in words)
    return len(known) >= len(words) * (0.25 if has_grammar else 0.5)
