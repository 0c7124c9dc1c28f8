"""Which version of GitHub's REST API a server is asked for."""

from collections.abc import Callable

from core.github.refusals import refuses_version
from core.github.transport import Response

OLDER = "2022-11-28"  # every supported Enterprise Server has it. github.com ends it in March 2028.
NEWER = "2026-03-10"

_in_use: dict[str, str] = {}  # by the server's API address


def in_served_version(api_url: str, send: Callable[[str], Response]) -> Response:
    """Call `send` with the version in use, and with the other one if the server seems to have ended the first.

    An ended version is answered with 410, and so is a deleted issue. Only a second try tells them apart for certain,
    and neither answer means that anything was changed.
    """
    version = _in_use.get(api_url, OLDER)
    first = send(version)
    if first.status != 410 and not refuses_version(first):
        return first
    other = NEWER if version == OLDER else OLDER
    second = send(other)
    if refuses_version(second):
        return first
    if second.status != 410 and second.status < 500:
        _in_use[api_url] = other
    return second
