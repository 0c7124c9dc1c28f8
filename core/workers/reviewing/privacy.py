"""Which requests on a public repository keep their findings private, by their own words or by what they follow."""

import re
from dataclasses import replace

from core.run import Run
from core.store.runs import Record
from core.workers.follow_ups import is_same_requester, runs_before
from core.workers.reviewing.asked import SECURITY, Asked, asked_review, asks_for_privacy
from core.workers.routing.presets import Route
from core.workers.routing.wording import clauses_of, plain

_AUDIT = re.compile(r"\b(?:audit|vulnerab|exploit|cve-\d|leaked)", re.IGNORECASE)
# How a request opens that is to be handled in public, whatever it goes on to say.
_IN_PUBLIC = re.compile(r"(?:answer|reply|respond|do (?:it|this|that)) (?:publicly|in public)\b")
_THE_THREAD = r"(?:(?:this|it)(?: pr| pull request| issue| thread)?|#\d+)"
_OTHER_WORK = re.compile(
    # A change.
    r"(?:fix|implement|add|remove|delete|rename|change|update|bump|refactor|revert|backport|triage|close|reopen|merge"
    r"|(?:un|re)?(?:label|assign))\b"
    # A summary of the thread, or an ordinary review.
    rf"|summari[sz]e {_THE_THREAD}$|tl;?dr$"
    rf"|(?:review|check|take a look at) {_THE_THREAD}(?:$| for (?!more\b|other\b|further\b))"
    r"|review the |(?:review|take a look|ptal)$"
    # An answer for someone else.
    r"|answer (?!my\b)(?:\S+ ){1,3}questions?$"
)
# A second guard, for such a clause that may still be about the report: "add a comment with the details".
_ABOUT_THE_REPORT = re.compile(r"\b(?:again|once more|else|comment|details|findings|report)\b")
_YES_OR_NO = re.compile(r"^(?:yes|yep|yeah|sure|no|nope)(?: please)?(?: |$)")
_GO_AHEAD = re.compile(r"go ahead|do(?: it| that| so)?(?: instead| the other way)?(?: please)?")


def review_of(run: Run) -> Asked | None:
    """The review that a run may post. "Review it again" after a security review is one too."""
    asked = asked_review(run.request)
    if asked is None or asked.focus == SECURITY:
        return asked
    continued = _sealed_run_continued(run)
    if continued is None:
        return asked
    return replace(asked, focus=SECURITY) if continued.may_review else None


def is_confidential(run: Run, route: Route) -> bool:
    """Whether the run is to be sealed from its start."""
    if run.request.repository.private:
        return False
    return _is_an_audit(run, route) or asks_for_privacy(run.request) or _sealed_run_continued(run) is not None


def _is_an_audit(run: Run, route: Route) -> bool:
    """Where no router chose the presets, the words tell."""
    if route.chosen_by in ("config", "fallback"):
        return route.presets == ["security-audit"] or bool(_AUDIT.search(run.request.text))
    # A preset that `max_presets` left no room for counts too.
    is_likely = route.probabilities.get("security-audit", 0) >= run.repo.config.evaluation.min_preset_probability
    return is_likely or "security-audit" in route.presets


def asks_for_other_work(text: str) -> bool:
    """False when in doubt, as for a question or for another language."""
    clauses = _clauses_but_yes_or_no(text)
    if not clauses:
        return False
    if _IN_PUBLIC.match(clauses[0]):
        return True
    return all(_OTHER_WORK.match(clause) and not _ABOUT_THE_REPORT.search(clause) for clause in clauses)


def _only_says_to_go_ahead(text: str) -> bool:
    return all(map(_GO_AHEAD.fullmatch, _clauses_but_yes_or_no(text)))


def _clauses_but_yes_or_no(text: str) -> list[str]:
    clauses = [_YES_OR_NO.sub("", clause) for clause in clauses_of(plain(text))]
    return [clause for clause in clauses if clause]


def _sealed_run_continued(run: Run) -> Record | None:
    """The private report that a request follows up, if any.

    The model is not shown that run. But it sees its request in the thread, and would find the same things again.
    """
    request = run.request
    if request.repository.private or asks_for_other_work(request.text):
        return None
    model_runs = [earlier for earlier in runs_before(run) if earlier.kind == "model" and earlier.route]
    last_own = next((earlier for earlier in model_runs if is_same_requester(earlier.request, request)), None)
    if last_own and not last_own.sealed and _only_says_to_go_ahead(request.text):
        return None  # "yes, do that" is about the requester's own last run, whatever has come between
    for earlier in model_runs:
        if earlier.sealed:
            return earlier
        if not earlier.request.is_automation:  # a person has moved on to something else
            return None
    return None
