"""What happens to unfinished work when an installation or a repository goes away."""

from contextlib import suppress

from core.github.refusals import Refusal
from core.inbox.events import Event
from core.services import Services
from core.store import approvals, jobs, runs
from core.store.database import Tx
from core.store.jobs import Job

_ENDINGS = {
    ("installation", "deleted"): "the App was uninstalled",
    ("installation", "suspend"): "the App was suspended",
    ("installation_repositories", "removed"): "the App was removed from the repository",
    ("repository", "archived"): "the repository was archived",
    ("repository", "deleted"): "the repository was deleted",
    ("repository", "transferred"): "the repository was transferred",
    # What a run has read while it was private must not reach a public thread.
    ("repository", "publicized"): "the repository was made public",
}


def on_lifecycle(services: Services, job: Job) -> None:
    """Nothing is posted: the app may no longer write there. The audit trail gives the reason."""
    event = Event.read(job.payload)
    if event.action == "new_permissions_accepted":
        with suppress(Refusal):  # it may be uninstalled by now
            services.app.tokens.read_permissions(job.installation)
    services.app.forget(job.installation)
    reason = _ENDINGS.get((event.name, event.action))
    repositories = [event.repository.id] if event.repository else [each.id for each in event.repositories_removed]
    if reason is None or not (repositories or event.name == "installation"):
        return

    def cancel(tx: Tx) -> None:
        jobs.hold(tx, job)
        for run_id in runs.unfinished(tx, job.installation, repositories):
            if run_id < job.id:
                approvals.cancel_run(tx, run_id, job.id, None, f"Cancelled, since {reason}.")

    services.database.write(cancel)
