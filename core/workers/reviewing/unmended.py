"""A review with a misplaced finding goes back to the model. If no better one comes, its other findings still count."""

from core.run import Run
from core.store import actions
from core.tools.catalog import canonical
from core.workers import writes
from core.workers.reviewing.proposal import REVIEW
from core.workers.reviewing.vetting import MISPLACED
from core.workers.turns import Conversation


def propose(run: Run, conversation: Conversation) -> None:
    """Propose that review again as it was. The second time, a misplaced finding is left out."""
    reviews = [each for each in run.journal.read(actions.of_run) if each.plan.tool == REVIEW]
    if not reviews or reviews[0].result.code != MISPLACED:
        return
    batch = f"{reviews[0].batch}:unmended"
    if all(each.batch == batch or each.is_slip for each in reviews):
        first = next(call for call in conversation.calls() if canonical(call.name) == REVIEW)
        writes.write(run, batch, [first])
