"""Route requests outside any run, and score the presets that they get."""

from functools import partial
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, field_validator

from core.domain.config import Config
from core.errors import Problem
from core.evals.rows import Result, Rows, means, shaped
from core.models.evaluator import Evaluator
from core.tools.presets import presets
from core.workers.evaluation import rate_request
from core.workers.routing.presets import Route, choose

On = Annotated[Literal["issue", "pull", "discussion"], BeforeValidator(lambda kind: str(kind).strip().lower())]


class _Row(BaseModel):
    model_config = ConfigDict(str_strip_whitespace=True)

    message: str
    on: On = "issue"
    accept: list[str] | None = None
    needs: list[str] | None = None

    @field_validator("accept", "needs")
    @classmethod
    def _known(cls, given: list[str] | None) -> list[str]:
        names = [name.lower() for name in given or []]
        if unknown := [name for name in names if name not in presets()]:
            raise ValueError(f"there is no preset {unknown[0]!r}")
        return names


def route_with(evaluator: Evaluator | None, config: Config, text: str, on: str, personal: bool) -> Route:
    ask = partial(rate_request, evaluator, text, on) if evaluator else None
    return choose(text, on, config, ask, local_first=evaluator is None or evaluator.is_chat, personal=personal)


def score_routing(rows: Rows, evaluator: Evaluator | None, config: Config) -> Result:
    """A row is right when its first preset is in `accept`, and all of `needs` are chosen."""
    routes = []
    right = []
    for row in shaped(rows, _Row):
        route = route_with(evaluator, config, row.message, row.on, personal=True)
        if route.warning and evaluator is None:
            raise Problem("EVALUATION_FAILED", "The local router cannot be scored.", route.warning)
        routes.append(route)
        if row.accept:
            right.append(route.presets[0] in row.accept and set(row.needs or []) <= set(route.presets))
    scores = {"rows": len(routes), "scored": len(right), "right": sum(right), **means(accuracy=right)}
    if evaluator:
        scores["left_to_evaluator"] = sum(route.chosen_by in ("evaluator", "fallback") for route in routes)
        scores["evaluator_failures"] = sum(bool(route.warning) for route in routes)
    return [{"presets": route.presets} for route in routes], scores
