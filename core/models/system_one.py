"""Jev, or any other server of the System One protocol, as the evaluator.

The protocol is one JSON exchange. Speaking it directly spares a process that only judges from importing pydantic-ai.
"""

import json
import time
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any

import httpx
from pydantic import SecretStr

from core.models.costs import BYTES_PER_TOKEN, Cost
from core.models.evaluator import Answer, EvaluationFailed, EvaluatorBusy, Question, number, odd_answer, with_retries

TIMEOUT = 10.0
MAX_ANSWER_BYTES = 1024 * 1024
JEV_PRICE = 0.042  # dollars for a million tokens read; answers are free
OTHER_PRICE = 1.0  # for a decision model with no known price

_NO_ACCESS = ("The evaluator refused access.", "The operator can check its API key.")
_REFUSALS = {
    401: _NO_ACCESS,
    402: ("The evaluator's account has no credit left.", "The operator can add credit with the provider."),
    403: _NO_ACCESS,
    404: ("The evaluator's model was not found.", "The operator can check its URL and model name."),
    429: ("The evaluator is at its rate limit.", "Try again later."),
}


class SystemOne:
    is_chat = False

    def __init__(self, url: str, model: str, key: SecretStr | None) -> None:
        self.url = f"{url.removesuffix('/systemone').removesuffix('/v1')}/v1/systemone"
        self.model = model
        self.key = key

    @cached_property
    def _client(self) -> httpx.Client:
        headers = {"Authorization": f"Bearer {self.key.get_secret_value()}"} if self.key else {}
        return httpx.Client(headers={"Content-Type": "application/json", **headers})

    def ask(self, state: Mapping[str, Any], questions: Mapping[str, Question]) -> tuple[dict[str, Answer], Cost]:
        asked = {key: question.as_json() for key, question in questions.items()}
        body = json.dumps({"model": self.model, "state": state, "questions": asked}).encode()
        data = with_retries(lambda: self._post(body))
        read = len(body) // BYTES_PER_TOKEN
        written = 0
        with suppress(ValueError, LookupError, TypeError, RecursionError):
            usage = json.loads(data)["usage"]
            read, written = (int(number(usage[name], 1e7)) for name in ("input_tokens", "output_tokens"))
        cost = Cost(read + written, read * (JEV_PRICE if "jev" in self.model else OTHER_PRICE) / 1e6)
        try:
            answers = json.loads(data)["answers"]
            return {key: _answer(question, answers[key]) for key, question in questions.items()}, cost
        except (ValueError, LookupError, TypeError, RecursionError):
            raise odd_answer(cost) from None

    def within(self, left: Cost) -> "SystemOne":
        return self  # its answers are a few tokens, and free

    def _post(self, body: bytes) -> bytes:
        deadline = time.monotonic() + TIMEOUT
        data = bytearray()
        try:
            with self._client.stream("POST", self.url, content=body, timeout=TIMEOUT) as response:
                for chunk in response.iter_bytes():
                    data += chunk
                    if len(data) > MAX_ANSWER_BYTES:
                        raise odd_answer(Cost())
                    if time.monotonic() > deadline:
                        raise httpx.ReadTimeout("The answer trickles in")
        except httpx.TimeoutException:
            raise EvaluationFailed("The evaluator did not answer in time.", "Try again later.") from None
        except httpx.RequestError:
            raise EvaluatorBusy("The evaluator could not be reached.", "The operator can check its URL.") from None
        if not response.is_success:
            other = (f"The evaluator answered HTTP {response.status_code}.", "Try again later, or with less text.")
            failure = EvaluatorBusy if response.status_code == 429 or response.is_server_error else EvaluationFailed
            raise failure(*_REFUSALS.get(response.status_code, other))
        return bytes(data)


def _answer(question: Question, given: Any) -> Answer:
    if not question.levels:
        return Answer(number(given["noul"], 1))
    score = number(given["score"], question.highest)
    shares = [number(given["probabilities"][str(level)], 1) for level in range(len(question.levels))]
    mean = sum(level * share for level, share in enumerate(shares))
    if abs(sum(shares) - 1) > 0.05 or abs(mean - score) > 0.1:  # more than rounding explains
        raise ValueError("the score and its probabilities disagree")
    return Answer(score, shares[-1])
