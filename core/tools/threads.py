"""Threads as a model may see them. The request's own is shown as its requester saw it."""

from collections.abc import Iterable
from typing import Any

from core.errors import Problem
from core.text.timestamps import timestamp
from core.tools.context import Context
from core.tools.shape import EXCERPT, WHOLE, pick

ISSUE = "number title state state_reason author=user.login labels.name assignees.login milestone.title created_at"
COMMENT = "id author=user.login created_at body"
LATEST = 20  # comments
_PER_PAGE = 100
_AFTER_ANY_DATE = "9999"
_EDITS = "query($ids: [ID!]!) { nodes(ids: $ids) { ... on PullRequestReview { id lastEditedAt } } }"


def is_frozen(context: Context, number: int) -> bool:
    """Whether this thread is shown as it was when the request was written."""
    return number == context.request.number and context.request.source.kind != "terminal"


def as_seen(context: Context, item: dict[str, Any]) -> dict[str, Any]:
    """An issue, pull request or discussion, with the title and body that it had when the request was written."""
    thread = context.request.thread
    if thread and is_frozen(context, item["number"]):
        return {**item, "title": thread.title, "body": thread.body}
    return item


def issue_line(context: Context, issue: dict[str, Any]) -> dict[str, Any]:
    kind = {"is_pull_request": True} if issue.get("pull_request") else {}
    return pick(as_seen(context, issue), f"{ISSUE} comments") | kind


def issue_whole(context: Context, issue: dict[str, Any]) -> dict[str, Any]:
    return issue_line(context, issue) | pick(as_seen(context, issue), "body locked closed_at", WHOLE)


def posts(
    context: Context, number: int, found: Iterable[dict[str, Any]], fields: str = COMMENT, limit: int = EXCERPT
) -> list[dict[str, Any]]:
    """Comments or reviews, without the words of any that was written or edited after the request."""
    shown = []
    for post in found:
        user = post.get("user") or {}
        changed = post.get("updated_at") or post.get("submitted_at") or post.get("created_at") or ""
        if is_frozen(context, number) and changed > timestamp(context.request.at) and not _untouched(context, post):
            context.note("Comments written or edited after the request were not read.")
            shown.append(pick(post, "id author=user.login") | {"withheld": "Written or edited after the request."})
            continue
        login = user.get("login")
        if number == context.request.number and user.get("type") == "User" and login not in context.findings.people:
            context.findings.people.append(user["login"])
        shown.append(pick(post, fields, limit))
    return shown


def _untouched(context: Context, post: dict[str, Any]) -> bool:
    """Our own post, which nobody has edited."""
    return context.wrote(post.get("user")) and post.get("updated_at") in (None, post.get("created_at"))


def latest_comments(context: Context, number: int, count: int = LATEST) -> dict[str, Any]:
    """GitHub lists comments oldest first, so a long thread costs a jump to its last pages."""
    found, more = context.api.page("issues/{}/comments", number, per_page=_PER_PAGE)
    total = len(found)
    if more:
        total = context.api.get("issues/{}", number)["comments"]
        first_page = max(total - count, 0) // _PER_PAGE + 1
        last_page = (total - 1) // _PER_PAGE + 1
        found = []
        for page in range(first_page, last_page + 1):
            found += context.api.get("issues/{}/comments", number, per_page=_PER_PAGE, page=page)
    found = found[-count:]
    shown: dict[str, Any] = {"comments": posts(context, number, found, limit=WHOLE // max(len(found), 4))}
    if total > count:
        shown["earlier_comments"] = f"{total - count} more: use list_issue_comments."
    return shown


def reviews_of(
    context: Context, number: int, found: list[dict[str, Any]], limit: int = EXCERPT
) -> list[dict[str, Any]]:
    found = [review for review in found if review["state"] != "PENDING"]
    worded = [review["node_id"] for review in found if review["body"]]
    if worded and is_frozen(context, number):
        # Only GraphQL says when a review was edited. Without its answer, none counts as unedited.
        try:
            edited = {node["id"]: node["lastEditedAt"] for node in context.api.graphql(_EDITS, ids=worded)["nodes"]}
        except Problem:
            edited = dict.fromkeys(worded, _AFTER_ANY_DATE)
        found = [review | {"updated_at": edited.get(review["node_id"])} for review in found]
    return posts(context, number, found, "id author=user.login state submitted_at body", limit)


def as_rest(node: dict[str, Any]) -> dict[str, Any]:
    """A comment from GraphQL, in REST's shape. GraphQL leaves `[bot]` off an app's login."""
    user = None
    if author := node["author"]:
        login = f"{author['login']}[bot]" if author["__typename"] == "Bot" else author["login"]
        user = {"type": author["__typename"], "login": login}
    return node | {
        "id": int(node["fullDatabaseId"]) if "fullDatabaseId" in node else node["id"],
        "user": user,
        "created_at": node["createdAt"],
        "updated_at": node["lastEditedAt"] or node["createdAt"],
    }


def is_here(context: Context, issue: dict[str, Any]) -> bool:
    return bool(issue["repository_url"].lower().endswith(f"/repos/{context.repository.name.lower()}"))
