"""Rates as an SVG bar chart. Each measure has a scale of its own."""

from collections.abc import Sequence
from html import escape
from itertools import groupby

from benchmarks.speed.measures import Row

WIDTH, LEFT, LONGEST, LINE = 640, 140, 410, 22


def bars(rows: Sequence[Row]) -> str:
    parts, y = [], 8
    for what, grouped in groupby(rows, lambda row: row[0]):
        group = list(grouped)
        most = max(value for _, _, value, _ in group)
        y += LINE
        parts.append(f'<text x="14" y="{y}" font-weight="bold">{escape(what)}</text>')
        for _, who, value, unit in group:
            y += LINE
            length, colour = round(LONGEST * value / most), "#1a7f45" if who == "Countersign" else "#9aa4ad"
            parts += [
                f'<text x="{LEFT - 8}" y="{y}" text-anchor="end">{escape(who)}</text>',
                f'<rect x="{LEFT}" y="{y - 13}" width="{length}" height="17" rx="2" fill="{colour}"/>',
                f'<text x="{LEFT + length + 6}" y="{y}">{value:,.0f}{unit}</text>',
            ]
        y += 10
    frame = f'viewBox="0 0 {WIDTH} {y + 8}" width="{WIDTH}" font-family="sans-serif" font-size="13" fill="#1f2328"'
    background = '<rect width="100%" height="100%" rx="6" fill="#fff"/>'
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" {frame}>', background, *parts, "</svg>\n"])
