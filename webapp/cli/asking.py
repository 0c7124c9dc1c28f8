"""`countersign ask`: one request, with a personal token and no server."""

import os
import re
import signal
import sys

import click

from webapp.cli import arguments

_REPOSITORY = re.compile(
    r"""
    (?:https?://[^/]+/)?        # it may be given as its address
    (
        [\w-]+/                 # the owner
        (?!\.+(?:\.git)?/?$)    # a name of dots alone would be a path
        [\w.-]+?                # the name
    )
    (?:\.git)?/?
    """,
    re.ASCII | re.VERBOSE,
)


def _repository(_: click.Context, __: click.Parameter, given: str) -> str:
    found = _REPOSITORY.fullmatch(given.strip())
    if not found:
        raise click.BadParameter("Write it as OWNER/NAME.")
    return found[1]


def _number(given: str) -> int:
    if not re.fullmatch(r"#?[1-9][0-9]{0,9}", given.strip()):
        raise ValueError("Write it as 12 or '#12'.")
    return int(given.strip().removeprefix("#"))


@click.command()
@arguments.request
@click.option("--repo", required=True, metavar="OWNER/NAME", callback=_repository, help="The repository.")
@click.option("--number", type=_number, metavar="N", help='The issue or pull request that "this" means.')
@click.option("--dry-run", is_flag=True, help="Say what would happen, and change nothing.")
def ask(text: str, repo: str, number: int | None, dry_run: bool) -> None:
    """Make one request with GITHUB_TOKEN, and approve at a prompt.

    Exits with 0 if all was done, 1 if something failed, 3 if a write was not approved, and 130 if interrupted.
    """
    import logging

    from core import logs
    from core.settings import load_settings
    from tasks import terminal
    from webapp.cli.conversation import Conversation, Status

    settings = load_settings()
    logs.configure(settings.secrets(), logging.ERROR)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with terminal.session(settings, text, repo, number, dry_run) as session:
            status = Conversation(session).run()
    except KeyboardInterrupt:
        status = Status.INTERRUPTED
    if status == Status.INTERRUPTED:
        sys.stdout.flush()
        os._exit(status)  # a thread may still be waiting for a model
    sys.exit(status)
