"""Commands that answer from a repository's own history: triage and similar."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from core import extras
from core.actions.receipt.render import render
from core.domain.call import Call
from core.domain.request import Thread
from core.errors import Problem
from core.github.payloads import Item
from core.run import Run
from core.store.messages import Message
from core.store.trace import Entry
from core.text.label_names import matching

if TYPE_CHECKING:
    from core.learning.predictions import Suggestions


class Unlearned(Exception):
    """The history cannot label the thread, and a model is to try."""


def triage(run: Run, number: int | None, or_model: bool = False) -> Iterator[Call | Message | Entry]:
    thread = _thread(run, number)
    try:
        suggested = _suggestions(run, thread)
    except Problem as problem:
        if or_model:
            raise Unlearned from problem
        raise
    found = [each for each in suggested.new if _may_apply(run, each.label)]
    yield Entry("triage", ", ".join(f"{each.label} {each.probability:.2f}" for each in found[:10]))
    if sure := [each.label for each in found if each.sure]:
        yield Call("add_labels", {"number": thread.number, "labels": sure})
    elif not run.request.is_automation:
        likely = [each for each in found[:3] if each.probability >= 0.2]
        removed = [each.label for each in suggested.removed if each.sure]
        yield Message("answer", render("triage", thread=thread, likely=likely, removed=removed))


def _suggestions(run: Run, thread: Thread) -> "Suggestions":
    if thread.kind != "issue":
        cause = f"`triage` learns from issues, and #{thread.number} is not one."
        raise Problem("VALIDATION_FAILED", cause, "Name the label, as in `label bug`.")
    extras.require("learn", "`triage`")
    from core.learning import history_sync, predictions  # brings in scikit-learn

    state = history_sync.learn_now(run)
    try:
        return predictions.suggestions(run, state, thread)
    except Problem as problem:
        if problem.code == "TOO_LITTLE_HISTORY" and state.progress.pages:
            raise Problem(problem.code, "The history is still being read.", "Ask again in an hour.") from problem
        raise


def similar(run: Run, number: int | None) -> Iterator[Message]:
    extras.require("learn", "`similar`")
    from core.learning import duplicates, history_sync, predictions

    thread = _thread(run, number)
    state = history_sync.learn_now(run)
    found = predictions.similar(run, state, thread)
    likely = [issue for issue, score in found if score >= duplicates.LIKELY_DUPLICATE]
    if likely or not run.request.is_automation:
        shown = likely or [issue for issue, score in found[:3] if score >= duplicates.RELATED]
        partial = bool(state.progress.pages)
        yield Message("answer", render("similar", thread=thread, issues=shown, likely=bool(likely), partial=partial))


def _thread(run: Run, number: int | None) -> Thread:
    thread = run.request.thread
    if thread and number in (None, thread.number):
        return thread
    return Item.of(run.context.issue(number)).thread()


def _may_apply(run: Run, label: str) -> bool:
    """The default list of labels binds a model. What maintainers taught is bound only by a list that they wrote."""
    grant = run.request.grant
    written = [each.labels for each in run.repo.config.automations if "labels" in each.model_fields_set]
    if grant is None or grant.labels not in written:
        return True
    return any(label in matching(name, run.context.labels(False)) for name in grant.labels)
