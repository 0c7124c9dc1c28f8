"""python -m benchmarks.chaos embedded|redis|rabbitmq. It prints its figures, and exits 1 if the promise was broken."""

import json
import sys
import tempfile
from pathlib import Path

import click

from benchmarks.chaos.run import chaos


@click.command()
@click.argument("shape", type=click.Choice(["embedded", "redis", "rabbitmq"]))
@click.option("--requests", default=2000)
@click.option("--kills", default=50)
@click.option("--seed", default=1)
@click.option("--blind", is_flag=True, help="Break the read-back, to see the run fail.")
def main(shape: str, requests: int, kills: int, seed: int, blind: bool) -> None:
    folder = Path(tempfile.mkdtemp(prefix="chaos-"))
    click.echo(f"The processes' logs are in {folder}", err=True)
    faults, figures = chaos(shape, folder, requests, kills, seed, blind)
    click.echo(json.dumps({**figures, **{name: len(found) for name, found in faults.items()}}, indent=2))
    for name, found in faults.items():
        for request in found[:10]:
            click.echo(f"{name}: {request}", err=True)
    sys.exit(any(faults.values()))


main()
