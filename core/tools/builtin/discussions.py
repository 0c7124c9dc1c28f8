"""Discussions, which only GraphQL serves."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from core.domain.roles import Role
from core.text.markers import unmarked
from core.tools.already import already_so
from core.tools.arguments import Id, Name, invalid
from core.tools.builtin.comments import Body
from core.tools.context import Context
from core.tools.declare import Ground, Outcome, Plan, Read, Step, Write
from core.tools.discussions import HEAD, add_comment, discussion, earlier, every_post, first_of_thread
from core.tools.evidence import created, marked
from core.tools.grounds import unedited
from core.tools.shape import WHOLE, clip, pick
from core.tools.show import block, fields
from core.tools.threads import COMMENT, as_rest, as_seen, posts

LINE = "number title author.login category.name closed answered=isAnswered created_at=createdAt"
_LIST = f"""query($owner: String!, $name: String!, $cursor: String) {{ repository(owner: $owner, name: $name) {{
  discussions(first: 30, after: $cursor, orderBy: {{field: UPDATED_AT, direction: DESC}}) {{
    pageInfo {{ hasNextPage endCursor }} nodes {{ {HEAD} }} }} }} }}"""
_DELETE = "mutation($id: ID!) { deleteDiscussionComment(input: {id: $id}) { clientMutationId } }"


def _discussion(context: Context, number: int | None, cursor: str | None = None) -> Any:
    thread = context.request.thread
    if number is None and not (thread and thread.kind == "discussion"):
        raise invalid("No discussion was named.", "Give its number.")
    return discussion(context.api, number or context.request.number, cursor)


def _with_replies(context: Context, number: int, comment: dict[str, Any]) -> dict[str, Any]:
    listed = comment["replies"]["nodes"]
    shown, *replies = posts(context, number, map(as_rest, [comment, *listed]), f"{COMMENT} isAnswer")
    if replies:
        shown["replies"] = replies
    if unlisted := comment["replies"]["totalCount"] - len(listed):
        shown["earlier_replies"] = unlisted
    return shown


class ListDiscussions(Read):
    """List discussions, latest activity first."""

    permissions = ("discussions",)
    cursor: Name | None = None

    def read(self, context: Context) -> Any:
        found = context.query(_LIST, cursor=self.cursor)["discussions"]
        page = found["pageInfo"]
        more = {"more": f"There is more: ask for cursor {page['endCursor']}"} if page["hasNextPage"] else {}
        return {"items": [pick(as_seen(context, each), LINE) for each in found["nodes"]]} | more


class GetDiscussion(Read):
    """Get a discussion with its latest comments."""

    permissions = ("discussions",)
    number: Id | None = None
    cursor: Name | None = None

    def read(self, context: Context) -> Any:
        found = _discussion(context, self.number, self.cursor)
        result = pick(as_seen(context, found), f"{LINE} body", WHOLE)
        if cursor := earlier(found):
            result["more"] = f"For earlier comments, ask for cursor {cursor}"
        result["comments"] = [_with_replies(context, found["number"], each) for each in found["comments"]["nodes"]]
        return result


class AddDiscussionComment(Write):
    """Comment on a discussion. reply_to is a comment's id."""

    permissions = ("discussions",)
    routine = True
    risk = 1
    role = Role.READ
    repeatable = True
    number: Id | None = None
    body: Body
    reply_to: Name | None = None

    def plan(self, context: Context) -> Plan:
        thread = context.request.thread
        if thread and thread.kind == "discussion" and thread.node_id and self.number in (None, thread.number):
            found: dict[str, Any] = {"number": thread.number, "id": thread.node_id}
        else:
            found = _discussion(context, self.number)
        call = self.having(number=found["number"])
        if self.reply_to:
            parent = first_of_thread(context.api, found["id"], self.reply_to)
            if not parent:
                raise invalid("`reply_to` is not a comment in this discussion.", "Take an id from get_discussion.")
            call = call.having(reply_to=parent)
        title = f"{'Reply in' if self.reply_to else 'Comment on'} discussion #{call.number}"
        return call.planned(title, preview=block(self.body), target=call.number, pins={"id": found["id"]})

    def execute(self, context: Context, step: Step) -> Outcome:
        return created(add_comment(context.api, step.pins["id"], step.mark(self.body), self.reply_to))

    def landed(self, context: Context, step: Step) -> Outcome | None:
        return marked(context, step, map(as_rest, every_post(context.api, self.number)))

    def inverse(self, context: Context, step: Step, outcome: Outcome) -> Sequence[Write]:
        listed = every_post(context.api, self.number)
        ours = next((post for post in listed if post["viewerDidAuthor"] and step.marker in post["body"]), None)
        if ours is None or unmarked(ours["body"]) != self.body.rstrip():
            return []
        return [DeleteDiscussionComment(number=self.number, comment_id=ours["id"])]


def _find_post(context: Context, number: int | None, comment_id: str) -> Any:
    """A deleted comment with replies leaves an empty stub."""
    return next((post for post in every_post(context.api, number) if post["id"] == comment_id and post["body"]), None)


class DeleteDiscussionComment(Write):
    """Delete a comment in a discussion."""

    permissions = ("discussions",)
    repeatable = True
    number: Id | None = None
    comment_id: Name

    def plan(self, context: Context) -> Plan:
        number = context.number(self.number)
        post = context.once(_find_post, number, self.comment_id)
        if post is None:
            raise invalid("`comment_id` is not a comment in this discussion.", "Take an id from get_discussion.")
        preview = fields(author=(post["author"] or {}).get("login"), text=clip(unmarked(post["body"]), 4_000))
        title = f"Delete a comment in discussion #{number}"
        plan = self.having(number=number).planned(title, preview=preview, target=number)
        own_comments = context.findings.own_comments
        if role := own_comments.get(self.comment_id) or own_comments.get(post["databaseId"]):
            return replace(plan, risk=1, role=role)
        return plan

    def grounds(self, context: Context, pins: dict[str, Any]) -> Iterable[Ground]:
        post = context.once(_find_post, self.number, self.comment_id)
        if post is None:
            raise already_so("The comment is already gone.")
        return [unedited("comment", post["body"], "the comment")]

    def execute(self, context: Context, step: Step) -> Outcome:
        context.api.graphql(_DELETE, id=self.comment_id)
        return Outcome()

    def landed(self, context: Context, step: Step) -> Outcome | None:
        return None if _find_post(context, self.number, self.comment_id) else Outcome()
