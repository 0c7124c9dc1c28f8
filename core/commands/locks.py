"""GitHub lets an App post nothing in a locked thread, so a request's locks go after all else that it asks for."""

from collections.abc import Sequence

from core.domain.call import Call
from core.store.messages import Message

LOCK = "lock_conversation"
UNLOCK = "unlock_conversation"


def locks_last(writes: Sequence[Call]) -> list[Call]:
    """A lock then also shares the fate of a write that waits or is refused, and so leaves room for the reply."""
    if any(call.name == UNLOCK for call in writes):
        return list(writes)  # the order decides how it ends
    return sorted(writes, key=lambda call: call.name == LOCK)


def silencing(writes: Sequence[Call], told: Sequence[Message], here: int | None) -> list[Call]:
    """The locks that would keep an answer or a refusal from being posted in the request's own thread."""
    if not any(message.kind in ("answer", "problem") for message in told):
        return []
    return [call for call in writes if call.name == LOCK and call.args["number"] == here]
