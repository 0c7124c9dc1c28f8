"""Every tool by name, and what derives from its declaration."""

from collections.abc import Iterable, Mapping
from functools import cache
from importlib import import_module
from importlib.metadata import entry_points
from importlib.resources import files
from inspect import cleandoc
from typing import Any, Literal

from core.errors import Problem
from core.tools.declare import Read, Write

ToolType = type[Read] | type[Write]

# The modules of core.tools.builtin. They are imported on first use, to keep start-up quick.
GROUPS = (
    *("repository", "branches", "files", "backports", "commits", "search"),
    *("issues", "issue_updates", "sub_issues", "issue_types"),
    *("comments", "assignees", "labels", "reactions", "moderation"),
    *("pulls", "merging", "queue", "reviews", "reviewers", "checks", "failures", "workflows", "fork_runs"),
    *("releases", "discussions", "security", "personal"),
)
ALIASES = {f"{verb}_pull_request_comment": f"{verb}_issue_comment" for verb in ("add", "update", "delete")}
_SCHEMA_KEYS = ("type", "enum", "description", "required")


def declared_in(group: str) -> list[ToolType]:
    module = import_module(f"core.tools.builtin.{group}")
    return [
        found
        for name, found in vars(module).items()
        if _is_tool(found) and found.__module__ == module.__name__ and not name.startswith("_")
    ]


def _is_tool(found: object) -> bool:
    return isinstance(found, type) and issubclass(found, Read | Write)


@cache
def tools() -> Mapping[str, ToolType]:
    """The built-in tools, then those that operators installed."""
    catalog = {tool.tool_name: tool for group in GROUPS for tool in declared_in(group)}
    replaceable = catalog.keys() - _reserved_names()
    for entry in entry_points(group="countersign.tools"):
        tool = entry.load()
        if not _is_tool(tool) or not tool.__doc__:
            raise bad_extension(entry.value, "is not a subclass of `Read` or `Write` with a docstring")
        if tool.tool_name in replaceable:
            replaceable.remove(tool.tool_name)  # a second package cannot have it too
            del catalog[tool.tool_name]
        if catalog.setdefault(tool.tool_name, tool) is not tool:
            raise bad_extension(entry.value, f"takes the name of the tool `{tool.tool_name}`")
    return catalog


def _reserved_names() -> list[str]:
    """Those of the first release. A package may have had any later name first, so its tool replaces the built-in."""
    return files(__package__).joinpath("reserved_names.txt").read_text("utf-8").split()


def bad_extension(where: str, what: str) -> Problem:
    return Problem("BAD_EXTENSION", f"The entry point `{where}` {what}.", "Correct or uninstall its package.")


def canonical(name: str) -> str:
    """A tool's main name, given that or an alias. The config's rules for a tool are kept under this name."""
    return ALIASES.get(name, name)


@cache
def definition(name: str) -> dict[str, Any]:
    """A tool exactly as a model gets it."""
    tool = tools()[name]
    schema = tool.model_json_schema()
    schema.pop("description", None)
    description = " ".join(cleandoc(tool.__doc__ or "").split())
    return {"name": name, "description": description, "parameters": _compact(schema, schema.get("$defs", {}))}


def _compact(schema: dict[str, Any], shared: dict[str, Any]) -> dict[str, Any]:
    """Keep what a model needs in order to call. Bounds are left to validation, whose errors name them."""
    if "$ref" in schema:
        schema = shared[schema["$ref"].rpartition("/")[2]] | schema
    choices = [choice for choice in schema.get("anyOf", []) if choice.get("type") != "null"]
    kept = {key: schema[key] for key in _SCHEMA_KEYS if key in schema}
    if choices:
        inner = [_compact(choice, shared) for choice in choices]
        return (inner[0] if len(inner) == 1 else {"anyOf": inner}) | kept
    if "const" in schema:
        kept["enum"] = [schema["const"]]
    if "properties" in schema:
        kept["properties"] = {name: _compact(field, shared) for name, field in schema["properties"].items()}
    for key in ("items", "additionalProperties"):
        if isinstance(schema.get(key), dict):  # either can also be just true or false
            kept[key] = _compact(schema[key], shared)
    return kept


def app_permissions(names: Iterable[str]) -> dict[str, Literal["read", "write"]]:
    """The least that an App needs in order to run these tools."""
    needed: dict[str, Literal["read", "write"]] = {"metadata": "read"}
    for tool in (tools()[name] for name in names):
        for permission in tool.permissions:
            needed[permission] = "write" if issubclass(tool, Write) else needed.get(permission, "read")
    return dict(sorted(needed.items()))


@cache
def token_permissions() -> frozenset[str]:
    """All that a token may hold. Other permissions have no read level, or reach beyond the repository.

    GitHub needs `members` to resolve a team as a reviewer. No token of ours may ever edit a workflow.
    """
    return frozenset({*app_permissions(tools()), "members"} - {"workflows"})
