"""What a signed delivery is needed for. Most are needed for nothing, and that is told without the database."""

from typing import Literal

from core.domain.automation import PROGRESS_EVENTS
from core.flows import intake
from core.flows.automations.outside_checks import RESULT_EVENTS, follow_outside_checks
from core.flows.orders.hurry import HURRYING, hurry_orders
from core.github.payloads import Envelope, Event, Malformed
from core.services import Services

Use = Literal["job", "order", "ci_report"]


def can_drop(services: Services, name: str, body: bytes) -> bool:
    """Whether it is certain that nothing needs this delivery. It reads only memory, and so never waits."""
    try:
        return services.listeners.is_fresh and not _uses(services, name, body)
    except Malformed:
        return False


def take(services: Services, name: str, body: bytes) -> Event | None:
    """Tell the orders and CI reports that it concerns. Returns the event if it may give a job.

    Raises Malformed or StoreUnavailable.
    """
    services.listeners.refresh()
    uses = _uses(services, name, body)
    if "order" in uses:
        hurry_orders(services, body)
    if "ci_report" in uses:
        follow_outside_checks(services, body)
    return Event.read(body) if "job" in uses else None


def _uses(services: Services, name: str, body: bytes) -> set[Use]:
    """What may need the delivery: a new job, a standing order to check sooner, or a CI report to refresh."""
    can_hurry = name in HURRYING and bool(services.watched_repositories)
    is_of_interest = name in intake.RELEVANT_NAMES or name in RESULT_EVENTS or can_hurry
    looks_like_json = body.startswith(b'{"') and body.endswith(b"}")
    if looks_like_json and not is_of_interest:  # any other body is parsed, so that it is refused as malformed
        return set()

    envelope = Envelope.read(body)
    repository_id = envelope.repository.id if envelope.repository else 0
    uses: set[Use] = set()
    if intake.may_give_a_job(services, name, envelope):
        uses.add("job")
    if can_hurry and envelope.action in HURRYING[name] and repository_id in services.watched_repositories:
        uses.add("order")
    if name in RESULT_EVENTS and any(services.listeners.hear(repository_id, event) for event in PROGRESS_EVENTS):
        uses.add("ci_report")
    return uses
