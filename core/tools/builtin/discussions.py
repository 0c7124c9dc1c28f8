"""Discussions, which only GraphQL serves."""

from typing import Any

from core.errors import Problem
from core.request.roles import Role
from core.tools.arguments import Id, Name, invalid
from core.tools.builtin.comments import Body
from core.tools.context import Context
from core.tools.declare import Outcome, Plan, Read, Step, Write
from core.tools.evidence import created, marked
from core.tools.shape import WHOLE, pick
from core.tools.show import block
from core.tools.threads import COMMENT, as_rest, as_seen, posts

LINE = "number title author.login category.name closed answered=isAnswered created_at=createdAt"
_HEAD = "id number title closed isAnswered createdAt author { login } category { name }"
_POST = "id url body createdAt lastEditedAt isAnswer author { __typename login }"
_LIST = f"""query($owner: String!, $name: String!, $cursor: String) {{ repository(owner: $owner, name: $name) {{
  discussions(first: 30, after: $cursor, orderBy: {{field: UPDATED_AT, direction: DESC}}) {{
    pageInfo {{ hasNextPage endCursor }} nodes {{ {_HEAD} }} }} }} }}"""
_ONE = f"""query($owner: String!, $name: String!, $number: Int!, $cursor: String) {{
  repository(owner: $owner, name: $name) {{ discussion(number: $number) {{ {_HEAD} body
    comments(last: 15, before: $cursor) {{ pageInfo {{ hasPreviousPage startCursor }}
      nodes {{ {_POST} replies(last: 20) {{ totalCount nodes {{ {_POST} }} }} }} }} }} }} }}"""
_PARENT = "query($id: ID!) { node(id: $id) { ... on DiscussionComment { id discussion { id } replyTo { id } } } }"
_ADD = """mutation($id: ID!, $body: String!, $replyTo: ID) {
  addDiscussionComment(input: {discussionId: $id, body: $body, replyToId: $replyTo}) { comment { id url } } }"""


def _discussion(context: Context, number: int | None, cursor: str | None = None) -> Any:
    thread = context.request.thread
    if number is None and not (thread and thread.kind == "discussion"):
        raise invalid("No discussion was named.", "Give its number.")
    found = context.query(_ONE, number=number or context.request.number, cursor=cursor)["discussion"]
    if not found:
        raise Problem("NOT_FOUND", f"There is no discussion #{number}.", "See list_discussions.")
    return found


def _earlier(discussion: dict[str, Any]) -> str | None:
    page = discussion["comments"]["pageInfo"]
    return page["startCursor"] if page["hasPreviousPage"] else None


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
        found, comments = _discussion(context, self.number, self.cursor), []
        for comment in found["comments"]["nodes"]:
            nodes, left = comment["replies"]["nodes"], comment["replies"]["totalCount"]
            first, *replies = posts(context, found["number"], map(as_rest, [comment, *nodes]), f"{COMMENT} isAnswer")
            comments.append(
                first
                | pick({"replies": replies, "earlier_replies": left - len(nodes) or None}, "replies earlier_replies")
            )
        more = {"more": f"For earlier comments, ask for cursor {cursor}"} if (cursor := _earlier(found)) else {}
        return pick(as_seen(context, found), f"{LINE} body", WHOLE) | more | {"comments": comments}


class AddDiscussionComment(Write):
    """Comment on a discussion. reply_to is a comment's id."""

    permissions = ("discussions",)
    routine, risk, role, repeatable = True, 1, Role.READ, True
    number: Id | None = None
    body: Body
    reply_to: Name | None = None

    def plan(self, context: Context) -> Plan:
        thread = context.request.thread
        if thread and thread.kind == "discussion" and thread.node_id and self.number in (None, thread.number):
            found = {"number": thread.number, "id": thread.node_id}
        else:
            found = _discussion(context, self.number)
        call = self.having(number=found["number"])
        if self.reply_to:
            parent = context.api.graphql(_PARENT, id=self.reply_to)["node"]
            if not parent or (parent["discussion"] or {}).get("id") != found["id"]:
                raise invalid("`reply_to` is not a comment in this discussion.", "Take an id from get_discussion.")
            call = call.having(reply_to=(parent["replyTo"] or parent)["id"])  # replies cannot nest
        title = f"{'Reply in' if self.reply_to else 'Comment on'} discussion #{call.number}"
        return call.planned(title, preview=block(self.body), target=call.number, pins={"id": found["id"]})

    def execute(self, context: Context, step: Step) -> Outcome:
        added = context.api.graphql(_ADD, id=step.pins["id"], body=step.mark(self.body), replyTo=self.reply_to)
        return created(added["addDiscussionComment"]["comment"])

    def landed(self, context: Context, step: Step) -> Outcome | None:
        cursor = None
        while True:
            found = _discussion(context, self.number, cursor)
            nodes = (node for comment in found["comments"]["nodes"] for node in (comment, *comment["replies"]["nodes"]))
            outcome, cursor = marked(context, step, map(as_rest, nodes)), _earlier(found)
            if outcome or not cursor:
                return outcome
