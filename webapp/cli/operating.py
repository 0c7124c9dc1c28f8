"""Commands for the operator."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from core.store.database import Database
    from core.store.reports import Filter

NUMBER = click.IntRange(1, 2**63 - 2)
STATES = click.Choice(
    ["running", "waiting", "standing", "done", "rejected", "expired", "failed", "cancelled"], case_sensitive=False
)
_EXPORTED_AT_ONCE = 500


def _database() -> "Database":
    """Needs neither GitHub nor the App's credentials."""
    from core.settings import bad_setting, load_settings
    from core.store.connect import open_database

    settings = load_settings()
    if settings.database_url is None and not (settings.countersign_home / "countersign.db").exists():
        fix = "Run this as the server's user, with the server's `COUNTERSIGN_HOME` or `DATABASE_URL`."
        raise bad_setting("COUNTERSIGN_HOME", f"is `{settings.countersign_home}`, which holds no database", fix)
    return open_database(settings)


def _filters(command: Callable[..., None]) -> Callable[..., None]:
    command = click.option("--state", type=STATES)(command)
    command = click.option("--person", metavar="LOGIN", help="Who asked.")(command)
    return click.option("--repo", metavar="OWNER/NAME")(command)


def _chosen(database: "Database", repo: str | None, person: str | None, state: str | None) -> "Filter":
    from core.store import reports

    repository_ids = database.read(reports.repositories_named, repo) if repo else None
    return reports.Filter(repository_ids, person or "", state or "")


@click.group(invoke_without_command=True)
@_filters
@click.option("--limit", "-n", type=click.IntRange(1, 10_000), default=20, show_default=True)
@click.pass_context
def runs(context: click.Context, /, limit: int, **filters: Any) -> None:
    """List the latest runs, and jobs that failed."""
    if context.invoked_subcommand:
        if any(filters.values()):
            raise click.UsageError("Filters go after the subcommand, as in `runs export --repo OWNER/NAME`.")
        return
    from webapp.dashboard import terminal

    database = _database()
    click.echo(database.read(terminal.listing, _chosen(database, **filters), limit))


@runs.command()
@click.argument("run", type=NUMBER)
@click.option("--json", "as_json", is_flag=True, help="As `runs export` gives it.")
def show(run: int, as_json: bool) -> None:
    """Tell one run's story."""
    from webapp.dashboard import terminal

    render = terminal.run_as_json if as_json else terminal.run_as_text
    click.echo(_database().read(render, run))


@runs.command()
@_filters
def export(**filters: Any) -> None:
    """Print every run's story as JSON Lines, newest first."""
    from core.store import reports
    from webapp.dashboard import terminal

    database = _database()
    chosen = _chosen(database, **filters)
    before = None
    while batch := database.read(reports.latest, chosen, _EXPORTED_AT_ONCE, before):
        for run in batch:
            click.echo(database.read(terminal.run_as_json, run.id))
        before = batch[-1].id


@runs.command()
@click.argument("job", type=NUMBER)
def retry(job: int) -> None:
    """Take up a failed job where it stopped."""
    from core.flows import give_up

    requeued = give_up.retry(_database(), job)
    if not requeued:
        raise click.ClickException(f"There is no failed job {job}. `countersign runs` lists those that failed.")
    click.echo(f"Job {job} is back in the queue.")


@runs.command()
@click.option("--repo", required=True, metavar="OWNER/NAME")
def forget(repo: str) -> None:
    """Delete a repository's audit trail, and all text copied from it.

    This cannot be undone. `runs export` makes a copy first.
    """
    from core.store import removals, retention

    database = _database()
    scopes = database.read(retention.scopes_named, repo)
    if not scopes:
        raise click.ClickException(f"Nothing is kept of a repository called `{repo}`. Give its latest OWNER/NAME.")
    for scope in scopes:
        database.write(retention.forget_copies, scope)
        database.write(removals.announce, scope)  # each node then deletes its snapshots
    forgotten = 0
    left = 0
    for repository_id in {scope.repository_id for scope in scopes if scope.repository_id}:
        while True:
            count = database.write(retention.forget_runs, repository_id)
            if not count:
                break
            forgotten += count
        left += database.read(retention.runs_left, repository_id)
    click.echo(f"Runs forgotten: {forgotten}.")
    if left:
        raise click.ClickException(
            f"Runs kept, since they are unfinished: {left}. Cancel them or let them end, then run this again."
        )


@click.command()
@click.option("--live", metavar="OWNER/NAME#N", help="Then walk through one real approval on this open issue.")
def doctor(live: str | None) -> None:
    """Check the whole set-up, and say how to mend what is wrong."""
    from core.settings import load_settings
    from webapp.doctor import checks, live_approval

    target = live_approval.target(live) if live is not None else None
    examination = checks.Examination(load_settings())
    healthy = checks.report(examination.findings())
    if healthy and target:
        owner, name, number = target
        healthy = checks.report(live_approval.walk_through(examination, owner, name, number))
    if not healthy:
        sys.exit(1)


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
def backup(file: Path) -> None:
    """Copy the embedded database to a new file. The server can keep running."""
    from webapp import backups

    backups.save(_database(), file)
    click.echo(f"Saved to {file}. It holds the audit trail, and none of the App's credentials.")


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path), required=False)
def restore(file: Path | None) -> None:
    """Put a backup in place, and hold back its unfinished work.

    With PostgreSQL, run pg_restore first, and then this without a file.
    """
    from core.settings import load_settings
    from webapp import backups

    click.echo(backups.restore(load_settings(), file))


COMMANDS: list[click.Command] = [runs, doctor, backup, restore]
