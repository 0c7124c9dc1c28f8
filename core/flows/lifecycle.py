"""What happens to unfinished work, and to copied text, when an installation or a repository goes away."""

from contextlib import suppress

from core.github.payloads import Event
from core.github.refusals import Refusal
from core.services import Services
from core.store import jobs, orders, removals, retention, run_state, runs
from core.store.database import Tx
from core.store.jobs import Job

# The events that cancel unfinished runs, and the reason that the audit trail gives.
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
# After these, the text that the app copied from there is deleted too.
_REMOVALS = {("installation", "deleted"), ("installation_repositories", "removed"), ("repository", "deleted")}


def follow_installation(services: Services, job: Job) -> None:
    """Drop the installation's tokens, and cancel runs that lost their access. Nothing can be posted there now."""
    event = Event.read(job.payload)
    if event.action == "new_permissions_accepted":
        with suppress(Refusal):  # it may be uninstalled by now
            services.app.tokens.read_permissions(job.installation)
    services.app.forget(job.installation)
    reason = _ENDINGS.get((event.name, event.action))
    if reason is None:
        return
    if event.repository:
        repository_ids = [event.repository.id]
    else:
        repository_ids = [repository.id for repository in event.repositories_removed]
    if not repository_ids and event.name != "installation":  # from here on, none stands for all
        return

    def cancel(tx: Tx) -> None:
        jobs.hold(tx, job)
        for run_id in runs.unfinished(tx, job.installation, repository_ids):
            if run_id < job.id:  # a run has the id of its first job, so this one began before the event
                run_state.cancel(tx, run_id, job.id, None, f"Cancelled, since {reason}.")

    services.database.write(cancel)
    if (event.name, event.action) in _REMOVALS:
        scopes = [retention.Scope(job.installation, repository_id) for repository_id in repository_ids]
        for scope in scopes or [retention.Scope(job.installation)]:
            _delete_copies(services, scope)


def drop_orders_outside(tx: Tx, job: Job, kept: set[int]) -> None:
    """For the daily survey, in case the news of a removal was never delivered. `kept` are repositories."""
    reason = "Cancelled, since the App was removed from the repository."
    for repository_id, run_ids in orders.repositories_of(tx, job.installation).items():
        if repository_id not in kept:
            for run_id in set(run_ids):
                run_state.cancel(tx, run_id, job.id, None, reason)
            orders.delete_in(tx, job.installation, repository_id)


def _delete_copies(services: Services, scope: retention.Scope) -> None:
    """What a job is still using is left to the usual pruning. The survey that follows deletes what was learned."""
    services.database.write(orders.delete_in, scope.installation, scope.repository_id)
    services.database.write(removals.announce, scope)
    services.snapshots.remove(scope.installation, scope.repository_id)
    while services.database.write(retention.prune_runs_in, scope):
        pass
    services.database.write(retention.empty_payloads_in, scope)
