"""A person's role in a repository, as the permission API gives it."""

from enum import IntEnum
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # it brings in the HTTP client, which most users of Role do not need
    from core.github.client import Client


class Role(IntEnum):
    NONE = 0
    READ = 1
    TRIAGE = 2
    WRITE = 3
    MAINTAIN = 4
    ADMIN = 5

    def __str__(self) -> str:
        return self.name.lower()


def live_role(api: "Client", login: str) -> Role:
    """Ask the permission API.

    `permission` shows a maintainer as `write`, and both a triager and a stranger as `read`. `role_name` is exact but
    may be a custom role, whose base then shows in the user's flags.
    """
    answer = api.find("collaborators/{}/permission", login) or {}
    flags = (answer.get("user") or {}).get("permissions") or {}

    def holds(name: str) -> bool:
        return answer.get("role_name") == name or flags.get(name) is True

    match answer.get("permission"):
        case "admin":
            return Role.ADMIN
        case "write":
            return Role.MAINTAIN if holds("maintain") else Role.WRITE
        case "read":
            return Role.TRIAGE if holds("triage") else Role.READ
    return Role.NONE
