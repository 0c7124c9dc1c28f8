"""Values that the app keeps as JSON. Each is a pydantic dataclass."""

from collections.abc import Callable
from functools import cache
from typing import Any, Self

from pydantic import TypeAdapter

_adapter: Callable[[type[Any]], TypeAdapter[Any]] = cache(TypeAdapter)


class Stored:
    @classmethod
    def read(cls, json: str | bytes) -> Self:
        value: Self = _adapter(cls).validate_json(json)
        return value

    def json(self, *, exclude_defaults: bool = False) -> str:
        """A field that was given a value of the wrong type is an error, since it could not be read again."""
        return _adapter(type(self)).dump_json(self, exclude_defaults=exclude_defaults, warnings="error").decode()
