"""Who is assigned to a thread."""

from collections.abc import Iterable, Sequence
from typing import Any

from core.domain.roles import Role
from core.tools.already import if_unchanged, require_change
from core.tools.arguments import Id, Logins, invalid
from core.tools.context import Context
from core.tools.declare import Ground, Outcome, Plan, Step, Write
from core.tools.evidence import standing, undone
from core.tools.show import names


class _Assignment(Write):
    permissions = ("issues", "pull_requests")
    routine = True
    risk = 1
    role = Role.TRIAGE
    repeatable = True
    number: Id | None = None
    assignees: Logins

    def titled(self, context: Context, title: str) -> Plan:
        number = context.existing(self.number)
        return self.having(number=number).planned(title.format(names(self.assignees), number), target=number)

    def already(self, issue: dict[str, Any]) -> str | None:
        raise NotImplementedError

    def grounds(self, context: Context, pins: dict[str, Any]) -> Iterable[Ground]:
        require_change(context, self.number, self.already)
        return ()

    def assigned(self, issue: dict[str, Any]) -> list[str]:
        """Those of this call's people who are assigned to the issue."""
        logins = {user["login"].lower() for user in issue.get("assignees") or []}
        return [login for login in self.assignees if login.lower() in logins]

    def unassigned(self, issue: dict[str, Any]) -> list[str]:
        assigned = self.assigned(issue)
        return [login for login in self.assignees if login not in assigned]


class AddAssignees(_Assignment):
    """Assign people to an issue or pull request."""

    def plan(self, context: Context) -> Plan:
        return self.titled(context, "Assign {} to #{}")

    def already(self, issue: dict[str, Any]) -> str | None:
        return None if self.unassigned(issue) else f"#{self.number} is already assigned to {names(self.assignees)}."

    def execute(self, context: Context, step: Step) -> Outcome:
        if outcome := if_unchanged(context, self.number, self.already):
            return outcome
        issue = context.api.send("POST", "issues/{}/assignees", self.number, assignees=self.assignees)
        dropped = self.unassigned(issue)
        why = "An assignee needs access to the repository or a comment in the thread, and ten is the most."
        if dropped == self.assignees:
            raise invalid("GitHub assigned nobody.", why)
        return Outcome(note=f"GitHub did not assign {names(dropped)}. {why}" if dropped else "")

    def landed(self, context: Context, step: Step) -> Outcome | None:
        if not self.unassigned(context.api.get("issues/{}", self.number)):
            return Outcome()
        return undone(context, step, self.number, "assigned", "unassigned", self.assignees)

    def inverse(self, context: Context, step: Step, outcome: Outcome) -> Sequence[Write]:
        ours = standing(context, step, context.number(self.number), self.assignees, "assigned", "unassigned")
        return [RemoveAssignees(number=self.number, assignees=ours)] if ours else []


class RemoveAssignees(_Assignment):
    """Unassign people."""

    def plan(self, context: Context) -> Plan:
        return self.titled(context, "Unassign {} from #{}")

    def already(self, issue: dict[str, Any]) -> str | None:
        return None if self.assigned(issue) else f"#{self.number} is not assigned to {names(self.assignees)}."

    def execute(self, context: Context, step: Step) -> Outcome:
        if outcome := if_unchanged(context, self.number, self.already):
            return outcome
        issue = context.api.send("DELETE", "issues/{}/assignees", self.number, assignees=self.assignees)
        kept = self.assigned(issue)
        return Outcome(note=f"GitHub did not unassign {names(kept)}." if kept else "")

    def landed(self, context: Context, step: Step) -> Outcome | None:
        if not self.assigned(context.api.get("issues/{}", self.number)):
            return Outcome()
        return undone(context, step, self.number, "unassigned", "assigned", self.assignees)

    def inverse(self, context: Context, step: Step, outcome: Outcome) -> Sequence[Write]:
        ours = standing(context, step, context.number(self.number), self.assignees, "unassigned", "assigned")
        return [AddAssignees(number=self.number, assignees=ours)] if ours else []
