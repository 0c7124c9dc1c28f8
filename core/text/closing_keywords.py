"""GitHub's closing keywords, as in "Fixes #12"."""

import re

_KEYWORD = r"\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?)"
_BEFORE_ANY_REFERENCE = re.compile(
    rf"{_KEYWORD}\b[:\s]*+"
    r"(?=(?:[\w.-]{1,100}/[\w.-]{1,100})?#\d|GH-\d|https?://\S{1,300}/(?:issues|pull)/\d)",
    re.IGNORECASE,
)


def closed_by(text: str, repo: str, repo_url: str) -> set[int]:
    """The issues of `repo` ("owner/name") that a text names after a closing keyword."""
    ways = ["#", "GH-", f"{repo}#", f"{repo_url}/issues/"]
    reference = rf"{_KEYWORD}:?[ \t]++(?:{'|'.join(map(re.escape, ways))})(\d{{1,10}})\b"
    return {int(number) for number in re.findall(reference, text, re.IGNORECASE)}


def closing_nothing(text: str) -> str:
    """The text with "Fixes #1" turned into "Fixes issue #1", for an issue of any repository."""
    return _BEFORE_ANY_REFERENCE.sub(lambda found: f"{found[0].rstrip()} issue ", text)
