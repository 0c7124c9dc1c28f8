"""Regular expressions from a repository's files. Unlike `re`, the `regex` library can give up on one that is slow."""

import re
from functools import lru_cache
from math import prod

import regex

LONGEST = 500  # characters
# For one search. `regex` counts the whole process's time, so searches keep the GIL, with `concurrent=False`.
SECONDS = 0.5
_MOST_REPEATS = 10_000  # `regex` writes out counted repeats such as `a{100}`, so nested ones could fill the memory
_COUNT = re.compile(r"\{\s*(\d+)")
_ESCAPED = re.compile(r"\\.", re.DOTALL)
# Under the flag `x`, spaces can hide a count's size. A group that calls itself can take a gigabyte within the time.
_FREE_SPACING_OR_RECURSION = re.compile(r"\(\?(?:[\w-]*x|R|[-+]?\d|&|P[>&])")


class BadExpression(ValueError):
    """Says what is wrong, in words that can follow a colon."""


@lru_cache(maxsize=256)
def compiled(expression: str, any_case: bool = False) -> regex.Pattern[str]:
    if len(expression) > LONGEST:
        raise BadExpression(f"it is longer than {LONGEST} characters")
    if prod(max(1, int(count)) for count in _COUNT.findall(expression)) > _MOST_REPEATS:
        raise BadExpression(f"its counts multiply to more than {_MOST_REPEATS:,}")
    if _FREE_SPACING_OR_RECURSION.search(_ESCAPED.sub(".", expression)):
        raise BadExpression("it uses recursion or the flag x")
    try:
        return regex.compile(expression, regex.IGNORECASE if any_case else 0, cache_pattern=False)
    except regex.error as error:
        raise BadExpression(str(error)) from None
    except (RecursionError, OverflowError, ValueError, KeyError):
        raise BadExpression("it cannot be compiled") from None


def occurs_in(expression: str, text: str, any_case: bool = False) -> bool:
    """Raises TimeoutError."""
    return compiled(expression, any_case).search(text, timeout=SECONDS, concurrent=False) is not None
