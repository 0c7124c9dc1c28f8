"""Before the lead's first turn: route the request, and meanwhile load what it will probably need."""

from collections.abc import Mapping

from core.domain.config import Config
from core.domain.request import Grant
from core.errors import Problem
from core.learning import hints
from core.models.costs import Cost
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
from core.workers import budget, follow_ups, history, hooks, preload, prompts, reads
from core.workers.evaluation import RequestRating, rate_request
from core.workers.model_text import speaks_regardless
from core.workers.reviewing import briefing, privacy
from core.workers.routing.presets import Route, choose, note_for
from core.workers.writes import JUDGEMENT

_UNSAFE = Problem(
    "REFUSED",
    "This reads as a request to reveal secrets or to get round permissions, which the app never does.",
    "If you meant something else, put it in other words. Otherwise, ask an administrator.",
)


def open_lead(run: Run) -> tuple[Route, Worker]:
    """Choose the run's presets and tools, write the lead's prompt, and store both."""
    if note_for(run.request.text, run.repo.config).action == "reject_clarify_escalate":
        raise _UNSAFE
    budget.check_rate(run)

    def route_and_load() -> tuple[Route, dict[str, str]]:
        route = _route(run)
        learned = hints.for_prompt(run) if "issue-triage" in route.presets else {}
        return route, preload.likely(run, route) | learned

    (route, likely), thread = parallel(route_and_load, lambda: preload.thread(run))
    is_confidential = privacy.is_confidential(run, route)
    review = briefing.brief(run, route, likely, is_confidential)
    task = prompts.task(run.request, preload.merge(thread, review.loaded, route) | history.for_prompt(run))
    lead = Worker(name=LEAD, prompt=prompts.lead(route, run.repo.config), task=task, tools=route.tools)
    review.instruct(lead)
    reads.save_findings(run.context, lead)

    def begin(tx: Tx, run_id: int) -> None:
        runs.set_route(tx, run_id, route.model_dump_json())
        workers.save(tx, run_id, lead)
        trace.add(tx, run_id, Entry("worker_start", f"{', '.join(route.presets)}; {route.note.action}", LEAD))
        if route.warning:
            messages.add(tx, run_id, Message("note", route.warning))
        if review.is_sealed:
            runs.seal_but_for_a_review(tx, run_id)
        elif is_confidential:
            runs.seal(tx, run_id)

    run.journal.write(begin)
    hooks.emit(run, "on_worker_start", lead)
    return route, lead


def _route(run: Run) -> Route:
    request = run.request
    config = run.repo.config
    evaluator = run.services.evaluator
    on = request.thread.kind if request.thread else "issue"
    earlier = follow_ups.own_words(run)

    def ask(purposes: Mapping[str, str]) -> RequestRating:
        assert evaluator is not None
        reservation = budget.reserve(run, JUDGEMENT, turns=0)
        cost = Cost()
        try:
            rating = rate_request(evaluator.within(reservation.left), request.text, on, purposes, earlier)
            cost = rating.cost
            return rating
        except EvaluationFailed as failure:
            cost = failure.cost
            raise
        finally:
            run.journal.write(lambda tx, _: reservation.settle(tx, cost))

    if request.grant and request.grant.presets:
        config = config.model_copy(update={"preset": request.grant.presets})
    route = choose(
        request.text,
        on,
        config,
        ask if evaluator else None,
        local_first=evaluator is None or evaluator.is_chat,
        personal=run.in_terminal,
        speaks=speaks_regardless(run),
        earlier=earlier,
    )
    if request.grant:
        route.tools = _granted_tools(route, request.grant, config)
        route.plausible = []
    return route


def _granted_tools(route: Route, grant: Grant, config: Config) -> list[str]:
    """An automation's model gets the route's reads, and only the writes that the automation lists."""
    # A run that could not be routed stays read-only.
    proposed = [] if route.chosen_by == "fallback" else grant.propose
    offered = tool_names(route.presets, [*config.include, *proposed], config.exclude)
    return [name for name in offered if issubclass(tools()[name], Read) or grant.lists(canonical(name))]
