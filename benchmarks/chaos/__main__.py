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
@click.option("--blind", is_flag=True, help="Hide comments from the read-back, to see the run fail.")
@click.option("--quick", is_flag=True, help="Only see that it works, with 100 requests and 2 kills.")
def main(shape: str, requests: int, kills: int, seed: int, blind: bool, quick: bool) -> None:
    if quick:
        requests = 100
        kills = 2
    folder = Path(tempfile.mkdtemp(prefix="chaos-"))
    click.echo(f"The processes' logs are in {folder}", err=True)
    faults, figures = chaos(shape, folder, requests, kills, seed, blind)
    click.echo(json.dumps({**figures, **{name: len(found) for name, found in faults.items()}}, indent=2))
    for name, found in faults.items():
        for request in found[:10]:
            click.echo(f"{name}: {request}", err=True)
    sys.exit(any(faults.values()))


if __name__ == "__main__":
    main()
