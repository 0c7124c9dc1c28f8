"""Values that the app keeps as JSON. Each is a pydantic dataclass."""

from functools import cache
from typing import Any, Self

from pydantic import TypeAdapter


class Stored:
    @classmethod
    @cache
    def _adapter(cls) -> TypeAdapter[Any]:
        return TypeAdapter(cls)

    @classmethod
    def read(cls, json: str | bytes) -> Self:
        value: Self = cls._adapter().validate_json(json)
        return value

    def json(self, *, exclude_defaults: bool = False) -> str:
        """A field that was given a value of the wrong type is an error, since it could not be read again."""
        return self._adapter().dump_json(self, exclude_defaults=exclude_defaults, warnings="error").decode()
