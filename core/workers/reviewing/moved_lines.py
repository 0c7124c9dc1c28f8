"""A push can land while the reviewer reads. Its findings then follow their lines to where those stand now."""

from core.errors import Problem
from core.tools.context import Context
from core.tools.diff import counterparts
from core.tools.review_findings import Finding
from core.workers.reviewing import excerpts


def followed(context: Context, finding: Finding, seen: str, head: str) -> Finding:
    """`seen` is the commit that the reviewer was shown. A finding whose lines are gone is left to the check."""
    if seen in ("", head) or finding.side == "LEFT":
        return finding
    try:
        before = excerpts.file_lines(context, finding.path, seen)
        origins = counterparts(before, excerpts.file_lines(context, finding.path, head))
    except Problem:
        return finding
    moved = {origin + 1: at + 1 for at, origin in origins.items()}
    if finding.first_line not in moved or finding.line not in moved:
        return finding
    start_line = moved[finding.start_line] if finding.start_line else None
    return finding.model_copy(update={"line": moved[finding.line], "start_line": start_line})
