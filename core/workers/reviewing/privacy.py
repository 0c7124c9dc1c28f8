"""Which requests on a public repository keep their findings private, by their own words or by what they follow."""

import re
from dataclasses import replace

from core.run import Run
from core.store.runs import Record
from core.workers.follow_ups import runs_before
from core.workers.reviewing.asked import SECURITY, Asked, asked_review, asks_for_privacy
from core.workers.routing.wording import clauses_of, plain

# How a request opens that is to be handled in public, whatever it goes on to say.
_IN_PUBLIC = re.compile(r"(?:answer|reply|respond|do (?:it|this|that)) (?:publicly|in public)\b")
# A clause that orders a change, a summary of the thread or an ordinary review.
_OTHER_WORK = re.compile(
    r"(?:fix|implement|add|remove|delete|rename|change|update|bump|refactor|revert|backport|triage|close|reopen|merge"
    r"|(?:un|re)?(?:label|assign))\b"
    r"|(?:summari[sz]e|review|take a look at) (?:(?:this|it)(?: pr| pull request| issue| thread)?|#\d+)$"
    r"|review the |(?:review|take a look|ptal|tl;?dr)$"
)
# A second guard, for such a clause that may still be about the report: "add a comment with the details".
_ABOUT_THE_REPORT = re.compile(r"\b(?:again|once more|else|comment|details|findings|report)\b")


def review_of(run: Run) -> Asked | None:
    """The review that a run may post. "Review it again" after a security review is one too."""
    asked = asked_review(run.request)
    if asked is None or asked.focus == SECURITY:
        return asked
    continued = _sealed_run_continued(run)
    if continued is None:
        return asked
    return replace(asked, focus=SECURITY) if continued.may_review else None


def is_confidential(run: Run) -> bool:
    """Whether the run is to be sealed, whichever presets it gets."""
    if run.request.repository.private:
        return False
    return asks_for_privacy(run.request) or _sealed_run_continued(run) is not None


def asks_for_other_work(text: str) -> bool:
    """False when in doubt, as for a question or for another language."""
    clauses = clauses_of(plain(text))
    if not clauses:
        return False
    if _IN_PUBLIC.match(clauses[0]):
        return True
    return all(_OTHER_WORK.match(clause) and not _ABOUT_THE_REPORT.search(clause) for clause in clauses)


def _sealed_run_continued(run: Run) -> Record | None:
    """The model is not shown that run. But it sees its request in the thread, and would find the same things again."""
    if run.request.repository.private or asks_for_other_work(run.request.text):
        return None
    for earlier in runs_before(run):
        if earlier.kind != "model" or not earlier.route:
            continue
        if earlier.sealed:
            return earlier
        if not earlier.request.is_automation:  # a person has moved on to something else
            return None
    return None
