"""Lists of wildcard patterns for paths and branches.

`*` spans folders, `**/` is any number of folders or none, and `{a,b}` is either. A pattern that starts with `!` takes
back what earlier ones selected. A list of only such patterns starts from everything.
"""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache

import bracex
from wcmatch import fnmatch

MOST_ALTERNATIVES = 256  # that one pattern may stand for

# Without extended patterns such as `+(a|b)`, wcmatch never goes back to an earlier `*`, so no pattern takes long.
_FLAGS = fnmatch.DOTMATCH | fnmatch.FORCEUNIX
# An innermost `@(a|b)` or `?(a|b)`. Braces can say the same.
_CHOICE = re.compile(r"(?<!\\)([@?])\(([^()]*)\)")
_NEGATION_OR_REPEAT = re.compile(r"(?<![\\+])[!*+]\(.*\)")
# From a brace to the next that closes one, if a comma stands between them.
_BRACES = re.compile(r"(?<!\\)\{[^}]*,[^}]*\}|(?<=\}), +")
_SPACES_AROUND_A_CHOICE = re.compile(r"(?<=[{,]) +| +(?=[,}])")


def selects_path(patterns: Sequence[str], path: str) -> bool:
    """A folder's name means all that is in it."""
    return _selects(patterns, lambda pattern: _path_matcher(pattern)(path))


def selects_branch(patterns: Sequence[str], branch: str) -> bool:
    return _selects(patterns, lambda pattern: _branch_matcher(pattern)(branch))


def is_too_wide(pattern: str) -> bool:
    try:
        _alternatives(pattern)
    except (bracex.ExpansionLimitException, RecursionError):
        return True
    return False


def negates_or_repeats(pattern: str) -> bool:
    """Whether it has a group such as `!(a)` or `+(a|b)`. Matching those can take exponential time."""
    return bool(_NEGATION_OR_REPEAT.search(pattern))


def _selects(patterns: Sequence[str], fits: Callable[[str], bool]) -> bool:
    for pattern in reversed(patterns):
        if fits(pattern.removeprefix("!")):
            return not pattern.startswith("!")
    return all(pattern.startswith("!") for pattern in patterns)


def _alternatives(pattern: str) -> list[str]:
    """The patterns without braces and `**/` that this one stands for."""
    while _CHOICE.search(pattern):
        pattern = _CHOICE.sub(_as_braces, pattern)
    pattern = _BRACES.sub(lambda braces: _SPACES_AROUND_A_CHOICE.sub("", braces[0]), pattern)
    return bracex.expand(pattern.replace("**/", "{,*/}"), keep_escapes=True, limit=MOST_ALTERNATIVES)


def _as_braces(group: re.Match[str]) -> str:
    choices = group[2].split("|")
    if group[1] == "?":
        choices.append("")
    return "{" + ",".join(choices) + "}" if len(choices) > 1 else choices[0]


@lru_cache(maxsize=4096)
def _path_matcher(pattern: str) -> Callable[[str], bool]:
    names = [each.removeprefix("./").strip("/") for each in _alternatives(pattern.rstrip("/"))]
    return fnmatch.compile([*names, *(f"{name}/*" for name in names)], flags=_FLAGS).match


@lru_cache(maxsize=4096)
def _branch_matcher(pattern: str) -> Callable[[str], bool]:
    return fnmatch.compile(_alternatives(pattern), flags=_FLAGS).match
