"""`{author}` in a comment that the config dictates."""

import re

_AUTHOR = re.compile(r"@?\{ ?(?:issue-)?author ?\}", re.IGNORECASE)  # label-actions has `{issue-author}`


def with_author(text: str, author: str | None) -> str:
    """GitHub calls the author of a deleted account "ghost"."""
    return _AUTHOR.sub(f"@{author or 'ghost'}", text)
