"""Globs as JavaScript's minimatch reads them, with dotfiles matching. `.github/labeler.yml` is written in these.

Unlike in `path_patterns.py`, `*` stops at a slash, and groups may negate or repeat. wcmatch cannot serve: it reads
`!(…)` as Bash does, so that `!(*.test).*` would fit `a.test.js`, and it has no time limit.
"""

import re
import time
from collections.abc import Iterator
from dataclasses import dataclass

import bracex
import regex

from core.text.expressions import SECONDS, BadExpression
from core.text.path_patterns import MOST_ALTERNATIVES

LONGEST = 1000  # characters
_LONGEST_EXPRESSION = 10_000  # each group that negates doubles what follows it

_TOKEN = re.compile(
    r"""\\.                                              # an escaped character
      | \[[!^]?+\]?+(?:\[:[a-z]+:\]|\\.|[^\]])*+\]        # a class
      | [!?+*@]\(                                        # the start of a group
      | .""",
    re.VERBOSE | re.DOTALL,
)
_IN_A_CLASS = re.compile(r"\[:[a-z]+:\]|\\?.", re.DOTALL)
_WILDCARDS = {"*": "[^/]*", "?": "[^/]"}


@dataclass
class _Group:
    sign: str
    choices: list[list["str | _Group"]]  # of tokens and inner groups


def select(text: str, paths: set[str], deadline: float) -> set[str]:
    """The paths that fit the glob. Raises TimeoutError once this thread's processor time is past the deadline."""
    if text.startswith("#"):  # a comment
        return set()
    positive = text.lstrip("!")
    is_negated = (len(text) - len(positive)) % 2 == 1
    try:
        fitting = {path for choice in _alternatives(positive) for path in _fitting(choice, paths, deadline)}
    except (regex.error, RecursionError):
        raise BadExpression("it cannot be compiled") from None
    return paths - fitting if is_negated else fitting


def _alternatives(text: str) -> list[str]:
    """Without those that end in a slash, which fit only a folder."""
    if len(text) > LONGEST:
        raise BadExpression(f"it is longer than {LONGEST:,} characters")
    try:
        choices = bracex.expand(text, keep_escapes=True, limit=MOST_ALTERNATIVES)
    except bracex.ExpansionLimitException:
        raise BadExpression(f"it stands for more than {MOST_ALTERNATIVES} alternatives") from None
    return [choice for choice in choices if not choice.endswith("/")]


def _fitting(choice: str, paths: set[str], deadline: float) -> Iterator[str]:
    needed = _longest_plain_part(choice)
    candidates = [path for path in paths if needed in path]
    if not candidates:
        return
    expression = regex.compile(_translated(choice), regex.DOTALL, cache_pattern=False)
    for path in candidates:
        if time.thread_time() > deadline:
            raise TimeoutError
        if expression.fullmatch(path, timeout=SECONDS, concurrent=False):
            yield path


def _longest_plain_part(choice: str) -> str:
    """Text that every fitting path holds. Looking for it first spares most globs their compilation."""
    before_groups = re.split(r"[\\\[]|[!+@*?]\(", choice)[0]
    return max((part.strip("/") for part in re.split(r"[*?]|//", before_groups)), key=len)


def _translated(choice: str) -> str:
    """A glob without braces, as a regular expression."""
    *folders, name = re.split("/+", choice)
    parts = ["(?:[^/]+/)*" if folder == "**" else _expression(_parsed(folder)) + "/" for folder in folders]
    parts.append(".+" if name == "**" else _expression(_parsed(name)))
    expression = "".join(parts)
    _require_short(expression)
    return expression


def _require_short(expression: str) -> None:
    if len(expression) > _LONGEST_EXPRESSION:
        raise BadExpression("it has too many groups that negate")


def _parsed(name: str) -> list[str | _Group]:
    """The tokens and groups between two slashes."""
    whole = _Group("", [[]])
    unclosed = [whole]
    outer_start = 0
    for found in _TOKEN.finditer(name):
        token = found[0]
        innermost = unclosed[-1]
        if token in ("!(", "?(", "+(", "*(", "@("):
            if innermost is whole:
                outer_start = found.start()
            group = _Group(token[0], [[]])
            innermost.choices[-1].append(group)
            unclosed.append(group)
        elif token == "|" and innermost is not whole:
            innermost.choices.append([])
        elif token == ")" and innermost is not whole:
            unclosed.pop()
        elif not (token == "*" and innermost.choices[-1][-1:] == ["*"]):
            innermost.choices[-1].append(token)
    parts = whole.choices[0]
    if len(unclosed) > 1:  # a group that is never closed is ordinary text
        return [*parts[:-1], *name[outer_start:]]
    return parts


def _expression(parts: list[str | _Group], beyond: str = "") -> str:
    """`beyond` is what follows these parts in their name. A group that negates looks ahead as far as that."""
    expression = ""
    for part in reversed(parts):
        if isinstance(part, str):
            expression = _token_expression(part) + expression
            continue
        rest = expression + beyond
        choices = "|".join(_expression(choice, rest) for choice in part.choices)
        if part.sign == "!":
            expression = rf"(?!(?:{choices}){rest}(?:/|\Z))[^/]*{expression}"
        else:
            expression = f"(?:{choices}){part.sign.removeprefix('@')}{expression}"
        _require_short(expression)
    return expression


def _token_expression(token: str) -> str:
    if token in _WILDCARDS:
        return _WILDCARDS[token]
    if len(token) <= 2:
        return regex.escape(token[-1])
    is_negated = token[1] in "!^"
    members = ""
    for member in _IN_A_CLASS.findall(token[2:-1] if is_negated else token[1:-1]):
        members += member if member == "-" or member.startswith("[:") else regex.escape(member[-1])
    return f"[^/{members}]" if is_negated else f"(?!/)[{members}]"
