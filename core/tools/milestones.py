"""Milestones by their numbers and titles."""

from typing import Any

from core.tools.context import Context

NO_MILESTONE = 0


def milestones(context: Context, state: str) -> dict[str, int]:
    """Their numbers, by title."""
    return {each["title"]: each["number"] for each in context.api.every("milestones", state=state)}


def milestone_title(context: Context, number: int) -> str:
    """A command has listed the open ones by now, so one of those costs no call."""
    titles = {listed: title for title, listed in context.once(milestones, "open").items()}
    return titles.get(number) or str(context.api.get("milestones/{}", number)["title"])


def milestone_of(issue: dict[str, Any]) -> int:
    return int(issue["milestone"]["number"]) if issue["milestone"] else NO_MILESTONE
