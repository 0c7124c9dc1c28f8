"""Which commands an automation's request gives, as far as the config alone tells."""

from dataclasses import replace

from core.commands import shortcuts
from core.commands.grammar import Scene, read_comment
from core.domain.call import Call
from core.domain.config import Config
from core.errors import Problem
from core.text.references import without_leading_mention

LABELERS = {"label_by_paths", "label_by_size"}
AN_ISSUE = Scene(number=1, is_pull=False, sender="", author="", labels=list, has_model=False)


def only_labels_by_changes(request: str, config: Config) -> bool:
    names = commands_in(request, config)
    return bool(names) and names <= LABELERS


def commands_in(request: str, config: Config) -> set[str]:
    """Their names. A shortcut counts as the commands of its sentence."""
    return {call.name for call in calls_in(request, config, AN_ISSUE)}


def calls_in(request: str, config: Config, scene: Scene) -> list[Call]:
    scene = replace(scene, shortcuts=config.shortcuts)
    try:
        reading = read_comment(without_leading_mention(request), [], scene)
        return shortcuts.spelt_out(reading.calls, config, scene) if reading else []
    except Problem:  # it does not apply to that kind of thread
        return []
