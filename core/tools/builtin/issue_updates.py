"""Editing, closing and reopening an issue or pull request."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Annotated, Any, Literal

from pydantic import Field

from core.domain.roles import Role
from core.errors import Problem
from core.github.client import NULL
from core.parallel import parallel
from core.text.markers import keeping_markers, markers, unmarked
from core.text.placeholders import with_author
from core.tools.already import if_unchanged, require_change, unchanged
from core.tools.arguments import Id, invalid
from core.tools.builtin.comments import DeleteIssueComment
from core.tools.closing import closing_grounds, has_woken, milestone_ground, state_ground, state_of
from core.tools.context import Context
from core.tools.declare import Ground, Outcome, Plan, Prose, Step, Title, Write
from core.tools.evidence import by_step, changed_by_another, created, last_events, marked, thread_events, undone
from core.tools.foresight import foreseen
from core.tools.grounds import text_grounds
from core.tools.milestones import NO_MILESTONE, milestone_of, milestone_title
from core.tools.show import changes, fields, names, sentence

Reason = Literal["completed", "not_planned", "duplicate"]


class UpdateIssue(Write):
    """Change an issue's title, body or milestone (a number; 0 clears it), or reopen it."""

    permissions = ("issues", "pull_requests")
    risk = 1
    role = Role.TRIAGE
    repeatable = True
    number: Id | None = None
    title: Title | None = None
    body: Prose | None = None
    state: Literal["open", "closed"] | None = None
    milestone: Annotated[int, Field(ge=NO_MILESTONE, lt=2**63)] | None = None

    def plan(self, context: Context) -> Plan:
        number = context.number(self.number)
        if self.state == "open" and state_of(context.seen_issue(number)) == "merged":
            raise _cannot_be_reopened(number)
        has_text = self.title is not None or self.body is not None
        details: dict[str, Any] = {"also": ["close_issue"] if self.state == "closed" else [], "pins": {}}
        if has_text:
            issue = context.seen_issue(number)
            details["pins"] = {"title": issue["title"], "markers": "\n".join(markers(issue.get("body")))}
            if context.request.role < Role.WRITE and not context.opened_by_requester(issue):
                details |= {"risk": 2, "why_risky": "Editing a title or body takes write access."}
        else:
            context.existing(number)
        if self.milestone is not None:
            details["pins"]["milestone"] = milestone_of(context.seen_issue(number))
        preview = changes(self, "number") if has_text else ""  # otherwise the plan's title says it all
        title = self._in_words(context, number)
        return self.having(number=number).planned(title, preview=preview, target=number, **details)

    def _in_words(self, context: Context, number: int) -> str:
        steps = []
        if self.state:
            steps.append(f"{'reopen' if self.state == 'open' else 'close'} #{number}")
        if texts := self.model_dump(include={"title", "body"}, exclude_none=True):
            steps.append(f"change the {' and '.join(texts)} of #{number}")
        if self.milestone == NO_MILESTONE:
            steps.append(f"clear the milestone of #{number}")
        elif self.milestone:
            milestone = milestone_title(context, self.milestone)
            steps.append(f"set the milestone of #{number} to {names([milestone])}")
        return sentence(steps)

    @property
    def only_state(self) -> bool:
        return self.title is None and self.body is None and self.milestone is None

    def already(self, issue: dict[str, Any]) -> str | None:
        if self.only_state:
            return f"#{self.number} is already {state_of(issue)}." if issue["state"] == self.state else None
        if not self.is_applied(issue):
            return None
        if self.milestone == NO_MILESTONE:
            return f"#{self.number} has no milestone."
        unchanged_fields = self.model_dump(include={"title", "body", "milestone"}, exclude_none=True)
        return f"#{self.number} already has that {' and '.join(unchanged_fields)}."

    def is_applied(self, issue: dict[str, Any]) -> bool:
        now = issue | {"body": unmarked(issue.get("body")), "milestone": milestone_of(issue)}
        wanted = self.having(body=self.body and self.body.rstrip()).model_dump(exclude_none=True)
        return wanted.items() <= now.items()

    def _was_seen_to_differ(self, pins: dict[str, Any]) -> bool:
        """Whether the plan found another title or milestone. The issue then need not be read again before the write."""
        wanted = self.model_dump(include={"title", "milestone"}, exclude_none=True)
        return any(pins.get(name, value) != value for name, value in wanted.items())

    def grounds(self, context: Context, pins: dict[str, Any]) -> Iterable[Ground]:
        require_change(context, self.number, self.already)
        issue = foreseen(context, context.seen_issue(self.number))
        if self.state == "open" and state_of(issue) == "merged":
            raise _cannot_be_reopened(issue["number"])
        yield from text_grounds(issue, self.title, self.body)
        if self.state == "closed":
            yield from closing_grounds(context, issue["number"], idle=False)
            return
        if self.state:
            yield state_ground(context, issue["number"])
        if self.milestone is not None:
            yield milestone_ground(issue)

    def execute(self, context: Context, step: Step) -> Outcome:
        if self.only_state:
            if outcome := if_unchanged(context, self.number, self.already):
                return outcome
        elif not self._was_seen_to_differ(step.pins) and (state := self.already(context.issue(self.number))):
            return unchanged(state)
        body = None if self.body is None else keeping_markers(self.body, step.pins["markers"])
        given = self.having(body=body).model_dump(exclude={"number"})
        if self.milestone == NO_MILESTONE:
            given["milestone"] = NULL
        return created(context.api.send("PATCH", "issues/{}", self.number, **given))

    def landed(self, context: Context, step: Step) -> Outcome | None:
        issue = context.api.get("issues/{}", self.number)
        if self.is_applied(issue):
            return created(issue)
        # One call makes all of its changes, so the event of any one shows that it arrived.
        if self.state == "closed":
            return undone(context, step, self.number, "closed", "reopened")
        if self.state == "open":
            return undone(context, step, self.number, "reopened", "closed")
        if self.milestone == NO_MILESTONE:
            return undone(context, step, self.number, "demilestoned", "milestoned")
        if self.milestone:
            return undone(context, step, self.number, "milestoned", "demilestoned")
        return undone(context, step, self.number, "renamed", "renamed") if self.title else None

    def inverse(self, context: Context, step: Step, outcome: Outcome) -> Sequence[Write] | None:
        if self.body is not None or (self.milestone is not None and "milestone" not in step.pins):
            return None
        number = context.number(self.number)
        undo = undo_state(context, step, number, self.state) if self.state else []
        is_as_set = self.milestone is not None and milestone_of(context.issue(number)) == self.milestone
        if is_as_set and not changed_by_another(context, step, number, "milestoned", "demilestoned"):
            undo.append(UpdateIssue(number=number, milestone=step.pins["milestone"]))
        return undo + undo_title(context, step, number, self.title)


def _cannot_be_reopened(number: int) -> Problem:
    return invalid(f"#{number} cannot be reopened once it is merged.", "Open a new pull request instead.")


def undo_title(context: Context, step: Step, number: int, title: str | None) -> list[Write]:
    event = last_events(context, number, "renamed").get("") if title else None
    if event and by_step(context, step, event, "renamed") and event["rename"]["to"] == title:
        former = event["rename"]["from"]
        context.findings.former_titles.add(former)
        return [UpdateIssue(number=number, title=former)]
    return []


def undo_state(context: Context, step: Step, number: int, state: str) -> list[Write]:
    """Reverse this step's closing or reopening, unless someone has closed or reopened the thread since."""
    events = [event for event in thread_events(context, number) if event["event"] in ("closed", "reopened")]
    ours = "closed" if state == "closed" else "reopened"
    if not events or not by_step(context, step, events[-1], ours):
        return []
    before = events[-2] if len(events) > 1 else {}
    if state == "closed" and before.get("event") != "closed":  # a second closing in a row only changed the reason
        return [UpdateIssue(number=number, state="open")]
    was = before.get("state_reason")
    return [CloseIssue(number=number, reason=was if was in ("not_planned", "duplicate") else "completed")]


class CloseIssue(Write):
    """Close an issue or pull request. reason defaults to completed."""

    permissions = ("issues", "pull_requests")
    risk = 1
    role = Role.TRIAGE
    repeatable = True
    number: Id | None = None
    reason: Reason | None = None
    duplicate_of: Id | None = None

    def plan(self, context: Context) -> Plan:
        number = context.number(self.number)
        thread = context.request.thread
        if thread and context.is_own(number):
            is_pull = thread.kind == "pull"
        else:
            is_pull = "pull_request" in context.seen_issue(number)
        pins: dict[str, Any] = {"pull": is_pull, "idle": number in context.findings.idle}
        call = self.having(number=number, reason="duplicate" if self.duplicate_of else self.reason)
        title = f"Close #{number}" if is_pull else f"Close #{number} as {call.state_reason.replace('_', ' ')}"
        preview = ""
        if self.duplicate_of:
            original = context.seen_issue(self.duplicate_of)
            if self.duplicate_of == number or original.get("state_reason") == "duplicate":
                raise invalid(f"#{self.duplicate_of} is itself the duplicate.", "Name the original.")
            title = f"Close #{number} as a duplicate of #{self.duplicate_of}"
            # GitHub records a duplicate only between issues. For a pull request it needs this very comment.
            if is_pull or "pull_request" in original:
                preview = f"The comment `Duplicate of #{self.duplicate_of}` will link them."
            else:
                pins["original"] = original["id"]
        also = []
        if pins["idle"] and (message := (context.request.stale or context.config.stale).close_message.strip()):
            author = (context.seen_issue(number)["user"] or {}).get("login")
            pins["message"] = context.inert(with_author(message, author))
            preview = fields(comment=pins["message"])
            also.append("add_issue_comment")
        return call.planned(title, preview=preview, target=number, pins=pins, also=also)

    @property
    def state_reason(self) -> Reason:
        return self.reason or "completed"

    def already(self, issue: dict[str, Any]) -> str | None:
        """A plain `close` leaves the reason of an earlier closing alone. One that names another reason changes it."""
        if issue["state"] == "open":
            return None
        if self.reason is None or issue.get("state_reason") in (None, self.reason):
            return f"#{self.number} is already {state_of(issue)}."
        return None

    def grounds(self, context: Context, pins: dict[str, Any]) -> Iterable[Ground]:
        grounds, original = parallel(
            lambda: closing_grounds(context, context.number(self.number), pins.get("idle", False)),
            lambda: context.seen_issue(self.duplicate_of) if self.duplicate_of else None,
        )
        require_change(context, self.number, self.already)
        yield from grounds
        if original:
            yield replace(state_ground(context, original["number"]), name="original")

    def execute(self, context: Context, step: Step) -> Outcome:
        if outcome := if_unchanged(context, self.number, self.already):
            return outcome
        if step.pins.get("idle") and has_woken(context, context.number(self.number), step):
            return unchanged(f"#{self.number} has had activity since its closing was proposed.")
        api = context.api
        comment = step.pins.get("message")
        if self.duplicate_of and "original" not in step.pins:
            comment = f"Duplicate of #{self.duplicate_of}"
        if comment and not self._has_commented(context, step):
            api.send("POST", "issues/{}/comments", self.number, body=step.mark(comment))
        if step.pins.get("pull"):
            return created(api.send("PATCH", "pulls/{}", self.number, state="closed"))
        why = {"state_reason": self.state_reason, "duplicate_issue_id": step.pins.get("original")}
        issue = api.send("PATCH", "issues/{}", self.number, state="closed", **why)
        if self.reason and not self.already(issue):  # GitHub may ignore a reason when the state stays the same
            raise invalid(f"GitHub left #{self.number} {state_of(issue)}.", "Reopen it, then close it with the reason.")
        return created(issue)

    def _has_commented(self, context: Context, step: Step) -> bool:
        """Whether an earlier try got as far as its comment."""
        comments = context.api.every("issues/{}/comments", self.number)
        return marked(context, step, comments) is not None or context.was_deleted(step.marker)

    def landed(self, context: Context, step: Step) -> Outcome | None:
        issue = context.api.get("issues/{}", self.number)
        as_asked = step.pins.get("pull") or issue.get("state_reason") == self.state_reason
        if issue["state"] == "closed" and as_asked:
            return created(issue)
        return undone(context, step, self.number, "closed", "reopened")

    def inverse(self, context: Context, step: Step, outcome: Outcome) -> Sequence[Write]:
        number = context.number(self.number)
        undo = undo_state(context, step, number, "closed")
        if undo and self.duplicate_of and "original" not in step.pins:
            # GitHub takes the thread for a duplicate for as long as this comment stands.
            comment = marked(context, step, context.api.every("issues/{}/comments", number))
            if comment:
                context.findings.own_comments[comment.data["id"]] = Role.TRIAGE
                undo.append(DeleteIssueComment(comment_id=comment.data["id"]))
        return undo
