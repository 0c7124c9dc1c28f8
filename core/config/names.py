"""Check the tools and presets that a config names, and respell each as the catalog has it.

The catalog is imported inside the functions, since it is slow to load and most configs name no tool.
"""

import re
from typing import Any, Literal

from core.domain.config_section import choose, fold, mistake, shown

Kind = Literal["reads", "writes"]

# For a name that starts with a command's word. By spelling alone, the nearest to `lock_issue` would be `close_issue`.
_TOOL_OF_COMMAND = {
    "assign": "add_assignees",
    "unassign": "remove_assignees",
    "comment": "add_issue_comment",
    "label": "add_labels",
    "unlabel": "remove_label",
    "lock": "lock_conversation",
    "unlock": "unlock_conversation",
    "reopen": "update_issue",
}


def settle_names(config: dict[str, Any]) -> None:
    """Rewrite a valid config's names in place."""
    _settle_presets(config)
    _settle_tools(config, "include", None)
    _settle_tools(config, "exclude", None)
    if isinstance(config.get("require_approval"), dict):
        config["require_approval"] = _approvals_by_tool(config["require_approval"])
    for name, profile in config.get("profiles", {}).items():
        _settle_tools(profile, "tool_names", "reads", "profiles", name)
    for index, automation in enumerate(config.get("automations", [])):
        _settle_presets(automation, "automations", index)
        _settle_tools(automation, "allow", "writes", "automations", index)
        _settle_tools(automation, "propose", "writes", "automations", index)


def write_tools() -> list[str]:
    from core.tools.catalog import tools
    from core.tools.declare import Write

    return [name for name, tool in tools().items() if issubclass(tool, Write)]


def _approvals_by_tool(typed: dict[str, Any]) -> dict[str, Any]:
    approvals: dict[str, Any] = {}
    for name, approval in typed.items():
        tool = _tool_name(name, "writes", "require_approval", name)
        if tool in approvals and approvals[tool] != approval:
            cause = f"{shown(name)} is `{tool}`, which is already set otherwise."
            raise mistake(cause, "Keep one of the two.", "require_approval", name)
        approvals[tool] = approval
    return approvals


def _settle_presets(section: dict[str, Any], *place: str | int) -> None:
    if "preset" not in section:
        return
    if set(map(fold, section["preset"])) <= {"auto"}:
        section["preset"] = []
        return
    from core.tools.presets import presets

    valid = ["auto", *presets()]
    names = [choose(name, valid, "a preset", *place, "preset", at) for at, name in enumerate(section["preset"])]
    if "auto" in names:
        fix = "Write `auto` alone, and add tools with `include`."
        raise mistake("`auto` cannot be combined with a preset.", fix, *place, "preset")
    section["preset"] = list(dict.fromkeys(names))


def _settle_tools(section: dict[str, Any], key: str, kind: Kind | None, *place: str | int) -> None:
    if key in section:
        names = [_tool_name(name, kind, *place, key, at) for at, name in enumerate(section[key])]
        section[key] = list(dict.fromkeys(names))


def _tool_name(typed: str, kind: Kind | None, *place: str | int) -> str:
    from core.tools.catalog import ALIASES, canonical, tools

    known = [*tools(), *ALIASES]
    verb = re.split("[-_ ]", typed.lower())[0]
    if verb in _TOOL_OF_COMMAND and fold(typed) not in map(fold, known):
        raise mistake(f"{shown(typed)} is not a tool.", f"Did you mean `{_TOOL_OF_COMMAND[verb]}`?", *place)
    name = canonical(choose(typed, known, "a tool", *place))
    if kind == "writes" and name not in write_tools():
        raise mistake(f"`{name}` is not a tool that writes.", "Remove it.", *place)
    if kind == "reads" and name in write_tools():
        raise mistake(f"`{name}` is not a tool that only reads.", "Remove it.", *place)
    return name
