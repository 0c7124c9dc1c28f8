"""Commands that differ when an automation gives them."""

from collections.abc import Iterator

from core.commands.label_history import LabelHistory
from core.domain.call import Call
from core.errors import Problem
from core.run import Run
from core.store import messages
from core.store.messages import Message
from core.tools.builtin.labels import resolved


def add_labels(run: Run, number: int | None, labels: list[str]) -> Iterator[Call]:
    """A label that was taken off stays off."""
    history = LabelHistory(run, run.context.number(number))
    if wanted := [label for label in resolved(run.context, labels) if not history.stays_off(label)]:
        yield Call("add_labels", {"number": number, "labels": wanted})


def for_people(run: Run, **_: object) -> Iterator[Message]:
    cause = "An automation cannot decide, cancel or undo another run."
    yield messages.problem(Problem("REFUSED", cause, "Remove that from the config."))


def not_understood(run: Run) -> Iterator[Message]:
    """The usual help would be posted to a passer-by."""
    cause = "The automation's request is not a command, and no model is set up."
    yield messages.problem(Problem("NOT_UNDERSTOOD", cause, "Reword it in the config."))
