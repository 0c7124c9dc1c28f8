"""What becomes of each part of a review. Code settles what it can, and a model the rest."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from core.actions.receipt.render import render
from core.errors import Problem
from core.parallel import parallel
from core.run import Run
from core.store import runs
from core.tools.review_findings import Finding
from core.workers.reviewing import checking
from core.workers.reviewing.scope import Scope
from core.workers.reviewing.sifting import Fate, Sieve, Verdict

KEPT = (Fate.HOLDS, Fate.UNCHECKED)
MISPLACED = "MISPLACED_FINDING"
_IN_THE_WRONG_PLACE = (Fate.NO_SUCH_LINE, Fate.OUT_OF_SCOPE)  # such a finding may well be true


@dataclass(frozen=True)
class Vetted:
    scope: Scope
    judged: list[tuple[Finding, Verdict]]
    summary: Verdict | None  # None: it may speak of a finding that is not posted, and so is not posted either
    unchecked: list[str]  # why a person has to read the review first, if so
    is_sealed: bool  # only findings on changed lines are public

    @property
    def kept(self) -> list[Finding]:
        return [finding for finding, verdict in self.judged if verdict.fate in KEPT]

    @property
    def keeps_summary(self) -> bool:
        return self.summary is not None and self.summary.fate in KEPT

    @property
    def summary_failed(self) -> bool:
        return self.summary is not None and not self.keeps_summary

    @property
    def is_doubtful(self) -> bool:
        """Whether anything that the reviewer wrote was taken out, or has to be read by a person first."""
        return len(self.kept) < len(self.judged) or self.summary_failed or bool(self.unchecked)

    @property
    def fates(self) -> Counter[Fate]:
        """Of the findings."""
        return Counter(verdict.fate for _, verdict in self.judged)


def vet(run: Run, scope: Scope, findings: Sequence[Finding], summary: str, may_mend: bool = False) -> Vetted:
    """A review in which the check comes upon an older weakness goes on as a security review.

    With `may_mend`, misplaced findings are raised as a Problem for the reviewer, before any check is paid for.
    """
    is_sealed = run.journal.record().sealed
    sieve = Sieve.of(run.context, scope, findings, is_sealed)
    verdicts = _verdicts(run, sieve, findings, may_mend and not is_sealed)
    if is_sealed:
        # An unchecked finding cannot wait for approval here, since anyone can read what waits.
        verdicts = [replace(each, fate=Fate.HELD) if each.fate == Fate.UNCHECKED else each for each in verdicts]
        return Vetted(scope, list(zip(findings, verdicts, strict=True)), None, [], is_sealed)

    of_summary = None
    if all(verdict.fate == Fate.HOLDS for verdict in verdicts):
        of_summary = checking.of_summary(run, sieve, summary, findings)
    if any(verdict and verdict.fate == Fate.PRIVATE for verdict in (*verdicts, of_summary)):
        run.journal.write(runs.seal_but_for_a_review)
        return vet(run, scope, findings, summary)  # which finds the model's verdicts stored

    unchecked = [verdict.reason for verdict in verdicts if verdict.fate == Fate.UNCHECKED]
    if of_summary and of_summary.fate == Fate.UNCHECKED:
        if findings:  # they are a review without it
            of_summary = None
        else:
            unchecked.append(of_summary.reason)
    judged = [_safe_to_show(sieve, finding, verdict) for finding, verdict in zip(findings, verdicts, strict=True)]
    return Vetted(scope, judged, of_summary, unchecked, is_sealed)


def _verdicts(run: Run, sieve: Sieve, findings: Sequence[Finding], may_mend: bool) -> list[Verdict]:
    by_code = parallel(*(partial(sieve.verdict, finding, findings[:at]) for at, finding in enumerate(findings)))
    sifted = list(zip(findings, by_code, strict=True))
    misplaced = [(finding, verdict) for finding, verdict in sifted if verdict and verdict.fate in _IN_THE_WRONG_PLACE]
    if misplaced and may_mend:
        fix = "Put each on the changed line that causes it, or leave it out. Then post the whole review again."
        raise Problem(MISPLACED, render("review_misplaced", misplaced=misplaced), fix)
    undecided = [finding for finding, verdict in sifted if verdict is None]
    by_model = iter(checking.of_findings(run, sieve, undecided))
    return [verdict or next(by_model) for verdict in by_code]


def _safe_to_show(sieve: Sieve, finding: Finding, verdict: Verdict) -> tuple[Finding, Verdict]:
    """Only the check can tell that a finding about older code is no weakness."""
    is_public = not sieve.context.repository.private
    if is_public and verdict.fate == Fate.UNCHECKED and not sieve.is_on_changed_lines(finding):
        return finding, replace(verdict, fate=Fate.PRIVATE)
    return finding, verdict
