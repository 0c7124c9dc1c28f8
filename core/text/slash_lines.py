"""Lines that have the shape of a command for Prow and its kin, such as `/kind bug`."""

import re

SLASH_LINE = re.compile(
    r"^[ ]{0,3} (?P<line> /(?P<verb>[a-z][\w-]{0,49}) (?P<rest>[ \t][^\r\n]*)? ) (?=\r?$)",
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)


def has_slash_line(text: str) -> bool:
    return "/" in text and SLASH_LINE.search(text) is not None
