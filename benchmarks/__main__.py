"""python -m benchmarks [PART...]: prints the tables of docs/figures.md."""

import logging
import signal
import sys
import time
import traceback
from collections.abc import Callable, Sequence
from pathlib import Path

import click
import structlog

from benchmarks import chart, goals
from benchmarks.cost import measure as cost
from benchmarks.cost import specialists
from benchmarks.rows import Row, table
from benchmarks.speed import rates, round_trips, start
from benchmarks.wide import measures as wide
from benchmarks.wide.soak import soak

# Each is told whether to be quick, and gives its rows or a finished report.
PARTS: dict[str, Callable[[bool], list[Row] | str]] = {
    "round-trips": round_trips.measure,
    "ignored": rates.ignored,
    "stored": rates.stored,
    "commands": rates.commands,
    "latency": round_trips.own_time,
    "start": start.measure,
    "specialists": specialists.measure,
    "cost": cost.compare,
    "everyday": wide.everyday,
    "large": wide.large,
    "soak": soak,
}


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)))
@click.option("--chart", "chart_path", type=Path, help="Also draw the cold round trips and the rates, as SVG.")
@click.option("--quick", is_flag=True, help="Only see that the parts work, with few rounds and small inputs.")
def main(parts: Sequence[str], chart_path: Path | None, quick: bool) -> None:
    """Needs Linux, two idle cores, Node 22 and redis-server. Without PARTS: all but the 20-minute soak."""
    structlog.configure(wrapper_class=structlog.make_filtering_bound_logger(logging.WARNING))
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # so that the servers are stopped
    if quick:
        click.echo("A quick run: its figures are not fit to publish.\n")

    rows: list[Row] = []
    failed = []
    for name in parts or [name for name in PARTS if name != "soak"]:
        try:
            rows += _run(name, quick)
        except Exception:
            traceback.print_exc()
            failed.append(name)
    if failed:
        raise click.ClickException(f"These parts failed, so no chart was drawn: {', '.join(failed)}")
    if chart_path:
        chart_path.write_text(chart.bars(rows))


def _run(name: str, quick: bool) -> list[Row]:
    click.echo(f"## {name}\n")
    began = time.monotonic()
    found = PARTS[name](quick)
    rows = [] if isinstance(found, str) else found
    paragraphs = [
        found if isinstance(found, str) else table(rows),
        "" if quick else "\n".join(goals.verdicts(rows)),
        f"This part took {time.monotonic() - began:.0f} s.",
    ]
    for paragraph in filter(None, paragraphs):
        click.echo(f"{paragraph}\n")
    return rows


if __name__ == "__main__":
    main()
