"""Comments in the conversation of an issue or pull request."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Annotated, Any

from pydantic import Field

from core.domain.roles import Role
from core.errors import Problem
from core.text.markers import keeping_markers, unmarked
from core.tools.already import already_so
from core.tools.arguments import Id, Page, refused
from core.tools.context import Context
from core.tools.declare import Ground, Outcome, Plan, Prose, Read, Step, Write
from core.tools.evidence import created, marked, marked_since
from core.tools.grounds import unedited
from core.tools.shape import PAGE, clip, paged
from core.tools.show import block, fields
from core.tools.threads import posts

Body = Annotated[Prose, Field(pattern=r"\S")]

_PAGE_TEXT = 60_000  # characters that the comments of one page share. No one comment gets more than a third


def thread_of(comment: dict[str, Any]) -> int:
    return int((comment.get("issue_url") or comment["pull_request_url"]).rpartition("/")[2])


def _find_comment(context: Context, comment_id: int) -> Any:
    return context.api.find("issues/comments/{}", comment_id)


class ListIssueComments(Read):
    """List a thread's comments, oldest first."""

    permissions = ("issues", "pull_requests")
    number: Id | None = None
    page: Page = 1

    def read(self, context: Context) -> Any:
        number = context.number(self.number)
        found, more = context.api.page("issues/{}/comments", number, per_page=PAGE, page=self.page)
        limit = _PAGE_TEXT // max(len(found), 3)
        return paged(posts(context, number, found, limit=limit), self.page, more)


class AddIssueComment(Write):
    """Comment on an issue or pull request."""

    permissions = ("issues", "pull_requests")
    routine = True
    risk = 1
    role = Role.READ
    repeatable = True
    number: Id | None = None
    body: Body

    def plan(self, context: Context) -> Plan:
        number = context.existing(self.number)
        return self.having(number=number).planned(f"Comment on #{number}", preview=block(self.body), target=number)

    def execute(self, context: Context, step: Step) -> Outcome:
        return created(context.api.send("POST", "issues/{}/comments", self.number, body=step.mark(self.body)))

    def landed(self, context: Context, step: Step) -> Outcome | None:
        since = marked_since(context, step)
        return marked(context, step, context.api.every("issues/{}/comments", self.number, since=since))

    def inverse(self, context: Context, step: Step, outcome: Outcome) -> Sequence[Write]:
        comment = context.api.find("issues/comments/{}", outcome.data["id"])
        untouched = comment and unmarked(comment["body"]) == self.body.rstrip()
        return [DeleteIssueComment(comment_id=comment["id"])] if untouched else []


class _OnComment(Write):
    permissions = ("issues", "pull_requests")
    repeatable = True
    comment_id: Id

    def comment(self, context: Context) -> Any:
        """As GitHub has it now. None if it is gone."""
        return _find_comment(context, self.comment_id)

    def seen(self, context: Context) -> Any:
        """As it was first read for this proposal or approval."""
        comment = context.once(_find_comment, self.comment_id)
        if comment is None:
            raise Problem("NOT_FOUND", f"There is no comment {self.comment_id} here.", "Check its id.")
        return comment

    def grounds(self, context: Context, pins: dict[str, Any]) -> Iterable[Ground]:
        return [unedited("comment", self.seen(context)["body"], "the comment")]


class UpdateIssueComment(_OnComment):
    """Rewrite one of your own comments."""

    risk = 1
    body: Body

    def plan(self, context: Context) -> Plan:
        comment = self.seen(context)
        if not context.wrote(comment["user"]):
            raise refused("That comment is someone else's, and an edit would put words in their mouth.", "Reply to it.")
        number = thread_of(comment)
        pins = {"before": comment["body"]}
        title = f"Rewrite comment {self.comment_id} on #{number}"
        return self.planned(title, preview=block(self.body), target=number, pins=pins)

    def execute(self, context: Context, step: Step) -> Outcome:
        body = keeping_markers(self.body, step.pins["before"])
        return created(context.api.send("PATCH", "issues/comments/{}", self.comment_id, body=body))

    def landed(self, context: Context, step: Step) -> Outcome | None:
        comment = self.comment(context)
        return created(comment) if comment and unmarked(comment["body"]) == self.body.rstrip() else None

    def inverse(self, context: Context, step: Step, outcome: Outcome) -> Sequence[Write]:
        return [self.having(body=unmarked(step.pins["before"]))] if self.landed(context, step) else []


class DeleteIssueComment(_OnComment):
    """Delete a comment."""

    def plan(self, context: Context) -> Plan:
        comment = self.seen(context)
        number = thread_of(comment)
        text = unmarked(comment["body"])
        pins = {"number": number, "ours": text if context.wrote(comment["user"]) else ""}
        preview = fields(author=(comment["user"] or {}).get("login"), text=clip(text, 4_000))
        plan = self.planned(f"Delete a comment on #{number}", preview=preview, target=number, pins=pins)
        if role := context.findings.own_comments.get(self.comment_id):
            return replace(plan, risk=1, role=role)
        return plan

    def grounds(self, context: Context, pins: dict[str, Any]) -> Iterable[Ground]:
        if context.once(_find_comment, self.comment_id) is None:
            raise already_so("The comment is already gone.")
        return super().grounds(context, pins)

    def execute(self, context: Context, step: Step) -> Outcome:
        context.api.send("DELETE", "issues/comments/{}", self.comment_id)
        return Outcome()

    def landed(self, context: Context, step: Step) -> Outcome | None:
        return None if self.comment(context) else Outcome()

    def inverse(self, context: Context, step: Step, outcome: Outcome) -> Sequence[Write] | None:
        return [AddIssueComment(number=step.pins["number"], body=step.pins["ours"])] if step.pins["ours"] else None


class AddPullRequestComment(AddIssueComment):
    """Comment on a pull request."""


class UpdatePullRequestComment(UpdateIssueComment):
    """Rewrite one of your own comments."""


class DeletePullRequestComment(DeleteIssueComment):
    """Delete a comment."""
