"""Which of a config's automations cannot work on this install."""

from core import extras
from core.commands.grammar import Scene, read_comment
from core.domain.config import Config
from core.errors import Problem

_NEED_LEARN = {"triage", "similar"}
_AN_ISSUE = Scene(number=1, is_pull=False, sender="", author="", labels=list, has_model=False)


def missing_extras(config: Config) -> list[Problem]:
    if extras.installed("learn"):
        return []
    return [
        extras.missing("learn", f"The automation for `{automation.event}`")
        for automation in config.automations
        if commands_in(automation.request) & _NEED_LEARN
    ]


def commands_in(request: str) -> set[str]:
    try:
        reading = read_comment(request, [], _AN_ISSUE)
    except Problem:  # it does not apply to an issue
        return set()
    return {call.name for call in reading.calls} if reading else set()
