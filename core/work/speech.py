"""Where a model's own words may be posted. Elsewhere, names and arguments that it chose are kept out too."""

import re
from contextlib import suppress

from core.errors import Problem
from core.route.presets import Route
from core.run import Run
from core.store.actions import Action
from core.tools.catalog import tools

_SPAN = re.compile(r"(?<!`)(`+)(?!`)(.+?)(?<!`)\1(?!`)", re.DOTALL)  # as `code` writes one


def may_speak(run: Run, route: Route) -> bool:
    grant = run.request.grant
    allowed = route.wants_answer and (grant is None or "add_issue_comment" in grant.allow)
    return run.in_terminal or (allowed and not run.record().sealed)


def hush(run: Run, action: Action) -> None:
    """A refusal quotes the arguments at fault, and nobody has judged those. Only the model and the audit trail get it
    whole, as the decision's reason. The reply keeps the names that the requester, the catalog or the repository gave.
    """
    cause, whole = action.decision.reason, action.result.error
    action.decision.reason = whole
    if run.in_terminal or cause.startswith("The App lacks the permission"):
        return
    known = {*tools(), *tools()[action.plan.tool].model_fields}
    with suppress(Problem):
        known.update(run.context.labels(False))

    def veil(span: re.Match[str]) -> str:
        name = span[2].strip()
        requested = re.search(rf"(?<!\w){re.escape(name)}(?!\w)", run.request.text, re.IGNORECASE)
        return span[0] if name in known or requested else "[…]"

    if _SPAN.sub(veil, whole) != whole:
        action.result.error = f"{_SPAN.sub(veil, cause)} The details are in the audit trail (run {run.id})."
