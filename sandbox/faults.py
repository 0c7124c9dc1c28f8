"""Failures that a test asks for, and the log of API calls."""

import random
import time
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Any, Literal

from sandbox.state import Refusal

Kind = Literal["error", "error_after", "hang", "hang_after", "primary_limit", "secondary_limit"]


@dataclass
class Call:
    method: str
    path: str
    query: dict[str, str]
    body: Any = None
    actor: str | None = None
    permissions: dict[str, str] | None = None
    status: int = 0
    at: float = field(default_factory=time.time)


@dataclass(eq=False)
class Fault:
    kind: Kind
    method: str
    path: str
    times: int | None
    probability: float | None
    dice: random.Random
    status: int
    seconds: float
    hits: int = 0

    def strikes(self, call: Call) -> bool:
        if self.method not in ("*", call.method) or not fnmatchcase(call.path, self.path):
            return False
        if self.probability is None:
            struck = self.times is None or self.hits < self.times
        else:
            struck = self.dice.random() < self.probability
        self.hits += struck
        return struck

    def refusal(self, headers: dict[str, str]) -> Refusal:
        if self.kind == "primary_limit":
            return primary_limit(headers, time.time() + self.seconds)
        if self.kind == "secondary_limit":
            return secondary_limit(headers, self.seconds)
        return Refusal(504 if self.kind.startswith("hang") else self.status, "Injected failure")


def primary_limit(headers: dict[str, str], reset: float) -> Refusal:
    headers.update({"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": str(round(reset))})
    return Refusal(403, "API rate limit exceeded for installation.")


def secondary_limit(headers: dict[str, str], seconds: float) -> Refusal:
    if seconds:
        headers["Retry-After"] = str(max(1, round(seconds)))
    return Refusal(403, "You have exceeded a secondary rate limit. Please wait a few minutes before you try again.")
