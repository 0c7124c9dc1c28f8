"""What `config` and `config check` warn of: sentences in a config that cannot work as meant on this install."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from core import extras
from core.commands import shortcuts
from core.commands.automation_requests import AN_ISSUE, LABELERS, calls_in, commands_in
from core.commands.grammar import Scene, read_comment
from core.domain.automation import Automation
from core.domain.config import Config
from core.errors import Problem
from core.text.label_names import resolve
from core.text.outbound import code
from core.text.references import without_leading_mention

Labels = Callable[[], Sequence[str]]

_NEED_LEARN = {"triage", "similar"}


def warnings(config: Config, has_model: bool, labels: Labels | None = None) -> list[Problem]:
    """What is valid, and probably does not do what was meant. `labels` are the repository's, if one is at hand."""
    found = [*shortcuts.unknown_placeholders(config), *shortcuts.refused_to_contributors(config)]
    found += _missing_extras(config)
    if labels:
        found += _unknown_labels(config, labels)
    if not has_model:
        found += _not_commands(config, labels)
    return found


def _missing_extras(config: Config) -> list[Problem]:
    if extras.installed("learn"):
        return []
    return [
        extras.missing("learn", f"The automation for `{automation.event}`")
        for automation in config.automations
        if commands_in(automation.request, config) & _NEED_LEARN
    ]


def _unknown_labels(config: Config, labels: Labels) -> Iterator[Problem]:
    """Those that a rule, a shortcut or `stale` would put on. The app creates none."""
    scene = replace(AN_ISSUE, sender="sender", author="author", labels=labels)
    sentences = [each.request for each in config.automations] + [each.do for each in config.shortcuts.values()]
    calls = [call for sentence in sentences for call in calls_in(sentence, config, scene)]
    names = [name for call in calls if call.name == "add_labels" for name in call.args["labels"]]
    names += [
        each.label for each in (config.stale, *(rule.stale for rule in config.automations)) if each and each.label
    ]
    for name in dict.fromkeys(names):
        try:
            resolve(name, labels())
        except Problem as problem:
            yield problem


def _not_commands(config: Config, labels: Labels | None) -> Iterator[Problem]:
    """For an install with no model. Such an automation would fail each time, where only the operator sees it."""
    for automation in config.automations:
        known = labels or partial(shortcuts.possible_labels, automation.request)
        scene = replace(AN_ISSUE, sender="sender", author="author", labels=known, shortcuts=config.shortcuts)
        reasons = [_why_no_command(automation, each) for each in _scenes_of(automation, scene)]
        if all(reasons):
            cause = f"The automation for `{automation.event}` cannot run {code(automation.request[:200])}. {reasons[0]}"
            yield Problem("NOT_UNDERSTOOD", cause, "Change it in the config.")


def _scenes_of(automation: Automation, on_an_issue: Scene) -> list[Scene]:
    on_a_pull = replace(on_an_issue, is_pull=True)
    if automation.event.startswith("issues."):
        return [on_an_issue]
    if automation.event.startswith("pull_request"):
        return [on_a_pull]
    return [on_an_issue, on_a_pull]


def _why_no_command(automation: Automation, scene: Scene) -> str:
    try:
        reading = read_comment(without_leading_mention(automation.request), [], scene)
    except Problem as problem:
        return problem.cause
    if reading is None:
        return "That is not a command, and no model is set up."
    if not scene.is_pull and any(call.name in LABELERS for call in reading.calls):
        return "That command is for a pull request."
    return ""
