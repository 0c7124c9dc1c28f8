"""The few GraphQL fields that REST lacks.

Queries are not executed: the field that one names picks the answer, which holds more than was asked for.
So aliases are ignored, and every connection is a single page.
"""

import re
from collections.abc import Iterator
from typing import Any

from sandbox import git
from sandbox.api.merging import dequeue, enable_auto_merge, enqueue
from sandbox.api.routing import Api, found, one_of, route
from sandbox.shapes import stamp
from sandbox.state import Comment, Discussion, Issue, Json, Pull, Refusal, Repo, Review

Node = Issue | Comment | Review
REACTION_NAMES = {"THUMBS_UP": "+1", "THUMBS_DOWN": "-1"}
CLASSIFIERS = ("ABUSE", "DUPLICATE", "OFF_TOPIC", "OUTDATED", "RESOLVED", "SPAM")
MUTATIONS = """resolveReviewThread minimizeComment addDiscussionComment updateDiscussionComment
    deleteDiscussionComment addReaction"""
PULL_MUTATIONS = """convertPullRequestToDraft markPullRequestReadyForReview enablePullRequestAutoMerge
    disablePullRequestAutoMerge enqueuePullRequest dequeuePullRequest"""


def arguments(query: str, variables: Json) -> Json:
    """Collect every `name: value` in the query, whichever field it belongs to."""
    collected: Json = {}
    for name, variable, string, word in re.findall(r'(?<![$\w])(\w+)\s*:\s*(?:\$(\w+)|"([^"]*)"|(\w+))', query):
        value = variables.get(variable) if variable else string or word
        collected |= value if isinstance(value, dict) else {name: value}
    return collected


def connection(nodes: list[Json]) -> Json:
    page = {"hasNextPage": False, "hasPreviousPage": False, "startCursor": None, "endCursor": None}
    return {"nodes": nodes, "totalCount": len(nodes), "pageInfo": page}


def common(api: Api, node: Node) -> Json:
    # Unlike REST, GraphQL gives a bot's login without its suffix.
    author = {"login": node.author.removesuffix("[bot]"), "__typename": api.shapes.user(node.author)["type"]}
    return {
        **dict.fromkeys(("body", "bodyText"), node.body),
        "id": node.node_id,
        "databaseId": node.id,
        "fullDatabaseId": str(node.id),
        "author": author,
        "viewerDidAuthor": node.author == api.actor.login,
        "url": node.html_url if isinstance(node, Issue) else f"{node.thread.html_url}#comment-{node.id}",
        "createdAt": stamp(node.created_at),
        "updatedAt": stamp(node.updated_at),
        "lastEditedAt": stamp(node.updated_at)
        if isinstance(node, Comment) and node.updated_at > node.created_at
        else None,
        "isMinimized": not isinstance(node, Issue) and bool(node.minimized),
    }


def comment_node(api: Api, comment: Comment) -> Json:
    replies = [comment_node(api, each) for each in comment.thread.comments if each.reply_to is comment]
    parent = common(api, comment.reply_to) if comment.reply_to else None
    place = {
        "path": comment.path,
        "line": comment.line,
        "discussion": {"id": comment.thread.node_id, "number": comment.thread.number},
    }
    return common(api, comment) | place | {"isAnswer": False, "replyTo": parent, "replies": connection(replies)}


def review_thread(api: Api, pull: Pull, root: Comment) -> Json:
    comments = [comment_node(api, each) for each in pull.review_comments if root in (each, each.reply_to)]
    then, now = (pull.repo.commits[sha].files.get(root.path or "") for sha in (root.commit, pull.head_sha))
    place = {"path": root.path, "line": root.line, "startLine": root.start_line, "originalLine": root.line}
    state: Json = {"isResolved": root.resolved, "isOutdated": then != now, "pullRequest": {"number": pull.number}}
    state["resolvedBy"] = {"login": root.resolved_by} if root.resolved_by else None
    return {"id": f"ReviewThread_{root.id}", **place, **state, "comments": connection(comments)}


def thread_node(api: Api, thread: Issue) -> Json:
    node = common(api, thread) | {"number": thread.number, "title": thread.title, "closed": thread.state == "closed"}
    node["comments"] = connection([comment_node(api, each) for each in thread.comments if not each.reply_to])
    node["labels"] = connection([{"name": name} for name in thread.labels])
    if not isinstance(thread, Pull):
        return node | {"category": {"name": "Q&A", "isAnswerable": True}, "answer": None, "isAnswered": False}
    threads = [review_thread(api, thread, each) for each in thread.review_comments if not each.reply_to]
    reviews = [common(api, review) | {"state": review.state} for review in thread.reviews]
    node["mergeCommit"] = {"oid": thread.merge_sha} if thread.merged else None
    node["merged"] = thread.merged
    node["isInMergeQueue"] = thread.queued and thread.state == "open"
    candidates = thread.repo.issues if "#" in (thread.body or "") else thread.linked_issues
    closed = [issue for issue in candidates if closes(thread, issue)]
    home = {"nameWithOwner": thread.repo.full_name}
    node["closingIssuesReferences"] = connection([{"number": issue.number, "repository": home} for issue in closed])
    node["reviewDecision"] = git.review_decision(thread)
    return node | {"headRefOid": thread.head_sha, "reviewThreads": connection(threads), "reviews": connection(reviews)}


def nodes(repo: Repo) -> Iterator[Node]:
    yield from repo.threads.values()
    yield from repo.comments.values()
    yield from (review for pull in repo.pulls for review in pull.reviews)


def find_node(api: Api, node_id: str) -> Node:
    """Find a node, and check the token's permission for its thread."""
    wanted = str(node_id).replace("ReviewThread_", "Comment_")
    node = found(next((node for repo in api.hub.repos for node in nodes(repo) if node.node_id == wanted), None))
    thread = node if isinstance(node, Issue) else node.thread
    api.enter(thread.repo, {"pull": "pull_requests"}.get(thread.section, thread.section), "read")
    return node


def mutate(api: Api, name: str, given: Json) -> Json:
    keys = ("threadId", "subjectId", "discussionId", "commentId", "id")
    subject = next((given[key] for key in keys if key in given), "")
    match name, find_node(api, subject):
        case "resolveReviewThread", Comment(thread=Pull() as pull, path=str()) as root:
            api.actor.resolve(root)
            return {"thread": review_thread(api, pull, root)}
        case "minimizeComment", (Comment() | Review()) as post:
            post.minimized = str(one_of("classifier", given.get("classifier"), CLASSIFIERS)).lower()
            return {"minimizedComment": {"isMinimized": True, "minimizedReason": post.minimized}}
        case "addDiscussionComment", Discussion() as discussion:
            parents = {None: None} | {each.node_id: each for each in discussion.comments if not each.reply_to}
            if given.get("replyToId") not in parents:
                raise Refusal(422, "Parent comment is already in a thread, or not in this discussion")
            comment = api.actor.comment(discussion, given.get("body", ""), parents[given.get("replyToId")])
            return {"comment": comment_node(api, comment)}
        case "updateDiscussionComment", Comment(thread=Discussion()) as comment:
            api.actor.edit_comment(comment, given.get("body", ""))
            return {"comment": comment_node(api, comment)}
        case "deleteDiscussionComment", Comment(thread=Discussion()) as comment:
            api.actor.delete_comment(comment)
            return {"clientMutationId": None}
        case "addReaction", (Issue() | Comment() | Review()) as target:
            content = given.get("content", "")
            reaction = api.actor.react(target, REACTION_NAMES.get(content, content.lower()))
            return {"reaction": {"id": reaction.node_id, "content": content}, "subject": {"id": subject}}
    raise Refusal(404, f"Could not resolve to a node of the right type with the global id of '{subject}'")


def mutate_pull(api: Api, name: str, given: Json) -> Json:
    node = find_node(api, given.get("id" if name == "dequeuePullRequest" else "pullRequestId", ""))
    pull = found(node if isinstance(node, Pull) else None)
    api.require("contents", "write")
    match name:
        case "convertPullRequestToDraft":
            api.actor.convert_to_draft(pull)
        case "markPullRequestReadyForReview":
            api.actor.ready_for_review(pull)
        case "enablePullRequestAutoMerge":
            enable_auto_merge(api, pull, given["mergeMethod"])
        case "disablePullRequestAutoMerge":
            pull.auto_merge = None
        case "dequeuePullRequest":
            dequeue(api, pull)
        case "enqueuePullRequest":
            enqueue(pull, given.get("expectedHeadOid", pull.head_sha))
    return {"clientMutationId": None}


def pin(api: Api, pinned: bool, given: Json) -> Json:
    node = find_node(api, given.get("issueId", ""))
    issue = found(node if type(node) is Issue else None)
    if pinned and not issue.pinned and sum(each.pinned for each in issue.repo.issues) >= 3:
        raise Refusal(422, "Maximum 3 pinned issues per repository")
    api.actor.set_pinned(issue, pinned)
    return {"clientMutationId": None}


def any_node(api: Api, node_id: str) -> Json:
    match find_node(api, node_id):
        case Comment(thread=Pull() as pull) as root if node_id.startswith("ReviewThread_"):
            shape = review_thread(api, pull, root)
        case Comment() as comment:
            shape = comment_node(api, comment)
        case Issue() as thread:
            shape = thread_node(api, thread)
        case review:
            shape = common(api, review)
    return shape | {"repository": {"nameWithOwner": api.repo.full_name, "databaseId": api.repo.id}}


def closes(pull: Pull, issue: Issue) -> bool:
    """Whether they are linked by hand, or by a keyword if the pull request goes into the default branch."""
    repo = pull.repo
    keyword = rf"\b(close[sd]?|fix(e[sd])?|resolve[sd]?):? ({re.escape(repo.full_name)})?#{issue.number}\b"
    is_named = pull.base == repo.default_branch and re.search(keyword, pull.body or "", re.IGNORECASE) is not None
    return is_named or issue in pull.linked_issues


def closing_pulls(api: Api, issue: Issue) -> list[Json]:
    return [
        {"number": pull.number, "state": "MERGED" if pull.merged else "OPEN"}
        for pull in api.repo.pulls
        if (pull.state == "open" or pull.merged) and closes(pull, issue)
    ]


def read_issue(api: Api, given: Json) -> Json:
    api.enter(api.hub.find_repo(f"{given.get('owner')}/{given.get('name')}"), "issues")
    issue = found(next((each for each in api.repo.issues if str(each.number) == str(given.get("number"))), None))
    closers = connection(closing_pulls(api, issue))
    return common(api, issue) | {"closedByPullRequestsReferences": closers, "isPinned": issue.pinned}


def read(api: Api, fields: list[str], given: Json) -> Json:
    if fields[:1] == ["node"]:
        return {"node": any_node(api, given.get("id", ""))}
    if fields[:1] == ["nodes"]:
        return {"nodes": [any_node(api, node_id) for node_id in given.get("ids", [])]}
    if fields[:2] == ["repository", "issue"]:
        return {"repository": {"issue": read_issue(api, given)}}
    field = next((name for name in fields if name in ("pullRequest", "discussion", "discussions")), None)
    if field is None:
        raise Refusal(501, "The sandbox does not know this query")
    repo = api.hub.find_repo(f"{given.get('owner')}/{given.get('name')}")
    api.enter(repo, "pull_requests" if field == "pullRequest" else "discussions")
    if field == "discussions":
        return {"repository": {field: connection([thread_node(api, each) for each in api.repo.discussions[::-1]])}}
    threads: list[Issue] = [*api.repo.pulls] if field == "pullRequest" else [*api.repo.discussions]
    thread = found(next((each for each in threads if str(each.number) == str(given.get("number"))), None))
    return {"repository": {field: thread_node(api, thread)}}


@route("POST /graphql")
@route("POST /api/graphql")
def graphql(api: Api) -> Any:
    query = api.body["query"]
    fields, given = (
        re.findall(r"(\w+)\s*\(", query.partition("{")[2]),
        arguments(query, api.body.get("variables") or {}),
    )
    try:
        if api.writing and (name := next((name for name in fields if name in MUTATIONS.split()), None)):
            return {"data": {name: mutate(api, name, given)}}
        if api.writing and (name := next((name for name in fields if name in PULL_MUTATIONS.split()), None)):
            return {"data": {name: mutate_pull(api, name, given)}}
        if api.writing and fields[:1] in (["pinIssue"], ["unpinIssue"]):
            return {"data": {fields[0]: pin(api, fields[0] == "pinIssue", given)}}
        return {"data": read(api, fields, given)}
    except Refusal as refusal:
        kind = {403: "FORBIDDEN", 404: "NOT_FOUND"}.get(refusal.status, "UNPROCESSABLE")
        refusal.status, refusal.body = (
            200,
            {"data": None, "errors": [{"type": kind, "message": refusal.body["message"]}]},
        )
        raise
