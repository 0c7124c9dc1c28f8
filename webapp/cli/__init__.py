"""The command line. Each command imports what it needs when it runs, so that `--help` is quick."""

import io
import sys
from typing import Any

import click

from core.errors import Problem, RetryLater, Unavailable
from webapp.cli import asking, inspecting, moving, operating, running


class _Group(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly on it
        except (Problem, Unavailable, RetryLater, OSError) as error:
            from core.text.invisible import reveal

            raise click.ClickException(reveal(str(error))) from None


@click.group(
    cls=_Group,
    commands=[
        running.demo,
        running.serve,
        running.worker,
        asking.ask,
        *inspecting.COMMANDS,
        *operating.COMMANDS,
        moving.address,
    ],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="countersign-app")
def main() -> None:
    """Countersign: a GitHub App that does what maintainers ask, and waits for approval before anything risky."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a receipt must not be lost to an encoding with no emoji
