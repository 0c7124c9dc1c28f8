"""One worker's conversation with its model. Each finished step is stored, so any process can take it up."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

# Not from a submodule: two threads that enter the package by different doors can deadlock.
from pydantic_ai import (
    ModelMessage,
    ModelMessagesTypeAdapter,
    ModelRequest,
    ModelResponse,
    SystemPromptPart,
    ToolCallPart,
    ToolReturnPart,
    UserPromptPart,
)

from core.errors import Problem, RetryLater, Unavailable
from core.models import BYTES_PER_TOKEN, Cost
from core.route.grammar import Call
from core.run import Run
from core.store import runs, workers
from core.store.database import Tx
from core.store.workers import Worker
from core.text.secrets import redact
from core.work import budget, hooks, prompts, reads

MOST_OUTPUT = 8192  # tokens in one answer
LIKELY_OUTPUT = 1000
LONGEST_CALL = 300.0
TRIES = 3  # for a model that is down or overloaded


class Stopped(Exception):
    """The worker was ended from outside, since another one failed."""


@dataclass(frozen=True)
class Turn:
    name: str  # unique in the run, and the same when the turn is taken up again
    text: str
    calls: list[Call]


class Conversation:
    def __init__(self, run: Run, worker: Worker, tool_names: Sequence[str]) -> None:
        self.run, self.worker, self.tool_names = run, worker, tool_names
        stored = run.read(workers.messages, worker.name)
        self.messages: list[ModelMessage] = ModelMessagesTypeAdapter.validate_json(stored)
        if not self.messages:
            self.messages = [ModelRequest([SystemPromptPart(worker.prompt), UserPromptPart(worker.task)])]
        reads.recall(run, worker)

    def turn(self) -> Turn:
        """The model's latest turn if it is still unanswered, and otherwise its next."""
        if not isinstance(self.messages[-1], ModelResponse):
            self._ask()
        response = self.messages[-1]
        assert isinstance(response, ModelResponse)
        calls = [Call(part.tool_name, _arguments(part)) for part in response.tool_calls]
        return Turn(f"{self.worker.name}:{len(self.messages) // 2}", response.text or "", calls)

    def answer(self, results: Sequence[str]) -> None:
        """Give the model one result for each of its calls."""
        response = self.messages[-1]
        assert isinstance(response, ModelResponse)
        pairs = zip(response.tool_calls, results, strict=True)
        self._add(ModelRequest([ToolReturnPart(call.tool_name, text, call.tool_call_id) for call, text in pairs]))

    def tell(self, text: str) -> None:
        self._add(ModelRequest([UserPromptPart(text)]))

    def _add(self, message: ModelMessage, also: Callable[[Tx], None] = lambda tx: None) -> None:
        self.messages.append(message)
        reads.remember(self.run, self.worker)
        stored = ModelMessagesTypeAdapter.dump_json(self.messages).decode()

        def save(tx: Tx, run_id: int) -> bool:
            live = workers.save_if_running(tx, run_id, self.worker, stored)
            also(tx)
            return live

        if not self.run.write(save):
            raise Stopped

    def _ask(self) -> None:
        run, worker, models = self.run, self.worker, self.run.services.models
        definitions = prompts.definitions(self.tool_names)
        sent = len(ModelMessagesTypeAdapter.dump_json(self.messages)) + len(json.dumps(definitions))
        tokens = sent // BYTES_PER_TOKEN
        estimate = Cost(tokens, models.worst_cost(tokens, LIKELY_OUTPUT, worker.model))
        reservation = budget.reserve(run, estimate, turns=1)
        timeout = min(LONGEST_CALL, reservation.seconds_left)
        try:
            response = models.request(
                self.messages,
                definitions,
                model=worker.model,
                timeout=timeout,
                max_tokens=MOST_OUTPUT,
                watch=self._watch,
            )
        except (Problem, RetryLater, Unavailable) as error:
            raise self._failed(error, reservation) from error
        cost = models.cost(response, worker.model)
        asked = ", ".join(part.tool_name[:60] for part in response.tool_calls) or "no tool"

        def charge(tx: Tx) -> None:
            reservation.settle(tx, cost)
            runs.log(tx, run.id, runs.Entry("turn", f"{cost.tokens:,} tokens; called {asked}", worker.name))

        if response.finish_reason == "length" and not response.tool_calls:
            run.context.note(f"A model's text was cut off at its limit of {MOST_OUTPUT:,} tokens.")
        worker.outages = 0
        self._add(response, charge)
        hooks.emit(run, "on_worker_update", worker)

    def _watch(self) -> None:
        """Hang up on a call whose answer nobody wants any more. Its reservation stays charged."""
        if self.run.record().state == "cancelled":
            raise runs.Cancelled
        if self.run.read(workers.of_run)[self.worker.name].state != "running":
            raise Stopped

    def _failed(self, error: Exception, reservation: budget.Reservation) -> Exception:
        self.worker.outages += 1

        def note(tx: Tx, run_id: int) -> None:
            workers.save_if_running(tx, run_id, self.worker)
            # A provider may bill a call that timed out. It bills none that it refused.
            if "in time" not in str(error):
                reservation.settle(tx, Cost(), turns=-1)
            runs.log(tx, run_id, runs.Entry("model_failed", str(error), self.worker.name))

        self.run.write(note)
        if isinstance(error, Problem):
            return error
        if self.worker.outages >= TRIES:
            return Problem("MODEL_FAILED", f"{error}, {TRIES} times in a row.", "Ask again later.")
        return RetryLater(error.seconds if isinstance(error, RetryLater) else self.worker.outages, str(error))


def _arguments(call: ToolCallPart) -> Any:
    """Whatever the model sent. Each tool's own check tells it if that is no object."""
    try:
        return json.loads(call.args or "{}") if isinstance(call.args, str) else call.args or {}
    except (ValueError, RecursionError):
        return redact(str(call.args))
