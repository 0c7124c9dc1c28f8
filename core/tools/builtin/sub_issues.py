"""An issue's sub-issues."""

from typing import Any

from core.domain.roles import Role
from core.tools.arguments import Id, Page, invalid
from core.tools.context import Context
from core.tools.declare import Outcome, Plan, Read, Step, Write
from core.tools.shape import listing
from core.tools.threads import is_here, issue_line


class ListSubIssues(Read):
    """List an issue's sub-issues."""

    permissions = ("issues",)
    number: Id | None = None
    page: Page = 1

    def read(self, context: Context) -> Any:
        def line(issue: dict[str, Any]) -> Any:
            return issue_line(context, issue) if is_here(context, issue) else None

        return listing(context, line, "issues/{}/sub_issues", context.number(self.number), page=self.page)


class AddSubIssue(Write):
    """Put the issue sub_issue under the issue number."""

    permissions = ("issues",)
    risk = 1
    role = Role.TRIAGE
    repeatable = True
    number: Id | None = None
    sub_issue: Id

    def plan(self, context: Context) -> Plan:
        number = context.existing(self.number)
        child = context.issue(self.sub_issue)
        if number == self.sub_issue or "pull_request" in child:
            raise invalid(f"#{self.sub_issue} cannot be a sub-issue of #{number}.", "Name another issue.")
        title = f"Make #{self.sub_issue} a sub-issue of #{number}"
        call = self.having(number=number)
        return call.planned(title, target=number, second_target=self.sub_issue, pins={"id": child["id"]})

    def execute(self, context: Context, step: Step) -> Outcome:
        context.api.send("POST", "issues/{}/sub_issues", self.number, sub_issue_id=step.pins["id"])
        return Outcome()

    def landed(self, context: Context, step: Step) -> Outcome | None:
        children = context.api.every("issues/{}/sub_issues", self.number)
        return Outcome() if any(child["id"] == step.pins["id"] for child in children) else None
