"""The base of every part of the config: it takes keys and values as people type them, and names what it cannot take."""

import re
from collections.abc import Iterable
from difflib import get_close_matches
from typing import Annotated, Any, Literal, get_args, get_origin
from unicodedata import normalize

from pydantic import BaseModel, ConfigDict, Field, model_validator
from pydantic_core import PydanticCustomError

Place = tuple[str | int, ...]  # the keys and indexes that lead to a value
Word = Annotated[str, Field(min_length=1, max_length=200)]

_BRACES = re.compile(r"\{[^{}]*\}")  # as in `*.{js,ts}`, whose comma does not separate items of a list
_MOST_SHOWN = 80  # characters of a name
_MOST_LISTED = 25  # choices in one error. Only the tools are more


def fold(name: object) -> str:
    """What `Issue-Triage`, `issue_triage` and `issueTriage` have in common."""
    return normalize("NFKC", str(name)).lower().replace("-", "").replace("_", "").replace(" ", "")


def shown(name: object) -> str:
    """Words from the file, as a short code span that they cannot leave."""
    words = str(name)[:_MOST_SHOWN].replace("`", " ").split()
    text = " ".join(words) or " "
    return f"`{text}`"


def mistake(cause: str, fix: str, *place: str | int) -> PydanticCustomError:
    """An error for a validator to raise. `place` leads from the value being checked to the part that is wrong."""
    return PydanticCustomError("mistake", "{cause} {fix}", {"cause": cause, "fix": fix, "place": place})


def choose(name: object, valid: Iterable[str], kind: str, *place: str | int) -> str:
    """The valid name that `name` is a spelling of. If there is none, raise a mistake that offers the nearest."""
    spellings = {fold(each): each for each in valid}
    if fold(name) in spellings:
        return spellings[fold(name)]
    if near := get_close_matches(fold(name)[:_MOST_SHOWN], spellings, n=1):
        fix = f"Did you mean {shown(spellings[near[0]])}?"
    elif len(spellings) > _MOST_LISTED:
        fix = "`countersign tools` lists the names."
    else:
        fix = f"Use one of {', '.join(map(shown, spellings.values()))}."
    raise mistake(f"{shown(name)} is not {kind}.", fix, *place)


def _tidy(value: Any, kind: Any, *place: str) -> Any:
    """Fit a value to its field's type, `kind`: respell a choice, and take a lone item for a list of one."""
    if get_origin(kind) is Literal and isinstance(value, str):
        return choose(value, get_args(kind), f"a choice for `{place[-1]}`", *place)
    if get_origin(kind) is list and isinstance(value, str | dict):
        if isinstance(value, str) and "," in _BRACES.sub("", value):
            fix = "Write a list in square brackets, and quote an item that has a comma in it."
            raise mistake(f"{shown(value)} could be one item or several.", fix, *place)
        value = [value] if value else []
    if get_origin(kind) is list and isinstance(value, list):
        return [_tidy(item, get_args(kind)[0], *place) for item in value]
    if get_origin(kind) is dict and isinstance(value, dict):
        return {key: _tidy(item, get_args(kind)[1], *place, key) for key, item in value.items()}
    return value


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        populate_by_name=True,
        allow_inf_nan=False,
        str_strip_whitespace=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _as_typed(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        fields = {field.alias or name: field for name, field in cls.model_fields.items()}
        aliases = {name: field.alias for name, field in cls.model_fields.items() if field.alias}
        tidied = {}
        for typed, value in given.items():
            key = aliases.get(typed, typed)
            if key not in fields:
                key = choose(typed, fields, "a key here", typed)
            if value is not None or fields[key].default is None:  # a key with nothing after it keeps its default
                tidied[key] = _tidy(value, fields[key].annotation, key)
        return tidied
