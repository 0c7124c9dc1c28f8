"""A specialist's brief. All are checked before any runs, and each error tells the model how to mend it."""

import re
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
MOST_DEPTH = 4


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
        absent = [name for name in self.required_sections if not any(h.startswith(name.casefold()) for h in headings)]
        if absent:
            return f"Your report needs a heading for each of: {', '.join(absent)}."
        if absent := [name for name in self.required_json_fields if name not in json_in(output)]:
            return f"Your report must be one JSON object, and lacks the fields: {', '.join(absent)}."
        return None


def json_in(output: str) -> dict[str, Any]:
    try:
        return dict(from_json(output[output.index("{") : output.rindex("}") + 1]))
    except ValueError:
        return {}


def check(
    given: Any, fewest: int, most: int, offered: Sequence[str], profiles: Mapping[str, Profile], taken: Sequence[str]
) -> list[tuple[Brief, Profile]]:
    """Each brief with the tools, prompt and model that it gets."""
    if not isinstance(given, list) or not fewest <= len(given) <= most:
        count = "exactly one brief" if most == 1 else f"from {fewest} to {most} briefs"
        raise _invalid([f"`workers` must be a list of {count}."])
    faults, checked = [], []
    for index, each in enumerate(given):
        try:
            brief = Brief.model_validate(each)
            checked.append((brief, equip(brief, offered, profiles)))
        except ValidationError as error:
            faults += [_explain(index, fault) for fault in error.errors()]
        except Problem as problem:
            faults.append(f"workers[{index}]: {problem.cause} {problem.fix}")
    if faults := faults or _order_faults([brief for brief, _ in checked], taken):
        raise _invalid(faults)
    return checked


def equip(brief: Brief, offered: Sequence[str], profiles: Mapping[str, Profile]) -> Profile:
    reads = [name for name in offered if issubclass(tools()[name], Read)]
    shipped = {
        name: profile.model_copy(update={"tool_names": [tool for tool in profile.tool_names if tool in reads]})
        for name, profile in SHIPPED_PROFILES.items()
    }
    known = {**shipped, **profiles}
    if brief.profile is not None and brief.profile not in known:
        raise _fault(f"There is no profile `{brief.profile[:40]}`.", f"Use one of: {', '.join(known)}.")
    profile = known[brief.profile] if brief.profile else Profile.model_construct(tool_names=[])
    names = list(dict.fromkeys(brief.tool_names or profile.tool_names or _for_objective(brief.objective, reads)))
    if outside := [name[:60] for name in names if name not in reads]:
        cause = f"`{outside[0]}` is not one of this run's read tools, and specialists only read."
        raise _fault(cause, f"Choose from: {', '.join(reads)}.")
    if len(names) > MOST_TOOLS:
        raise _fault(f"It has {len(names)} tools.", f"Keep the {MOST_TOOLS} that it needs most.")
    return profile.model_copy(update={"tool_names": names})


def _for_objective(objective: str, reads: Sequence[str]) -> list[str]:
    """The tools whose names and descriptions share most words with the objective. Reading a file always helps."""

    def stems(text: str) -> set[str]:
        return {word[:5].rstrip("s") for word in re.findall(r"[a-z]{2,}", text.lower())} - {"the", "and", "of", "or"}

    def fit(name: str) -> tuple[bool, int]:
        shared = 2 * len(wanted & stems(name)) + len(wanted & stems(definition(name)["description"]))
        return name == "get_file_content", shared

    wanted = stems(objective)
    return sorted((name for name in reads if not tools()[name].non_public), key=fit, reverse=True)[:MOST_TOOLS]  # type: ignore[union-attr]


def _order_faults(briefs: Sequence[Brief], taken: Sequence[str]) -> list[str]:
    names = [brief.name for brief in briefs]
    faults = [f"The name `{n}` is used twice. Rename one." for n in {*names} if [*names, *taken].count(n) > 1]
    faults += [
        f"`{brief.name}` depends on `{other[:40]}`, which is no brief here. Name one of: {', '.join(names)}."
        for brief in briefs
        for other in brief.depends_on
        if other not in names
    ]
    if faults:
        return faults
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
    where = f"workers[{index}]" + "".join(f".{part}" for part in fault["loc"][:1])
    hint = " List its read tools, or leave the field out." if fault["loc"][:1] == ("tool_names",) else ""
    return f"{where}: {fault['msg']}.{hint}"


def _fault(cause: str, fix: str) -> Problem:
    return Problem("INVALID_BRIEF", cause, fix)


def _invalid(faults: Sequence[str]) -> Problem:
    return _fault(f"No worker was started. {' '.join(faults[:10])}", "Mend that, and call again.")
