"""From a model's review to the one that is proposed: what has passed its checks, and a record of the rest."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from core.actions import propose
from core.actions.dependencies import COMMENTS
from core.actions.receipt.render import render
from core.domain.call import Call
from core.errors import Problem
from core.run import Run
from core.store import messages, trace, workers
from core.store.actions import Action
from core.store.database import Tx
from core.store.messages import Message
from core.store.trace import Entry
from core.store.workers import LEAD
from core.tools.already import already_so
from core.tools.arguments import invalid
from core.tools.builtin.pulls import open_pull
from core.tools.builtin.reviews import CreatePullRequestReview
from core.tools.catalog import canonical
from core.tools.declare import Plan
from core.tools.prepare import parse
from core.tools.pull_files import UNREAD
from core.workers.reviewing import other_words
from core.workers.reviewing.asked import SECURITY, Asked
from core.workers.reviewing.moved_lines import followed
from core.workers.reviewing.privacy import review_of
from core.workers.reviewing.scope import Scope, has_unread_source, scope_of
from core.workers.reviewing.sifting import Fate, tidied
from core.workers.reviewing.vetting import KEPT, Vetted, vet

REVIEW = CreatePullRequestReview.tool_name
MOST_ROUNDS = 3  # of checks, while pushes keep landing


@dataclass(frozen=True)
class _Proposal:
    """A call, with what vetting adds to its plan. Only a review that has been vetted has anything to add."""

    call: Call
    changes: dict[str, Any] = field(default_factory=dict)  # to the plan's fields
    pins: dict[str, Any] = field(default_factory=dict)

    def applied_to(self, item: propose.Planned) -> propose.Planned:
        if isinstance(item, Plan):
            return replace(item, pins=item.pins | self.pins, **self.changes)
        return replace(item, plan=replace(item.plan, pins=self.pins))  # a review that is refused can be doubtful too


def plan(run: Run, batch: str, calls: Sequence[Call], earlier: Sequence[Action]) -> list[propose.Planned]:
    """`propose.plan`, with each review vetted first. A run that is sealed but for its review is refused all else."""
    record = run.journal.record()
    if record.sealed and not record.may_review:  # the gate will refuse every call
        return propose.plan(run, batch, calls)
    proposals = _with_reviews_vetted(run, calls, earlier)
    if run.journal.record().may_review:  # read again, since vetting can seal the run
        proposals = [each if _is_review(each.call) else _refused(each.call, _only_the_review()) for each in proposals]
    planned = propose.plan(run, batch, [each.call for each in proposals])
    return [each.applied_to(item) for each, item in zip(proposals, planned, strict=True)]


def _with_reviews_vetted(run: Run, calls: Sequence[Call], earlier: Sequence[Action]) -> list[_Proposal]:
    reviews = [each for each in earlier if each.plan.tool == REVIEW]
    is_first = all(each.state in ("refused", "skipped") for each in reviews)
    proposals = []
    for call in calls:
        if not _is_review(call):
            proposals.append(_checked_if_a_comment(run, call))
            continue
        try:
            proposals.append(_vetted_review(run, call, is_first, may_mend=not reviews))
            is_first = False
        except Problem as problem:
            proposals.append(_refused(call, problem))
    return proposals


def _checked_if_a_comment(run: Run, call: Call) -> _Proposal:
    body = call.args.get("body") if isinstance(call.args, dict) else None
    if canonical(call.name) not in COMMENTS or not isinstance(body, str) or run.journal.record().sealed:
        return _Proposal(call)
    if other_words.may_be_posted(run, body):
        return _Proposal(call)
    return _refused(call, invalid("The comment did not pass the check against the code.", "Put findings in a review."))


def _is_review(call: Call) -> bool:
    return canonical(call.name) == REVIEW


def _refused(call: Call, problem: Problem) -> _Proposal:
    return _Proposal(replace(call, refusal=problem))


def _only_the_review() -> Problem:
    cause = "A security review in public can write only that one review."
    return Problem("REFUSED", cause, "Put the rest in your final answer.")


def _vetted_review(run: Run, call: Call, is_first: bool, may_mend: bool) -> _Proposal:
    """Raises the Problem for which the review is refused. A model may mend its misplaced findings once."""
    review = parse(REVIEW, call.args)
    assert isinstance(review, CreatePullRequestReview)
    number = run.context.number(review.number)
    asked = review_of(run)
    if not (asked and is_first and asked.number == number):
        asked = None  # this is not the review that was asked for
    is_about_security = run.journal.record().may_review
    if is_about_security and asked is None:
        raise _only_the_review()

    seen = run.journal.read(workers.of_run)[LEAD].reviewed_head if asked else ""
    vetted = _vetted_at_the_head(run, review, asked, seen, may_mend)
    if not is_first and set(vetted.fates) == {Fate.REPEATS}:
        raise already_so(render("review_repeats", number=number))
    _record_what_is_left_out(run, vetted, review.body)
    posted = review.having(body=_body(run, vetted, review.body, is_about_security), comments=vetted.kept)

    changes: dict[str, Any] = {"routine": asked is not None and _only_comments(call)}
    if vetted.unchecked:
        why = render("review_unchecked", reasons=vetted.unchecked, has_findings=bool(review.comments))
        changes |= {"risk": 2, "why_risky": why}
    pins: dict[str, Any] = {"is_doubtful": vetted.is_doubtful}
    # The next review may take as covered the commit that the model was shown, which a push may have passed.
    # With a finding held back or lost, or source unread, it may not, so that asking again is of some use.
    is_whole = not (vetted.fates[Fate.HELD] or vetted.fates[Fate.NO_SUCH_LINE])
    if asked and seen and is_whole and not has_unread_source(run.context, vetted.scope):
        pins |= {"focus": SECURITY if is_about_security else asked.focus, "reviewed": seen, "since": vetted.scope.since}
    return _Proposal(Call(REVIEW, posted.model_dump(exclude_none=True)), changes, pins)


def _body(run: Run, vetted: Vetted, summary: str, is_about_security: bool) -> str:
    """The model's summary if that may be posted, and otherwise a count of the findings."""
    unread = UNREAD.format(vetted.scope.pull["number"])
    return render(
        "review",
        summary=summary if vetted.keeps_summary else "",
        count=len(vetted.kept),
        held=vetted.fates[Fate.HELD],
        since=vetted.scope.since,
        is_about_security=is_about_security,
        is_sealed=vetted.is_sealed,
        is_automation=run.request.is_automation,
        run_id=run.id,
        unread=[note for note in run.context.findings.notes if note.startswith(unread)],
    )


def _vetted_at_the_head(
    run: Run, review: CreatePullRequestReview, asked: Asked | None, seen: str, may_mend: bool
) -> Vetted:
    """After a push during the check it is made again, and the model is asked only about code that reads differently."""
    context = run.context
    number = context.number(review.number)
    for _ in range(MOST_ROUNDS):
        pull = open_pull(context, number)
        scope = scope_of(context, asked) if asked else Scope(pull)
        if scope.is_empty:
            raise already_so(render("review_is_current", since=scope.since))
        seen = seen or scope.head
        findings = [followed(context, tidied(finding), seen, scope.head) for finding in review.comments]
        vetted = vet(run, scope, findings, review.body, may_mend)
        context.memo.clear()
        if not findings or open_pull(context, number)["head"]["sha"] == scope.head:
            break
    return vetted


def _only_comments(call: Call) -> bool:
    """A review that was meant to approve or block is posted as a comment too, but only once a person has read it."""
    return str(call.args.get("event") or "COMMENT").upper() == "COMMENT"


def _record_what_is_left_out(run: Run, vetted: Vetted, summary: str) -> None:
    """Keep all that is not posted for the run's page, and say in the reply how much that is."""
    told = []
    dropped = []
    if vetted.is_sealed:
        told.append(Message("withheld", summary, LEAD))
    elif vetted.summary and vetted.summary_failed:
        dropped.append(Entry("finding_dropped", f"The summary: {vetted.summary.reason}\n\n{summary}", LEAD))
        told.append(Message("note", render("review_summary_failed", run_id=run.id)))
    for finding, verdict in vetted.judged:
        if verdict.fate == Fate.PRIVATE:
            told.append(Message("withheld", f"{finding.place}\n\n{finding.body}", LEAD))
        elif verdict.fate == Fate.HELD:
            told.append(Message("withheld", f"{finding.place}: {verdict.reason}\n\n{finding.body}", LEAD))
        elif verdict.fate not in KEPT:
            dropped.append(Entry("finding_dropped", f"{finding.place}: {verdict.reason}\n\n{finding.body}", LEAD))
    fates = {str(fate): count for fate, count in vetted.fates.items() if fate not in KEPT}
    if fates:
        told.append(Message("note", render("review_left_out", fates=fates, run_id=run.id)))

    def record(tx: Tx, run_id: int) -> None:
        messages.add(tx, run_id, *told)
        trace.add(tx, run_id, *dropped)

    if told or dropped:
        run.journal.write(record)
