"""The command line. Each command imports what it needs when it runs, so that `--help` is quick."""

from typing import Any

import click

from core.errors import Problem
from webapp.cli import operating, running


class _Group(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except Problem as problem:
            raise click.ClickException(str(problem)) from None


@click.group(cls=_Group, commands=[running.serve, running.worker, *operating.COMMANDS])
@click.version_option(package_name="countersign-app")
def main() -> None:
    """Countersign: a GitHub App that does what maintainers ask, and waits for approval before anything risky."""
