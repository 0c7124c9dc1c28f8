"""The overview's figures, each with a bar for every day."""

from collections.abc import Callable, Sequence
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
    return [
        _summed("Runs", "requests and automations", [day.runs for day in days]),
        _approved_automatically(days),
        _summed("Sent for approval", "writes that asked a person", [day.asked for day in days]),
        _summed("Rejected", "writes that a person turned down", [day.rejected for day in days]),
        _latency(days),
        _summed("Spend", "on models, estimated", [day.dollars for day in days], display.money),
    ]


def _summed(title: str, note: str, values: Sequence[float], show: Callable[[float], str] = "{:,}".format) -> Plot:
    return Plot(title, note, sum(values), list(values), show)


def _approved_automatically(days: list[Day]) -> Plot:
    shares = [_automatic_share([day]) for day in days]
    return Plot("Approved automatically", "of the writes not refused", _automatic_share(days), shares, "{:.0%}".format)


def _automatic_share(days: list[Day]) -> float | None:
    automatic = sum(day.automatic for day in days)
    total = automatic + sum(day.asked for day in days)
    return automatic / total if total else None


def _latency(days: list[Day]) -> Plot:
    latencies = [day.latency for day in days]
    latest = next((latency for latency in reversed(latencies) if latency is not None), None)
    return Plot("Latency", "the latest day's median", latest, latencies, display.duration)
