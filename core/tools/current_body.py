"""The comment, review or description that holds a request, as it reads on GitHub now."""

from typing import Any

from core.domain.request import Request
from core.github.client import Client
from core.github.refusals import Refusal

_NODE = """query($id: ID!) { node(id: $id) {
  ... on Discussion { body } ... on DiscussionComment { body deletedAt } } }"""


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
