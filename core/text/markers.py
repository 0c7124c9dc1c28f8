"""The hidden markers at the end of the app's posts, by which each is found again."""

import re

REQUESTER = "<!-- countersign-requester:{} -->"  # who had a pull request written
REVIEWED = "<!-- countersign-review:{}:{} -->"  # a review's focus, and the commit that it covers
_REVIEWED = re.compile(REVIEWED.format(r"(\w+)", r"(\w+)"))
_MARKER = re.compile(r"<!-- countersign[:-][^<>]* -->")


def marker_of(key: str) -> str:
    return f"<!-- countersign:{key} -->"


def with_marker(body: str, key: str) -> str:
    return f"{body}\n\n{marker_of(key)}"


def markers(body: str | None) -> list[str]:
    """The hidden markers that end a post. None can be forged, since HTML comments are taken out of what we post."""
    found: list[str] = []
    for line in reversed((body or "").split("\n")):
        line = line.strip()
        if _MARKER.fullmatch(line):
            found.append(line)
        elif line:
            break
    return found[::-1]


def reviewed(body: str | None) -> tuple[str, str]:
    """The focus and the commit of a review that was asked for. For any other post, both are empty."""
    for marker in markers(body):
        found = _REVIEWED.fullmatch(marker)
        if found:
            return found[1], found[2]
    return "", ""


def unmarked(body: str | None) -> str:
    text = (body or "").rstrip()
    for marker in reversed(markers(text)):
        text = text.removesuffix(marker).rstrip()
    return text


def keeping_markers(body: str, before: str | None) -> str:
    """A post's new body, with the markers that it had before."""
    return "\n\n".join([body, *markers(before)])
