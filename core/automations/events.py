"""Issue, pull request and workflow events."""

from core.services import Services
from core.store.jobs import Job


def on_activity(services: Services, job: Job) -> None:
    """No automation is defined for any event."""
