"""Finding a milestone, an issue type or a job by the name that a person typed."""

import re
from collections.abc import Callable, Sequence
from difflib import get_close_matches

from core.errors import Problem
from core.text.outbound import code

MOST_NAMED = 8  # in a refusal


def _loosely(title: str) -> str:
    """Without case, repeated spaces, or the `v` before a version."""
    return re.sub(r"^v(?=\d)", "", " ".join(title.casefold().split()))


def same_titles(given: str, titles: Sequence[str]) -> list[str]:
    """Those that fit best: as typed, else in any case, else loosely."""
    spellings: list[Callable[[str], str]] = [str, str.casefold, _loosely]
    for spelt in spellings:
        if found := [title for title in titles if spelt(title) == spelt(given)]:
            return found
    return []


def not_found(kind: str, given: str, titles: Sequence[str]) -> Problem:
    """The refusal, which offers the nearest titles, or else the first few."""
    cause = f"There is no {kind} {code(given[:100])}."
    if not titles:
        return Problem("NOT_FOUND", cause, f"Create the {kind} on GitHub first.")
    by_spelling = {_loosely(title): title for title in titles}
    if nearest := get_close_matches(_loosely(given[:100]), by_spelling, n=3):
        return Problem("NOT_FOUND", cause, f"Did you mean {' or '.join(code(by_spelling[each]) for each in nearest)}?")
    more = f" and {len(titles) - MOST_NAMED} more" if len(titles) > MOST_NAMED else ""
    return Problem("NOT_FOUND", cause, f"Choose from {', '.join(map(code, titles[:MOST_NAMED]))}{more}.")
