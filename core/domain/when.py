"""The condition of a standing order."""

from typing import Literal

from pydantic.dataclasses import dataclass

Kind = Literal[
    "green",  # the checks of a pull request's head have passed
    "time",  # a moment has come
    "merged",  # a pull request is merged
]


@dataclass(frozen=True, kw_only=True)
class When:
    kind: Kind
    at: float = 0  # the moment, for `time`
    unless: Literal["author", "anyone"] | None = None  # whose reply disarms it
    about: str = ""  # what a reminder is about, such as "to check the logs"
