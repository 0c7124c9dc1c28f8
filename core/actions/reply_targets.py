"""Where the app's own posts go: the answer goes where the question was."""

from dataclasses import dataclass
from typing import Any, Protocol

from core.github.client import Client
from core.run import Run
from core.text.markers import with_marker
from core.text.timestamps import seconds_of, timestamp
from core.tools.discussions import add_comment, every_post, first_of_thread

Made = dict[str, Any]  # a post's id and url, and for a comment when it was written
_REACTIONS = {"+1": "THUMBS_UP", "eyes": "EYES", "confused": "CONFUSED"}


class ReplyTarget(Protocol):
    @property
    def permissions(self) -> tuple[str, ...]: ...

    def create(self, api: Client, content: Any, marker: str) -> Made: ...

    def update(self, api: Client, made: Made, content: Any, marker: str) -> None: ...

    def find(self, marker: str) -> Made | None:
        """Only our own app's posts count as evidence."""


def _made(answer: dict[str, Any]) -> Made:
    return {"id": answer["id"], "url": answer.get("html_url") or answer["url"]}


def _made_comment(answer: dict[str, Any]) -> Made:
    """From the REST API or from GraphQL. `written` sorts it among the thread's other comments."""
    seconds = seconds_of(answer.get("created_at") or answer["createdAt"])
    return {**_made(answer), "written": [seconds, answer.get("databaseId") or answer["id"]]}


@dataclass(frozen=True)
class Conversation:
    """An issue's or pull request's comments, or one review thread."""

    run: Run
    permissions = ("issues", "pull_requests")

    @property
    def _area(self) -> str:
        return "pulls" if self.run.request.source.kind == "review_comment" else "issues"

    def create(self, api: Client, content: str, marker: str) -> Made:
        number = self.run.request.number
        source = self.run.request.source
        body = with_marker(content, marker)
        if self._area == "issues":
            return _made_comment(api.send("POST", "issues/{}/comments", number, body=body))
        first = source.parent_id or source.id
        return _made_comment(api.send("POST", "pulls/{}/comments/{}/replies", number, first, body=body))

    def update(self, api: Client, made: Made, content: str, marker: str) -> None:
        api.send("PATCH", "{}/comments/{}", self._area, made["id"], body=with_marker(content, marker))

    def find(self, marker: str) -> Made | None:
        request = self.run.request
        since = timestamp(request.at - 3600)
        for comment in self.run.repo.api.every("{}/{}/comments", self._area, request.number, since=since):
            if (comment["user"] or {}).get("login") == self.run.services.login and marker in comment["body"]:
                return _made_comment(comment)
        return None


_EDIT_IN_DISCUSSION = """mutation($commentId: ID!, $body: String!) {
  updateDiscussionComment(input: {commentId: $commentId, body: $body}) { comment { id } }
}"""
_REACT = """mutation($subjectId: ID!, $content: ReactionContent!) {
  addReaction(input: {subjectId: $subjectId, content: $content}) { reaction { content } }
}"""


@dataclass(frozen=True)
class Discussion:
    run: Run
    permissions = ("discussions",)

    def create(self, api: Client, content: str, marker: str) -> Made:
        thread = self.run.request.thread
        source = self.run.request.source
        assert thread is not None
        parent = source.node_id if source.kind == "discussion_comment" else None
        if source.parent_id:
            parent = first_of_thread(self.run.repo.api, thread.node_id, source.node_id)
        return _made_comment(add_comment(api, thread.node_id, with_marker(content, marker), parent))

    def update(self, api: Client, made: Made, content: str, marker: str) -> None:
        api.graphql(_EDIT_IN_DISCUSSION, commentId=made["id"], body=with_marker(content, marker))

    def find(self, marker: str) -> Made | None:
        posts = every_post(self.run.repo.api, self.run.request.number)
        ours = (post for post in posts if post["viewerDidAuthor"] and marker in post["body"])
        return next(map(_made_comment, ours), None)


@dataclass(frozen=True)
class CheckRun:
    """Created completed and neutral, so that it neither reddens nor blocks the commit that carries it."""

    run: Run
    external_id: str  # the approval's id, if it shows one
    name: str
    commit: str
    permissions = ("checks",)

    def create(self, api: Client, content: dict[str, Any], marker: str) -> Made:
        fixed = {"name": self.name, "head_sha": self.commit, "external_id": self.external_id, "status": "completed"}
        return _made(api.send("POST", "check-runs", **fixed, **content))

    def update(self, api: Client, made: Made, content: dict[str, Any], marker: str) -> None:
        api.send("PATCH", "check-runs/{}", made["id"], **content)

    def find(self, marker: str) -> Made | None:
        ours = {"check_name": self.name, "app_id": self.run.services.identity.id}
        found = self.run.repo.api.every("commits/{}/check-runs", self.commit, under="check_runs", **ours)
        return next((_made(check) for check in found if check["external_id"] == self.external_id), None)


def replies_of(run: Run) -> Conversation | Discussion:
    thread = run.request.thread
    return Discussion(run) if thread and thread.kind == "discussion" else Conversation(run)


def send_reaction(run: Run, api: Client, content: str) -> None:
    """Reacting twice leaves one reaction, so this needs no journal."""
    request = run.request
    source = run.request.source
    if source.kind == "comment":
        api.send("POST", "issues/comments/{}/reactions", source.id, content=content)
    elif source.kind == "review_comment":
        api.send("POST", "pulls/comments/{}/reactions", source.id, content=content)
    elif source.kind == "body" and isinstance(replies_of(run), Conversation):
        api.send("POST", "issues/{}/reactions", request.number, content=content)
    else:
        api.graphql(_REACT, subjectId=source.node_id, content=_REACTIONS[content])
