"""The overview's figures, each with a bar for every day."""

from collections.abc import Callable
from dataclasses import dataclass

from core.store.reports import Day
from webapp.dashboard import display


@dataclass(frozen=True)
class Plot:
    title: str
    note: str
    headline: float | None
    values: list[float | None]
    show: Callable[[float], str]

    @property
    def top(self) -> float:
        return max(filter(None, self.values), default=0)


def of(days: list[Day]) -> list[Plot]:
    def summed(title: str, note: str, name: str, show: Callable[[float], str] = "{:,}".format) -> Plot:
        values = [getattr(day, name) for day in days]
        return Plot(title, note, sum(values), values, show)

    def share(*some: Day) -> float | None:
        automatic, asked = sum(day.automatic for day in some), sum(day.asked for day in some)
        return automatic / (automatic + asked) if automatic + asked else None

    latencies = [day.latency for day in days]
    last = next((value for value in reversed(latencies) if value is not None), None)
    unasked = "of the writes not refused"
    return [
        summed("Runs", "requests and automations", "runs"),
        Plot("Approved automatically", unasked, share(*days), [share(day) for day in days], "{:.0%}".format),
        summed("Sent for approval", "writes that asked a person", "asked"),
        summed("Rejected", "writes that a person turned down", "rejected"),
        Plot("Latency", "the latest day's median", last, latencies, display.duration),
        summed("Spend", "on models, estimated", "dollars", display.money),
    ]
