"""Explain a config that fails validation: the line, what is wrong there, and what to write instead."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from pydantic import ValidationError
from pydantic_core import ErrorDetails, PydanticCustomError

from core.domain.config_section import Place, shown

if TYPE_CHECKING:
    from core.config.document import Document

# By the type of pydantic's error, or by that type's first word.
_FIXES = {
    "model_type": "Write `key: value` lines here.",
    "dict_type": "Write `key: value` lines here.",
    "list_type": "Write a list, such as `[one, two]`.",
    "string_type": "Write text, in quotes if it holds `: ` or starts with `#` or a bracket.",
    "string_pattern_mismatch": "Write a name on one line, and an address such as `dev@example.com`.",
    "bool": "Write `true` or `false`.",
    "int": "Write a whole number, in digits only.",
    "float": "Write a number, such as `0.5`.",
}


@contextmanager
def explaining_mistakes(document: "Document", *within: str) -> Iterator[None]:
    """Turn the first fault into a Problem that gives its line. `within`: the keys above what is being checked."""
    try:
        yield
    except ValidationError as error:
        place, cause, fix = _explained(error.errors()[0])
        raise document.problem(document.line_of((*within, *place)), cause, fix) from None
    except PydanticCustomError as error:
        fault = error.context or {}
        raise document.problem(document.line_of((*within, *fault["place"])), fault["cause"], fault["fix"]) from None


def _explained(error: ErrorDetails) -> tuple[Place, str, str]:
    """The fault's place, its cause and its fix."""
    place = error["loc"]
    kind = error["type"]
    if kind == "mistake":  # one of our own, which is worded already
        return (*place, *error["ctx"]["place"]), error["ctx"]["cause"], error["ctx"]["fix"]
    keys = [key for key in place if isinstance(key, str)]
    name = shown(".".join(keys)) if place else "The file"
    if kind == "missing":
        return place, f"{name} is missing.", "Add it."
    fix = _FIXES.get(kind) or _FIXES.get(kind.partition("_")[0])
    if fix is None:
        fix = error["msg"].replace("Input", "It") + "."
    if isinstance(error["input"], str):
        return place, f"{name} cannot be {shown(error['input'])}.", fix
    return place, f"{name} has the wrong form.", fix
