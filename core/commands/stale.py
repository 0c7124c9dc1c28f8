"""Warn once on each idle thread, and propose closing those where nobody answered."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import compress, islice
from typing import Any

from core.actions.propose import MOST_ACTIONS
from core.actions.receipt.render import render
from core.commands.label_history import LabelHistory
from core.commands.stale_warnings import DAY, Earlier, StaleWarning, earlier_proposals, unanswered_since
from core.domain.automation import NEVER, Stale
from core.domain.call import Call
from core.domain.request import Grant
from core.errors import Problem
from core.github.payloads import Item
from core.parallel import parallel
from core.run import Run
from core.store.messages import Message
from core.store.trace import Entry
from core.text.label_names import has_any
from core.text.placeholders import with_author
from core.text.timestamps import seconds_of
from core.tools.builtin.labels import resolved
from core.tools.closing import exemption_of, spares_idle
from core.tools.fixes import is_being_fixed

MOST = 30  # warnings in one run, and as many closings and labels taken off
SCANNED = 30_000  # open threads


def stale(
    run: Run, days: int | None, kinds: Sequence[str] = (), days_before_close: int | None = None
) -> Iterator[Call | Message | Entry]:
    """The request's days and kinds of thread count before the config's."""
    request = run.request
    settings = request.stale or run.repo.config.stale
    if days_before_close is not None:
        settings = settings.model_copy(update={"days_before_close": days_before_close})
    request.stale = settings
    days = days or settings.days_before_stale
    kinds = kinds or (["issue", "pull"] if settings.pull_requests else ["issue"])
    sweep = _Sweep(run, settings, days, kinds, _label(run, settings), earlier_proposals(run, days))
    sweep.scan()
    sweep.spare_those_being_fixed(sweep.to_warn)
    sweep.spare_those_being_fixed(sweep.to_close)

    run.context.findings.idle.update(item.number for item in sweep.to_close)
    selected = sweep.to_close + sweep.to_warn + sweep.to_unlabel
    run.context.findings.people.extend(item.user.login for item in selected if item.user)  # for `{author}`
    if request.grant and request.thread is None and selected:
        request.grant.targets = [item.number for item in selected]
        # A schedule has no thread. If it comes to an approval, people are asked on the first thread concerned.
        # A dry run's report would count as activity there, so it stays in the dashboard.
        if not run.repo.config.dry_run:
            request.thread = selected[0].thread()
    if request.grant and sweep.label:
        _let_label_follow_warning(request.grant, sweep.label)
    yield Entry("stale", f"{len(sweep.to_warn)} to warn, {len(sweep.to_close)} to close")
    yield from sweep.calls()
    if not (selected or request.is_automation):
        nouns = " or ".join("pull request" if kind == "pull" else kind for kind in kinds)
        yield Message("answer", f"No {nouns} is due for a warning (after {days} idle days) or for closing.")


def _label(run: Run, settings: Stale) -> str:
    """A label that the repository lacks is not created, and holds up no warning."""
    if not settings.label:
        return ""
    try:
        return resolved(run.context, [settings.label])[0]
    except Problem as problem:
        run.context.note(problem.markdown)
        return ""


def _let_label_follow_warning(grant: Grant, label: str) -> None:
    """The label goes on unasked if, and only if, the warning does."""
    grant.allow = [tool for tool in grant.allow if tool != "add_labels"]
    if "add_issue_comment" in grant.allow:
        grant.allow.append("add_labels")
    grant.takes_back.append(label)


@dataclass
class _Sweep:
    run: Run
    settings: Stale
    days: int
    kinds: Sequence[str]
    label: str
    earlier: Earlier
    to_warn: list[Item] = field(default_factory=list)
    to_close: list[Item] = field(default_factory=list)
    to_unlabel: list[Item] = field(default_factory=list)

    def scan(self) -> None:
        """A warning moves its thread to the end of the list, so that is read to its end if there was any."""
        grant = self.run.request.grant
        targets = set(grant.targets if grant else ())
        listed = self.run.repo.api.every("issues", state="open", sort="updated", direction="asc")
        for issue in islice(listed, SCANNED):
            number = issue["number"]
            if not self.earlier.warnings and (len(self.to_warn) == MOST or not self._is_idle(issue)):
                return
            kind = "pull" if issue.get("pull_request") else "issue"
            if kind in self.kinds and number not in self.earlier.waiting:
                self._consider(issue, is_taken=(not targets or number in targets) and self._takes(issue))
        if next(listed, None):
            self.run.context.note(f"Only the {SCANNED:,} idlest open threads were considered.")

    def calls(self) -> Iterator[Call]:
        calls = []
        for item in self.to_warn:
            if self.label and self.label not in item.thread().labels:
                calls.append(Call("add_labels", {"number": item.number, "labels": [self.label]}))
            calls.append(Call("add_issue_comment", {"number": item.number, "body": self._warning_for(item)}))
        calls += [Call("close_issue", {"number": item.number, "reason": "not_planned"}) for item in self.to_close]
        calls += [Call("remove_label", {"number": item.number, "label": self.label}) for item in self.to_unlabel]
        return islice(calls, MOST_ACTIONS)

    def _consider(self, issue: dict[str, Any], is_taken: bool) -> None:
        number = issue["number"]
        may_warn = is_taken and self._is_idle(issue) and number not in self.earlier.spared
        warning = self._warning_on(number)
        if warning and (is_taken or self._has_label(issue)):
            warned_at = unanswered_since(self.run, issue, warning)
            if warned_at is not None:
                if is_taken and self._is_due(issue, warning, warned_at):
                    self._add(self.to_close, issue)
                return
            if not may_warn and self._has_own_label(issue):
                self.to_unlabel.append(Item.of(issue))
        if may_warn:
            self._add(self.to_warn, issue)

    def _warning_on(self, number: int) -> StaleWarning | None:
        """A warning by an entry that never closes is no ground for another entry's closing."""
        warning = self.earlier.warnings.get(number)
        if warning and warning.days_promised == NEVER and self.settings.days_before_close != NEVER:
            return None
        return warning

    def _is_due(self, issue: dict[str, Any], warning: StaleWarning, warned_at: float) -> bool:
        if self.settings.days_before_close == NEVER or issue["number"] in self.earlier.kept:
            return False
        days = max(self.settings.days_before_close, warning.days_promised)
        if time.time() - warned_at < days * DAY or len(self.to_close) == MOST:
            return False
        return unanswered_since(self.run, issue, warning, afresh=True) is not None

    def _add(self, batch: list[Item], issue: dict[str, Any]) -> None:
        if len(batch) < MOST:
            batch.append(Item.of(issue))
            if len(batch) == MOST:
                self.spare_those_being_fixed(batch)

    def spare_those_being_fixed(self, batch: list[Item]) -> None:
        """Each issue takes a call, so a batch is asked about together: when it is full, and when the scan ends."""
        numbers = [item.number for item in batch if not item.is_pull]
        answers = parallel(*(partial(is_being_fixed, self.run.context, number) for number in numbers))
        being_fixed = set(compress(numbers, answers))
        batch[:] = [item for item in batch if item.number not in being_fixed]

    def _takes(self, issue: dict[str, Any]) -> bool:
        labels = [label["name"] for label in issue["labels"]]
        if issue.get("locked") or exemption_of(self.run.context, issue):
            return False
        if not all(has_any([name], labels) for name in self.settings.only_labels):
            return False
        if self.settings.any_of_labels and not has_any(self.settings.any_of_labels, labels):
            return False
        return not any(spares_idle(self.run.context, label) for label in labels)

    def _is_idle(self, issue: dict[str, Any]) -> bool:
        return time.time() - seconds_of(issue["updated_at"]) >= self.days * DAY

    def _has_label(self, issue: dict[str, Any]) -> bool:
        return any(label["name"] == self.label for label in issue["labels"])

    def _has_own_label(self, issue: dict[str, Any]) -> bool:
        if len(self.to_unlabel) == MOST or not self._has_label(issue):
            return False
        return LabelHistory(self.run, issue["number"]).was_put_on_by("stale", self.label)

    def _warning_for(self, item: Item) -> str:
        if self.settings.message:
            return with_author(self.settings.message, item.thread().author)
        grace = self.settings.days_before_close
        return render("stale", is_pull=item.is_pull, days=self.days, grace=grace)
