"""The app's own commits: whom their messages credit, and the trailer by which each is found again."""

from core.tools.context import Context
from core.tools.declare import Step

TRAILER = "Countersign-Step:"


def credited(context: Context, message: str) -> str:
    """The message, with the requester and the config's people as co-authors."""
    people = []
    if not context.request.is_automation:  # an automation has no requester
        people.append(f"{context.request.sender} <{_noreply_address(context)}>")
    people += [f"{person.name} <{person.email}>" for person in context.config.commits.co_authors]
    return f"{message}\n\n" + "".join(f"Co-authored-by: {person}\n" for person in people)


def trailer(step: Step) -> str:
    return f"{TRAILER} {step.id}."


def committed(context: Context, step: Step, head: str) -> str | None:
    """Our commit, even if someone has pushed on top of it. Anyone who can copy its trailer can push here anyway."""
    recent = context.api.get("commits", sha=head, per_page=100)
    return next((each["sha"] for each in reversed(recent) if trailer(step) in each["commit"]["message"]), None)


def _noreply_address(context: Context) -> str:
    """The address by which GitHub credits the requester."""
    request = context.request
    host = context.repository.url.split("/")[2].partition(":")[0]
    mailbox = f"{request.sender_id}+{request.sender}" if request.sender_id else request.sender
    return f"{mailbox}@users.noreply.{host}"
