"""Who owns which files, by a CODEOWNERS file as GitHub reads it. Its patterns are those of `.gitignore`."""

import re
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

import re2
from pathspec import PathSpec
from pathspec.patterns.gitignore.basic import GitIgnoreBasicPattern

from core.errors import Problem

MOST_SECONDS = 5.0  # of processor time
_RULES_AT_ONCE = 100  # RE2 matches many patterns in one pass, within a limit of memory

_COMMENT = re.compile(r"(?:^|\s)#.*")
_WORD = re.compile(r"(?:\\.|\S)+")  # a backslash keeps a space in a pattern


@dataclass(frozen=True)
class _Rule:
    pattern: GitIgnoreBasicPattern
    owners: list[str]


def owners_of(source: str, paths: Sequence[str]) -> list[str]:
    """Each as it is written, as `@login`, `@org/team` or an e-mail address. Who owns the most files comes first."""
    try:
        by_path = _owners_by_path(source, set(paths))
    except TimeoutError:
        cause = f"Matching {len(paths):,} files against the CODEOWNERS file takes more than {MOST_SECONDS:g} seconds."
        raise Problem("TOO_LARGE", cause, "Name the reviewers instead.") from None
    except re2.error:
        cause = "The patterns of the CODEOWNERS file have too many wildcards."
        raise Problem("TOO_LARGE", cause, "Name the reviewers instead.") from None
    owned = Counter(owner.lower() for path in paths for owner in by_path.get(path, []))
    return [owner for owner, _ in owned.most_common()]


def _owners_by_path(source: str, paths: set[str]) -> dict[str, list[str]]:
    """The last rule that fits a path decides, so the file is read from its end."""
    deadline = time.thread_time() + MOST_SECONDS
    lines = source.removeprefix("\ufeff").splitlines()
    by_path: dict[str, list[str]] = {}
    while lines and len(by_path) < len(paths):
        rules = list(_rules(lines[-_RULES_AT_ONCE:]))
        del lines[-_RULES_AT_ONCE:]
        patterns = PathSpec([rule.pattern for rule in rules], backend="re2")
        for path in paths - by_path.keys():
            if time.thread_time() > deadline:
                raise TimeoutError
            last_that_fits = patterns.check_file(path).index
            if last_that_fits is not None:
                by_path[path] = rules[last_that_fits].owners
    return by_path


def _rules(lines: list[str]) -> Iterator[_Rule]:
    """GitHub has no negation and no ranges. It passes over a line with either, as over any that is malformed."""
    for line in lines:
        pattern, *others = _WORD.findall(_COMMENT.sub("", line)) or [""]
        if not pattern or pattern.startswith("!") or "[" in pattern:
            continue
        if pattern.endswith("/**/"):  # to Git these are the folders inside, and not the files beside them
            pattern += "*/"
        with suppress(ValueError):
            yield _Rule(GitIgnoreBasicPattern(pattern), [word for word in others if "@" in word])
