"""Whether the sender of a request may ask."""

from core.domain.roles import Role
from core.run import Run


def authorise(run: Run) -> bool:
    """Look up the sender's live role, and say whether it may ask."""
    run.request.role = run.repo.role_of(run.request.sender)
    return may_ask(run)


def may_ask(run: Run) -> bool:
    """No config lets anyone below triage ask in their own right."""
    role = run.request.role
    return role >= Role.TRIAGE and role >= Role[run.repo.config.respond_to.upper()]
