"""What a whole comment means: its commands, and whether the words around them let them stand."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise

from core.commands.grammar.chat import only_greets, only_thanks
from core.commands.grammar.clause import Scene
from core.commands.grammar.courtesy import is_polite_opening, only_admits_a_slip
from core.commands.grammar.message import commands_in, parse
from core.commands.grammar.nearest import is_misspelt_command
from core.commands.grammar.phrasings.not_offered import NOT_OFFERED
from core.commands.grammar.purposes import purposes_of
from core.commands.grammar.statements import may_begin_a_statement
from core.commands.grammar.stretches import Stretch, find_stretches
from core.domain.call import Call
from core.text.remarks.doubts import Doubt, asks_for_more, backs_up, doubt_after, doubt_before, is_courtesy
from core.text.remarks.forms import without_other_sections
from core.text.remarks.reasons import Purpose

_SENTENCE_BREAK = re.compile(r"[*_ ]*(?:[)\]!\n]|\.(?!\.)|\Z)")
# Fragments that pass for remarks, and are more likely commands that were not understood.
_LIKE_A_COMMAND = re.compile(
    r"""(?:\A|\n)[ ,;]*/(?!cc\b)[a-z][a-z-]*(?!\S)
      | \A[,;][ ](?:and[ ])?(?:milestone|title|type|prio\w*|labels?|reviewers?|assignees?|base|reason|message)\b
      | \A[,;][ ]\w+[ ]priority\b
      | \A[ ]--?[a-z]+(?:[ =]|\Z)
      | \A[,;][ ]\w+:?[ ]["“]
    """,
    re.IGNORECASE | re.VERBOSE,
)
_FRAGMENT = re.compile(r"[\s,;]*(\w+(?: [^\s,;]*[^\s,;.!]){1,5})[.!]?(?:[,;\n]|\Z)")  # of two to six words
_DUPLICATE = re.compile(r"(?<!not a )(?<!n't a )\bdup(?:e|licates?)?(?: of\b| #|[.,!)]|$)", re.IGNORECASE)
# What the slash lines of an issue or pull request template do.
_IN_A_FORM = {
    Purpose.CLASSIFY,
    Purpose.ASK,
    Purpose.LEAVE,
    Purpose.TAKE,
    Purpose.HAND_OVER,
    Purpose.SCHEDULE,
    Purpose.HOLD,
}


@dataclass(frozen=True)
class Reading:
    calls: list[Call]
    doubt: Doubt | None = None  # why the commands are unsure
    is_alone: bool = True  # nothing but courtesy stands beside them


def read_comment(text: str, mentions: Sequence[int], scene: Scene) -> Reading | None:
    """None if the comment holds no command, or is for the model as a whole.

    `mentions` are where the app's handle stood. With no model, a command that cannot apply raises the reason.
    """
    scene = replace(scene, labels=cache(scene.labels))
    is_thanks = bool(mentions) and only_thanks(text)
    if is_thanks and mentions[0]:  # even if a shortcut has that name
        return Reading([Call("thanks", {})])
    if _is_one_message(text, mentions) and (calls := parse(text, scene)):
        return Reading(calls)

    if stretches := find_stretches(text, mentions, scene):
        return _weigh(text, stretches, scene)
    if only_greets(text):
        return Reading([Call("help", {})])
    return Reading([Call("thanks", {})]) if is_thanks else None


def _is_one_message(text: str, mentions: Sequence[int]) -> bool:
    """Whether the words before the mention are for the app too, as in "close this, @app"."""
    return not mentions or not text[mentions[0] :].strip(" \n.!?") or is_polite_opening(text[: mentions[0]])


def _weigh(text: str, stretches: Sequence[Stretch], scene: Scene) -> Reading | None:
    """The commands, with the first doubt that the other words raise. None if a model would do better."""
    calls = [call for stretch in stretches for call in stretch.calls]
    commands = [command for call in calls for command in commands_in(call, scene)]
    purposes = purposes_of(commands, scene.sender)
    passages = _other_words(text, stretches)
    is_alone = all(map(is_courtesy, passages))
    if purposes <= _IN_A_FORM and all(stretch.words.startswith("/") for stretch in stretches):
        passages = without_other_sections(passages) or passages
    before, *afters = passages

    if all(call.name in ("reject", "cancel") for call in calls):
        return Reading(calls, _doubt_about_stopping(before, afters, scene), is_alone)
    if all(map(_puts_back, calls)) and only_admits_a_slip(before):
        before = ""  # it is the command's reason, and no second thought about it

    doubt = doubt_before(before, scene.number, purposes)
    for between in afters[:-1]:
        doubt = doubt or doubt_before(between, scene.number)
    if doubt and scene.has_model and _asks_the_app(text, stretches[0].start):
        return None
    for stretch, after in zip(stretches, afters, strict=True):
        trailing = _doubt_after(stretch, after, scene, purposes)
        goes_on = not _SENTENCE_BREAK.match(after) and not stretch.words.endswith((".", "!", "?"))
        if stretch.longer and ((trailing and goes_on) or stretch.longer.code == NOT_OFFERED):
            raise stretch.longer
        if trailing and scene.has_model and (goes_on or asks_for_more(after)):
            return None
        doubt = doubt or trailing
    return Reading(calls, doubt, is_alone)


def _other_words(text: str, stretches: Sequence[Stretch]) -> list[str]:
    """The passage before the first stretch, and the one after each."""
    between = [text[each.end : following.start] for each, following in pairwise(stretches)]
    return [text[: stretches[0].start], *between, text[stretches[-1].end :]]


def _puts_back(call: Call) -> bool:
    reopens = call.name == "update_issue" and call.args.get("state") == "open"
    return reopens or call.name in ("undo", "remove_label", "unlock_conversation")


def _doubt_about_stopping(before: str, afters: Sequence[str], scene: Scene) -> Doubt | None:
    """Stopping writes nothing, and its reasons are usually negative words: "This is not ready yet"."""
    if doubt_before(before, scene.number) in (Doubt.LEAD_IN, Doubt.EXAMPLE):
        return Doubt.LEAD_IN
    for after in afters:
        doubt = doubt_after(after, scene.number)
        if doubt in (Doubt.CONDITION, Doubt.QUESTION) and not _SENTENCE_BREAK.match(after):
            return doubt
    return None


def _doubt_after(stretch: Stretch, passage: str, scene: Scene, purposes: set[Purpose]) -> Doubt | None:
    if _asks_for_another_closing(stretch.calls[-1], passage):
        return Doubt.FURTHER_REQUEST
    if doubt := doubt_after(passage, scene.number, purposes):
        return doubt
    if may_begin_a_statement(stretch.words, passage) and not backs_up(passage, purposes):
        return Doubt.ANOTHER_MEANING
    fragment = _FRAGMENT.match(passage)
    is_misspelt = fragment is not None and not is_courtesy(fragment[1]) and is_misspelt_command(fragment[1], scene)
    return Doubt.FURTHER_REQUEST if is_misspelt or _LIKE_A_COMMAND.search(passage) else None


def _asks_for_another_closing(call: Call, passage: str) -> bool:
    """After a plain `close` or `reopen`, "Duplicate of #3" is no mere remark."""
    return call.name in ("close_issue", "update_issue") and _DUPLICATE.search(passage) is not None


def _asks_the_app(text: str, mention: int) -> bool:
    """Whether the mention stands within a question, as in "What happens when I write @app close?"."""
    return bool(re.search(r"\w \Z", text[:mention]) and re.match(r"[^\n.!]*\?", text[mention:]))
