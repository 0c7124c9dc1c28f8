"""What anyone, the App included, can do to a thread. The API's writes and people's acts both end here."""

import functools
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, TypeVar

from sandbox.state import (
    Comment,
    Discussion,
    Event,
    Issue,
    Json,
    Label,
    Pull,
    Reaction,
    Repo,
    Review,
    invalid,
    new_discussion_comment_id,
)

if TYPE_CHECKING:
    from sandbox.hub import Sandbox

P = ParamSpec("P")
T = TypeVar("T")
A = TypeVar("A", bound="Actor")

MAX_BODY = 65_536
REACTIONS = ("+1", "-1", "laugh", "confused", "heart", "hooray", "rocket", "eyes")


def act(method: Callable[Concatenate[A, P], T]) -> Callable[Concatenate[A, P], T]:
    """Make a method one change of state, whose webhooks follow it."""

    @functools.wraps(method)
    def locked(self: A, /, *args: P.args, **kwargs: P.kwargs) -> T:
        with self.hub.changing():
            return method(self, *args, **kwargs)

    return locked


def check_text(name: str, text: str | None, limit: int = MAX_BODY, required: bool = True) -> None:
    if required and not (isinstance(text, str) and text.strip()):
        raise invalid(name, f"{name} cannot be blank", "missing_field")
    if len(text or "") > limit:
        raise invalid(name, f"{name} is too long (maximum is {limit} characters)", "custom")


@dataclass(eq=False)
class Actor:
    hub: "Sandbox" = field(repr=False)
    login: str

    def emit(self, repo: Repo, event: str, action: str | None, **parts: Any) -> None:
        installation = repo.installation
        if installation and not installation.suspended and self.hub.listens_to(event):
            shapes = self.hub.shapes
            payload = {"action": action} if action else {}
            source = {"id": installation.id, "node_id": installation.node_id}
            parts |= {"repository": repo, "installation": source, "sender": shapes.user(self.login)}
            self.hub.announce(event, payload | {name: shapes.of(part) for name, part in parts.items()})

    def emit_thread(self, thread: Issue, action: str, **parts: Any) -> None:
        thread.updated_at = time.time()
        if isinstance(thread, Pull):
            self.emit(thread.repo, "pull_request", action, number=thread.number, pull_request=thread, **parts)
        elif isinstance(thread, Discussion):
            self.emit(thread.repo, "discussion", action.replace("opened", "created"), discussion=thread, **parts)
        else:
            self.emit(thread.repo, "issues", action, issue=thread, **parts)

    def emit_comment(self, comment: Comment, action: str, **parts: Any) -> None:
        thread = comment.thread
        thread.updated_at = time.time()
        if comment.path:
            event, parts["pull_request"] = "pull_request_review_comment", thread
        elif isinstance(thread, Discussion):
            event, parts["discussion"] = "discussion_comment", thread
        else:
            event, parts["issue"] = "issue_comment", self.hub.shapes.issue(thread)
        self.emit(thread.repo, event, action, comment=comment, **parts)

    def add_event(self, thread: Issue, event: str, **detail: Any) -> None:
        thread.events.append(Event(thread, event, self.login, detail))

    def record(self, thread: Issue, event: str, **detail: Any) -> None:
        """An event that also goes out as a webhook of the same name."""
        self.add_event(thread, event, **detail)
        self.emit_thread(thread, event, **detail)

    def start(self, thread: Issue, labels: Iterable[str] = ()) -> None:
        check_text("title", thread.title, 256)
        check_text("body", thread.body, required=False)
        thread.repo.threads[thread.number] = thread
        added = self.put_labels_on(thread, labels)
        self.emit_thread(thread, "opened")
        self.record_labels(thread, added)

    @act
    def open_issue(self, repo: Repo, title: str, body: str = "", labels: Iterable[str] = ()) -> Issue:
        self.start(issue := Issue(repo, len(repo.threads) + 1, self.login, title, body), labels)
        return issue

    @act
    def open_discussion(self, repo: Repo, title: str, body: str = "") -> Discussion:
        self.start(discussion := Discussion(repo, len(repo.threads) + 1, self.login, title, body))
        return discussion

    @act
    def edit(self, thread: Issue, title: str | None = None, body: str | None = None, base: str | None = None) -> None:
        check_text("title", title, 256, required=title is not None)
        check_text("body", body, required=False)
        changes: Json = {}
        if isinstance(thread, Pull) and base not in (None, thread.base):
            if base not in thread.repo.branches:
                raise invalid("base", f"Proposed base branch '{base}' was not found")
            changes["base"] = {"ref": {"from": thread.base}, "sha": {"from": thread.base_sha}}
            thread.base, thread.base_sha = base, thread.repo.branches[base]
            self.add_event(thread, "base_ref_changed")
        if title is not None and title != thread.title:
            self.add_event(thread, "renamed", rename={"from": thread.title, "to": title})
            changes["title"], thread.title = {"from": thread.title}, title
        if body is not None and body != thread.body:
            changes["body"], thread.body = {"from": thread.body}, body
        if changes:
            self.emit_thread(thread, "edited", changes=changes)

    @act
    def close(self, thread: Issue, reason: str = "completed") -> None:
        state_reason = None if isinstance(thread, Pull) else reason
        if thread.state == "open" or thread.state_reason != state_reason:
            thread.state_reason = state_reason
            self.add_event(thread, "closed", state_reason=state_reason)
        if thread.state == "open":
            thread.state, thread.closed_at = "closed", time.time()
            self.emit_thread(thread, "closed")

    @act
    def reopen(self, thread: Issue) -> None:
        if isinstance(thread, Pull) and thread.merged:
            raise invalid("state", "state cannot be changed. The pull request has been merged.")
        if thread.state == "closed":
            thread.state, thread.state_reason, thread.closed_at, thread.duplicate_of = "open", "reopened", None, None
            self.record(thread, "reopened")

    @act
    def set_milestone(self, thread: Issue, number: int | None) -> None:
        if number == thread.milestone:
            return
        titles = thread.repo.milestones
        if thread.milestone:
            self.add_event(thread, "demilestoned", milestone={"title": titles[thread.milestone - 1]})
        if number:
            self.add_event(thread, "milestoned", milestone={"title": titles[number - 1]})
        thread.milestone = number

    @act
    def set_type(self, issue: Issue, name: str | None) -> None:
        if name == issue.type:
            return
        if name and issue.type:
            self.add_event(issue, "issue_type_changed")
        else:
            self.add_event(issue, "issue_type_added" if name else "issue_type_removed")
        issue.type = name

    @act
    def set_pinned(self, issue: Issue, pinned: bool) -> None:
        if pinned != issue.pinned:
            issue.pinned = pinned
            self.add_event(issue, "pinned" if pinned else "unpinned")

    @act
    def lock(self, thread: Issue, reason: str | None = None) -> None:
        if not thread.locked:
            thread.locked = True
            thread.lock_reason = reason
            self.record(thread, "locked")

    @act
    def unlock(self, thread: Issue) -> None:
        if thread.locked:
            thread.locked = False
            thread.lock_reason = None
            self.record(thread, "unlocked")

    @act
    def comment(self, thread: Issue, body: str, reply_to: Comment | None = None) -> Comment:
        check_text("body", body)
        comment = Comment(thread, self.login, body, reply_to)
        if isinstance(thread, Discussion):
            comment.id = new_discussion_comment_id()
        thread.comments.append(comment)
        thread.repo.comments[comment.id] = comment
        self.emit_comment(comment, "created")
        return comment

    @act
    def edit_comment(self, comment: Comment, body: str) -> None:
        check_text("body", body)
        before, comment.body, comment.updated_at = comment.body, body, time.time()
        self.emit_comment(comment, "edited", changes={"body": {"from": before}})

    @act
    def delete_comment(self, comment: Comment) -> None:
        thread = comment.thread
        (thread.review_comments if comment.path and isinstance(thread, Pull) else thread.comments).remove(comment)
        del thread.repo.comments[comment.id]
        self.emit_comment(comment, "deleted")

    @act
    def react(self, subject: Issue | Comment | Review, content: str) -> Reaction:
        if content not in REACTIONS:
            raise invalid("content", f"{content} is not a reaction")
        for reaction in subject.reactions:
            if (reaction.content, reaction.author) == (content, self.login):
                return reaction
        subject.reactions.append(Reaction(content, self.login))
        return subject.reactions[-1]

    @act
    def create_label(self, repo: Repo, name: str, color: str = "ededed", description: str | None = None) -> Label:
        check_text("name", name, 50)
        check_text("description", description, 100, required=False)
        if repo.find_label(name):
            raise invalid("name", "name already exists", "already_exists")
        label = repo.labels[name] = Label(name, color, description)
        self.emit(repo, "label", "created", label=self.hub.shapes.label(repo, label))
        return label

    @act
    def delete_label(self, repo: Repo, name: str) -> None:
        for thread in repo.threads.values():
            thread.labels = [each for each in thread.labels if each != name]
        self.emit(repo, "label", "deleted", label=self.hub.shapes.label(repo, repo.labels.pop(name)))

    @act
    def label(self, thread: Issue, *names: str) -> None:
        self.record_labels(thread, self.put_labels_on(thread, names))

    def put_labels_on(self, thread: Issue, names: Iterable[str]) -> list[Label]:
        """Returns those that are new. As on GitHub, they are all on before the first webhook tells of any."""
        added = []
        for name in names:
            label = thread.repo.find_label(name) or self.create_label(thread.repo, name)
            if label.name not in thread.labels:
                thread.labels.append(label.name)
                added.append(label)
        return added

    def record_labels(self, thread: Issue, labels: Iterable[Label]) -> None:
        for label in labels:
            self.record(thread, "labeled", label=self.hub.shapes.label(thread.repo, label))

    @act
    def unlabel(self, thread: Issue, name: str) -> None:
        thread.labels.remove(name)
        self.record(thread, "unlabeled", label=self.hub.shapes.label(thread.repo, thread.repo.labels[name]))

    @act
    def assign(self, thread: Issue, *logins: str) -> None:
        """Like GitHub, silently drop outsiders who took no part in the thread, and anyone past the tenth."""
        eligible = {*thread.repo.roles, thread.author, *(comment.author for comment in thread.comments)}
        for login in (each for wanted in logins for each in eligible if each.lower() == wanted.lower()):
            if login not in thread.assignees and len(thread.assignees) < 10 and not login.endswith("[bot]"):
                thread.assignees.append(login)
                self.record(thread, "assigned", assignee=self.hub.shapes.user(login))

    @act
    def unassign(self, thread: Issue, *logins: str) -> None:
        for login in [each for each in thread.assignees if each.lower() in map(str.lower, logins)]:
            thread.assignees.remove(login)
            self.record(thread, "unassigned", assignee=self.hub.shapes.user(login))
