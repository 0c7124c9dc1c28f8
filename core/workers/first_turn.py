"""Before the lead's first turn: route the request, and meanwhile load what it will probably need."""

import re
from collections.abc import Mapping

from core.errors import Problem
from core.learning import hints
from core.models.chat import Cost
from core.models.evaluator import EvaluationFailed
from core.parallel import parallel
from core.run import Run
from core.store import messages, runs, trace, workers
from core.store.database import Tx
from core.store.messages import Message
from core.store.trace import Entry
from core.store.workers import LEAD, Worker
from core.tools.catalog import canonical, tools
from core.tools.declare import Read
from core.tools.presets import tool_names
from core.workers import budget, hooks, preload, prompts, reads
from core.workers.evaluation import RequestRating, rate_request
from core.workers.model_text import speaks_regardless
from core.workers.routing.presets import Route, choose, note_for
from core.workers.writes import JUDGEMENT

_AUDIT = re.compile(r"\b(?:audit|vulnerab|exploit|cve-\d|leaked)", re.IGNORECASE)
_UNSAFE = Problem(
    "REFUSED",
    "This reads as a request to reveal secrets or to get round permissions, which the app never does.",
    "If you meant something else, put it in other words. Otherwise, ask an administrator.",
)


def open_lead(run: Run) -> tuple[Route, Worker]:
    if note_for(run.request.text, run.repo.config).action == "reject_clarify_escalate":
        raise _UNSAFE
    budget.check_rate(run)

    def route_and_load() -> tuple[Route, dict[str, str]]:
        route = _route(run)
        learned = hints.for_prompt(run) if "issue-triage" in route.presets else {}
        return route, preload.likely(run, route) | learned

    (route, likely), thread = parallel(route_and_load, lambda: preload.thread(run))
    task = prompts.task(run.request, preload.together(thread, likely, route))
    lead = Worker(name=LEAD, prompt=prompts.lead(route, run.repo.config), task=task, tools=route.tools)
    reads.remember(run, lead)

    def begin(tx: Tx, run_id: int) -> None:
        runs.set_route(tx, run_id, route.model_dump_json())
        workers.save(tx, run_id, lead)
        trace.add(tx, run_id, Entry("worker_start", f"{', '.join(route.presets)}; {route.note.action}", LEAD))
        if route.warning:
            messages.add(tx, run_id, Message("note", route.warning))
        if _audits_in_public(run, route):
            runs.seal(tx, run_id)

    run.journal.write(begin)
    hooks.emit(run, "on_worker_start", lead)
    return route, lead


def _route(run: Run) -> Route:
    request = run.request
    config = run.repo.config
    evaluator = run.services.evaluator
    on = request.thread.kind if request.thread else "issue"

    def ask(purposes: Mapping[str, str]) -> RequestRating:
        assert evaluator is not None
        reservation = budget.reserve(run, JUDGEMENT, turns=0)
        cost = Cost()
        try:
            rating = rate_request(evaluator.within(reservation.left), request.text, on, purposes)
            cost = rating.cost
            return rating
        except EvaluationFailed as failure:
            cost = failure.cost
            raise
        finally:
            run.journal.write(lambda tx, _: reservation.settle(tx, cost))

    if request.grant and request.grant.presets:
        config = config.model_copy(update={"preset": request.grant.presets})
    local_first = evaluator is None or evaluator.is_chat
    speaks = speaks_regardless(run)
    asking = ask if evaluator else None
    route = choose(request.text, on, config, asking, local_first=local_first, personal=run.in_terminal, speaks=speaks)
    if request.grant:
        # A run that could not be routed stays read-only.
        proposed = [] if route.chosen_by == "fallback" else request.grant.propose
        offered = tool_names(route.presets, [*config.include, *proposed], config.exclude)
        route.tools = [
            name for name in offered if issubclass(tools()[name], Read) or request.grant.lists(canonical(name))
        ]
    return route


def _audits_in_public(run: Run, route: Route) -> bool:
    """Whether this is a security audit of a public repository. Where no router chose the presets, the words tell."""
    if run.request.repository.private:
        return False
    if route.chosen_by not in ("config", "fallback"):
        return "security-audit" in route.presets
    return route.presets == ["security-audit"] or bool(_AUDIT.search(run.request.text))
