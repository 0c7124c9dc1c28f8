"""What the project aims for, and whether a run's rows reach it."""

from collections.abc import Iterator, Sequence

from benchmarks.rows import BULLMQ, IN_ALL, IN_SERIES, OURS, PROBOT, RATIO, Row
from benchmarks.speed import rates, round_trips

AT_LEAST = {
    (rates.UNHANDLED, PROBOT, RATIO): 2,
    (rates.NO_MENTION, PROBOT, RATIO): 2,
    (rates.STORED, BULLMQ, RATIO): 1,
    (rates.COMPLETED, BULLMQ, RATIO): 1,
}
AT_MOST = {
    (f"{round_trips.LABEL}, cold", OURS, IN_SERIES): 3,
    (f"{round_trips.PROPOSAL}, cold", OURS, IN_SERIES): 5,
    **{
        (what, OURS, IN_SERIES): 3 for what, request in round_trips.FIRST_REQUESTS.items() if not request.by_an_outsider
    },
    (f"{round_trips.STRANGER}, cold", OURS, IN_ALL): 4,
    (f"{round_trips.STRANGER}, warm", OURS, IN_ALL): 1,
}


def verdicts(rows: Sequence[Row]) -> Iterator[str]:
    for row in rows:
        key = (row.what, row.who, row.unit)
        if key in AT_LEAST:
            goal = f"at least {AT_LEAST[key]}"
            is_met = row.value >= AT_LEAST[key]
        elif key in AT_MOST:
            goal = f"at most {AT_MOST[key]}"
            is_met = row.value <= AT_MOST[key]
        else:
            continue
        verdict = "met" if is_met else "**missed**"
        yield f"- {row.what} ({row.who}, {row.unit}): {row.figure}. The goal is {goal}: {verdict}."
