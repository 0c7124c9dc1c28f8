"""What a part finds, and how it is printed."""

from collections.abc import Sequence
from typing import NamedTuple

OURS = "Countersign"
PROBOT = "Probot"
BULLMQ = "Probot + BullMQ"

RATE = "/s"
RATIO = "our rate to its"
IN_SERIES = "calls in series"
IN_ALL = "calls in all"


class Row(NamedTuple):
    what: str
    who: str
    value: float
    unit: str

    @property
    def figure(self) -> str:
        decimals = 2 if self.unit == RATIO else 0
        return f"{self.value:,.{decimals}f}"


def table(rows: Sequence[Row]) -> str:
    """A line for each thing measured, and a column for each contender and unit."""
    columns = list(dict.fromkeys((row.who, row.unit) for row in rows))
    figures = {(row.what, row.who, row.unit): row.figure for row in rows}
    lines = [
        ["", *(f"{who}, {unit}" for who, unit in columns)],
        ["---", *("--:" for _ in columns)],
    ]
    for what in dict.fromkeys(row.what for row in rows):
        cells = [figures.get((what, who, unit), "") for who, unit in columns]
        lines.append([what, *cells])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def require(condition: object, otherwise: str) -> None:
    """A figure counts only if what was timed did happen."""
    if not condition:
        raise RuntimeError(otherwise)
