"""python -m benchmarks [PART...]: prints the tables of docs/figures.md."""

import logging
import signal
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

import click
import structlog

from benchmarks import chart
from benchmarks.cost import measure as cost
from benchmarks.cost import specialists
from benchmarks.speed import measures as speed
from benchmarks.speed.measures import Row
from benchmarks.wide import measures as wide


def _specialists() -> list[Row]:
    return [
        (f"Specialists: {count}", "Countersign", seconds * 1000, "ms")
        for count, seconds in specialists.measure().items()
    ]


PARTS: dict[str, Callable[[], list[Row] | str]] = {
    "ignored": speed.ignored,
    "stored": speed.stored,
    "commands": speed.commands,
    "latency": speed.latency,
    "start": speed.start_up,
    "specialists": _specialists,
    "cost": lambda: cost.report(cost.measure()),
    "everyday": wide.everyday,
    "large": wide.large,
    "soak": wide.soak,
}


def table(rows: Sequence[Row]) -> str:
    """A line for each thing measured, and a column for each contender and unit."""
    columns = list(dict.fromkeys((who, unit) for _, who, _, unit in rows))
    cells = {(what, who, unit): f"{value:,.{2 if unit == speed.RATIO else 0}f}" for what, who, value, unit in rows}
    lines = [["", *(f"{who}, {unit}" for who, unit in columns)], ["---", *["--:"] * len(columns)]]
    for what in dict.fromkeys(row[0] for row in rows):
        lines.append([what, *(cells.get((what, *column), "") for column in columns)])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)))
@click.option("--chart", "chart_path", type=Path, help="Also draw the rates, as SVG.")
def main(parts: Sequence[str], chart_path: Path | None) -> None:
    """Needs Linux, two idle cores, Node 22 and redis-server. Without PARTS: all but the 20-minute soak."""
    structlog.configure(wrapper_class=structlog.make_filtering_bound_logger(logging.WARNING))
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # so that the servers are stopped
    rates: list[Row] = []
    for name in parts or [name for name in PARTS if name != "soak"]:
        found = PARTS[name]()
        print(f"## {name}\n\n{found if isinstance(found, str) else table(found)}\n", flush=True)
        if name in ("ignored", "stored", "commands") and not isinstance(found, str):
            rates += [row for row in found if row[3] == "/s"]
    if chart_path:
        chart_path.write_text(chart.bars(rates))


if __name__ == "__main__":
    main()
