"""Pieces of titles and previews: everything visible, nothing live."""

from collections.abc import Iterable

from pydantic import BaseModel

from core.text.invisible import reveal
from core.text.outbound import code, fence
from core.tools.arguments import invalid


def block(text: str, language: str = "markdown") -> str:
    return fence(reveal(text), language)


def names(values: Iterable[str]) -> str:
    return ", ".join(code(reveal(value)) for value in values)


def sentence(steps: Iterable[str]) -> str:
    """A title from its steps, each of which starts in lower case."""
    joined = " and ".join(steps)
    return joined[:1].upper() + joined[1:]


def fields(**values: object) -> str:
    """A preview with each given value under its name."""
    parts = []
    for name, value in values.items():
        if value is not None:
            text = str(value)
            label = name.replace("_", " ").capitalize()
            short = text.isprintable() and 0 < len(text) <= 100
            parts.append(f"{label}: {code(reveal(text))}" if short else f"{label}:\n\n{block(text)}")
    return "\n\n".join(parts)


def changes(call: BaseModel, *identifiers: str) -> str:
    """The preview of an update: every argument that was given, but for those that say what to update."""
    given = call.model_dump(exclude=set(identifiers), exclude_none=True)
    if not given:
        raise invalid("The call changes nothing.", "Give at least one new value.")
    return fields(**given)
