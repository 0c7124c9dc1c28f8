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
from core.models.costs import Cost
from core.parallel import parallel
from core.run import Run
from core.store import actions, messages, runs
from core.store.actions import SKIPPED, Action
from core.store.database import Tx
from core.store.messages import Message
from core.text.label_names import resolve
from core.text.outbound import code
from core.tools.catalog import canonical
from core.tools.context import Context
from core.tools.declare import Plan
from core.tools.evidence import removed_labels
from core.tools.prepare import without_prose
from core.workers import budget, follow_ups, replacing
from core.workers.evaluation import Proposed, judge
from core.workers.model_text import attributed, mask_refusal
from core.workers.reviewing import proposal

JUDGEMENT = Cost(1500, 0.002)  # reserved for one question to the evaluator
_OUTCOME_SHOWN = 2000  # characters


def write(run: Run, batch: str, calls: Sequence[Call]) -> list[Action]:
    """One action for each call. A turn that is taken up again finds its actions in the journal."""
    if not calls:
        return []
    earlier = run.journal.read(actions.of_run)
    decided = [action for action in earlier if action.batch == batch]
    if not decided:
        decided = _decide(run, batch, calls, earlier)
        _journal(run, decided)
    execute_unasked(run, decided)
    # Back in the order of the calls.
    comments = (action for action in decided if _is_comment(action.plan.tool))
    others = (action for action in decided if not _is_comment(action.plan.tool))
    return [next(comments if _is_comment(call.name) else others) for call in calls]


def _journal(run: Run, decided: Sequence[Action]) -> None:
    """In one transaction, so that a proposal and the one that it replaces never both wait."""
    candidates = replacing.waiting_runs(run)

    def store(tx: Tx, run_id: int) -> None:
        propose.journal(tx, run_id, decided)
        replacing.replace(tx, run, candidates, decided)

    run.journal.write(store)


def _is_comment(tool: str) -> bool:
    return canonical(tool) in COMMENTS


def _decide(run: Run, batch: str, calls: Sequence[Call], earlier: list[Action]) -> list[Action]:
    run.context.memo.clear()  # an earlier turn may have changed what it read
    # A comment may report any write of its turn, so it comes after them all, and shares their fate.
    # Only a lock comes later still, since an App can post nothing in a locked thread.
    in_order = sorted(calls, key=lambda call: (call.name == "lock_conversation", _is_comment(call.name)))
    planned = proposal.plan(run, batch, [attributed(run, call) for call in in_order], earlier)
    if run.context.findings.sealed:  # checking a write can read a draft release
        run.journal.write(runs.seal)
    record = run.journal.record()
    sealed = record.sealed and not record.may_review  # such a run's other writes were refused as they were planned
    ratings, screened = parallel(
        lambda: rate(run, planned, earlier, sealed, follow_ups.own_words(run)),
        lambda: [_screen(run, batch, item) for item in planned],
    )
    decided = propose.put_to_gate(run, batch, screened, ratings, earlier, sealed)
    for action in decided:
        if action.result.error and action.result.code != SKIPPED:
            mask_refusal(run, action)
    return decided


def result_of(action: Action) -> str:
    """What the model is told."""
    if action.state == "done":
        outcome = action.result.outcome.json(exclude_defaults=True)
        return "Done." if outcome == "{}" else f"Done. {outcome[:_OUTCOME_SHOWN]}"
    if action.state == "repeat":
        return "This run has already proposed exactly that. Do not repeat it."
    if action.state == "dry_run":
        return "Recorded, as this is a dry run. Go on as if it were done."
    why = action.decision.reason
    if action.state != "refused" and action.result.error:  # a refusal's error may be masked, and its reason is whole
        why = action.result.error
    return f"{action.result.code or action.state.upper()}: {why}"


def rate(
    run: Run, planned: Sequence[propose.Planned], earlier: Sequence[Action], sealed: bool, own_words: Sequence[str] = ()
) -> list[gate.Rating]:
    """The evaluator is asked only where its answer could change the decision.

    `own_words` are the requester's earlier ones in the thread. A command is judged without them.
    """
    ratings = [gate.NOT_ASKED for _ in planned]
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
    estimate = sum((JUDGEMENT for _ in open_questions), Cost())
    try:
        reservation = budget.reserve(run, estimate, turns=0)
    except Problem as problem:
        return [gate.Rating(failure=problem.cause) for _ in planned]
    # An action with free text is judged twice: with that text and without.
    calls = sum(1 if each.arguments == each.bare_arguments else 2 for each in open_questions.values())
    evaluator = evaluator.within(reservation.left.share(calls))
    judgements = judge(evaluator, run.request, list(open_questions.values()), run.repo.config.instructions, own_words)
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


def _screen(run: Run, batch: str, item: propose.Planned) -> propose.Planned:
    """Refuse what a model may not even propose."""
    if not isinstance(item, Plan):
        return item
    try:
        if run.request.grant:
            _require_listed(item, run.request.grant)
        _check_labels(run.context, item)
        replacing.require_no_rival_branch(run, item)
    except Problem as problem:
        return propose.refused(batch, item.tool, item.target, problem)
    return item


def _require_listed(plan: Plan, grant: Grant) -> None:
    """A stranger's text can steer an automation's model, and even a write that only waits is shown in public."""
    for name in (plan.tool, *plan.also):
        if not grant.lists(name):
            cause = f"Neither `allow` nor `propose` of this automation names `{name}`."
            raise Problem("NOT_ALLOWED", cause, "Go on without it.")


def _check_labels(context: Context, plan: Plan) -> None:
    """A model may pick no label outside an automation's list, nor one that a person removed and did not ask for."""
    labels = plan.arguments.get("labels")
    if not labels or plan.target is None:
        return
    grant = context.request.grant
    if grant:
        listed = _resolved(context, grant.labels)
        outside = [label for label in labels if label not in listed]
        if outside:
            cause = f"This automation may not use the label {code(outside[0])}."
            raise Problem("LABEL_NOT_ALLOWED", cause, f"Pick from: {', '.join(map(code, listed))}.")
    unnamed = {label for label in labels if grant or not _names(context.request.text, label)}
    if not unnamed:
        return
    removed = sorted(unnamed.intersection(removed_labels(context, plan.target)))
    if removed:
        cause = f"A person removed the label {code(removed[0])} from #{plan.target}."
        raise Problem("LABEL_REMOVED", cause, "It stays off unless a request names it.")


def _names(text: str, label: str) -> bool:
    """Whether a text names a label, with or without its prefix and emoji. Whole words count: "debug" is not `bug`."""
    without_prefix = re.split(r": ?|/", label.strip(":"))[-1]
    wanted = _words(without_prefix)
    if not wanted:  # the label is all emoji or signs
        return label in text
    return f" {wanted} " in f" {_words(text)} "


def _words(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.casefold()))


def _resolved(context: Context, names: Sequence[str]) -> list[str]:
    found = []
    for name in names:
        with suppress(Problem):
            found.append(resolve(name, context.labels(False)))
    return found
