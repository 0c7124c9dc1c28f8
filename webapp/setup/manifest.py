"""What the App asks GitHub for, derived from the tools and from the events that the inbox takes."""

from collections.abc import Mapping
from typing import Any

from core.flows.intake import RELEVANT
from core.flows.orders.hurry import HURRYING

# Needed whichever tools are used: for replies, approvals, and reading the config.
ESSENTIAL = {"checks": "write", "contents": "read", "issues": "write", "metadata": "read", "pull_requests": "write"}

# The permission without which GitHub refuses a subscription, by how the event's name starts. Events of installations
# and check suites come unasked.
_SUBJECTS = {
    "check_run": "checks",
    "discussion": "discussions",
    "issue": "issues",
    "label": "metadata",
    "pull_request": "pull_requests",
    "push": "contents",
    "release": "contents",
    "repository": "metadata",
    "status": "statuses",
    "workflow_run": "actions",
}


def lacking(granted: Mapping[str, str], needed: Mapping[str, str]) -> dict[str, str]:
    return {name: level for name, level in needed.items() if granted.get(name) not in (level, "write", "admin")}


def permissions(triage_only: bool) -> dict[str, str]:
    from core.tools.catalog import app_permissions, tools
    from core.tools.presets import tool_names

    if triage_only:
        names = tool_names(["issue-triage"])
    else:
        names = [name for name, tool in tools().items() if not tool.personal]
    for_tools = app_permissions(names)
    needed = {**for_tools, **lacking(for_tools, ESSENTIAL)}
    return dict(sorted(needed.items()))


def events(granted: Mapping[str, str]) -> list[str]:
    allowed = tuple(start for start, permission in _SUBJECTS.items() if permission in granted)
    taken = {*(name for name, _ in RELEVANT), *HURRYING}
    return sorted(name for name in taken if name.startswith(allowed))


def build(
    name: str, address: str, browser_address: str, triage_only: bool, organization: bool, is_up: bool = True
) -> dict[str, Any]:
    from webapp.dashboard.sign_in import CALLBACK  # brings in Flask and Celery, which `doctor` does without

    granted = permissions(triage_only)
    if organization and not triage_only:
        granted["members"] = "read"  # without it, GitHub cannot find a team that is asked to review
    return {
        "name": name,
        "description": "Does what maintainers ask, and waits for approval before anything risky.",
        "url": address,
        "public": False,
        "hook_attributes": {"url": f"{address}/webhook"},
        # The credentials come back by the way that is known to work, even if the public address does not yet.
        "redirect_url": f"{browser_address}/setup/created",
        "setup_url": f"{address if is_up else browser_address}/setup/progress",
        "callback_urls": [address + CALLBACK],
        "default_permissions": granted,
        "default_events": events(granted),
    }
