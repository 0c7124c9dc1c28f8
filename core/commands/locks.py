"""GitHub lets an App post nothing in a locked thread, so a request's locks go after all else that it asks for."""

from collections.abc import Sequence
from dataclasses import replace

from core.domain.call import Call
from core.errors import Problem
from core.run import Run
from core.store.messages import Message

LOCK = "lock_conversation"
UNLOCK = "unlock_conversation"


def locks_last(writes: Sequence[Call]) -> list[Call]:
    """A lock then also shares the fate of a write that waits or is refused, and so leaves room for the reply."""
    if any(call.name == UNLOCK for call in writes):
        return list(writes)  # the order decides how it ends
    return sorted(writes, key=lambda call: call.name == LOCK)


def silencing(writes: Sequence[Call], told: Sequence[Message], here: int | None) -> list[Call]:
    """The locks that would keep an answer, a refusal or a reminder from being posted in the request's own thread."""
    has_an_answer = any(message.kind in ("answer", "problem") for message in told)
    if not has_an_answer and not any(map(_is_a_reminder, writes)):
        return []
    return [call for call in writes if call.name == LOCK and call.args["number"] == here]


def refusing_unheard_reminders(run: Run, writes: Sequence[Call]) -> list[Call]:
    """A reminder is refused in a thread that is locked, unless the same request unlocks it."""
    if not any(map(_is_a_reminder, writes)) or any(call.name == UNLOCK for call in writes):
        return list(writes)
    number = run.request.number
    if number is None or not run.context.seen_issue(number).get("locked"):
        return list(writes)
    cause = f"#{number} is locked, so the app could not post the reminder."
    refusal = Problem("REFUSED", cause, "Unlock it, or ask in another thread.")
    return [replace(call, refusal=refusal) if _is_a_reminder(call) else call for call in writes]


def _is_a_reminder(call: Call) -> bool:
    return call.name == "add_issue_comment" and call.when is not None
