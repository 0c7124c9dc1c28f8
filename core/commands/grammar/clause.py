"""One command's words: the slots that a phrasing may hold, and what filled them."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any

from core.domain.call import Call
from core.domain.shortcut import Shortcut
from core.errors import Problem

# Before a message is matched, each quoted text in it is swapped for one private-use character.
FIRST_QUOTE = 0xE000
QUOTE = "[\ue000-\ue0ff]"
AND = r"(?:,? and |,? & | \+ |, ?)"
_NUMBER = r"(?:(?:issue|pr|pull request) #?|#)[1-9]\d{0,9}"
_PERSON = r"(?:@[a-z0-9][\w-]{0,38}(?:/[\w-]+|\[bot\])?|me|myself|(?:the )?(?:(?:issue|pr) )?(?:author|reporter|op))"
_SLOTS = {
    "it": rf"th(?:is|e) (?:issue|pr|pull request|thread|ticket)|this(?: one)?|it"
    rf"|{_NUMBER}(?:(?:{AND}| )#[1-9]\d{{0,9}})*"
    "|(?:issue|pr)(?=$| (?:as|to|into|with|back|ready) )|pr(?= ready$| draft$)",
    "number": _NUMBER,
    "people": rf"{_PERSON}(?:(?:{AND}| ){_PERSON})*",
    "quote": QUOTE,
    "word": r"[^\s,]+",
    "name": r"[^\s,]+(?:,? [^\s,]+){0,5}?",
    "names": r"[^\s@#].*?",
}


@dataclass(frozen=True)
class Scene:
    """Where a request was made. `labels` may cost a call to GitHub."""

    number: int | None
    is_pull: bool
    sender: str
    author: str | None
    labels: Callable[[], Sequence[str]]
    has_model: bool = True  # which may make sense of a command that the grammar cannot apply
    shortcuts: Mapping[str, Shortcut] = field(default_factory=dict)  # the project's own commands
    repository_url: str = ""  # a link to one of its threads is as good as the thread's number
    thread_labels: Sequence[str] = ()  # those that the thread has


class NoCommand(Exception):
    """The words have a command's shape, but not its meaning. `reason` is for a sender who did mean one."""

    def __init__(self, reason: Problem | None = None) -> None:
        self.reason = reason


def cannot_apply(cause: str, fix: str) -> NoCommand:
    return NoCommand(Problem("CANNOT_APPLY", cause, fix))


@dataclass(frozen=True)
class Clause:
    """The words that a phrasing matched, for one thread."""

    text: str
    slots: dict[str, str]
    quotes: Sequence[str]
    scene: Scene
    number: int | None
    is_first: bool  # no command comes before it

    @property
    def is_on_a_pull(self) -> bool:
        """As far as is known: a thread that is named by its number may be of either kind."""
        return self.scene.is_pull and self.number == self.scene.number

    @property
    def is_on_an_issue(self) -> bool:
        return not self.scene.is_pull and self.number == self.scene.number

    def call(self, name: str, /, **args: Any) -> Call:
        """A call about the clause's thread."""
        if self.number is None:
            raise cannot_apply("That command is for an issue or a pull request.", "Ask on one, or give its number.")
        return Call(name, {"number": self.number, **args})

    def with_slots(self, **slots: str) -> "Clause":
        return replace(self, slots=slots)

    def has(self, pattern: str) -> bool:
        return bool(re.search(pattern, self.text, re.I))

    def spelt_out(self, words: str) -> str:
        """The words with their quoted texts put back, less the quotation marks."""
        return re.sub(QUOTE, lambda mark: self.quotes[ord(mark[0]) - FIRST_QUOTE], words)

    def people(self, *, teams: bool = False) -> list[str]:
        logins: dict[str, str] = {}
        for person in re.findall(_PERSON, self.slots.get("people", "me"), re.I | re.A):
            if person.lower() in ("me", "myself", "@me"):  # GitHub's own searches and `gh` have `@me`
                login = self.scene.sender
            elif person.startswith("@"):
                login = person[1:]
            elif self.scene.author and self.number == self.scene.number:
                login = self.scene.author
            else:
                raise cannot_apply("It is not clear who the author is.", "Mention them by their login.")
            if "/" in login and not teams:
                raise cannot_apply("GitHub does not let a team be an assignee.", "Mention a person.")
            logins.setdefault(login.lower(), login)
        return list(logins.values())


Build = Callable[[Clause], list[Call]]


@dataclass(frozen=True)
class Phrasing:
    pattern: re.Pattern[str]
    build: Build
    only_reads: bool
    spans_joints: bool


DECLARED: dict[str, list[Phrasing]] = {}  # by the module that declares them


def command(*phrasings: str, only_reads: bool = False, spans_joints: bool = False) -> Callable[[Build], Build]:
    """Declare a command by the ways to say it: regular expressions in which `<slot>` stands for a slot's words.

    A command that only reads may be put as a question. One that spans joints is tried before its parts are, where
    they would mean something else apart: "close, stale" is not `close` and `stale`.
    """

    def declare(build: Build) -> Build:
        serial = count()
        declared = DECLARED.setdefault(build.__module__, [])
        for phrasing in phrasings:
            pattern = re.sub(r"(?<!\?P)<(\w+)>", lambda s: f"(?P<{s[1]}_{next(serial)}>{_SLOTS[s[1]]})", phrasing)
            declared.append(Phrasing(re.compile(pattern, re.I | re.A), build, only_reads, spans_joints))
        return build

    return declare
