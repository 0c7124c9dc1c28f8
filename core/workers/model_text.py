"""Where a model's own words may be posted. Elsewhere, names and arguments that it chose are kept out too."""

import re
from contextlib import suppress

from core.domain.call import Call
from core.errors import Problem
from core.run import Run
from core.store import actions
from core.store.actions import Action
from core.tools.catalog import tools
from core.tools.file_changes import Edit
from core.workers.follow_ups import own_words
from core.workers.routing.presets import Route

DICTATED_WORDS = 4  # in a row, shared by a request and a comment
_CODE_SPAN = re.compile(r"(?<!`)(`+)(?!`)(.+?)(?<!`)\1(?!`)", re.DOTALL)  # as `code` writes one


def speaks_regardless(run: Run) -> bool | None:
    """Always at the terminal, and never for an automation that may not comment. None: the request's words decide."""
    grant = run.request.grant
    if grant and "add_issue_comment" not in grant.allow:
        return False
    return True if run.in_terminal else None


def may_speak(run: Run, route: Route) -> bool:
    """Whether the model's own words may go into the reply."""
    if run.in_terminal:
        return True
    if not route.wants_answer or speaks_regardless(run) is False:
        return False
    return not must_hold_words_back(run)


def must_hold_words_back(run: Run) -> bool:
    """Whether the model's answer, question and plan all have to stay in the audit trail."""
    return run.journal.record().sealed or has_a_doubtful_review(run)


def has_a_doubtful_review(run: Run) -> bool:
    """If so, whatever else the model says may repeat a finding that did not pass its check."""
    return any(action.plan.pins.get("is_doubtful") for action in run.journal.read(actions.of_run))


def attributed(run: Run, call: Call) -> Call:
    """A comment in the requester's own words names them, as a command's does, so that nobody can speak as the app."""
    request = run.request
    body = call.args.get("body") if isinstance(call.args, dict) else None
    if run.in_terminal or request.is_automation or "comment" not in call.name or not isinstance(body, str):
        return call
    if not any(_is_dictated(body, words) for words in (request.text, *own_words(run))):
        return call
    # The name comes first, where no open comment or fence in the body can swallow it.
    return Call(call.name, {**call.args, "body": f"*At the request of @{request.sender}:*\n\n{body}"})


def _is_dictated(comment: str, request: str) -> bool:
    """Whether the comment shares DICTATED_WORDS words in a row with the request, or all of its own if it is shorter."""
    comment_words = re.findall(r"\w+", comment.casefold())
    request_words = re.findall(r"\w+", request.casefold())
    if not comment_words:
        return False
    size = min(len(comment_words), DICTATED_WORDS)
    return bool(_ngrams(comment_words, size) & _ngrams(request_words, size))


def _ngrams(words: list[str], size: int) -> set[tuple[str, ...]]:
    return {tuple(words[start : start + size]) for start in range(len(words) - size + 1)}


def mask_refusal(run: Run, action: Action) -> None:
    """Keep what a model chose out of a refusal's public text, since nobody has judged the arguments that it quotes.

    The model and the audit trail get the refusal whole, as the decision's reason. The reply keeps only the names that
    the requester, the catalog or the repository gave.
    """
    cause = action.decision.reason
    whole = action.result.error
    action.decision.reason = whole
    if run.in_terminal or cause.startswith("The App lacks the permission"):
        return
    known = {*tools(), *tools()[action.plan.tool].model_fields, *Edit.model_fields, *run.context.findings.paths}
    with suppress(Problem):
        known.update(run.context.labels(False))

    def mask(span: re.Match[str]) -> str:
        name = span[2].strip()
        requested = re.search(rf"(?<!\w){re.escape(name)}(?!\w)", run.request.text, re.IGNORECASE)
        return span[0] if name in known or requested else "[…]"

    if _CODE_SPAN.sub(mask, whole) != whole:
        action.result.error = f"{_CODE_SPAN.sub(mask, cause)} The details are in the audit trail (run {run.id})."
