"""What every evaluator is asked, and what counts as an answer."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

from core.errors import Problem
from core.models.costs import Cost

T = TypeVar("T")
RETRY_PAUSES = (0.5, 1.5)  # seconds before each further try. They are short, since a worker waits them out.


@dataclass(frozen=True)
class Question:
    """Answered with the probability of yes or, if it has levels, with a score from 0 to the last level."""

    instructions: str
    levels: tuple[str, ...] = ()

    @property
    def highest(self) -> int:
        return len(self.levels) - 1 if self.levels else 1

    def as_json(self) -> dict[str, Any]:
        if self.levels:
            return {"type": "score", "instructions": self.instructions, "criteria": list(self.levels)}
        return {"type": "noul", "instructions": self.instructions}


@dataclass(frozen=True)
class Answer:
    value: float
    top: float = 0.0  # for a score, which is a mean: the highest level's own probability


class Evaluator(Protocol):
    is_chat: bool

    def ask(self, state: Mapping[str, Any], questions: Mapping[str, Question]) -> tuple[dict[str, Answer], Cost]:
        """Answer every question in one call, or raise EvaluationFailed."""

    def within(self, left: Cost) -> "Evaluator":
        """The same evaluator, spending no more than this on the answer to one call."""


class EvaluationFailed(Problem):
    def __init__(self, cause: str, fix: str, cost: Cost | None = None) -> None:
        super().__init__("EVALUATION_FAILED", cause, fix)
        self.cost = cost or Cost()  # an odd answer is paid for too


class EvaluatorBusy(EvaluationFailed):
    """A rate limit, an overload, a server error or a broken connection, any of which may pass in a moment."""


def with_retries(call: Callable[[], T]) -> T:
    for pause in RETRY_PAUSES:
        try:
            return call()
        except EvaluatorBusy:
            time.sleep(pause)
    return call()


def odd_answer(cost: Cost) -> EvaluationFailed:
    cause = "The evaluator gave an odd answer: missing, out of range or not a number."
    return EvaluationFailed(cause, "If it keeps happening, the operator can choose another evaluator model.", cost)


def number(value: object, highest: float) -> float:
    """Raises ValueError for all but a number from 0 to `highest`. NaN fails the comparison."""
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value <= highest:
        raise ValueError("not a number in range")
    return float(value)
