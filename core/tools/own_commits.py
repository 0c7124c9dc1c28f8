"""The app's own commits: whom their messages credit, and the trailer by which each is found again."""

from core.tools.context import Context
from core.tools.declare import Step

TRAILER = "Countersign-Step:"


def credited(context: Context, message: str) -> str:
    """The message, with the requester and the config's people as co-authors."""
    people = []
    request = context.request
    if not request.is_automation:  # an automation has no requester
        people.append(f"{request.sender} <{_noreply_address(context, request.sender, request.sender_id)}>")
    people += [f"{person.name} <{person.email}>" for person in context.config.commits.co_authors]
    return f"{message}\n\n" + "".join(f"Co-authored-by: {person}\n" for person in people)


def trailer(step: Step) -> str:
    return f"{TRAILER} {step.id}."


def committed(context: Context, step: Step, head: str) -> str | None:
    """Our commit, even if someone has pushed on top of it. Anyone who can copy its trailer can push here anyway."""
    recent = context.api.get("commits", sha=head, per_page=100)
    return next((each["sha"] for each in reversed(recent) if trailer(step) in each["commit"]["message"]), None)


def app_identity(context: Context) -> dict[str, str]:
    return {"name": context.login, "email": _noreply_address(context, context.login)}


def _noreply_address(context: Context, login: str, user_id: int | None = None) -> str:
    """The address by which GitHub credits an account."""
    host = context.repository.url.split("/")[2].partition(":")[0]
    mailbox = f"{user_id}+{login}" if user_id else login
    return f"{mailbox}@users.noreply.{host}"
