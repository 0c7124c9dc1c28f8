"""Locking a conversation, and pinning an issue."""

from collections.abc import Iterable, Sequence
from typing import Any, ClassVar, Literal

from core.tools.already import already_so, require_change, unchanged
from core.tools.arguments import Id, invalid
from core.tools.context import Context
from core.tools.declare import Ground, Outcome, Plan, Step, Write
from core.tools.evidence import by_step, changed_by_another, last_events, undone

_IS_PINNED = """query($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) { issue(number: $number) { isPinned } } }"""
_PIN = "mutation($id: ID!) { pinIssue(input: {issueId: $id}) { clientMutationId } }"
_UNPIN = "mutation($id: ID!) { unpinIssue(input: {issueId: $id}) { clientMutationId } }"


class _Locking(Write):
    permissions = ("issues", "pull_requests")
    risk = 1
    repeatable = True
    becomes: ClassVar[str]  # "locked" or "unlocked", which is also the name of GitHub's event
    number: Id | None = None

    def already(self, issue: dict[str, Any]) -> str | None:
        state = "locked" if issue["locked"] else "unlocked"
        return f"#{self.number} is already {state}." if state == self.becomes else None

    def grounds(self, context: Context, pins: dict[str, Any]) -> Iterable[Ground]:
        require_change(context, self.number, self.already)
        return ()

    def landed(self, context: Context, step: Step) -> Outcome | None:
        if self.already(context.issue(self.number)):
            return Outcome()
        return undone(context, step, self.number, self.becomes, "unlocked" if self.becomes == "locked" else "locked")

    def stands(self, context: Context, step: Step) -> bool:
        """Whether nobody has locked or unlocked the thread since this step."""
        event = last_events(context, context.number(self.number), "locked", "unlocked").get("")
        return by_step(context, step, event, self.becomes)


class LockConversation(_Locking):
    """Lock a thread."""

    becomes = "locked"
    reason: Literal["off-topic", "too heated", "resolved", "spam"] | None = None

    def plan(self, context: Context) -> Plan:
        number = context.existing(self.number)
        title = f"Lock #{number} as {self.reason}" if self.reason else f"Lock #{number}"
        return self.having(number=number).planned(title, target=number)

    def execute(self, context: Context, step: Step) -> Outcome:
        if state := self.already(context.issue(self.number)):
            return unchanged(state)
        context.api.send("PUT", "issues/{}/lock", self.number, lock_reason=self.reason)
        return Outcome()

    def inverse(self, context: Context, step: Step, outcome: Outcome) -> Sequence[Write]:
        return [UnlockConversation(number=self.number)] if self.stands(context, step) else []


class UnlockConversation(_Locking):
    """Unlock a thread."""

    becomes = "unlocked"

    def plan(self, context: Context) -> Plan:
        issue = context.seen_issue(self.number)
        number = issue["number"]
        pins = {"reason": issue.get("active_lock_reason")}
        return self.having(number=number).planned(f"Unlock #{number}", target=number, pins=pins)

    def execute(self, context: Context, step: Step) -> Outcome:
        if state := self.already(context.issue(self.number)):
            return unchanged(state)
        context.api.send("DELETE", "issues/{}/lock", self.number)
        return Outcome()

    def inverse(self, context: Context, step: Step, outcome: Outcome) -> Sequence[Write]:
        return [LockConversation(number=self.number, reason=step.pins["reason"])] if self.stands(context, step) else []


class _Pinning(Write):
    permissions = ("issues",)
    risk = 1
    repeatable = True
    is_pinned: ClassVar[bool]  # afterwards
    number: Id | None = None

    def plan(self, context: Context) -> Plan:
        issue = context.seen_issue(self.number)
        number = issue["number"]
        if "pull_request" in issue:
            raise invalid(f"#{number} is a pull request, and GitHub pins only issues.", "Name an issue.")
        title = f"Pin #{number}" if self.is_pinned else f"Unpin #{number}"
        return self.having(number=number).planned(title, target=number, pins={"id": issue["node_id"]})

    def already(self, context: Context) -> str | None:
        if context.query(_IS_PINNED, number=self.number)["issue"]["isPinned"] != self.is_pinned:
            return None
        return f"#{self.number} is already pinned." if self.is_pinned else f"#{self.number} is not pinned."

    def grounds(self, context: Context, pins: dict[str, Any]) -> Iterable[Ground]:
        if state := self.already(context):
            raise already_so(state)
        return ()

    def execute(self, context: Context, step: Step) -> Outcome:
        if state := self.already(context):
            return unchanged(state)
        context.api.graphql(_PIN if self.is_pinned else _UNPIN, id=step.pins["id"])
        return Outcome()

    def landed(self, context: Context, step: Step) -> Outcome | None:
        if self.already(context):
            return Outcome()
        if self.is_pinned:
            return undone(context, step, self.number, "pinned", "unpinned")
        return undone(context, step, self.number, "unpinned", "pinned")

    def inverse(self, context: Context, step: Step, outcome: Outcome) -> Sequence[Write]:
        if not self.already(context) or changed_by_another(context, step, self.number, "pinned", "unpinned"):
            return []
        opposite = UnpinIssue if self.is_pinned else PinIssue
        return [opposite(number=self.number)]


class PinIssue(_Pinning):
    """Pin an issue."""

    is_pinned = True


class UnpinIssue(_Pinning):
    """Unpin an issue."""

    is_pinned = False
