"""Finds where in a comment the commands stand, and so which of its words are other words."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from core.commands.grammar.chat import has_the_app_as_subject
from core.commands.grammar.clause import Scene
from core.commands.grammar.message import parse
from core.commands.grammar.quotes import cuts_a_text_short
from core.commands.grammar.statements import begins_a_statement
from core.domain.call import Call
from core.errors import Problem
from core.text.remarks.doubts import doubt_before, is_statement

MAX_MENTIONS = 30  # what follows further ones counts as other words
MAX_ENDINGS = 40  # places after one mention where its commands are tried to end
MAX_OPENINGS = 4  # sentences and clauses after one mention that are tried as a remark before its commands

_ENDING = re.compile(
    r"""(?=\n|\Z|\.\.\.|[…—)\],;?]|\*\*|_+(?!\w)|[ ][-–(\[])  # a command can end at a pause,
      | (?=[ ]?[\u2600-\u27bf\U0001f000-\U0001faff])  # before an emoji,
      | (?=[ ]https?://(?!\S*/(?:issues|pull|discussions)/)|[ ]cc\b)  # before a link to no thread, or a cc,
        # before a condition,
      | (?=[ ](?:if|unless|once|when|after|until|while|assuming|provided|as[ ]soon[ ]as|but|only|tomorrow|later|next)\b)
        # before a reason,
      | (?=[ ](?:since|as|so|now)[ ](?:it|this|that|the|there|we|i|you|s?he|they|people|no(?![ ]longer)|nobody|ci)\b)
      | (?=[ ](?:because|since[ ]\S+[ ](?:is|was|has|\w+e[sd]))\b)
      | (?=[ ](?:as[ ]per|per[ ](?:the|our|your)|as[ ](?:discussed|agreed|requested))\b)
      | (?<=\w)(?=[ ]for[ ]the[ ]\w+[ ](?:changes|parts?|side|bits)\b)  # "r? @ann for the parser changes"
        # before a purpose, though not in "lock this to avoid a race", which is about the code,
      | (?<!\bthis)(?<!\bit)(?<!lock)(?<!close)
        (?=[ ]to[ ](?:pick[ ]up|pull[ ]in|get[ ]the|fix[ ]the|see|prevent|avoid|keep|stop|make[ ]sure)[ ])
      | (?<![.!?])(?:\.|[!?]+)(?=[\s)\]*_]|\Z)  # or with its sentence
    """,
    re.IGNORECASE | re.VERBOSE,
)
_OPENING = re.compile(r"[.!]+\s+|\n\s*|(?:[,;]| [-–—]) (?:so )?")
# After "The lint job is flaky", "it" is that job.
_ANOTHER_SUBJECT = re.compile(
    r"(?:^|[.!\n]\s*)(?:the|th(?:is|at)(?! (?:is|was|has|got|looks|seems|works|needs|one|issue|pr|thread)\b)) ", re.I
)


@dataclass(frozen=True)
class Stretch:
    """A part of the comment that is all commands."""

    start: int
    words: str
    calls: list[Call]
    longer: Problem | None  # why a longer stretch, which has a command's shape too, cannot apply

    @property
    def end(self) -> int:
        return self.start + len(self.words)


def find_stretches(text: str, mentions: Sequence[int], scene: Scene) -> list[Stretch]:
    found: list[Stretch] = []
    for start in mentions[:MAX_MENTIONS]:
        if found and start < found[-1].end:
            continue
        if stretch := _longest_stretch(text, start, scene):
            found.append(stretch)
    if not found and len(mentions) == 1 and (stretch := _stretch_after_a_remark(text, mentions[0], scene)):
        found.append(stretch)
    return found


def _stretch_after_a_remark(text: str, mention: int, scene: Scene) -> Stretch | None:
    """As in "@app This is fixed on main. Close it." Words that may be a request of their own are never passed over."""
    if text[:mention].rpartition("\n")[2].strip()[-1:].isalnum() or has_the_app_as_subject(text[mention:]):
        return None  # the sentence speaks of the app
    for opening in islice(_OPENING.finditer(text, mention), MAX_OPENINGS):
        remark = text[mention : opening.start()]
        if "@" in remark or "/" in remark[:1] or not is_statement(remark) or doubt_before(f"{remark}.", scene.number):
            return None
        leads_in = not opening[0].startswith((".", "!", "\n"))
        if leads_in and scene.has_model:
            continue
        if stretch := _longest_stretch(text, opening.end(), scene):
            says_it = re.search(r"\bit\b", stretch.words, re.IGNORECASE)
            return None if says_it and _ANOTHER_SUBJECT.search(remark) else stretch
    return None


def _longest_stretch(text: str, start: int, scene: Scene) -> Stretch | None:
    endings = [ending.end() for ending in islice(_ENDING.finditer(text, start), MAX_ENDINGS)]
    cannot_apply = None
    for end in sorted({*endings, len(text)}, reverse=True):
        words = text[start:end]
        if not re.search(r"\w", words) or cuts_a_text_short(text[start:], end - start):
            continue
        if begins_a_statement(words, text[end:]):
            continue
        try:
            if calls := parse(words, scene):
                return Stretch(start, words, calls, cannot_apply)
        except Problem as problem:
            cannot_apply = cannot_apply or problem
    if cannot_apply:
        raise cannot_apply
    return None
