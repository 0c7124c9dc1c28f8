"""A call of a tool or a command, as the grammar or a model wrote it."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Call:
    name: str
    args: dict[str, Any]
