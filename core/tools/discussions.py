"""Reading a discussion and posting in it, for the tools and for the app's own replies."""

from collections.abc import Iterator
from typing import Any

from core.errors import Problem
from core.github.client import Client
from core.github.refusals import Refusal

HEAD = "id number title closed isAnswered createdAt author { login } category { name }"
_POST = "id databaseId url body createdAt lastEditedAt isAnswer viewerDidAuthor author { __typename login }"
_PAGE = f"""query($owner: String!, $name: String!, $number: Int!, $cursor: String, $comments: Int!, $replies: Int!) {{
  repository(owner: $owner, name: $name) {{ discussion(number: $number) {{ {HEAD} body
    comments(last: $comments, before: $cursor) {{ pageInfo {{ hasPreviousPage startCursor }}
      nodes {{ {_POST} replies(last: $replies) {{ totalCount nodes {{ {_POST} }} }} }} }} }} }} }}"""
_PARENT = "query($id: ID!) { node(id: $id) { ... on DiscussionComment { id discussion { id } replyTo { id } } } }"
_ADD = """mutation($id: ID!, $body: String!, $replyTo: ID) {
  addDiscussionComment(input: {discussionId: $id, body: $body, replyToId: $replyTo}) {
    comment { id databaseId url createdAt } } }"""


def discussion(
    api: Client, number: int | None, cursor: str | None = None, comments: int = 15, replies: int = 20
) -> Any:
    """With its last comments before the cursor, and the last replies to each."""
    owner, _, name = api.repository.partition("/")
    answer = api.graphql(
        _PAGE, owner=owner, name=name, number=number, cursor=cursor, comments=comments, replies=replies
    )
    found = answer["repository"]["discussion"]
    if not found:
        raise Problem("NOT_FOUND", f"There is no discussion #{number}.", "See list_discussions.")
    return found


def earlier(found: dict[str, Any]) -> str | None:
    """The cursor for the comments before these, if there are any."""
    page = found["comments"]["pageInfo"]
    return page["startCursor"] if page["hasPreviousPage"] else None


def every_post(api: Client, number: int | None) -> Iterator[dict[str, Any]]:
    """Each comment with its last 50 replies, the latest page first."""
    cursor = None
    while True:
        found = discussion(api, number, cursor, comments=50, replies=50)
        for comment in found["comments"]["nodes"]:
            yield from (comment, *comment["replies"]["nodes"])
        cursor = earlier(found)
        if not cursor:
            return


def first_of_thread(api: Client, discussion_id: str, comment_id: str) -> str | None:
    """Where a reply to this comment goes, since replies cannot nest. None if the discussion has no such comment."""
    try:
        comment = api.graphql(_PARENT, id=comment_id)["node"]
    except Refusal as refusal:
        if refusal.code != "NOT_FOUND":
            raise
        return None
    if not comment or (comment["discussion"] or {}).get("id") != discussion_id:
        return None
    return str((comment["replyTo"] or comment)["id"])


def add_comment(api: Client, discussion_id: str, body: str, reply_to: str | None) -> Any:
    return api.graphql(_ADD, id=discussion_id, body=body, replyTo=reply_to)["addDiscussionComment"]["comment"]
