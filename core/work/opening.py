"""Before the lead's first turn: route the request, and meanwhile load what it will probably need."""

import re
from collections.abc import Mapping

from core.errors import Problem
from core.github.wire import parallel
from core.judge.questions import RequestRating, rate_request
from core.models import Cost
from core.route.grammar import Call
from core.route.presets import Route, choose, note_for
from core.run import Run
from core.store import runs, workers
from core.store.database import Tx
from core.store.workers import LEAD, Worker
from core.work import budget, hooks, prompts, reads
from core.work.writes import JUDGEMENT

_AUDIT = re.compile(r"\b(?:audit|vulnerab|exploit|cve-\d|leaked)", re.IGNORECASE)
_UNSAFE = Problem(
    "REFUSED",
    "This reads as a request to reveal secrets or to get round permissions, which the app never does.",
    "If you meant something else, put it in other words. Otherwise, ask an administrator.",
)


def open_lead(run: Run) -> tuple[Route, Worker]:
    if note_for(run.request.text, run.config).action == "reject_clarify_escalate":
        raise _UNSAFE
    budget.check_rate(run)
    thread, context = run.request.thread, run.context

    def route_and_load() -> tuple[Route, dict[str, str]]:
        route = _route(run)
        return route, _load(run, *_likely_reads(run, route))

    own = {"issue": "get_issue_context", "pull": "get_issue_context", "discussion": "get_discussion"}
    (route, extra), loaded = parallel(
        route_and_load, lambda: _load(run, Call(own[thread.kind], {"number": thread.number})) if thread else {}
    )
    task = prompts.task(run.request, loaded | extra)
    lead = Worker(name=LEAD, prompt=prompts.lead(route, run.config), task=task, tools=route.tools)
    lead.people = context.findings.people

    def begin(tx: Tx, run_id: int) -> None:
        runs.set_route(tx, run_id, route.model_dump_json())
        workers.save(tx, run_id, lead)
        runs.log(tx, run_id, runs.Entry("worker_start", f"{', '.join(route.presets)}; {route.note.action}", LEAD))
        if route.warning:
            runs.log(tx, run_id, runs.Entry("note", route.warning))
        if _audits_in_public(run, route):
            runs.seal(tx, run_id)

    run.write(begin)
    hooks.emit(run, "on_worker_start", lead, trace=False)
    return route, lead


def _route(run: Run) -> Route:
    request, config, evaluator = run.request, run.config, run.services.evaluator
    on = request.thread.kind if request.thread else "issue"

    def ask(purposes: Mapping[str, str]) -> RequestRating:
        assert evaluator is not None
        reservation, cost = budget.reserve(run, JUDGEMENT, turns=0), Cost()
        try:
            rating = rate_request(evaluator, request.text, on, purposes)
            cost = rating.cost
            return rating
        finally:
            run.write(lambda tx, _: reservation.settle(tx, cost))

    if request.grant and request.grant.presets:
        config = config.model_copy(update={"preset": request.grant.presets})
    local_first = evaluator is None or evaluator.is_chat
    return choose(
        request.text, on, config, ask if evaluator else None, local_first=local_first, personal=run.in_terminal
    )


def _likely_reads(run: Run, route: Route) -> list[Call]:
    on_pull = run.request.thread is not None and run.request.thread.kind == "pull"
    wanted = {
        "get_pull_request_context": on_pull and not {*route.presets} <= {"issue-triage", "ci-ops", "release-manager"},
        "get_ci_failure_context": on_pull and "ci-ops" in route.presets,
    }
    return [Call(name, {}) for name, likely in wanted.items() if likely and name not in run.config.exclude]


def _load(run: Run, *calls: Call) -> dict[str, str]:
    return dict(zip((call.name for call in calls), reads.read(run, LEAD, calls), strict=True))


def _audits_in_public(run: Run, route: Route) -> bool:
    """Presets that the config fixed say nothing of this one request, so there its words count."""
    if run.request.repository.private:
        return False
    if route.chosen_by != "config":
        return "security-audit" in route.presets
    return route.presets == ["security-audit"] or bool(_AUDIT.search(run.request.text))
