"""A call of a tool or a command, as the grammar or a model wrote it."""

from dataclasses import dataclass
from typing import Any

from core.domain.when import When


@dataclass(frozen=True)
class Call:
    name: str
    args: dict[str, Any]
    when: When | None = None  # for a standing order: what the write waits for
