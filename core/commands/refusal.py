"""The reply to a request that is no command, when there is no model to take it."""

from collections.abc import Iterator

from core.commands.control import show_help
from core.run import Run
from core.store.messages import Message


def not_understood(run: Run) -> Iterator[Message]:
    return show_help(run, lost=True)
