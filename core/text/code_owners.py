"""Who owns which files, by a CODEOWNERS file as GitHub reads it."""

import re
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

from core.errors import Problem
from core.text.expressions import BadExpression
from core.text.globs import select

MOST_SECONDS = 5.0  # of processor time

_COMMENT = re.compile(r"(?:^|\s)#.*")
_WORD = re.compile(r"(?:\\.|\S)+")  # a backslash keeps a space in a pattern
_SPECIAL_ONLY_IN_A_GLOB = re.compile(r"\\?([!#{}()])")


def owners_of(source: str, paths: Sequence[str]) -> list[str]:
    """Each as it is written, as `@login`, `@org/team` or an e-mail address. Who owns the most files comes first."""
    try:
        by_path = _owners_by_path(source, set(paths))
    except TimeoutError:
        cause = f"Matching {len(paths):,} files against the CODEOWNERS file takes more than {MOST_SECONDS:g} seconds."
        raise Problem("TOO_LARGE", cause, "Name the reviewers instead.") from None
    owned = Counter(owner.lower() for path in paths for owner in by_path.get(path, []))
    return [owner for owner, _ in owned.most_common()]


def _owners_by_path(source: str, paths: set[str]) -> dict[str, list[str]]:
    """The last rule that fits a path decides."""
    deadline = time.thread_time() + MOST_SECONDS
    undecided = set(paths)
    by_path = {}
    for line in reversed(source.removeprefix("\ufeff").splitlines()):
        words = _WORD.findall(_COMMENT.sub("", line))
        if not words or not undecided:
            continue
        if time.thread_time() > deadline:
            raise TimeoutError
        owners = [word for word in words[1:] if "@" in word]
        for path in _covered(words[0], undecided, deadline):
            by_path[path] = owners
            undecided.remove(path)
    return by_path


def _covered(pattern: str, paths: set[str], deadline: float) -> set[str]:
    """GitHub has no negation and no ranges, and passes over a line with either."""
    covered: set[str] = set()
    if not pattern.startswith("!") and "[" not in pattern:
        with suppress(BadExpression):
            for glob in _as_globs(pattern):
                covered |= select(glob, paths, deadline)
    return covered


def _as_globs(pattern: str) -> list[str]:
    """A name with no folder fits at any depth. A folder covers all that is in it, but `docs/*` goes no deeper."""
    glob = _SPECIAL_ONLY_IN_A_GLOB.sub(r"\\\1", pattern.strip("/"))
    if "/" not in pattern.rstrip("/"):
        glob = f"**/{glob}"
    if pattern.endswith("**/"):  # folders, and not the files beside them
        return [f"{glob}/*/**"]
    if pattern.endswith("/"):
        return [f"{glob}/**"]
    return [glob] if pattern.endswith("/*") else [glob, f"{glob}/**"]
