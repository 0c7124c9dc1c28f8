"""An issue's type, such as Bug or Task. An organization defines them."""

from collections.abc import Iterable, Sequence
from typing import Any

from core.domain.roles import Role
from core.github.client import NULL
from core.text.titles import not_found, same_titles
from core.tools.already import require_change, unchanged
from core.tools.arguments import Id, Name, invalid
from core.tools.context import Context
from core.tools.declare import Ground, Outcome, Plan, Step, Write
from core.tools.evidence import changed_by_another
from core.tools.show import names

_EVENTS = ("issue_type_added", "issue_type_changed", "issue_type_removed")
_NO_TYPES = "Only an organization has issue types, and its owners define them. Use a label instead."


def _type_of(issue: dict[str, Any]) -> str:
    """Empty if it has none."""
    return str((issue.get("type") or {}).get("name", ""))


def listed_types(context: Context) -> Any:
    return context.api.find("issue-types")


def _resolved(context: Context, given: str) -> str:
    """The organization's own spelling. A server that cannot list the types is left to judge the name itself."""
    listed = context.once(listed_types)
    if listed is None:
        return given
    known = [each["name"] for each in listed if each.get("is_enabled", True)]
    if not known:
        raise invalid("This repository has no issue types.", _NO_TYPES)
    found = same_titles(given, known)
    if not found:
        raise not_found("issue type", given, known)
    return found[0]


class SetIssueType(Write):
    """Set an issue's type. Without name, clear it."""

    permissions = ("issues",)
    risk = 1
    role = Role.TRIAGE
    repeatable = True
    number: Id | None = None
    name: Name | None = None

    def plan(self, context: Context) -> Plan:
        issue = context.seen_issue(self.number)
        number = issue["number"]
        if "pull_request" in issue:
            raise invalid(f"#{number} is a pull request, and only an issue has a type.", "Use a label instead.")
        name = _resolved(context, self.name) if self.name else None
        title = f"Set the type of #{number} to {names([name])}" if name else f"Clear the type of #{number}"
        return self.having(number=number, name=name).planned(title, target=number, pins={"before": _type_of(issue)})

    def already(self, issue: dict[str, Any]) -> str | None:
        if _type_of(issue).casefold() != (self.name or "").casefold():
            return None
        return _in_words(issue)

    def grounds(self, context: Context, pins: dict[str, Any]) -> Iterable[Ground]:
        require_change(context, self.number, self.already)
        issue = context.seen_issue(self.number)
        return [Ground(name="type", value=_type_of(issue), text=_in_words(issue))]

    def execute(self, context: Context, step: Step) -> Outcome:
        if state := self.already(context.issue(self.number)):
            return unchanged(state)
        issue = context.api.send("PATCH", "issues/{}", self.number, type=self.name or NULL)
        if not self.already(issue):  # GitHub drops a type that it does not take, and says nothing
            raise invalid(f"GitHub did not change the type of #{self.number}.", _NO_TYPES)
        return Outcome()

    def landed(self, context: Context, step: Step) -> Outcome | None:
        return Outcome() if self.already(context.issue(self.number)) else None

    def inverse(self, context: Context, step: Step, outcome: Outcome) -> Sequence[Write]:
        if not self.landed(context, step) or changed_by_another(context, step, self.number, *_EVENTS):
            return []
        return [self.having(name=step.pins["before"] or None)]


def _in_words(issue: dict[str, Any]) -> str:
    name = _type_of(issue)
    return f"#{issue['number']} has the type {names([name])}." if name else f"#{issue['number']} has no type."
