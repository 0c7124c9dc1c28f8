"""The cold label's time and the rates, as an SVG bar chart. Each measure has a scale of its own."""

from collections.abc import Sequence
from html import escape

from benchmarks.rows import OURS, RATE, Row
from benchmarks.speed.round_trips import LABEL

WIDTH = 640
BARS_START = 140
LONGEST_BAR = 410
LINE_HEIGHT = 22
GREEN = "#1a7f45"
GREY = "#9aa4ad"


def bars(rows: Sequence[Row]) -> str:
    shapes = []
    y = 8
    for title, group in _groups(rows).items():
        y += LINE_HEIGHT
        shapes.append(f'<text x="14" y="{y}" font-weight="bold">{escape(title)}</text>')
        most = max(row.value for row in group)
        for row in group:
            y += LINE_HEIGHT
            shapes += _bar(row, round(LONGEST_BAR * row.value / most), y)
        y += 10
    frame = f'viewBox="0 0 {WIDTH} {y + 8}" width="{WIDTH}" font-family="sans-serif" font-size="13" fill="#1f2328"'
    background = '<rect width="100%" height="100%" rx="6" fill="#fff"/>'
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" {frame}>', background, *shapes, "</svg>\n"])


def _groups(rows: Sequence[Row]) -> dict[str, list[Row]]:
    """The rows that are drawn, by their title."""
    groups: dict[str, list[Row]] = {}
    for row in rows:
        if row.unit == RATE:
            groups.setdefault(f"{row.what} (more is better)", []).append(row)
        elif row.what == f"{LABEL}, cold" and row.unit == "ms":
            groups.setdefault(f"{row.what} (less is better)", []).append(row)
    return groups


def _bar(row: Row, length: int, y: int) -> list[str]:
    colour = GREEN if row.who == OURS else GREY
    figure = f"{row.figure}{RATE}" if row.unit == RATE else f"{row.figure} {row.unit}"
    return [
        f'<text x="{BARS_START - 8}" y="{y}" text-anchor="end">{escape(row.who)}</text>',
        f'<rect x="{BARS_START}" y="{y - 13}" width="{length}" height="17" rx="2" fill="{colour}"/>',
        f'<text x="{BARS_START + length + 6}" y="{y}">{figure}</text>',
    ]
