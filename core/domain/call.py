"""A call of a tool or a command, as the grammar or a model wrote it."""

from dataclasses import dataclass
from typing import Any

from core.domain.when import When
from core.errors import Problem


@dataclass(frozen=True)
class Call:
    name: str
    args: dict[str, Any]
    when: When | None = None  # for a standing order: what the write waits for
    refusal: Problem | None = None  # for a command: why it could not become a tool's call
