"""The reply to a request that is no command, when there is no model to take it."""

from collections.abc import Iterator

from core.commands.control import show_help
from core.run import Run
from core.store.messages import Message


def not_understood(run: Run) -> Iterator[Message]:
    yield Message("answer", "I did not understand that, and no model is set up. Nothing was done.")
    yield from show_help(run)
