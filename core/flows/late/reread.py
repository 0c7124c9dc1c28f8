"""Reading a thread again: a request's words as they stand now, and what was written and changed after them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from core.domain.request import Request
from core.github.client import Client
from core.github.refusals import Refusal
from core.text.timestamps import seconds_of, timestamp
from core.tools.discussions import every_post

# GitHub's times are whole seconds. Within one, ids tell the order.
Moment = tuple[float, int]

_NODE = """query($id: ID!) { node(id: $id) {
  ... on Discussion { body } ... on DiscussionComment { body deletedAt } } }"""


@dataclass(frozen=True)
class Post:
    """A person's comment or review."""

    author: str
    body: str


def current_body(api: Client, request: Request) -> str | None:
    """None if the words are gone: deleted, or moved away with their thread."""
    try:
        found = _fetch(api, request)
    except Refusal as refusal:
        if refusal.code not in ("NOT_FOUND", "MOVED"):
            raise
        return None
    if not found or found.get("deletedAt"):  # a deleted comment with replies leaves a stub in its discussion
        return None
    return found["body"] or ""


def _fetch(api: Client, request: Request) -> Any:
    source = request.source
    if request.thread and request.thread.kind == "discussion":
        return api.graphql(_NODE, id=source.node_id)["node"]
    if source.kind == "comment":
        return api.get("issues/comments/{}", source.id)
    if source.kind == "review_comment":
        return api.get("pulls/comments/{}", source.id)
    if source.kind == "review":
        reviews = api.every("pulls/{}/reviews", request.number)
        return next((review for review in reviews if review["id"] == source.id), None)
    return api.get("issues/{}", request.number)


def posts_after(api: Client, kind: str, number: int, moment: Moment) -> Iterator[Post]:
    if kind == "discussion":
        for post in every_post(api, number):
            author = post["author"] or {}
            if author.get("__typename") == "User" and (seconds_of(post["createdAt"]), post["databaseId"]) > moment:
                yield Post(author["login"], post["body"])
        return
    seconds, _ = moment
    since = timestamp(seconds - 1)
    found = list(api.every("issues/{}/comments", number, since=since))
    if kind == "pull":
        found += api.every("pulls/{}/comments", number, since=since)
        found += api.every("pulls/{}/reviews", number)
    for post in found:
        written = post.get("submitted_at") or post.get("created_at")  # a review in draft has neither
        if written and is_person(post["user"]) and (seconds_of(written), post["id"]) > moment:
            yield Post(post["user"]["login"], post["body"] or "")


def events_after(api: Client, number: int, moment: Moment) -> list[dict[str, Any]]:
    events = api.every("issues/{}/events", number)
    return [event for event in events if (seconds_of(event["created_at"]), event["id"]) > moment]


def is_person(user: dict[str, Any] | None) -> bool:
    return user is not None and user.get("type") != "Bot"
