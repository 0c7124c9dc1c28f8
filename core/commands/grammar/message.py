"""Splits a message into commands and courtesies, and gives up unless every word is one or the other.

No parser library is used. Where a label's name ends depends on the repository's labels, which an LALR parser cannot
go back to ask, and an Earley parser is many times slower than this.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from core.commands.grammar import courtesy, verbs
from core.commands.grammar.clause import FIRST_QUOTE, QUOTE, Clause, NoCommand, Phrasing, Scene, cannot_apply
from core.commands.grammar.phrasings import PHRASINGS
from core.commands.grammar.quotes import set_aside
from core.commands.grammar.shortcut_names import shortcut_in
from core.commands.grammar.spellings import in_usual_spelling
from core.domain.call import Call
from core.errors import Problem
from core.text.inbound import BLOCK, OMITTED
from core.text.label_names import matching

MAX_CHARACTERS = 2_000  # not counting quoted text
MAX_PARTS = 60  # stretches between commas, "and"s and sentence ends
MAX_CALLS = 30
_MAX_PARTS_IN_A_COMMAND = 12
_MAX_COMMAND_CHARACTERS = 400

_FORMATTING = re.compile(
    r"^(?:[-*+•]|\d{1,2}[.)]) (?:\[[xX]\] )?|^-{3,}$|(?<![\w*])\*\*(?=\w)|(?<=\w)\*\*(?![\w*])", re.M
)
_JOINT = re.compile(
    r"( ?(?:(?<!\.)\.(?= |\n|$)|!+|(?<!\br)\?+|\n)[ \n]*(?:(?:and|then|after that,?) )*"
    r"|(?!(?<=(?<![\w-])(?:squash|rebase)) and merge)"  # one command, so that its first word is not refused by itself
    r"(?: ?[,;] ?| (?=(?:and|then|&) )|(?<!label) [-–—+] |(?<=please):| (?=/[a-z]))(?:(?:and|then|&) )*)",
    re.I,
)
_SPANNING = [phrasing for phrasing in PHRASINGS if phrasing.spans_joints]
_QUOTE_MARK = re.compile(QUOTE)
# Commands of one word that are also usual names of labels.
_NOUNS = re.compile("triage|stale|draft|ready(?: for review)?|(?:on )?hold|update|ok-to-test|automerge", re.I)
_A_SUBJECT = re.compile("locking|pinning", re.I)  # "label bug, locking issue"
# "Assign @ann. Can you take this?"
_LEFT_TO_SOMEONE = re.compile(
    r"(?:(?:can|could|would|will) you |please |go ahead and )+"
    r"(?:take|grab|claim|close|re-?open|merge|update|sync|mark|convert|re-?title|rename|re-?target)\b|take it",
    re.I,
)


class _Place(NamedTuple):
    """How far the reading has come, and what the next command may lean on."""

    part: int = 0
    threads: tuple[int | None, ...] = ()  # what "it" means
    carries: bool = False  # the same sentence named those threads, so a command that names none means them
    after_labels: bool = False
    is_first: bool = True  # no command has come yet
    turns_away: bool = False  # a person was just named, or a paragraph has ended: the next words may be for a person


@dataclass
class _Once:
    """Asks for the labels when they are first needed. `functools.cache` takes longer to set up than a parse."""

    ask: Callable[[], Sequence[str]]
    known: Sequence[str] | None = None

    def __call__(self) -> Sequence[str]:
        if self.known is None:
            self.known = self.ask()
        return self.known


def parse(text: str, scene: Scene) -> list[Call] | None:
    """The calls that a request asks for, or None unless all of it is commands.

    With no model to pass it to, a command that cannot apply raises the reason.
    """
    if name := shortcut_in(text.strip(" \n.!"), scene.shortcuts):  # even if it is a courtesy, such as `thanks`
        return [Call("shortcut", {"name": name})]
    if not text.strip():
        return [Call("help", {})]
    reader = _reader_of(text, scene)
    if reader is None:
        return None
    calls = reader.read(_Place(threads=(scene.number,)))
    if calls is None and not scene.has_model and (reason := reader.reason()):
        raise reason
    if not calls or len(calls) > MAX_CALLS:
        return None
    # "Merge. Cancel that." is a second thought, not two commands.
    if len(calls) > 1 and any(call.name in ("cancel", "undo") for call in calls[1:]):
        return None
    return [calls[0], *(call for last, call in pairwise(calls) if not _repeats(call, last, scene))]


def commands_in(call: Call, scene: Scene) -> list[Call]:
    """Those of a shortcut. Any other call is its own, and so is a shortcut that cannot run here."""
    if call.name != "shortcut":
        return [call]
    sentence = scene.shortcuts[call.args["name"]].sentence(scene.sender, scene.author)
    try:
        return parse(sentence, replace(scene, shortcuts={}, has_model=False)) or [call]
    except Problem:
        return [call]


def unread_part(text: str, scene: Scene) -> str | None:
    """The first words of a message that are no command. None if it cannot even be split, as when a text has no end."""
    reader = _reader_of(text, scene)
    return reader.unread() if reader else None


def _reader_of(text: str, scene: Scene) -> "_Reader | None":
    if OMITTED in text or BLOCK in text or _QUOTE_MARK.search(text):
        return None
    try:
        text, quotes = set_aside(text.strip())
    except NoCommand:
        return None
    text = "\n".join(" ".join(line.split()) for line in text.replace("’", "'").splitlines())
    if scene.repository_url:
        link_to_a_thread = rf"{re.escape(scene.repository_url)}/(?:issues|pull)/(\d+)(?![\w/#]|\?\S)"
        text = re.sub(link_to_a_thread, r"#\1", text, flags=re.I)
    if len(text) > MAX_CHARACTERS:
        return None
    pieces = _JOINT.split(courtesy.without_greeting_and_closing(_FORMATTING.sub("", text)))
    if len(pieces) > 2 * MAX_PARTS:
        return None
    return _Reader([*pieces, ""], quotes, replace(scene, labels=_Once(scene.labels)))


def _repeats(call: Call, last: Call, scene: Scene) -> bool:
    """In "duplicate of #3, close it", the thread is closed once. A shortcut's command, too, is done once."""
    number = last.args.get("number")
    closes_again = [Call(last.name, {"number": number, "reason": reason}) for reason in (None, "completed")]
    return call == last or call in closes_again or [call] == commands_in(last, scene)


def _wordings(words: str, place: _Place) -> list[str]:
    """What the phrasings are tried on: the words without their politeness, and as an imperative.

    After a command, "You can reopen it" speaks to the author, and "Updating the branch" tells what the sender does.
    """
    wordings = courtesy.without_politeness(words)
    wordings = list(dict.fromkeys([*wordings, *map(in_usual_spelling, wordings)]))
    imperatives: list[str | None] = []
    if place.is_first or place.carries or words.lower().startswith("closing"):
        imperatives += map(verbs.from_progressive, wordings)
    if place.is_first:
        imperatives += map(verbs.from_proposal, wordings)
    wordings += filter(None, imperatives)
    wordings += filter(None, [verbs.with_plain_object(text) for text in wordings])
    return list(dict.fromkeys(wordings))


@lru_cache(maxsize=256)  # people give the same few commands again and again
def _fitting(words: str) -> list[tuple[Phrasing, re.Match[str]]]:
    return [(phrasing, found) for phrasing in PHRASINGS if (found := phrasing.pattern.fullmatch(words))]


def _spans_joints(words: str, place: _Place) -> bool:
    return any(phrasing.pattern.fullmatch(text) for text in _wordings(words, place) for phrasing in _SPANNING)


def _slots_of(found: re.Match[str]) -> dict[str, str]:
    """What filled each slot. A phrasing may have `<it>` twice, and then both must mean the same thread."""
    filled = [(group.partition("_")[0], words) for group, words in found.groupdict().items() if words]
    threads = [words for slot, words in filled if slot == "it"]
    if len({words.lower() for words in threads} - {"it"}) > 1:
        raise NoCommand
    return {**dict(filled), "it": threads[0] if threads else ""}


def _ends_sentence(joint: str) -> bool:
    return not joint or any(mark in joint for mark in ".!?\n")


@dataclass
class _Reader:
    pieces: list[str]  # each part, followed by the joint after it
    quotes: list[str]
    scene: Scene
    dead_ends: set[_Place] = field(default_factory=set)
    reasons: dict[int, Problem] = field(default_factory=dict)  # why a command that starts or ends here cannot apply

    def reason(self) -> Problem | None:
        """Why the reading stopped where it did, if that is known."""
        return self.reasons.get(max(place.part for place in self.dead_ends))

    def unread(self) -> str:
        """From where the reading stops to where it could go on, or to the end of that sentence."""
        threads = (self.scene.number,)
        if self.read(_Place(threads=threads)) is not None:
            return ""
        start = max(place.part for place in self.dead_ends)
        end = start + 1
        while not _ends_sentence(self.pieces[end]) and self.read(_Place(end + 1, threads, is_first=False)) is None:
            end += 2
        words = "".join(self.pieces[start:end]) + ("?" if "?" in self.pieces[end] else "")
        return self._spelt_out(_QUOTE_MARK.sub(r'"\g<0>"', words))

    def _spelt_out(self, words: str) -> str:
        return _QUOTE_MARK.sub(lambda mark: self.quotes[ord(mark[0]) - FIRST_QUOTE], words)

    def read(self, place: _Place) -> list[Call] | None:
        """The calls from here to the end. A joint may also lie within a command, so this can backtrack."""
        if place.part == len(self.pieces):
            return []
        if place not in self.dead_ends:
            for calls, following in self._steps(place):
                if (rest := self.read(following)) is not None:
                    return calls + rest
            self.dead_ends.add(place)
        return None

    def _steps(self, place: _Place) -> Iterator[tuple[list[Call], _Place]]:
        """What may come next, with the place after it. Shorter readings come first, but for those that span joints."""
        start = place.part
        is_question = self._is_question(start)
        stretches = list(self._stretches(start))
        longer = stretches[1:] + self._with_the_next_sentence(stretches)
        spanning = [(words, end) for words, end in reversed(longer) if _spans_joints(words, place)]
        for words, end in spanning + stretches:
            goes_on = not _ends_sentence(self.pieces[end])
            if courtesy.COURTESY.fullmatch(words):
                is_cut_off = not words and start > 0 and self.pieces[start - 1].endswith(("and ", "then "))
                if not is_question and not is_cut_off:
                    carries = place.carries and goes_on
                    yield [], place._replace(part=end + 1, carries=carries, after_labels=False)
            elif found := self._command(words, place, end - 1, is_question):
                calls, threads = found
                after_labels = goes_on and "label" in calls[-1].name
                joint = self.pieces[end]
                turns_away = ("@" in words or "\n\n" in joint) and "and" not in joint
                yield calls, _Place(end + 1, threads, goes_on, after_labels, is_first=False, turns_away=turns_away)

    def _stretches(self, start: int) -> Iterator[tuple[str, int]]:
        """The words from this part to each later joint of its sentence, and that joint."""
        for end in range(start + 1, min(start + 2 * _MAX_PARTS_IN_A_COMMAND, len(self.pieces)), 2):
            words = "".join(self.pieces[start:end])
            if len(words) > _MAX_COMMAND_CHARACTERS:
                return
            yield words, end
            if _ends_sentence(self.pieces[end]):
                return

    def _with_the_next_sentence(self, stretches: list[tuple[str, int]]) -> list[tuple[str, int]]:
        """So that "Close. Not planned." reads as "Close, not planned". In "Close #5. Duplicate of #3", which is?"""
        if not stretches:
            return []
        sentence, end = stretches[-1]
        if self.pieces[end].strip() not in (".", "") or end + 1 == len(self.pieces) or "#" in sentence:
            return []
        if self._is_question(end + 1):
            return []
        return [(f"{sentence}, {words}", further) for words, further in self._stretches(end + 1)]

    def _is_question(self, at: int) -> bool:
        """Whether this part's sentence asks something. "Could you close this?" does not."""
        start, end = at, at + 1
        while start and not _ends_sentence(self.pieces[start - 1]):
            start -= 2
        while not _ends_sentence(self.pieces[end]):
            end += 2
        return "?" in self.pieces[end] and not courtesy.ASKING.search("".join(self.pieces[start:end]))

    def _command(
        self, words: str, place: _Place, last: int, is_question: bool
    ) -> tuple[list[Call], tuple[int | None, ...]] | None:
        if self._is_for_a_reader(words, place):
            return None
        for text in _wordings(words, place):
            if not is_question and (name := self._shortcut(text, place)):
                return [Call("shortcut", {"name": name})], (self.scene.number,)
            for phrasing, found in _fitting(text):
                if phrasing.only_reads or not is_question:
                    try:
                        return self._build(phrasing, found, place)
                    except NoCommand as failure:
                        if failure.reason:
                            self.reasons.setdefault(place.part, failure.reason)
                            self.reasons.setdefault(last, failure.reason)
        return None

    def _is_for_a_reader(self, words: str, place: _Place) -> bool:
        """Whether words that could be a further command more likely speak to a person, or name the thread's subject."""
        if place.turns_away:
            return _LEFT_TO_SOMEONE.match(words) is not None
        return place.after_labels and self.pieces[place.part - 1] == ", " and _A_SUBJECT.match(words) is not None

    def _shortcut(self, words: str, place: _Place) -> str | None:
        """It outranks a built-in command. But in "label bug and needs-repro", the last word is a label if it can be."""
        if not self.scene.shortcuts or (place.carries and place.threads != (self.scene.number,)):
            return None
        typed = self._spelt_out(words)
        name = shortcut_in(typed, self.scene.shortcuts)
        is_a_label = name and place.after_labels and matching(typed, self.scene.labels())
        return None if is_a_label else name

    def _build(
        self, phrasing: Phrasing, found: re.Match[str], place: _Place
    ) -> tuple[list[Call], tuple[int | None, ...]]:
        slots = _slots_of(found)
        # In "label bug and stale", the last word is a label if the repository has it.
        is_noun = phrasing.only_reads or _NOUNS.fullmatch(found[0])
        if place.after_labels and is_noun and matching(found[0], self.scene.labels()):
            raise NoCommand
        threads = self._threads(slots["it"].lower(), place)
        clauses = [Clause(found[0], slots, self.quotes, self.scene, number, place.is_first) for number in threads]
        return [call for clause in clauses for call in phrasing.build(clause)], threads

    def _threads(self, words: str, place: _Place) -> tuple[int | None, ...]:
        if numbers := re.findall(r"\d+", words):
            return tuple(dict.fromkeys(map(int, numbers)))
        if words == "it" or (not words and place.carries):
            return place.threads
        # On a pull request, "the issue" is some other thread; and so is "the PR" on an issue.
        fix = "Give the number of the one that you mean."
        if self.scene.is_pull and words in ("the issue", "issue"):
            raise cannot_apply("This thread is not an issue.", fix)
        if not self.scene.is_pull and words.endswith(("pr", "pull request")):
            raise cannot_apply("This thread is not a pull request.", fix)
        return (self.scene.number,)
