"""What a whole comment means: its commands, and whether the words around them let them stand."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice, pairwise

from core.commands.grammar.clause import Scene
from core.commands.grammar.courtesy import is_polite_opening, only_admits_a_slip, only_thanks
from core.commands.grammar.message import parse
from core.commands.grammar.nearest import is_misspelt_command
from core.commands.grammar.phrasings.labels import is_hold
from core.commands.grammar.phrasings.not_offered import NOT_OFFERED
from core.commands.grammar.quotes import cuts_a_text_short
from core.commands.grammar.statements import begins_a_statement
from core.domain.call import Call
from core.errors import Problem
from core.text.remarks.doubts import Doubt, asks_for_more, doubt_after, doubt_before, is_courtesy, is_statement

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
      | (?=[ ](?:since|as|so|now)[ ](?:it|this|that|the|there|we|i|you|s?he|they|people|no|nobody|ci)\b)
      | (?=[ ](?:because|since[ ]\S+[ ](?:is|was|has|\w+e[sd]))\b)
      | (?=[ ](?:as[ ]per|per[ ](?:the|our|your)|as[ ](?:discussed|agreed|requested))\b)
        # before a purpose, though not in "lock this to avoid a race", which is about the code,
      | (?<!\bthis)(?<!\bit)(?<!lock)(?<!close)
        (?=[ ]to[ ](?:pick[ ]up|pull[ ]in|get[ ]the|fix[ ]the|see|prevent|avoid|keep|stop|make[ ]sure)[ ])
      | (?<![.!?])(?:\.|[!?]+)(?=[\s)\]*_]|\Z)  # or with its sentence
    """,
    re.IGNORECASE | re.VERBOSE,
)
_SENTENCE_BREAK = re.compile(r"[*_ ]*(?:[)\]!\n]|\.(?!\.)|\Z)")
_OPENING = re.compile(r"[.!]+\s+|\n\s*|(?:[,;]| [-–—]) (?:so )?")
# Fragments that pass for remarks, and are more likely commands that were not understood.
_LIKE_A_COMMAND = re.compile(
    r"""(?:\A|\n)[ ,;]*/(?!cc\b)[a-z][a-z-]*(?!\S)
      | \A[,;][ ](?:and[ ])?(?:milestone|title|type|prio\w*|labels?|reviewers?|assignees?|base|reason|message)\b
      | \A[,;][ ]\w+:?[ ]["“]
    """,
    re.IGNORECASE | re.VERBOSE,
)
_FRAGMENT = re.compile(r"[\s,;]*(\w+(?: [^\s,;]*[^\s,;.!]){1,5})[.!]?(?:[,;\n]|\Z)")  # of two to six words
# After "The lint job is flaky", "it" is that job.
_ANOTHER_SUBJECT = re.compile(
    r"(?:^|[.!\n]\s*)(?:the|th(?:is|at)(?! (?:is|was|has|got|looks|seems|works|needs|one|issue|pr|thread)\b)) ", re.I
)
_DUPLICATE_OF = re.compile(r"\bdup(?:e|licate)? of\b", re.IGNORECASE)


@dataclass(frozen=True)
class Reading:
    calls: list[Call]
    doubt: Doubt | None = None  # why the commands are unsure
    is_alone: bool = True  # nothing but courtesy stands beside them


@dataclass(frozen=True)
class _Commands:
    """A stretch of the comment that is all commands."""

    start: int
    end: int
    calls: list[Call]
    longer: Problem | None  # why a longer stretch, which has a command's shape too, cannot apply


def read_comment(text: str, mentions: Sequence[int], scene: Scene) -> Reading | None:
    """None if the comment holds no command, or is for the model as a whole.

    `mentions` are where the app's handle stood. With no model, a command that cannot apply raises the reason.
    """
    scene = replace(scene, labels=cache(scene.labels))
    is_thanks = bool(mentions) and only_thanks(text)
    if is_thanks and mentions[0]:  # even if a shortcut has that name
        return Reading([Call("thanks", {})])
    if not mentions or not text[mentions[0] :].strip(" \n.!?") or is_polite_opening(text[: mentions[0]]):
        calls = parse(text, scene)
        if calls or not mentions:
            return Reading(calls) if calls else None

    found = _find_commands(text, mentions, scene)
    if not found:
        return Reading([Call("thanks", {})]) if is_thanks else None
    before = text[: found[0].start]
    afters = [text[each.end : following.start] for each, following in pairwise(found)]
    afters.append(text[found[-1].end :])
    calls = [call for commands in found for call in commands.calls]
    is_alone = all(map(is_courtesy, [before, *afters]))

    if all(call.name in ("reject", "cancel") for call in calls):
        return Reading(calls, _doubt_about_stopping(before, afters, scene), is_alone)
    if all(map(_puts_back, calls)) and only_admits_a_slip(before):
        before = ""  # it is the command's reason, and no second thought about it
    only_holds = all(map(is_hold, calls))
    doubt = doubt_before(before, scene.number, is_hold=only_holds) or _first_doubt(afters[:-1], scene)
    if doubt and scene.has_model and _asks_the_app(text, found[0].start):
        return None
    for commands, after in zip(found, afters, strict=True):
        goes_on = not _SENTENCE_BREAK.match(after) and not text[: commands.end].endswith((".", "!", "?"))
        trailing = _doubt_after(commands.calls, after, scene, only_holds)
        if commands.longer and ((trailing and goes_on) or commands.longer.code == NOT_OFFERED):
            raise commands.longer
        if trailing and scene.has_model and (goes_on or asks_for_more(after)):
            return None
        doubt = doubt or trailing
    return Reading(calls, doubt, is_alone)


def _puts_back(call: Call) -> bool:
    return call.name == "undo" or (call.name == "update_issue" and call.args.get("state") == "open")


def _doubt_about_stopping(before: str, afters: Sequence[str], scene: Scene) -> Doubt | None:
    """Stopping writes nothing, and its reasons are usually negative words: "This is not ready yet"."""
    if doubt_before(before, scene.number) in (Doubt.LEAD_IN, Doubt.EXAMPLE):
        return Doubt.LEAD_IN
    for after in afters:
        doubt = doubt_after(after, scene.number)
        if doubt in (Doubt.CONDITION, Doubt.QUESTION) and not _SENTENCE_BREAK.match(after):
            return doubt
    return None


def _doubt_after(calls: Sequence[Call], passage: str, scene: Scene, only_holds: bool) -> Doubt | None:
    # After "close", "Duplicate of #3" is no mere remark: it asks for another kind of closing.
    if _DUPLICATE_OF.search(passage) and calls[-1].name in ("close_issue", "update_issue"):
        return Doubt.FURTHER_REQUEST
    if doubt := doubt_after(passage, scene.number, is_hold=only_holds):
        return doubt
    fragment = _FRAGMENT.match(passage)
    is_misspelt = fragment is not None and not is_courtesy(fragment[1]) and is_misspelt_command(fragment[1], scene)
    return Doubt.FURTHER_REQUEST if is_misspelt or _LIKE_A_COMMAND.search(passage) else None


def _first_doubt(passages: Sequence[str], scene: Scene) -> Doubt | None:
    return next(filter(None, (doubt_before(passage, scene.number) for passage in passages)), None)


def _asks_the_app(text: str, mention: int) -> bool:
    """Whether the mention stands within a question, as in "What happens when I write @app close?"."""
    return bool(re.search(r"\w \Z", text[:mention]) and re.match(r"[^\n.!]*\?", text[mention:]))


def _find_commands(text: str, mentions: Sequence[int], scene: Scene) -> list[_Commands]:
    found: list[_Commands] = []
    for start in mentions[:MAX_MENTIONS]:
        if found and start < found[-1].end:
            continue
        if commands := _longest_commands(text, start, scene):
            found.append(commands)
    if not found and len(mentions) == 1 and (commands := _commands_after_a_remark(text, mentions[0], scene)):
        found.append(commands)
    return found


def _commands_after_a_remark(text: str, mention: int, scene: Scene) -> _Commands | None:
    """As in "@app This is fixed on main. Close it." Words that may be a request of their own are never passed over."""
    if text[:mention].rpartition("\n")[2].strip()[-1:].isalnum():
        return None  # the sentence speaks of the app
    for opening in islice(_OPENING.finditer(text, mention), MAX_OPENINGS):
        remark = text[mention : opening.start()]
        if "@" in remark or "/" in remark[:1] or not is_statement(remark) or doubt_before(f"{remark}.", scene.number):
            return None
        leads_in = not opening[0].startswith((".", "!", "\n"))
        if leads_in and scene.has_model:
            continue
        if commands := _longest_commands(text, opening.end(), scene):
            says_it = re.search(r"\bit\b", text[commands.start : commands.end], re.IGNORECASE)
            return None if says_it and _ANOTHER_SUBJECT.search(remark) else commands
    return None


def _longest_commands(text: str, start: int, scene: Scene) -> _Commands | None:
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
                return _Commands(start, end, calls, cannot_apply)
        except Problem as problem:
            cannot_apply = cannot_apply or problem
    if cannot_apply:
        raise cannot_apply
    return None
