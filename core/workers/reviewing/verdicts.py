"""Asking the model for verdicts: several requests at once, each within the budget, and each paid for once."""

import hashlib
import json
from collections import deque
from collections.abc import Sequence
from typing import Literal

from pydantic import BaseModel, ValidationError
from pydantic_ai import ModelRequest, ModelResponse, SystemPromptPart, UserPromptPart

from core.errors import Problem, RetryLater, Unavailable
from core.models.chat import THINKING_OUTPUT, USUAL_OUTPUT
from core.models.costs import BYTES_PER_TOKEN, Cost
from core.models.endings import unfinished
from core.models.failures import TimedOut
from core.parallel import parallel
from core.run import Run
from core.store import runs, trace, workers
from core.store.database import Tx
from core.store.trace import Entry
from core.store.workers import LEAD
from core.workers import budget
from core.workers.reviewing.sifting import Fate, Verdict
from core.workers.turns import LONGEST_CALL, TRIES

AT_ONCE = 5  # requests
LIKELY_OUTPUT = 300  # tokens, reserved for each

_TOOL = {
    "name": "verdict",
    "description": "Give your reason, then your verdict.",
    "parameters": {
        "type": "object",
        "properties": {
            "reason": {"type": "string"},
            "verdict": {"type": "string", "enum": ["holds", "fails", "repeats", "private"]},
        },
        "required": ["reason", "verdict"],
    },
}


class _Answer(BaseModel):
    reason: str = ""
    verdict: Literal["holds", "fails", "repeats", "private"]


def ask(run: Run, prompt: str, questions: Sequence[str]) -> list[Verdict]:
    """Each answer is stored with its charge, so a job that is cut short asks only for those that it lacks."""
    stored = run.journal.read(workers.of_run)[LEAD].verdicts
    verdicts = {key: Verdict(Fate(fate), reason) for key, (fate, reason) in stored.items()}
    waiting = deque(each for each in dict.fromkeys(questions) if _key(each) not in verdicts)

    def ask_in_turn() -> None:
        """A thread keeps its connection to the model, and one slow answer holds up no other thread."""
        try:
            while question := _take(waiting):
                verdicts[_key(question)] = _verdict(run, prompt, question)
        finally:
            waiting.clear()  # after a failure, the other threads stop too

    try:
        parallel(*(ask_in_turn for _ in range(min(AT_ONCE, len(waiting)))))
    except _Outage as outage:
        if run.journal.write(_count_outage) < TRIES:
            raise RetryLater(outage.seconds, str(outage)) from outage
        down = Verdict(Fate.UNCHECKED, f"{outage}, {TRIES} times in a row.")
        return [verdicts.get(_key(each), down) for each in questions]
    return [verdicts[_key(each)] for each in questions]


def _take(waiting: deque[str]) -> str | None:
    try:
        return waiting.popleft()
    except IndexError:
        return None


class _Outage(Exception):
    """The model is down or overloaded."""

    def __init__(self, error: RetryLater | Unavailable) -> None:
        super().__init__(str(error))
        self.seconds = error.seconds if isinstance(error, RetryLater) else 1


def _key(question: str) -> str:
    return hashlib.sha256(question.encode(errors="replace")).hexdigest()[:16]


def _verdict(run: Run, prompt: str, question: str) -> Verdict:
    try:
        response, reservation = _request(run, prompt, question)
    except Problem as problem:  # the budget is spent, or the provider will never answer this
        return Verdict(Fate.UNCHECKED, problem.cause)
    cost = run.services.models.cost(response, None)
    verdict = _read(response)

    def store(tx: Tx, run_id: int) -> None:
        runs.lock(tx, run_id)
        reservation.settle(tx, cost)
        lead = workers.of_run(tx, run_id)[LEAD]
        lead.verdicts[_key(question)] = (verdict.fate, trace.storable(verdict.reason))
        workers.save(tx, run_id, lead)
        trace.add(tx, run_id, Entry("finding_checked", f"{cost.tokens:,} tokens; {verdict.fate}", LEAD))

    run.journal.write(store)
    return verdict


def _request(run: Run, prompt: str, question: str) -> tuple[ModelResponse, budget.Reservation]:
    """Like an evaluator's call, it is charged in tokens and dollars, and takes none of the run's turns."""
    models = run.services.models
    tokens = len(f"{prompt}{question}{json.dumps(_TOOL)}") // BYTES_PER_TOKEN
    estimate = Cost(tokens + LIKELY_OUTPUT, models.worst_cost(tokens, LIKELY_OUTPUT, None))
    reservation = budget.reserve(run, estimate, turns=0)
    thinks = models.thinks(None) or run.journal.read(workers.of_run)[LEAD].thinks
    affordable = LIKELY_OUTPUT + models.affordable_output(reservation.left.share(AT_ONCE), None)
    try:
        response = models.request(
            [ModelRequest([SystemPromptPart(prompt), UserPromptPart(question)])],
            [_TOOL],
            timeout=min(LONGEST_CALL, reservation.seconds_left),
            max_tokens=min(THINKING_OUTPUT if thinks else USUAL_OUTPUT, affordable),
            watch=lambda: run.journal.read(_require_wanted),
        )
    except (Problem, RetryLater, Unavailable) as error:
        if not isinstance(error, TimedOut):  # a provider may bill a call that timed out
            run.journal.write(lambda tx, _: reservation.settle(tx, Cost()))
        if isinstance(error, Problem):
            raise
        raise _Outage(error) from error
    return response, reservation


def _require_wanted(tx: Tx, run_id: int) -> None:
    record = runs.get(tx, run_id)
    if record is None or record.state == "cancelled":
        raise runs.Cancelled


def _read(response: ModelResponse) -> Verdict:
    """Some models cannot be made to call a tool, so the same object counts in their text too."""
    problem = unfinished(response)
    if problem:
        return Verdict(Fate.UNCHECKED, problem.cause)
    text = response.text or ""
    given = [call.args_as_json_str() for call in response.tool_calls if call.tool_name == _TOOL["name"]]
    try:
        answer = _Answer.model_validate_json(given[0] if given else text[text.find("{") : text.rfind("}") + 1])
    except ValidationError:
        return Verdict(Fate.UNCHECKED, "The model gave no verdict.")
    return Verdict(Fate(answer.verdict), answer.reason[:500])


def _count_outage(tx: Tx, run_id: int) -> int:
    runs.lock(tx, run_id)
    lead = workers.of_run(tx, run_id)[LEAD]
    lead.outages += 1
    workers.save(tx, run_id, lead)
    return lead.outages
