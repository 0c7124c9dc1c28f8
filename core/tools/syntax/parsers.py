"""A script that reads files as JSON, each `[language, before, after]`, and writes the fault that each has gained.

Each answer is a line of JSON: the fault, an empty text for none, or null if it cannot be told.
It only parses: nothing in a file is run, imported or constructed. It imports nothing of the app, so it starts quickly.
"""

import json
import resource
import symtable
import sys
import tomllib
from collections.abc import Callable
from contextlib import suppress

MOST_MEMORY = 512 * 2**20  # bytes
LONGEST_FAULT = 200  # characters


def _check_yaml(text: str) -> None:
    import yaml  # takes longer to load than all the rest

    try:
        for _ in yaml.compose_all(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader)):
            pass
    except yaml.MarkedYAMLError as error:
        where = f" (line {error.problem_mark.line + 1})" if error.problem_mark else ""
        raise ValueError(f"{error.problem}{where}") from None
    except yaml.YAMLError as error:
        raise ValueError(str(error)) from None


def _check_python(text: str) -> None:
    try:
        symtable.symtable(text, "<edited>", "exec")  # parses, and keeps no tree
    except SyntaxError as error:
        raise ValueError(f"{error.msg} (line {error.lineno})") from None


def _check_json(text: str) -> None:
    def refuse(name: str) -> None:
        raise ValueError(f"{name} is no JSON value")

    json.loads(text, parse_constant=refuse)  # Python alone takes NaN and Infinity


_CHECKS: dict[str, Callable[[str], object]] = {
    "Python": _check_python,
    "JSON": _check_json,
    "YAML": _check_yaml,
    "TOML": tomllib.loads,
}


def _fault(language: str, text: str) -> str:
    try:
        _CHECKS[language](text.removeprefix("\ufeff"))
    except ValueError as error:
        return str(error)[:LONGEST_FAULT]
    return ""


def _new_fault(language: str, before: str | None, after: str) -> str | None:
    """A file that did not parse before gains none, so templates, dialects and newer syntax can be edited."""
    try:
        fault = _fault(language, after)
        was_faulty = fault and before is not None and _fault(language, before)
        return "" if was_faulty else fault
    except (RecursionError, MemoryError):  # too deep or too large to tell
        return None


if __name__ == "__main__":
    with suppress(ValueError, OSError):  # macOS has no such limit
        resource.setrlimit(resource.RLIMIT_AS, (MOST_MEMORY, MOST_MEMORY))
    for file in json.load(sys.stdin):
        print(json.dumps(_new_fault(*file)), flush=True)
