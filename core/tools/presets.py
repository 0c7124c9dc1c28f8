"""Presets: a set of tools and a short prompt for one kind of job."""

import tomllib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.metadata import entry_points
from importlib.resources import files

from core.tools.catalog import bad_extension, canonical, tools
from core.tools.declare import Read

COMMON = ("get_repository", "get_file_content", "get_repository_tree", "search_code", "list_commits")


@dataclass(frozen=True)
class Preset:
    name: str
    purpose: str  # what an evaluator rates a request against
    prompt: str
    tools: Sequence[str]
    routable: bool = True  # `auto` may pick it
    personal: bool = False  # only the terminal offers it


@cache
def presets() -> Mapping[str, Preset]:
    """The built-in presets, then those that operators installed."""
    groups = {
        "ALL": list(tools()),
        "READS": [name for name, tool in tools().items() if issubclass(tool, Read) and not tool.non_public],
    }
    found = {}
    for name, entry in tomllib.loads(files(__package__).joinpath("presets.toml").read_text("utf-8")).items():
        listed = list(COMMON)
        for word in entry["tools"].split():
            listed += groups.get(word, [word])
        entry["tools"] = tuple(dict.fromkeys(listed))
        entry["prompt"] = " ".join(entry["prompt"].split())
        found[name] = Preset(name, **entry)
    for point in entry_points(group="countersign.presets"):
        preset = point.load()
        if not isinstance(preset, Preset) or preset.name in found:
            raise bad_extension(point.value, "is not a `Preset` with a name of its own")
        if unknown := [name for name in preset.tools if name not in tools()]:
            raise bad_extension(point.value, f"lists the unknown tool `{unknown[0]}`")
        found[preset.name] = preset
    return found


def tool_names(
    preset_names: Iterable[str], include: Iterable[str] = (), exclude: Iterable[str] = (), personal: bool = False
) -> list[str]:
    """The tools to offer, in the catalog's order, so that a provider's prompt cache sees the same list each time."""
    wanted = {name for preset in preset_names for name in presets()[preset].tools}.union(include)
    barred = {canonical(name) for name in exclude}
    offered: dict[str, str] = {}
    for name, tool in tools().items():
        if name in wanted and canonical(name) not in barred and (personal or not tool.personal):
            offered.setdefault(canonical(name), name)
    return list(offered.values())
