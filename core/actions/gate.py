"""The gate: one pure function turns each proposed write into a decision with its reason."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from core.domain.config import Config
from core.domain.request import Grant, Request
from core.domain.writes import Decision
from core.text.references import named_numbers
from core.tools.catalog import tools
from core.tools.declare import Plan, Write


@dataclass(frozen=True)
class Rating:
    """What the evaluator made of a call, or why it could not say."""

    risk: float = 0
    intent: float = 0
    failure: str = ""
    doubt: str = ""  # for an unsure command: why it cannot run on the grammar's word
    is_typed: bool = False  # a person gave this very command, so its tool need not be routine


NOT_ASKED = Rating(failure="It was not asked.")
DICTATED = Rating(intent=1, is_typed=True)  # a call that the grammar built from a command that stands
FLAWLESS = Rating(intent=1)  # the best that an evaluator can say


def decide(
    plan: Plan, tool: type[Write], request: Request, config: Config, rating: Rating, sealed: bool = False
) -> Decision:
    if sealed:
        return Decision(verdict="refuse", reason="This run has seen non-public findings, so it can write nothing.")
    decision = _on_its_merits(plan, tool, request, config, rating)
    if request.is_outsiders and decision.verdict == "ask":  # an outsider never starts an approval
        return replace(decision, verdict="refuse", reason=f"{decision.reason} A maintainer has to ask for it.")
    doubt = request.doubt or rating.doubt
    if doubt and decision.verdict == "ask":
        return replace(decision, reason=f"{doubt} {decision.reason}".strip())
    return decision


def _on_its_merits(plan: Plan, tool: type[Write], request: Request, config: Config, rating: Rating) -> Decision:
    for part, kind in _parts(plan, tool):
        if reason := _needs_a_person(part, kind, request, config, rating.is_typed):
            return Decision(verdict="ask", reason=reason, risk=plan.risk)
    is_unjudged = rating.failure == NOT_ASKED.failure
    if request.doubt or (rating.doubt and is_unjudged):
        return Decision(verdict="ask", reason="", risk=plan.risk)  # the doubt is the whole reason
    if request.is_by_config:
        allowed_by = "shortcut" if request.is_outsiders else "automation"
        return Decision(verdict="run", reason=f"The {allowed_by} allows `{plan.tool}`.", risk=plan.risk)
    skips_evaluator = config.approval_for(plan.tool) is False and "auto" not in map(config.approval_for, plan.also)
    if skips_evaluator and not rating.doubt:
        return Decision(verdict="run", reason=f"The config lets `{plan.tool}` run unasked.", risk=plan.risk)
    if rating.failure:
        return Decision(verdict="ask", reason=f"It could not be judged safe. {rating.failure}", risk=plan.risk)

    limits = config.evaluation
    intent = rating.intent
    risk = max(rating.risk, plan.risk)
    # Written so that a rating that is not a number asks.
    if not risk <= limits.max_risk:
        reason = f"This looks hard to undo: risk {risk:.3g}, at most {limits.max_risk:g} runs unasked."
    elif not intent >= limits.min_intent:
        reason = f"The request does not seem to ask for this: intent {intent:.3g}, needs {limits.min_intent:g}."
    else:
        judged = f"It is routine and was asked for: risk {risk:.3g}, intent {intent:.3g}."
        reason = "The requester typed it, and could do it by hand." if rating.is_typed else judged
        return Decision(verdict="run", reason=reason, risk=risk, intent=intent)
    return Decision(verdict="ask", reason=reason, risk=risk, intent=intent)


def needs_rating(plan: Plan, tool: type[Write], request: Request, config: Config) -> bool:
    """Whether the evaluator's answer could change the decision."""
    at_best = decide(plan, tool, request, config, FLAWLESS)
    at_worst = decide(plan, tool, request, config, Rating(failure="It gave no answer."))
    return at_best.verdict != at_worst.verdict


def _parts(plan: Plan, tool: type[Write]) -> Iterator[tuple[Plan, type[Write]]]:
    """The call, and the same call as each other tool and on each other thread that it amounts to."""
    yield plan, tool
    if plan.second_target:
        yield replace(plan, target=plan.second_target), tool
    for name in plan.also:
        other = tools()[name]
        if issubclass(other, Write):
            yield replace(plan, tool=name, role=None), other


def _needs_a_person(plan: Plan, tool: type[Write], request: Request, config: Config, is_typed: bool) -> str | None:
    """The reasons that no evaluator can overrule."""
    setting = config.approval_for(plan.tool)
    is_above_the_limit = plan.risk > config.evaluation.max_risk
    if plan.risk >= 2 and (is_above_the_limit or request.is_by_config):
        return plan.why_risky or "This is hard to undo."
    if is_above_the_limit:
        return f"With `max_risk: {config.evaluation.max_risk:g}`, all that others can see needs approval."
    if setting is True:
        return f"The config asks for approval of `{plan.tool}`."
    if request.grant:
        return _outside_the_grant(plan, request, request.grant)
    role = tool.role if plan.role is None else plan.role
    is_lent = request.is_open_shortcut and is_typed and plan.risk < 2
    if request.role < role and not is_lent:
        return f"This needs the {role!s} role, and the requester has {request.role!s}."
    if plan.target not in (None, request.number) and plan.target not in named_threads(request):
        return f"The request was made in another thread, and does not name #{plan.target}."
    if setting is None and not (tool.routine or plan.routine or is_typed):
        return "This is no routine change, and it was not given as a plain command."
    return None


def named_threads(request: Request) -> set[int]:
    words = "\n".join([request.text, *request.shortcuts])
    return {*named_numbers(words, request.repository.name), *request.undone_threads}


def _outside_the_grant(plan: Plan, request: Request, grant: Grant) -> str | None:
    if grant.is_lent:  # its calls are the config's own sentence, so no list of tools is needed
        return None if plan.target in (None, request.number) else "A shortcut acts only on its own thread."
    takes_back = plan.tool == "remove_label" and plan.arguments["label"] in grant.takes_back
    if plan.tool not in grant.allow and not takes_back:
        return f"The automation's `allow` list does not name `{plan.tool}`."
    if plan.target is None or plan.target not in (request.number, *grant.targets):
        return "An automation acts unasked only on its own thread."
    return None
