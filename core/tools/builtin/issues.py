"""Reading issues and milestones, and opening an issue."""

from collections.abc import Iterable
from typing import Annotated, Any

from pydantic import Field

from core.domain.roles import Role
from core.parallel import parallel
from core.tools.arguments import Id, Logins, Name, Page, State
from core.tools.builtin.labels import label_risk, resolved, still_exist
from core.tools.context import Context
from core.tools.declare import Ground, Outcome, Plan, Prose, Read, Step, Title, Write
from core.tools.evidence import created, marked, marked_since, removed_labels
from core.tools.shape import listing
from core.tools.show import fields, names
from core.tools.threads import issue_line, issue_whole, latest_comments

_LABELS_SHOWN = 300  # of the repository's, in an issue's context


class ListIssues(Read):
    """List issues, newest first."""

    permissions = ("issues",)
    state: State = "open"
    labels: list[Name] = []
    page: Page = 1

    def read(self, context: Context) -> Any:
        def line(issue: dict[str, Any]) -> Any:
            return None if issue.get("pull_request") else issue_line(context, issue)

        return listing(context, line, "issues", page=self.page, state=self.state, labels=",".join(self.labels) or None)


class GetIssue(Read):
    """Get an issue, without comments."""

    permissions = ("issues",)
    number: Id | None = None

    def read(self, context: Context) -> Any:
        return issue_whole(context, context.issue(self.number))


class GetIssueContext(Read):
    """Get an issue, its latest comments and the repository's labels. number defaults to this thread."""

    permissions = ("issues", "pull_requests")
    number: Id | None = None

    def read(self, context: Context) -> Any:
        number = context.number(self.number)
        issue, comments, removed, labels = parallel(
            lambda: context.issue(number),
            lambda: latest_comments(context, number),
            lambda: removed_labels(context, number),
            lambda: context.labels(False),
        )
        known = labels[:_LABELS_SHOWN]
        if len(labels) > _LABELS_SHOWN:
            known.append(f"and {len(labels) - _LABELS_SHOWN} more")
        result = issue_whole(context, issue) | {"repository_labels": known}
        if removed:
            result["labels_removed_earlier"] = removed
        return result | comments


class ListMilestones(Read):
    """List open milestones."""

    permissions = ("issues",)
    page: Page = 1

    def read(self, context: Context) -> Any:
        return listing(context, "number title due_on open_issues closed_issues", "milestones", page=self.page)


class CreateIssue(Write):
    """Open an issue."""

    permissions = ("issues",)
    risk = 1
    role = Role.TRIAGE
    repeatable = True
    title: Title
    body: Prose = ""
    labels: Annotated[list[Name], Field(max_length=100)] = []
    assignees: Logins | None = None

    def plan(self, context: Context) -> Plan:
        labels = resolved(context, self.labels)
        people = ", ".join(self.assignees or ()) or None
        preview = fields(title=self.title, labels=", ".join(labels) or None, assignees=people, body=self.body)
        also = []
        if labels:
            also.append("add_labels")
        if people:
            also.append("add_assignees")
        call = self.having(labels=labels)
        return call.planned("Open an issue", preview=preview, also=also, **label_risk(context, labels))

    def grounds(self, context: Context, pins: dict[str, Any]) -> Iterable[Ground]:
        still_exist(context, self.labels)
        return ()

    def execute(self, context: Context, step: Step) -> Outcome:
        issue = context.api.send("POST", "issues", **self.having(body=step.mark(self.body)).model_dump())
        assigned = {user["login"].lower() for user in issue.get("assignees") or []}
        dropped = [login for login in self.assignees or () if login.lower() not in assigned]
        return created(issue, f"GitHub did not assign {names(dropped)}." if dropped else "")

    def landed(self, context: Context, step: Step) -> Outcome | None:
        since = marked_since(context, step)
        return marked(context, step, context.api.every("issues", state="all", creator=context.login, since=since))
