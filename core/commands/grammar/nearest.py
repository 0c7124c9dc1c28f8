"""The commands that words which were not understood come nearest to. They are only ever offered, never run."""

import re
from dataclasses import replace
from difflib import get_close_matches
from typing import Literal, NamedTuple

from core.commands.grammar.clause import Scene
from core.commands.grammar.message import parse
from core.domain.config_section import fold
from core.text.label_names import matching
from core.text.remarks.resemblance import is_known

MOST_OFFERED = 3
_MOST_WORDS = 12  # in words whose spelling is mended
_ALIKE = 0.75  # difflib's measure. One slip in a word of four letters still passes.


class Offer(NamedTuple):
    cue: str  # a regular expression for the start of a word
    commands: tuple[str, ...]
    only_on: Literal["issue", "pull"] | None = None


OFFERS = (
    Offer("snooze|remind", ("remind me in 2 weeks", "remind me on 2027-03-01 at 17:30")),
    Offer("(?:do not|don.?t|never) (?:auto-?)?merge", ("cancel merge", "hold"), "pull"),
    Offer("(?:do not|don.?t|never) close|(?:keep|leave) (?:\\w+ ){0,2}open", ("cancel close",)),
    Offer("do not|don.?t|no need", ("cancel",)),
    Offer("back-?port|cherry", ("backport to 1.x",), "pull"),
    Offer("revert", ("revert this",), "pull"),
    Offer("saved repl|canned", ('comment "Your text"',)),
    Offer("dup|same as", ("close as duplicate of #12",)),
    Offer("milestone|sprint", ("milestone 2.0", "clear the milestone")),
    Offer("(?:re-?)?title|rename", ('retitle "The new title"',)),
    Offer("(?:un|re)?label|tag", ("label bug", "label +bug -question")),
    Offer("type", ("set type Bug",), "issue"),
    Offer("unlock", ("unlock",)),
    Offer("lock|heated", ("lock", "lock as too heated")),
    Offer("re-?open", ("reopen",)),
    Offer("close (?:\\w+ )?(?:in|after) \\d", ("close in 14 days", "close in 14 days unless the author replies")),
    Offer("clos|shut|fixed|resolved|won'?t ?fix|not planned", ("close", "close as not planned")),
    Offer("(?:remove|drop|un).*(?:review|cc)", ("remove reviewer @name",), "pull"),
    Offer("reviewer|review (?:from|by)|owner|ping|cc", ("r? @name", "request a review from the code owners"), "pull"),
    Offer("unassign|unclaim", ("unassign me",)),
    Offer("(?:re)?assign|claim|take", ("assign me", "assign @name")),
    Offer("release|publish", ("release v1.2.3", "draft a release v1.2.3")),
    Offer("draft|ready|wip", ("mark as draft", "mark as ready"), "pull"),
    Offer("(?:un)?hold|(?:un)?block", ("hold", "unhold"), "pull"),
    Offer("base|(?:re)?target", ("change the base to main",), "pull"),
    Offer("update|sync|rebase|behind|conflict|merge (?:main|master)", ("update the branch",), "pull"),
    Offer("merg|squash|land|ship|lgtm", ("merge", "merge when green"), "pull"),
    Offer("workflow|fork|approve.* (?:ci|run)", ("approve the workflow runs", "re-run the failed checks"), "pull"),
    Offer(
        "re-?run|run|retry|try|test|ci\\b|check|job|flak", ("re-run the failed checks", "re-run the lint job"), "pull"
    ),
    Offer("branch", ("update the branch", "delete the branch"), "pull"),
    Offer("repro|logs", ("ask for a repro",)),
    Offer("comment|reply|say|tell", ('comment "Your text"',)),
)
_OTHER_WORDS = (
    "add approve backport cancel change config convert help issue notes reject remove revert similar squash stale "
    "status this triage undo unlabel unpin priority kind area retest retarget reviewers"
)
_VOCABULARY = sorted(set(re.findall("[a-z-]{3,}", f"{_OTHER_WORDS} {[offer.commands for offer in OFFERS]}")))


def nearest_commands(words: str, scene: Scene) -> list[str]:
    """A shortcut or a label that they name, else the words with their spelling mended, else their subject's."""
    bare = words.strip(' /"?.!')
    if shortcuts := _similar_shortcuts(bare, scene):
        return shortcuts
    if len(labels := matching(bare, scene.labels())) == 1:
        return [f'label "{labels[0]}"' if re.search(r"[^\w/:-]", labels[0]) else f"label {labels[0]}"]
    mended = _mended(words.strip('"?'))
    if mended != words and _is_command(mended, scene):
        return [mended]
    place = "pull" if scene.is_pull else "issue"
    for text in (words, mended):
        for offer in OFFERS:
            if offer.only_on in (None, place) and re.search(rf"\b(?:{offer.cue})", text, re.I):
                return list(offer.commands)
    return []


def is_misspelt_command(words: str, scene: Scene) -> bool:
    verb, space, rest = words.partition(" ")
    mended = _mended(verb)
    return mended != verb and _is_command(mended + space + rest, scene)


def _similar_shortcuts(words: str, scene: Scene) -> list[str]:
    spellings = {fold(name): name for name in scene.shortcuts}
    close = get_close_matches(fold(words), spellings, MOST_OFFERED, _ALIKE)
    for word in words.split()[:_MOST_WORDS]:
        if len(word) > len("label") and "-" in word:
            close += get_close_matches(fold(word), spellings, 1, _ALIKE)
    return [spellings[spelling] for spelling in dict.fromkeys(close)][:MOST_OFFERED]


def _mended(words: str) -> str:
    """With the first word that is no English, and is close to one of the commands' own, replaced by that."""
    for word in re.findall(r"(?<![\w@#\"-])[A-Za-z-]{3,20}\b", words)[:_MOST_WORDS]:
        # `is_known` goes by stems, and so takes "mileston" for English.
        if word.lower() in _VOCABULARY or (is_known(word.lower()) and f"{word.lower()}e" not in _VOCABULARY):
            continue
        if close := get_close_matches(word.lower(), _VOCABULARY, 1, _ALIKE):
            return re.sub(rf"(?<![\w@#-]){word}\b", close[0], words, count=1)
    return words


def _is_command(words: str, scene: Scene) -> bool:
    return bool(words.strip()) and parse(words, replace(scene, has_model=True)) is not None
