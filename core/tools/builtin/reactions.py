"""Reactions to a thread or a comment. GitHub keeps one of each kind for a user, so adding one twice is harmless."""

from typing import Any, Literal

from core.domain.roles import Role
from core.tools.arguments import Id, Page
from core.tools.builtin.comments import thread_of
from core.tools.context import Context
from core.tools.declare import Outcome, Plan, Read, Step, Write
from core.tools.shape import listing

Content = Literal["+1", "-1", "laugh", "confused", "heart", "hooray", "rocket", "eyes"]


class ListIssueReactions(Read):
    """List a thread's reactions."""

    permissions = ("issues", "pull_requests")
    number: Id | None = None
    page: Page = 1

    def read(self, context: Context) -> Any:
        return listing(
            context, "content user.login", "issues/{}/reactions", context.number(self.number), page=self.page
        )


class ListCommentReactions(Read):
    """List a comment's reactions."""

    permissions = ("issues", "pull_requests")
    comment_id: Id
    page: Page = 1

    def read(self, context: Context) -> Any:
        return listing(context, "content user.login", "issues/comments/{}/reactions", self.comment_id, page=self.page)


class _Reaction(Write):
    permissions = ("issues", "pull_requests")
    routine = True
    risk = 0
    role = Role.READ
    repeatable = True
    content: Content

    def find_ours(self, context: Context, path: str, subject: int | None) -> Outcome | None:
        for reaction in context.api.every(path, subject, content=self.content):
            if context.wrote(reaction["user"]) and reaction["content"] == self.content:
                return Outcome()
        return None


class AddIssueReaction(_Reaction):
    """React to an issue or pull request."""

    number: Id | None = None

    def plan(self, context: Context) -> Plan:
        number = context.existing(self.number)
        return self.having(number=number).planned(f"React with `{self.content}` to #{number}", target=number)

    def execute(self, context: Context, step: Step) -> Outcome:
        context.api.send("POST", "issues/{}/reactions", self.number, content=self.content)
        return Outcome()

    def landed(self, context: Context, step: Step) -> Outcome | None:
        return self.find_ours(context, "issues/{}/reactions", self.number)


class AddCommentReaction(_Reaction):
    """React to a comment."""

    comment_id: Id

    def plan(self, context: Context) -> Plan:
        number = thread_of(context.api.get("issues/comments/{}", self.comment_id))
        return self.planned(f"React with `{self.content}` to comment {self.comment_id} on #{number}", target=number)

    def execute(self, context: Context, step: Step) -> Outcome:
        context.api.send("POST", "issues/comments/{}/reactions", self.comment_id, content=self.content)
        return Outcome()

    def landed(self, context: Context, step: Step) -> Outcome | None:
        return self.find_ours(context, "issues/comments/{}/reactions", self.comment_id)
