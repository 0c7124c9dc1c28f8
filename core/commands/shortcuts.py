"""From a shortcut's name to the commands of its sentence."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from difflib import get_close_matches
from functools import partial

from core.commands.grammar import Scene, nearest_commands, parse, unread_part
from core.config.parse import CONFIG_PATH
from core.domain.call import Call
from core.domain.config import Config
from core.domain.request import Request
from core.domain.shortcut import CONTROL_WORDS, Shortcut
from core.errors import Problem
from core.text.outbound import code
from core.tools.label_policy import why_risky

# These wait for approval or act later, so the config cannot lend them to an outsider.
_NEVER_LENT = {
    *("merge_pull_request", "merge_when_green", "update_branch", "delete_branch", "approve_workflow_runs"),
    *("backport", "revert_pull_request", "close_later", "remind"),
}
_MOST_WORDS_IN_A_LABEL = 6
_TYPO_SIMILARITY = 0.82  # `autor` and `auhtor` are this similar to `author`, and `other` is not


def names_in(calls: Sequence[Call]) -> list[str]:
    return [call.args["name"] for call in calls if call.name == "shortcut"]


def open_to_sender(config: Config, request: Request) -> dict[str, Shortcut]:
    """Those that the sender could use with no role."""
    author = request.thread.author if request.thread else None
    return {name: each for name, each in config.shortcuts.items() if each.is_open_to(request.sender, author)}


def spelt_out(calls: Sequence[Call], config: Config, scene: Scene) -> list[Call]:
    """The calls, with each shortcut replaced by its commands. Raises a Problem if those cannot apply here."""
    commands = []
    for call in calls:
        if call.name == "shortcut":
            name = call.args["name"]
            commands += _commands_of(name, config.shortcuts[name], scene)
        else:
            commands.append(call)
    return commands


def mistakes(config: Config) -> Iterator[Problem]:
    """One for each shortcut that works neither on an issue nor on a pull request, whatever the labels are."""
    for name, shortcut in config.shortcuts.items():
        try:
            _commands_anywhere(name, shortcut)
        except Problem as problem:
            yield problem


def refused_to_contributors(config: Config) -> Iterator[Problem]:
    """One for each open shortcut that changes a label for which approval is needed."""
    for name, shortcut in config.shortcuts.items():
        if shortcut.who == "maintainers":
            continue
        with suppress(Problem):  # `mistakes` reports it
            reasons = _why_labels_wait(config, _commands_anywhere(name, shortcut))
            if reasons:
                yield _invalid(name, f"will be refused to contributors. {reasons[0]}", "Take out `who`, or that label,")


def _why_labels_wait(config: Config, calls: Sequence[Call]) -> list[str]:
    reasons = []
    for call in calls:
        if call.name == "add_labels":
            reasons += [why_risky(config, label, removing=False) for label in call.args["labels"]]
        elif call.name == "remove_label":
            reasons.append(why_risky(config, call.args["label"], removing=True))
    return [reason for reason in reasons if reason]


def unknown_placeholders(config: Config) -> Iterator[Problem]:
    """These are only warned of, since a saved reply may mean its braces."""
    for name, shortcut in config.shortcuts.items():
        for typed in shortcut.unknown_placeholders():
            if _placeholder_meant(typed) is None:
                cause = f"The shortcut {code(name)} has {code(typed)}, which is no placeholder and stays as typed."
                yield Problem("CONFIG_INVALID", cause, "The placeholders are `{author}` and `{sender}`.")


def _placeholder_meant(typed: str) -> str | None:
    near = get_close_matches(typed.strip("{ }").lower(), ["author", "sender"], n=1, cutoff=_TYPO_SIMILARITY)
    return f"{{{near[0]}}}" if near else None


def _commands_anywhere(name: str, shortcut: Shortcut) -> list[Call]:
    """Its commands on an issue, or else on a pull request. If it runs on neither, this raises why not on an issue."""
    labels = partial(possible_labels, shortcut.do)
    on_an_issue = Scene(number=1, is_pull=False, sender="sender", author="author", labels=labels)
    try:
        return _commands_of(name, shortcut, on_an_issue)
    except Problem:
        with suppress(Problem):
            return _commands_of(name, shortcut, replace(on_an_issue, is_pull=True))
        raise


def _commands_of(name: str, shortcut: Shortcut, scene: Scene) -> list[Call]:
    """A sentence holds only built-in commands, so a shortcut can take the name of one and still use it."""
    for typed in shortcut.unknown_placeholders():
        if meant := _placeholder_meant(typed):
            raise _invalid(name, f"has {code(typed)}, which is no placeholder.", f"Write `{meant}`")
    sentence = shortcut.sentence(scene.sender, scene.author)
    scene = replace(scene, shortcuts={}, has_model=False)
    try:
        calls = parse(sentence, scene)
    except Problem as problem:
        raise Problem(problem.code, f"The shortcut {code(name)} cannot run. {problem.cause}", problem.fix) from None
    if calls is None:
        raise _not_commands(name, sentence, scene)
    if any(call.name in CONTROL_WORDS for call in calls):
        raise _invalid(name, "has a command that controls the app, such as `approve` or `undo`.", "Take that out")
    if shortcut.who != "maintainers" and not all(_can_be_lent(call, scene) for call in calls):
        cause = f"has `who: {shortcut.who}`, which covers only what happens at once and stays in its thread."
        raise _invalid(name, cause, "Take out `who`, or the command that goes further,")
    return [_as_saved_reply(call) if call.name == "add_issue_comment" else call for call in calls]


def _not_commands(name: str, sentence: str, scene: Scene) -> Problem:
    words = unread_part(sentence, scene) or sentence
    cause = f"is not made of commands: {code(words[:200])}."
    if sentence.count('"') > 2 and not any(mark in sentence for mark in "“”"):
        cause += " A text that holds quotation marks goes between “ and ”."
    elif nearest := nearest_commands(words, replace(scene, labels=list)):  # `config check` only guesses the labels
        cause += f" Did you mean {code(nearest[0])}?"
    return _invalid(name, cause, "Reword it")


def _can_be_lent(call: Call, scene: Scene) -> bool:
    """The gate has the last word: it also knows which labels are protected."""
    if call.name in _NEVER_LENT or (call.name == "update_pull_request" and call.args.get("base")):
        return False
    return "number" in call.args and call.args["number"] == scene.number


def _as_saved_reply(call: Call) -> Call:
    return Call(call.name, {**call.args, "is_saved": True})


def _invalid(name: str, cause: str, fix: str) -> Problem:
    return Problem("CONFIG_INVALID", f"The shortcut {code(name)} {cause}", f"{fix} in `{CONFIG_PATH}`.")


def possible_labels(sentence: str) -> list[str]:
    """With no repository at hand, any few words of the sentence between two joints may be a label."""
    labels = {"hold"}  # `unhold` needs it, and does not name it
    for part in re.split(r",|\band\b|\n", sentence[:2000]):
        words = part.split()
        for start in range(len(words)):
            labels.add(" ".join(words[start : start + _MOST_WORDS_IN_A_LABEL]))
            labels.add(words[start].strip("+-/"))
    return sorted(labels)
