"""Globs as JavaScript's minimatch reads them, with dotfiles matching. `.github/labeler.yml` is written in these.

Unlike in `patterns.py`, `*` stops at a slash, and groups may negate or repeat. Those can take exponential time, so
wcmatch only translates a glob, and the `regex` library runs it with a time limit.
"""

import re
import time
from dataclasses import dataclass

import bracex
import regex
from wcmatch import glob

from core.text.expressions import SECONDS, BadExpression
from core.text.patterns import MOST_ALTERNATIVES

LONGEST = 1000  # characters
MOST_NEGATIONS = 4  # groups such as `!(a)` in one glob. Each repeats all that follows it.

_FLAGS = glob.GLOBSTAR | glob.DOTGLOB | glob.EXTGLOB | glob.FORCEUNIX
_PLAIN_START = re.compile(r"[^\\*?\[(!+@/]*(?:/[^\\*?\[(!+@/]+)*")


@dataclass(frozen=True)
class Glob:
    alternatives: list[tuple[str, regex.Pattern[str]]]  # each with the plain text that it starts with
    is_negated: bool

    def select(self, paths: set[str], deadline: float) -> set[str]:
        """The paths that fit. Raises TimeoutError once this thread's processor time is past the deadline."""
        fitting = set()
        for start, expression in self.alternatives:
            for path in paths:
                if not path.startswith(start):
                    continue
                if time.thread_time() > deadline:
                    raise TimeoutError
                if expression.match(path, timeout=SECONDS):
                    fitting.add(path)
        return paths - fitting if self.is_negated else fitting


def compile_glob(text: str) -> Glob:
    if len(text) > LONGEST:
        raise BadExpression(f"it is longer than {LONGEST:,} characters")
    if text.startswith("#"):  # a comment
        return Glob([], is_negated=False)
    positive = text.lstrip("!")
    if positive.count("!(") > MOST_NEGATIONS:
        raise BadExpression(f"it has more than {MOST_NEGATIONS} groups that negate")
    try:
        choices = bracex.expand(positive, keep_escapes=True, limit=MOST_ALTERNATIVES)
        alternatives = [each for choice in choices for each in _translated(choice)]
    except bracex.ExpansionLimitException:
        raise BadExpression(f"it stands for more than {MOST_ALTERNATIVES} alternatives") from None
    except (regex.error, RecursionError):
        raise BadExpression("it cannot be compiled") from None
    return Glob(alternatives, is_negated=(len(text) - len(positive)) % 2 == 1)


def _translated(choice: str) -> list[tuple[str, regex.Pattern[str]]]:
    if choice.endswith("/"):  # it fits only a folder
        return []
    plain = _PLAIN_START.match(choice)
    start = plain[0] if plain else ""
    expressions, _ = glob.translate(choice, flags=_FLAGS)
    return [(start, regex.compile(each, cache_pattern=False)) for each in expressions]
