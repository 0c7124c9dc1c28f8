"""Check the tools and presets that a config names, and store each under its one true name."""

from typing import Any, Literal

from core.domain.config_section import choose, fold, mistake, shown

Kind = Literal["reads", "writes"]


def settle_names(config: dict[str, Any]) -> None:
    """Rewrite a valid config's names in place."""
    _presets(config)
    _tools(config, "include", None)
    _tools(config, "exclude", None)
    if isinstance(typed := config.get("require_approval"), dict):
        approvals = config["require_approval"] = {}
        for name, approval in typed.items():
            tool = _tool(name, "writes", "require_approval", name)
            if approvals.setdefault(tool, approval) != approval:
                cause = f"{shown(name)} is `{tool}`, which is already set otherwise."
                raise mistake(cause, "Keep one of the two.", "require_approval", name)
    for name, profile in config.get("profiles", {}).items():
        _tools(profile, "tool_names", "reads", "profiles", name)
    for index, automation in enumerate(config.get("automations", [])):
        _presets(automation, "automations", index)
        _tools(automation, "allow", "writes", "automations", index)
        _tools(automation, "propose", "writes", "automations", index)


def write_tools() -> list[str]:
    from core.tools.catalog import tools
    from core.tools.declare import Write

    return [name for name, tool in tools().items() if issubclass(tool, Write)]


def _presets(section: dict[str, Any], *place: str | int) -> None:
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


def _tools(section: dict[str, Any], key: str, kind: Kind | None, *place: str | int) -> None:
    if key in section:
        names = [_tool(name, kind, *place, key, at) for at, name in enumerate(section[key])]
        section[key] = list(dict.fromkeys(names))


def _tool(typed: str, kind: Kind | None, *place: str | int) -> str:
    from core.tools.catalog import ALIASES, canonical, tools

    name = canonical(choose(typed, [*tools(), *ALIASES], "a tool", *place))
    if kind and (name in write_tools()) != (kind == "writes"):
        raise mistake(
            f"`{name}` is not a tool that {'writes' if kind == 'writes' else 'only reads'}.", "Remove it.", *place
        )
    return name
