"""Times as GitHub writes them."""

from datetime import UTC, datetime


def timestamp(seconds: float) -> str:
    """Such strings sort in order of time."""
    return datetime.fromtimestamp(max(seconds, 0), UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def seconds_of(stamp: str) -> float:
    return datetime.fromisoformat(stamp).timestamp()
