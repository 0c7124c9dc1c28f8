"""Values that the app makes itself and keeps as JSON. What people or models write is pydantic's to check."""

from functools import cache
from typing import Any, Self

import msgspec


@cache
def decoder(kind: Any, strict: bool = True) -> msgspec.json.Decoder[Any]:
    """Making one takes longer than decoding a few kilobytes."""
    return msgspec.json.Decoder(kind, strict=strict)


class Stored(msgspec.Struct):
    @classmethod
    def read(cls, json: str | bytes) -> Self:
        value: Self = decoder(cls).decode(json)
        return value

    def json(self) -> str:
        """Types are checked only by reading, so this reads it too: what could not be opened again is never stored."""
        encoded = msgspec.json.encode(self)
        self.read(encoded)
        return encoded.decode()
