"""A turn's proposed writes: judged in one round, gated, and carried out or left waiting."""

import re
from collections.abc import Sequence
from contextlib import suppress

from core.actions import gate, propose
from core.actions.dependencies import COMMENTS
from core.actions.execute import execute_unasked
from core.domain.call import Call
from core.domain.request import Grant
from core.errors import Problem
from core.models.chat import Cost
from core.parallel import parallel
from core.run import Run
from core.store import actions, messages, runs
from core.store.actions import SKIPPED, Action
from core.store.database import Tx
from core.store.messages import Message
from core.text.label_names import resolve
from core.text.outbound import code
from core.tools.catalog import canonical
from core.tools.declare import Plan
from core.tools.evidence import removed_labels
from core.tools.prepare import without_prose
from core.workers import budget
from core.workers.evaluation import Proposed, judge
from core.workers.model_text import attributed, hush

JUDGEMENT = Cost(1500, 0.002)  # reserved for one question to the evaluator


def write(run: Run, batch: str, calls: Sequence[Call]) -> list[Action]:
    """One action for each call. A turn that is taken up again finds its actions in the journal."""
    if not calls:
        return []
    earlier = run.journal.read(actions.of_run)
    decided = [action for action in earlier if action.batch == batch]
    if not decided:
        run.context.snapshot.clear()  # an earlier turn may have changed what it read
        # A comment may report any write of its turn, so it comes after them all, and shares their fate.
        in_order = sorted(calls, key=lambda call: _is_comment(call.name))
        planned = propose.plan(run, batch, [attributed(run, call) for call in in_order])
        if run.context.findings.sealed:  # checking a write can read a draft release
            run.journal.write(runs.seal)
        sealed = run.journal.record().sealed
        ratings, planned = parallel(
            lambda: rate(run, planned, earlier, sealed), lambda: [_hold_back(run, batch, item) for item in planned]
        )
        decided = propose.put_to_gate(run, batch, planned, ratings, earlier, sealed)
        for action in decided:
            if action.result.error and action.result.code != SKIPPED:
                hush(run, action)
        run.journal.write(propose.journal, decided)
    execute_unasked(run, decided)
    comments = (action for action in decided if _is_comment(action.plan.tool))
    others = (action for action in decided if not _is_comment(action.plan.tool))
    return [next(comments if _is_comment(call.name) else others) for call in calls]


def _is_comment(tool: str) -> bool:
    return canonical(tool) in COMMENTS


def result_of(action: Action) -> str:
    """What the model is told."""
    outcome = action.result.outcome
    if action.state == "done":
        return f"Done. {outcome.json(exclude_defaults=True)[:2000]}".removesuffix(" {}")
    if action.state == "repeat":
        return "This run has already proposed exactly that. Do not repeat it."
    if action.state == "dry_run":
        return "Recorded, as this is a dry run. Go on as if it were done."
    why = action.decision.reason if action.state == "refused" else action.result.error or action.decision.reason
    return f"{action.result.code or action.state.upper()}: {why}"


def rate(run: Run, planned: Sequence[propose.Planned], earlier: Sequence[Action], sealed: bool) -> list[gate.Rating]:
    """The evaluator is asked only where its answer could change the decision."""
    ratings = [gate.NOT_ASKED] * len(planned)
    open_questions = {
        index: Proposed(item.tool, item.title, item.arguments, without_prose(item))
        for index, item in enumerate(planned)
        if isinstance(item, Plan)
        and not (sealed or propose.repeats(item, earlier))
        and gate.needs_rating(item, propose.declared(item), run.request, run.repo.config)
    }
    evaluator = run.services.evaluator
    if not open_questions or evaluator is None:
        return ratings
    try:
        reservation = budget.reserve(run, sum([JUDGEMENT] * len(open_questions), Cost()), turns=0)
    except Problem as problem:
        return [gate.Rating(failure=problem.cause)] * len(planned)
    # An action with free text is judged twice: with that text and without.
    calls = sum(1 if each.arguments == each.bare_arguments else 2 for each in open_questions.values())
    judgements = judge(evaluator.within(reservation.left.share(calls)), run.request, list(open_questions.values()))
    warnings = []
    for index, judged in zip(open_questions, judgements, strict=True):
        ratings[index] = gate.Rating(judged.risk, judged.intent, judged.failure.cause if judged.failure else "")
        if judged.failure:
            warnings.append(Message("note", judged.failure.markdown))

    def charge(tx: Tx, run_id: int) -> None:
        reservation.settle(tx, sum((judged.cost for judged in judgements), Cost()))
        messages.add(tx, run_id, *warnings)

    run.journal.write(charge)
    return ratings


def _hold_back(run: Run, batch: str, item: propose.Planned) -> propose.Planned:
    """Refuse what a model may not even propose."""
    if not isinstance(item, Plan):
        return item
    try:
        if run.request.grant:
            _require_listed(item, run.request.grant)
        _check_labels(run, item)
    except Problem as problem:
        return propose.refused(batch, item.tool, item.target, problem)
    return item


def _require_listed(plan: Plan, grant: Grant) -> None:
    """A stranger's text can steer an automation's model, and even a write that only waits is shown in public."""
    for name in (plan.tool, *plan.also):
        if not grant.lists(name):
            cause = f"Neither `allow` nor `propose` of this automation names `{name}`."
            raise Problem("NOT_ALLOWED", cause, "Go on without it.")


def _check_labels(run: Run, plan: Plan) -> None:
    """A model may pick no label outside an automation's list, nor one that a person removed and did not ask for."""
    labels = plan.arguments.get("labels")
    if not labels or plan.target is None:
        return
    grant = run.request.grant
    if grant:
        listed = _resolved(run, grant.labels)
        if outside := [label for label in labels if label not in listed]:
            cause = f"This automation may not use the label {code(outside[0])}."
            raise Problem("LABEL_NOT_ALLOWED", cause, f"Pick from: {', '.join(map(code, listed))}.")
    unnamed = {label for label in labels if grant or not _names(run.request.text, label)}
    removed = sorted(unnamed.intersection(removed_labels(run.context, plan.target))) if unnamed else []
    if removed:
        cause = f"A person removed the label {code(removed[0])} from #{plan.target}."
        raise Problem("LABEL_REMOVED", cause, "It stays off unless a request names it.")


def _names(text: str, label: str) -> bool:
    """With or without its prefix and emoji, but as whole words: "debug" does not name `bug`."""
    wanted = _words(re.split(r": ?|/", label.strip(":"))[-1])
    return f" {wanted} " in f" {_words(text)} " if wanted else label in text


def _words(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.casefold()))


def _resolved(run: Run, names: Sequence[str]) -> list[str]:
    found = []
    for name in names:
        with suppress(Problem):
            found.append(resolve(name, run.context.labels(False)))
    return found
