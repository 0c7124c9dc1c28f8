"""One worker's conversation with its model. Each finished step is stored, so any process can take it up."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

# From the package itself: two threads that start by importing different modules of it can deadlock.
from pydantic_ai import (
    ModelMessage,
    ModelMessagesTypeAdapter,
    ModelRequest,
    ModelResponse,
    SystemPromptPart,
    TextPart,
    ToolCallPart,
    ToolReturnPart,
    UserPromptPart,
)

from core.domain.call import Call
from core.errors import Problem, RetryLater, Unavailable
from core.models.chat import THINKING_OUTPUT, USUAL_OUTPUT
from core.models.costs import BYTES_PER_TOKEN, Cost
from core.models.endings import thought_too_long, unfinished
from core.models.failures import TimedOut
from core.run import Run
from core.store import runs, trace, workers
from core.store.database import Tx
from core.store.trace import Entry
from core.store.workers import LEAD, Worker
from core.text.secrets import redact
from core.workers import budget, hooks, prompts, reads
from core.workers.shrinking import shrunk

LIKELY_OUTPUT = 1000  # tokens, reserved before each call
LONGEST_CALL = 300.0  # seconds, and twice as long for a model that thinks
TRIES = 3  # for a model that is down or overloaded


class Stopped(Exception):
    """The worker was ended from outside, since another one failed."""


@dataclass(frozen=True)
class Turn:
    name: str  # unique in the run, and the same when the turn is taken up again
    text: str
    calls: list[Call]


class Conversation:
    def __init__(self, run: Run, worker: Worker, definitions: Sequence[dict[str, Any]]) -> None:
        self.run = run
        self.worker = worker
        self.definitions = definitions  # of the tools that the model is offered
        stored = run.journal.read(workers.messages, worker.name)
        self.messages: list[ModelMessage] = ModelMessagesTypeAdapter.validate_json(stored)
        if not self.messages:
            self.messages = [ModelRequest([SystemPromptPart(worker.prompt), UserPromptPart(worker.task)])]
        reads.load_findings(run.context, worker)

    def turn(self) -> Turn:
        """The model's latest turn if it is still unanswered, and otherwise its next whole one."""
        while not isinstance(self.messages[-1], ModelResponse):
            self._ask()
        response = self.messages[-1]
        assert isinstance(response, ModelResponse)
        return Turn(f"{self.worker.name}:{len(self.messages) // 2}", response.text or "", _calls_in(response))

    def calls(self) -> list[Call]:
        """All that the model has made so far."""
        responses = [message for message in self.messages if isinstance(message, ModelResponse)]
        return [call for response in responses for call in _calls_in(response)]

    def answer(self, results: Sequence[str]) -> None:
        """Give the model one result for each of its calls."""
        response = self.messages[-1]
        assert isinstance(response, ModelResponse)
        pairs = zip(response.tool_calls, results, strict=True)
        self._add([ModelRequest([ToolReturnPart(call.tool_name, text, call.tool_call_id) for call, text in pairs])])

    def tell(self, text: str) -> None:
        self._add([ModelRequest([UserPromptPart(text)])])

    def _add(self, messages: Sequence[ModelMessage], also: Callable[[Tx], None] = lambda tx: None) -> None:
        """Add messages, and store the conversation. `also` runs in the same transaction."""
        self.messages += messages
        reads.save_findings(self.run.context, self.worker)
        stored = ModelMessagesTypeAdapter.dump_json(self.messages).decode()

        def save(tx: Tx, run_id: int) -> bool:
            live = workers.save_if_running(tx, run_id, self.worker, stored)
            also(tx)
            return live

        is_running = self.run.journal.write(save)
        if not is_running:
            raise Stopped

    def _ask(self) -> None:
        """Make one call. An answer that stopped early is paid for, and none of it is kept."""
        worker = self.worker
        response, reservation, is_short_of_room = self._request()
        cost = self.run.services.models.cost(response, worker.model)
        problem = unfinished(response)

        def charge(tx: Tx) -> None:
            reservation.settle(tx, cost)
            trace.add(tx, self.run.id, Entry("turn", _summary(response, cost, problem), worker.name))

        worker.outages = 0
        if problem is None:
            self._add([response], charge)
        elif response.finish_reason == "length" and not worker.was_cut_off:
            worker.was_cut_off = True
            worker.thinks = thought_too_long(response)
            stand_in = ModelResponse([TextPart(prompts.CUT_OFF_TURN)])
            self._add([stand_in, ModelRequest([UserPromptPart(prompts.CUT_OFF)])], charge)
        else:
            self._add([], charge)
            if response.finish_reason == "length" and is_short_of_room:
                self._require_room()
            raise problem
        hooks.emit(self.run, "on_worker_update", worker)

    def _require_room(self) -> None:
        """Raise the Problem of the budget that kept the answer short, unless it was only a specialist's share."""
        dollars = self.run.services.models.worst_cost(0, USUAL_OUTPUT, self.worker.model)
        budget.require_room(self.run, Cost(USUAL_OUTPUT, dollars))

    def _request(self) -> tuple[ModelResponse, budget.Reservation, bool]:
        """The answer, what was reserved for it, and whether the budget lowered its length limit."""
        models = self.run.services.models
        model = self.worker.model
        messages = shrunk(self.messages)
        sent = len(ModelMessagesTypeAdapter.dump_json(messages)) + len(json.dumps(self.definitions))
        tokens = sent // BYTES_PER_TOKEN
        estimate = Cost(tokens + LIKELY_OUTPUT, models.worst_cost(tokens, LIKELY_OUTPUT, model))
        reservation = budget.reserve(self.run, estimate, turns=1)
        try:
            thinks = self.worker.thinks or models.thinks(model)
            room = THINKING_OUTPUT if thinks else USUAL_OUTPUT
            affordable = LIKELY_OUTPUT + models.affordable_output(self._share_of(reservation.left), model)
            patience = 2 * LONGEST_CALL if thinks else LONGEST_CALL
            response = models.request(
                messages,
                self.definitions,
                model=model,
                timeout=min(patience, reservation.seconds_left),
                max_tokens=min(room, affordable),
                watch=self._watch,
            )
        except (Problem, RetryLater, Unavailable) as error:
            raise self._failed(error, reservation) from error
        return response, reservation, affordable < room

    def _share_of(self, left: Cost) -> Cost:
        """Specialists that run together divide what is left of the budget."""
        if self.worker.name == LEAD:
            return left
        everyone = self.run.journal.read(workers.of_run).values()
        running = [each for each in everyone if each.name != LEAD and each.state == "running"]
        return left.share(max(len(running), 1))

    def _watch(self) -> None:
        """Hang up on a call whose answer nobody wants any more. Its reservation stays charged."""
        if self.run.journal.record().state == "cancelled":
            raise runs.Cancelled
        if self.run.journal.read(workers.of_run)[self.worker.name].state != "running":
            raise Stopped

    def _failed(self, error: Exception, reservation: budget.Reservation) -> Exception:
        """Record a call that got no answer, and return what to raise: a retry, or the worker's end."""
        self.worker.outages += 1

        def note(tx: Tx, run_id: int) -> None:
            workers.save_if_running(tx, run_id, self.worker)
            # A provider may bill a call that timed out. It bills none that it refused.
            if not isinstance(error, TimedOut):
                reservation.settle(tx, Cost(), turns=-1)
            trace.add(tx, run_id, Entry("model_failed", str(error), self.worker.name))

        self.run.journal.write(note)
        if isinstance(error, Problem):
            return error
        if self.worker.outages >= TRIES:
            return Problem("MODEL_FAILED", f"{error}, {TRIES} times in a row.", "Ask again later.")
        seconds = error.seconds if isinstance(error, RetryLater) else self.worker.outages
        return RetryLater(seconds, str(error))


def _summary(response: ModelResponse, cost: Cost, problem: Problem | None) -> str:
    """A turn, as the audit trail shows it."""
    if problem:
        return f"{cost.tokens:,} tokens. {problem.cause}"
    called = ", ".join(part.tool_name[:60] for part in response.tool_calls) or "no tool"
    return f"{cost.tokens:,} tokens; called {called}"


def _calls_in(response: ModelResponse) -> list[Call]:
    return [Call(part.tool_name, _arguments(part)) for part in response.tool_calls]


def _arguments(call: ToolCallPart) -> Any:
    """Whatever the model sent. If it is not a JSON object, the tool's own check says so to the model."""
    if not call.args:
        return {}
    if not isinstance(call.args, str):
        return call.args
    try:
        return json.loads(call.args)
    except (ValueError, RecursionError):
        return redact(call.args)
