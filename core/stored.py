"""Values that the app makes itself and keeps as JSON. What people or models write is pydantic's to check."""

from typing import Self

import msgspec


class Stored(msgspec.Struct):
    @classmethod
    def read(cls, json: str | bytes) -> Self:
        return msgspec.json.decode(json, type=cls)

    def json(self) -> str:
        """Types are checked only by reading, so this reads it too: what could not be opened again is never stored."""
        encoded = msgspec.json.encode(self)
        self.read(encoded)
        return encoded.decode()
