"""A specialist's brief. All are checked before any runs, and each error tells the model how to mend it."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic_core import from_json

from core.config.profiles import SHIPPED_PROFILES
from core.domain.config import Profile
from core.errors import Problem
from core.tools.catalog import definition, tools
from core.tools.declare import Read

MOST_TOOLS = 5
MOST_DEPTH = 4  # briefs in a chain of `depends_on`

_FAULTS_SHOWN = 10
_STEM_LENGTH = 5
_FILLER_WORDS = {"the", "and", "of", "or"}


class Brief(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: str = Field(pattern=r"^[\w][\w .-]{0,39}$")
    objective: str = Field(min_length=1)
    scope: str | list[str]
    non_goals: str | list[str]
    expected_output: str = Field(min_length=1)
    tool_names: list[str] = Field([], min_length=1)
    profile: str | None = None
    depends_on: list[str] = []
    authority: Literal["read_only"] = "read_only"
    risk: Literal["low", "medium", "high"] = "low"
    verification_criteria: list[str] = []
    required_sections: list[str] = []
    required_json_fields: list[str] = []

    def lacks(self, output: str) -> str | None:
        """What an output is missing, in words for its writer."""
        if not output.strip():
            return "Your report is empty."
        headings = [line.strip("#*_: \t").casefold() for line in output.splitlines()]
        sections = [name for name in self.required_sections if not _any_starts_with(headings, name.casefold())]
        if sections:
            return f"Your report needs a heading for each of: {', '.join(sections)}."
        fields = [name for name in self.required_json_fields if name not in json_in(output)]
        if fields:
            return f"Your report must be one JSON object, and lacks the fields: {', '.join(fields)}."
        return None


def _any_starts_with(lines: Sequence[str], start: str) -> bool:
    return any(line.startswith(start) for line in lines)


def json_in(output: str) -> dict[str, Any]:
    """The JSON object in a model's output, which may have words around it. Empty if there is none."""
    try:
        start = output.index("{")
        end = output.rindex("}") + 1
        return dict(from_json(output[start:end]))
    except ValueError:
        return {}


def check(
    given: Any, fewest: int, most: int, offered: Sequence[str], profiles: Mapping[str, Profile], taken: Sequence[str]
) -> list[tuple[Brief, Profile]]:
    """Each brief with the tools, prompt and model that it gets. `taken` are the names of earlier specialists."""
    if not isinstance(given, list) or not fewest <= len(given) <= most:
        count = "exactly one brief" if most == 1 else f"from {fewest} to {most} briefs"
        raise _invalid([f"`workers` must be a list of {count}."])
    faults = []
    checked = []
    for index, each in enumerate(given):
        try:
            brief = Brief.model_validate(each)
            checked.append((brief, equip(brief, offered, profiles)))
        except ValidationError as error:
            faults += [_explain(index, fault) for fault in error.errors()]
        except Problem as problem:
            faults.append(f"workers[{index}]: {problem.cause} {problem.fix}")
    if not faults:
        briefs = [brief for brief, _ in checked]
        faults = _name_faults(briefs, taken) or _order_faults(briefs)
    if faults:
        raise _invalid(faults)
    return checked


def equip(brief: Brief, offered: Sequence[str], profiles: Mapping[str, Profile]) -> Profile:
    """The brief's profile, with the brief's own tools, or else the profile's, or else those that suit its objective."""
    reads = [name for name in offered if issubclass(tools()[name], Read)]
    shipped = {
        name: profile.model_copy(update={"tool_names": [tool for tool in profile.tool_names if tool in reads]})
        for name, profile in SHIPPED_PROFILES.items()
    }
    known = {**shipped, **profiles}
    if brief.profile is not None and brief.profile not in known:
        raise _fault(f"There is no profile `{brief.profile[:40]}`.", f"Use one of: {', '.join(known)}.")
    profile = known[brief.profile] if brief.profile else Profile.model_construct(tool_names=[])
    chosen = brief.tool_names or profile.tool_names or _for_objective(brief.objective, reads)
    names = list(dict.fromkeys(chosen))
    outside = [name for name in names if name not in reads]
    if outside:
        cause = f"`{outside[0][:60]}` is not one of this run's read tools, and specialists only read."
        raise _fault(cause, f"Choose from: {', '.join(reads)}.")
    if len(names) > MOST_TOOLS:
        raise _fault(f"It has {len(names)} tools.", f"Keep the {MOST_TOOLS} that it needs most.")
    return profile.model_copy(update={"tool_names": names})


def _for_objective(objective: str, reads: Sequence[str]) -> list[str]:
    """The tools whose names and descriptions share most words with the objective. Reading a file always helps."""
    wanted = _stems(objective)

    def fit(name: str) -> tuple[bool, int]:
        in_name = len(wanted & _stems(name))
        in_description = len(wanted & _stems(definition(name)["description"]))
        return name == "get_file_content", 2 * in_name + in_description

    public = [name for name in reads if not _reads_non_public(name)]
    return sorted(public, key=fit, reverse=True)[:MOST_TOOLS]


def _reads_non_public(name: str) -> bool:
    tool = tools()[name]
    return issubclass(tool, Read) and tool.non_public


def _stems(text: str) -> set[str]:
    words = re.findall(r"[a-z]{2,}", text.lower())
    return {word[:_STEM_LENGTH].rstrip("s") for word in words} - _FILLER_WORDS


def _name_faults(briefs: Sequence[Brief], taken: Sequence[str]) -> list[str]:
    names = [brief.name for brief in briefs]
    uses = Counter([*names, *taken])
    faults = [f"The name `{name}` is used twice. Rename one." for name in dict.fromkeys(names) if uses[name] > 1]
    for brief in briefs:
        for other in brief.depends_on:
            if other not in names:
                cause = f"`{brief.name}` depends on `{other[:40]}`, which is no brief here."
                faults.append(f"{cause} Name one of: {', '.join(names)}.")
    return faults


def _order_faults(briefs: Sequence[Brief]) -> list[str]:
    needs = {brief.name: brief.depends_on for brief in briefs}
    depth: dict[str, int] = {}
    try:
        for name in TopologicalSorter(needs).static_order():
            depth[name] = 1 + max((depth[other] for other in needs[name]), default=0)
    except CycleError as cycle:
        return [f"These depend on each other: {' -> '.join(cycle.args[1])}. Remove one dependency."]
    too_deep = [name for name in depth if depth[name] > MOST_DEPTH]
    return [f"`{name}` ends a chain of more than {MOST_DEPTH}. Merge steps, or drop a dependency." for name in too_deep]


def _explain(index: int, fault: Any) -> str:
    if not fault["loc"]:
        return f"workers[{index}]: {fault['msg']}."
    field = fault["loc"][0]
    hint = " List its read tools, or leave the field out." if field == "tool_names" else ""
    return f"workers[{index}].{field}: {fault['msg']}.{hint}"


def _fault(cause: str, fix: str) -> Problem:
    return Problem("INVALID_BRIEF", cause, fix)


def _invalid(faults: Sequence[str]) -> Problem:
    return _fault(f"No worker was started. {' '.join(faults[:_FAULTS_SHOWN])}", "Mend that, and call again.")
