"""Which requests on a public repository keep their findings private, by their own words or by what they follow."""

import re
from dataclasses import replace

from core.run import Run
from core.store.runs import Record
from core.workers.follow_ups import runs_before
from core.workers.reviewing.asked import SECURITY, Asked, asked_review, asks_for_privacy
from core.workers.routing.wording import clauses_of, plain

# A clause that names no new work, and asks for more of the last: "try again", "what else did you find?".
_MORE_OF_IT = re.compile(
    r"\b(?:try|look|check|review|scan|audit|do|go)(?: (?:at|over|through|it|this|that|the|pr|changes?)){0,3}"
    r" (?:again|once more|harder|deeper|closer|further)\b"
    r"|\b(?:re-?review|dig deeper|(?:another|second|closer|deeper) (?:look|pass|review))\b"
    r"|\b(?:what|anything) else\b|\bany (?:others?|more)(?:$| (?:problems|issues|findings|holes)\b)"
    r"|^(?:what|did|have|tell|show|list|explain|summari[sz]e|post)\b.{0,40}"
    r"\b(?:you (?:find|found)|findings|(?:your|the private|the full|rest of the) report)\b"
    r"|^(?:again|continue|go on|carry on|keep going|elaborate|(?:tell me |say )?more(?: details?)?)$"
)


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


def asks_for_more(text: str) -> bool:
    return any(_MORE_OF_IT.search(clause) for clause in clauses_of(plain(text)))


def _sealed_run_continued(run: Run) -> Record | None:
    """The model is not shown that run. But it sees its request in the thread, and would find the same things again."""
    if run.request.repository.private or not asks_for_more(run.request.text):
        return None
    asked_by_people = (each for each in runs_before(run) if each.kind == "model" and not each.request.is_automation)
    last = next((each for each in asked_by_people if each.route), None)
    return last if last and last.sealed else None
