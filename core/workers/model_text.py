"""Where a model's own words may be posted. Elsewhere, names and arguments that it chose are kept out too."""

import re
from contextlib import suppress

from core.domain.call import Call
from core.errors import Problem
from core.run import Run
from core.store.actions import Action
from core.tools.builtin.files import Edit
from core.tools.catalog import tools
from core.workers.routing.presets import Route

DICTATED_WORDS = 4  # in a row, shared by a request and a comment
_SPAN = re.compile(r"(?<!`)(`+)(?!`)(.+?)(?<!`)\1(?!`)", re.DOTALL)  # as `code` writes one


def speaks_regardless(run: Run) -> bool | None:
    """Always at the terminal, and never for an automation that may not comment. None: the request's words decide."""
    grant = run.request.grant
    if grant and "add_issue_comment" not in grant.allow:
        return False
    return True if run.in_terminal else None


def may_speak(run: Run, route: Route) -> bool:
    allowed = route.wants_answer and speaks_regardless(run) is not False
    return run.in_terminal or (allowed and not run.journal.record().sealed)


def attributed(run: Run, call: Call) -> Call:
    """A comment in the requester's own words names them, as a command's does, so that nobody can speak as the app."""
    body, request = call.args.get("body") if isinstance(call.args, dict) else None, run.request
    if run.in_terminal or request.grant or "comment" not in call.name or not isinstance(body, str):
        return call
    said, asked = (re.findall(r"\w+", text.casefold()) for text in (body, request.text))
    size = min(len(said), DICTATED_WORDS)
    if not said or _stretches(said, size).isdisjoint(_stretches(asked, size)):
        return call
    # It comes first, where no open comment or fence in the body can swallow it.
    return Call(call.name, {**call.args, "body": f"*At the request of @{request.sender}:*\n\n{body}"})


def _stretches(words: list[str], size: int) -> set[tuple[str, ...]]:
    return {tuple(words[at : at + size]) for at in range(len(words) - size + 1)}


def hush(run: Run, action: Action) -> None:
    """A refusal quotes the arguments at fault, and nobody has judged those. Only the model and the audit trail get it
    whole, as the decision's reason. The reply keeps the names that the requester, the catalog or the repository gave.
    """
    cause, whole = action.decision.reason, action.result.error
    action.decision.reason = whole
    if run.in_terminal or cause.startswith("The App lacks the permission"):
        return
    known = {*tools(), *tools()[action.plan.tool].model_fields, *Edit.model_fields, *run.context.findings.paths}
    with suppress(Problem):
        known.update(run.context.labels(False))

    def veil(span: re.Match[str]) -> str:
        name = span[2].strip()
        requested = re.search(rf"(?<!\w){re.escape(name)}(?!\w)", run.request.text, re.IGNORECASE)
        return span[0] if name in known or requested else "[…]"

    if _SPAN.sub(veil, whole) != whole:
        action.result.error = f"{_SPAN.sub(veil, cause)} The details are in the audit trail (run {run.id})."
