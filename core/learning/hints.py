"""What has been learned about a thread, for a model's prompt."""

from contextlib import suppress

from core import extras
from core.errors import Problem
from core.run import Run
from core.store import history
from core.text.inbound import visible

_MOST_LABELS = 5
_LEAST_PROBABILITY = 0.2


def for_prompt(run: Run) -> dict[str, str]:
    """Texts by the name of the command that they come from. It starts no learning, and is empty if none was done."""
    thread = run.request.thread
    state = run.services.database.read(history.state, run.request.repository.id)
    if state is None or thread is None or thread.kind != "issue" or not extras.installed("learn"):
        return {}
    from core.learning import duplicates, predictions  # brings in scikit-learn

    hints = {}
    with suppress(Problem):
        hints["similar"] = "\n".join(
            f"#{issue.number} ({issue.state}, similarity {score:.2f}): {visible(issue.title)}"
            for issue, score in predictions.similar(run, state, thread)
            if score >= duplicates.RELATED
        )
        hints["triage"] = "\n".join(
            f"{suggestion.label}: probability {suggestion.probability:.2f}, by the maintainers' past labels"
            for suggestion in predictions.suggestions(run, state, thread, quick=True).new[:_MOST_LABELS]
            if suggestion.probability >= _LEAST_PROBABILITY
        )
    return {name: text for name, text in hints.items() if text}
