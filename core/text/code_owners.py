"""Who owns which files, by a CODEOWNERS file as GitHub reads it."""

import re
from collections import Counter
from collections.abc import Sequence

from codeowners import CodeOwners

from core.errors import Problem

MOST_COMPARISONS = 10_000_000  # rules times files

_COMMENT = re.compile(r"(?:^|\s)#.*")
_UNSUPPORTED = re.compile(r"!|\S*\[")  # GitHub has no negation and no ranges, and passes over a line with either


def owners_of(source: str, paths: Sequence[str]) -> list[str]:
    """Each as it is written, as `@login`, `@org/team` or an e-mail address. Who owns the most files comes first."""
    lines = (_COMMENT.sub("", line).strip() for line in source.removeprefix("\ufeff").splitlines())
    rules = [line for line in lines if line and not _UNSUPPORTED.match(line)]
    if len(rules) * len(paths) > MOST_COMPARISONS:
        cause = f"{len(paths):,} files against {len(rules):,} rules is more than {MOST_COMPARISONS:,} comparisons."
        raise Problem("TOO_LARGE", cause, "Name the reviewers instead.")
    table = CodeOwners("\n".join(rules))
    owned = Counter(owner.lower() for path in paths for _, owner in table.of(path))
    return [owner for owner, _ in owned.most_common()]
