"""Issues, their milestones and their sub-issues."""

import time
from collections.abc import Sequence
from typing import Annotated, Any, Literal

from pydantic import Field

from core.github.times import timestamp
from core.parallel import parallel
from core.request.roles import Role
from core.text.markers import keeping_markers, markers, unmarked
from core.tools.arguments import Id, Logins, Name, Page, State, invalid, void
from core.tools.builtin.labels import label_risk, resolved, still_exist
from core.tools.context import Context
from core.tools.declare import Outcome, Plan, Prose, Read, Step, Title, Write
from core.tools.evidence import by_step, created, last_events, marked, removed_labels
from core.tools.shape import listing
from core.tools.show import changes, fields, names
from core.tools.threads import issue_line, issue_whole, latest_comments

Reason = Literal["completed", "not_planned", "duplicate"]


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
        known = labels[:300] + [f"and {len(labels) - 300} more"] * (len(labels) > 300)
        whole = issue_whole(context, issue) | {"repository_labels": known}
        return whole | ({"labels_removed_earlier": removed} if removed else {}) | comments


class ListMilestones(Read):
    """List open milestones."""

    permissions = ("issues",)
    page: Page = 1

    def read(self, context: Context) -> Any:
        return listing(context, "number title due_on open_issues closed_issues", "milestones", page=self.page)


class ListSubIssues(Read):
    """List an issue's sub-issues."""

    permissions = ("issues",)
    number: Id | None = None
    page: Page = 1

    def read(self, context: Context) -> Any:
        def line(issue: dict[str, Any]) -> Any:
            return issue_line(context, issue) if is_here(context, issue) else None

        return listing(context, line, "issues/{}/sub_issues", context.number(self.number), page=self.page)


def is_here(context: Context, issue: dict[str, Any]) -> bool:
    return bool(issue["repository_url"].lower().endswith(f"/repos/{context.repository.name.lower()}"))


class CreateIssue(Write):
    """Open an issue."""

    permissions = ("issues",)
    risk, role, repeatable = 1, Role.TRIAGE, True
    title: Title
    body: Prose = ""
    labels: Annotated[list[Name], Field(max_length=100)] = []
    assignees: Logins | None = None

    def plan(self, context: Context) -> Plan:
        labels = resolved(context, self.labels)
        people = ", ".join(self.assignees or ()) or None
        preview = fields(title=self.title, labels=", ".join(labels) or None, assignees=people, body=self.body)
        also = ["add_labels"] * bool(labels) + ["add_assignees"] * bool(people)
        call = self.having(labels=labels)
        return call.planned("Open an issue", preview=preview, also=also, **label_risk(context, labels))

    def recheck(self, context: Context, pins: dict[str, Any], approver: str) -> None:
        still_exist(context, self.labels)

    def execute(self, context: Context, step: Step) -> Outcome:
        issue = context.api.send("POST", "issues", **self.having(body=step.mark(self.body)).model_dump())
        assigned = {user["login"].lower() for user in issue.get("assignees") or []}
        dropped = [login for login in self.assignees or () if login.lower() not in assigned]
        return created(issue, f"GitHub did not assign {names(dropped)}." if dropped else "")

    def landed(self, context: Context, step: Step) -> Outcome | None:
        return marked(context, step, context.api.every("issues", state="all", creator=context.login, since=step.since))


class UpdateIssue(Write):
    """Change an issue's title, body or milestone (a number), or reopen it."""

    permissions = ("issues", "pull_requests")
    risk, role, repeatable = 1, Role.TRIAGE, True
    number: Id | None = None
    title: Title | None = None
    body: Prose | None = None
    state: Literal["open", "closed"] | None = None
    milestone: Id | None = None

    def plan(self, context: Context) -> Plan:
        number, preview = context.number(self.number), changes(self, "number")
        details: dict[str, Any] = {"also": ["close_issue"] * (self.state == "closed")}
        if self.title is None and self.body is None:
            context.existing(number)
        else:
            issue = context.issue(number)
            details["pins"] = {"title": issue["title"], "markers": "\n".join(markers(issue.get("body")))}
            if context.request.role < Role.WRITE:
                details |= {"risk": 2, "why_risky": "Editing a title or body takes write access."}
        if self.milestone:
            preview += "\n\n" + fields(milestone_title=context.api.get("milestones/{}", self.milestone)["title"])
        given = self.model_dump(exclude={"number"}, exclude_none=True)
        title = f"Change the {' and '.join(given)} of #{number}"
        if given.keys() == {"state"}:
            title, preview = f"{'Reopen' if self.state == 'open' else 'Close'} #{number}", ""
        return self.having(number=number).planned(title, preview=preview, target=number, **details)

    def execute(self, context: Context, step: Step) -> Outcome:
        body = None if self.body is None else keeping_markers(self.body, step.pins["markers"])
        given = self.having(body=body).model_dump(exclude={"number"})
        return created(context.api.send("PATCH", "issues/{}", self.number, **given))

    def landed(self, context: Context, step: Step) -> Outcome | None:
        issue = context.api.get("issues/{}", self.number)
        now = issue | {"body": unmarked(issue.get("body")), "milestone": (issue["milestone"] or {}).get("number")}
        wanted = self.having(body=self.body and self.body.rstrip()).model_dump(exclude_none=True)
        return created(issue) if wanted.items() <= now.items() else None

    def inverse(self, context: Context, step: Step, outcome: Outcome) -> Sequence[Write] | None:
        if self.body is not None or self.milestone:
            return None
        number = context.number(self.number)
        undo = undo_state(context, step, number, self.state) if self.state else []
        return undo + undo_title(context, step, number, self.title)


def undo_title(context: Context, step: Step, number: int, title: str | None) -> list[Write]:
    event = last_events(context, number, "renamed").get("") if title else None
    if event and by_step(context, step, event, "renamed") and event["rename"]["to"] == title:
        return [UpdateIssue(number=number, title=event["rename"]["from"])]
    return []


def undo_state(context: Context, step: Step, number: int, state: str) -> list[Write]:
    events = [e for e in context.api.every("issues/{}/events", number) if e["event"] in ("closed", "reopened")]
    if not events or not by_step(context, step, events[-1], "closed" if state == "closed" else "reopened"):
        return []
    if state == "closed":
        return [UpdateIssue(number=number, state="open")]
    was = events[-2].get("state_reason") if len(events) > 1 else None
    return [CloseIssue(number=number, reason=was if was in ("not_planned", "duplicate") else "completed")]


class CloseIssue(Write):
    """Close an issue or pull request."""

    permissions = ("issues", "pull_requests")
    risk, role, repeatable = 1, Role.TRIAGE, True
    number: Id | None = None
    reason: Reason = "completed"
    duplicate_of: Id | None = None

    def plan(self, context: Context) -> Plan:
        number, thread = context.number(self.number), context.request.thread
        own = thread is not None and context.is_own(number)
        is_pull = thread.kind == "pull" if thread and own else "pull_request" in context.issue(number)
        pins: dict[str, Any] = {"pull": is_pull}
        if number in context.findings.idle:
            pins["idle_since"] = timestamp(time.time())
        call = self.having(number=number, reason="duplicate" if self.duplicate_of else self.reason)
        title, preview = f"Close #{number}" + f" as {call.reason.replace('_', ' ')}" * (not is_pull), ""
        if self.duplicate_of:
            original = context.issue(self.duplicate_of)
            if self.duplicate_of == number or original.get("state_reason") == "duplicate":
                raise invalid(f"#{self.duplicate_of} is itself the duplicate.", "Name the original.")
            title = f"Close #{number} as a duplicate of #{self.duplicate_of}"
            preview = f"#{self.duplicate_of} is {original['state']}."
            # GitHub records a duplicate only between issues. Elsewhere it takes a comment in its own set words.
            if is_pull or "pull_request" in original:
                preview += f" The comment `Duplicate of #{self.duplicate_of}` will link them."
            else:
                pins["original"] = original["id"]
        return call.planned(title, preview=preview, target=number, pins=pins)

    def recheck(self, context: Context, pins: dict[str, Any], approver: str) -> None:
        if since := pins.get("idle_since"):
            for comment in context.api.every("issues/{}/comments", self.number, since=since):
                if (comment["user"] or {}).get("login") not in (context.login, approver):
                    raise void(f"Someone has commented on #{self.number} since this was proposed.")

    def execute(self, context: Context, step: Step) -> Outcome:
        api = context.api
        if self.duplicate_of and "original" not in step.pins:
            comments = api.every("issues/{}/comments", self.number)
            if not marked(context, step, comments):
                api.send(
                    "POST", "issues/{}/comments", self.number, body=step.mark(f"Duplicate of #{self.duplicate_of}")
                )
        if step.pins.get("pull"):
            return created(api.send("PATCH", "pulls/{}", self.number, state="closed"))
        why = {"state_reason": self.reason, "duplicate_issue_id": step.pins.get("original")}
        return created(api.send("PATCH", "issues/{}", self.number, state="closed", **why))

    def landed(self, context: Context, step: Step) -> Outcome | None:
        issue = context.api.get("issues/{}", self.number)
        as_asked = step.pins.get("pull") or issue.get("state_reason") == self.reason
        return created(issue) if issue["state"] == "closed" and as_asked else None

    def inverse(self, context: Context, step: Step, outcome: Outcome) -> Sequence[Write]:
        return undo_state(context, step, context.number(self.number), "closed")


class AddSubIssue(Write):
    """Put the issue sub_issue under the issue number."""

    permissions = ("issues",)
    risk, role, repeatable = 1, Role.TRIAGE, True
    number: Id | None = None
    sub_issue: Id

    def plan(self, context: Context) -> Plan:
        number, child = context.existing(self.number), context.issue(self.sub_issue)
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
