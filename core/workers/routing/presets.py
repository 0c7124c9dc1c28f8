"""Which presets, and so which tools, a request gets."""

from collections.abc import Callable, Mapping, Sequence

from pydantic import BaseModel

from core import extras
from core.domain.config import Config, Evaluation
from core.errors import Problem
from core.tools.presets import presets, tool_names
from core.workers.evaluation import RequestRating
from core.workers.routing import answer, router

EXPLORER = "repo-explorer"
PLAUSIBLE = 0.2  # from this probability, a preset that was not chosen can still be asked for

# The explorer has no writes to add. An audit is sealed from its start, or not at all.
_NEVER_ADDED = (EXPLORER, "security-audit")

# Asks the evaluator about these presets' purposes, and whether the request wants an answer.
Ask = Callable[[Mapping[str, str]], RequestRating]


class Route(BaseModel):
    """Made from the request's words alone. A run can later add public reads, and presets from `plausible`."""

    presets: list[str]
    plausible: list[str] = []  # likeliest first
    probabilities: dict[str, float] = {}
    chosen_by: str
    tools: list[str]
    note: router.Note
    wants_answer: bool
    warning: str = ""


def choose(
    text: str,
    on: str,
    config: Config,
    ask: Ask | None,
    *,
    local_first: bool = True,
    personal: bool = False,
    speaks: bool | None = None,
    earlier: Sequence[str] = (),
) -> Route:
    """Route a request by the config's presets, or else by the local router, or else by the evaluator.

    `local_first`: the evaluator is a chat model, which is asked only what the local router is not sure of.
    `personal`: the presets that need a person's own token are on offer too.
    `speaks`: whether the request gets a written answer, where that does not depend on its words.
    `earlier`: the requester's own earlier words in the thread, which "yes, do that" points back to.
    """
    purposes = {
        name: preset.purpose
        for name, preset in presets().items()
        if preset.routable and (personal or not preset.personal)
    }
    note = note_for(text, config)
    wants_answer = speaks
    if speaks is None:
        wants_answer = True if note.action == "answer_directly" else answer.wants_answer(text)
    rated: dict[str, float] = {}
    chosen_by = "config"
    warning = ""
    settled = bool(config.preset)  # the presets are known, and the evaluator need not be asked for them

    if not settled and (local_first or ask is None):
        try:
            extras.require("learn", "The local router")
            from core.workers.routing import local  # brings in numpy and ONNX Runtime

            rating = local.rate(text, on) if wants_answer else local.rate_after(earlier, text, on)
            rated = {name: value for name, value in rating.probabilities.items() if name in purposes}
            chosen_by = "local router"
            # It knows only the built-in presets, so it cannot rule out one that an operator installed.
            settled = rating.sure and rated.keys() == purposes.keys()
        except Problem as problem:
            warning = "" if ask else str(problem)
    if ask and (not settled or wants_answer is None):
        try:
            judged = ask({} if settled else purposes)
            if not settled:
                rated = judged.presets
                chosen_by = "evaluator"
            if wants_answer is None:
                wants_answer = judged.wants_answer >= 0.5
        except Problem as problem:
            if problem.code != "EVALUATION_FAILED":
                raise
            warning = problem.markdown
            if not settled:
                rated = {}
                chosen_by = "fallback"
                warning = f"The request could not be routed, so it got read-only tools. {warning}"
            else:
                warning = f"It could not be judged whether this asks for an answer, so none is given here. {warning}"

    chosen = config.preset or pick(rated, config.evaluation)
    likeliest_first = sorted(rated, key=lambda name: -rated[name])
    return Route(
        presets=chosen,
        plausible=[name for name in likeliest_first if rated[name] >= PLAUSIBLE and name not in _NEVER_ADDED],
        probabilities={name: round(rated[name], 4) for name in likeliest_first},
        chosen_by=chosen_by,
        tools=tool_names(chosen, config.include, config.exclude, personal),
        note=note,
        wants_answer=bool(wants_answer),
        warning=warning,
    )


def pick(rated: Mapping[str, float], limits: Evaluation) -> list[str]:
    """The presets that reach the threshold, likeliest first. If none does, the likeliest one.

    The explorer is never combined with another preset, and it wins a tie for the likeliest.
    """
    ranked = sorted(rated, key=lambda name: (-rated[name], name != EXPLORER))
    qualified = [name for name in ranked if rated[name] >= limits.min_preset_probability and name != EXPLORER]
    return qualified[: limits.max_presets] or ranked[:1] or [EXPLORER]


def note_for(text: str, config: Config) -> router.Note:
    if config.intents or config.terms.model_fields_set:
        return router.route(text, router.Terms(config.intents, **config.terms.model_dump()))
    return router.route(text)
