"""A person's role in a repository, as the permission API gives it."""

from core.domain.roles import Role
from core.github.client import Client


def live_role(api: Client, login: str) -> Role:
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
