"""From a model's review to the one that is proposed: its findings sifted and checked, and its summary kept true."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from core.actions import propose
from core.actions.receipt.render import render
from core.domain.call import Call
from core.errors import Problem
from core.parallel import parallel
from core.run import Run
from core.store import messages, trace, workers
from core.store.actions import Action
from core.store.database import Tx
from core.store.messages import Message
from core.store.trace import Entry
from core.store.workers import LEAD
from core.tools.already import already_so
from core.tools.builtin.pulls import open_pull
from core.tools.builtin.reviews import CreatePullRequestReview
from core.tools.catalog import canonical
from core.tools.declare import Plan
from core.tools.prepare import parse
from core.tools.pull_files import UNREAD
from core.tools.review_findings import Finding
from core.workers.reviewing import checking
from core.workers.reviewing.asked import SECURITY
from core.workers.reviewing.moved_lines import followed
from core.workers.reviewing.privacy import review_of
from core.workers.reviewing.scope import Scope, scope_of
from core.workers.reviewing.sifting import Fate, Sieve, Verdict, tidied

REVIEW = CreatePullRequestReview.tool_name
_KEPT = (Fate.HOLDS, Fate.UNCHECKED)


@dataclass(frozen=True)
class _Vetted:
    call: Call
    changes: dict[str, Any]  # to its plan
    pins: dict[str, Any]


def plan(run: Run, batch: str, calls: Sequence[Call], earlier: Sequence[Action]) -> list[propose.Planned]:
    """`propose.plan`, with each review vetted first. A run that is sealed but for its review is refused all else."""
    record = run.journal.record()
    if record.sealed and not record.may_review:
        return propose.plan(run, batch, calls)
    is_first = not any(each.plan.tool == REVIEW and each.state not in ("refused", "skipped") for each in earlier)
    vetted: dict[int, _Vetted] = {}
    refused: dict[int, Action] = {}
    for index, call in enumerate(calls):
        try:
            if canonical(call.name) == REVIEW:
                vetted[index] = _vet(run, call, is_first, record.may_review)
                is_first = False
            elif record.may_review:
                raise _only_the_review()
        except Problem as problem:
            refused[index] = propose.refused(batch, call.name, propose.target_of(run, call), problem)
    left = {index: vetted[index].call if index in vetted else call for index, call in enumerate(calls)}
    left = {index: call for index, call in left.items() if index not in refused}
    planned = dict(zip(left, propose.plan(run, batch, list(left.values())), strict=True))
    for index, review in vetted.items():
        item = planned[index]
        if isinstance(item, Plan):
            planned[index] = replace(item, pins=item.pins | review.pins, **review.changes)
    return [refused.get(index) or planned[index] for index in range(len(calls))]


def _only_the_review() -> Problem:
    cause = "A security review in public can write only that one review."
    return Problem("REFUSED", cause, "Put the rest in your final answer.")


def _vet(run: Run, call: Call, is_first: bool, in_public: bool) -> _Vetted:
    context = run.context
    review = parse(REVIEW, call.args)
    assert isinstance(review, CreatePullRequestReview)
    number = context.number(review.number)
    asked = review_of(run)
    if not (asked and is_first and asked.number == number):
        asked = None  # this is not the review that was asked for
    if in_public and asked is None:
        raise _only_the_review()
    pull = open_pull(context, number)
    scope = scope_of(context, asked) if asked else Scope(pull)
    if scope.is_empty:
        raise already_so(render("review_is_current", since=scope.since))

    seen = run.journal.read(workers.of_run)[LEAD].reviewed_head if asked else ""
    findings = [followed(context, tidied(finding), seen, scope.head) for finding in review.comments]
    verdicts = _verdicts(run, scope, findings, in_public)
    fates = Counter(verdict.fate for verdict in verdicts)
    if not is_first and set(fates) == {Fate.REPEATS}:
        raise already_so(render("review_repeats", number=number))
    kept = [finding for finding, verdict in zip(findings, verdicts, strict=True) if verdict.fate in _KEPT]
    is_cut = len(kept) < len(findings)
    # The model's summary may speak of any finding, so it is posted only with all of them.
    summary = "" if is_cut or in_public else review.body
    unread = [note for note in context.findings.notes if note.startswith(UNREAD.format(number))]
    held = fates[Fate.HELD]
    body = render(
        "review", summary=summary, count=len(kept), held=held, since=scope.since, in_public=in_public, unread=unread
    )
    _record(run, list(zip(findings, verdicts, strict=True)), "" if summary else review.body, in_public)

    changes: dict[str, Any] = {"routine": asked is not None and _only_comments(call)}
    unchecked = [verdict.reason for verdict in verdicts if verdict.fate == Fate.UNCHECKED]
    if unchecked:
        changes |= {"risk": 2, "why_risky": render("review_unchecked", reasons=unchecked)}
    arguments = review.having(body=body, comments=kept).model_dump(exclude_none=True)
    pins: dict[str, Any] = {"is_cut": is_cut}
    # The next review may take as covered the commit that the model was shown, which a push may have passed.
    # With a finding held back it may not, so that asking again is of some use.
    if asked and seen and not held:
        pins |= {"focus": SECURITY if in_public else asked.focus, "reviewed": seen, "since": scope.since}
    return _Vetted(Call(REVIEW, arguments), changes, pins)


def _verdicts(run: Run, scope: Scope, findings: list[Finding], in_public: bool) -> list[Verdict]:
    """Code settles what it can, and a model the rest."""
    if not findings:
        return []
    sieve = Sieve.of(run.context, scope, findings, in_public)
    by_code = parallel(*(partial(sieve.verdict, finding, findings[:at]) for at, finding in enumerate(findings)))
    undecided = [finding for finding, verdict in zip(findings, by_code, strict=True) if verdict is None]
    by_model = iter(checking.check(run, sieve, undecided))
    verdicts = [verdict or next(by_model) for verdict in by_code]
    if not in_public:
        return verdicts
    # An unchecked finding cannot wait for approval here, since anyone can read what waits.
    return [replace(each, fate=Fate.HELD) if each.fate == Fate.UNCHECKED else each for each in verdicts]


def _only_comments(call: Call) -> bool:
    """A review that was meant to approve or block is posted as a comment too, but only once a person has read it."""
    return str(call.args.get("event") or "COMMENT").upper() == "COMMENT"


def _record(run: Run, judged: list[tuple[Finding, Verdict]], unposted_summary: str, in_public: bool) -> None:
    """Keep all that is not posted for the run's page, and say in the reply how much that is."""
    told = [Message("withheld", unposted_summary, LEAD)] if unposted_summary and in_public else []
    dropped = []
    for finding, verdict in judged:
        if verdict.fate == Fate.PRIVATE:
            told.append(Message("withheld", f"{finding.place}\n\n{finding.body}", LEAD))
        elif verdict.fate == Fate.HELD:
            told.append(Message("withheld", f"{finding.place}: {verdict.reason}\n\n{finding.body}", LEAD))
        elif verdict.fate not in _KEPT:
            dropped.append(Entry("finding_dropped", f"{finding.place}: {verdict.reason}\n\n{finding.body}", LEAD))
    fates = Counter(str(verdict.fate) for _, verdict in judged if verdict.fate not in _KEPT)
    if fates:
        told.append(Message("note", render("review_left_out", fates=fates, run_id=run.id)))

    def record(tx: Tx, run_id: int) -> None:
        messages.add(tx, run_id, *told)
        trace.add(tx, run_id, *dropped)

    if told or dropped:
        run.journal.write(record)
