"""The parts of a webhook's payload that are in use. Unknown fields and values, and nulls, are normal."""

from datetime import datetime
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, Field, ValidationError

from core.domain import request

Text = Annotated[str, BeforeValidator(lambda value: "" if value is None else value)]
Id = Annotated[int, Field(ge=0, le=2**63 - 1)]


class Malformed(ValueError):
    """A payload is not JSON, or a field in use has the wrong type."""


class Part(BaseModel):
    @classmethod
    def read(cls, json: str | bytes) -> Self:
        try:
            return cls.model_validate_json(json)
        except ValidationError as error:
            first = error.errors(include_input=False)[0]
            raise Malformed(f"{first['msg']}, at {'.'.join(map(str, first['loc'])) or 'the top'}") from None

    @classmethod
    def of(cls, answer: dict[str, Any]) -> Self:
        """From an answer of the API."""
        return cls.model_validate(answer)


class User(Part):
    login: Text = ""  # a team has none
    id: Id = 0
    type: Text = "User"

    @property
    def is_person(self) -> bool:
        return self.type != "Bot" and self.login not in ("", "ghost") and not self.login.endswith("[bot]")


class Named(Part):
    name: Text = ""


class Numbered(Part):
    id: Id = 0
    number: Id = 0


class Repo(Part):
    id: Id
    full_name: str
    html_url: Text = ""
    private: bool = False
    default_branch: Text = ""
    owner: User | None = None

    def seen_by(self, installation: int) -> request.Repository:
        return request.Repository(
            id=self.id,
            name=self.full_name,
            url=self.html_url,
            private=self.private,
            default_branch=self.default_branch,
            installation=installation,
        )


class Words(Part):
    """A comment or a review."""

    id: Id = 0
    node_id: Text = ""
    html_url: Text = ""
    body: Text = ""
    user: User | None = None
    author_association: Text = ""
    created_at: datetime | None = None
    submitted_at: datetime | None = None  # a review has this instead
    parent_id: Id | None = None
    in_reply_to_id: Id | None = None  # a review comment has this instead
    path: Text = ""
    diff_hunk: Text = ""
    state: Text = ""  # a review's verdict

    @property
    def by_insider(self) -> bool:
        """Only a hint: it says nothing of rights, and a member whose membership is private is not marked."""
        return self.author_association in ("OWNER", "MEMBER", "COLLABORATOR")


class Branch(Part):
    ref: Text = ""
    sha: Text = ""


class Merge(Part):
    """The part of a pull request that tells whether it was merged."""

    merged: bool | None = None
    merged_at: Text = ""  # lists and issues have only this

    @property
    def is_merged(self) -> bool:
        return bool(self.merged or self.merged_at)


class Item(Words, Merge):
    """An issue, pull request or discussion."""

    number: Id
    title: Text = ""
    state: Text = "open"
    state_reason: Text = ""
    updated_at: datetime | None = None
    draft: bool | None = None
    labels: list[Named | None] | None = None
    assignees: list[User | None] | None = None
    requested_reviewers: list[User | None] | None = None
    pull_request: Merge | None = None  # marks an issue that is a pull request
    head: Branch | None = None
    base: Branch | None = None

    @property
    def is_pull(self) -> bool:
        return self.pull_request is not None or self.head is not None

    @property
    def is_merged(self) -> bool:
        return self.pull_request.is_merged if self.pull_request else super().is_merged

    def thread(self, discussion: bool = False) -> request.Thread:
        people = [self.user, *(self.assignees or []), *(self.requested_reviewers or [])]
        return request.Thread(
            kind="discussion" if discussion else "pull" if self.is_pull else "issue",
            number=self.number,
            node_id=self.node_id,
            title=self.title,
            body=self.body,
            author=self.user.login if self.user else None,
            state=self.state,
            labels=[label.name for label in self.labels or [] if label],
            assignees=[person.login for person in self.assignees or [] if person],
            people=[person.login for person in people if person and person.is_person],
        )


class CheckRun(Part):
    id: Id = 0
    external_id: Text = ""
    app: Numbered | None = None


class Button(Part):
    identifier: Text = ""


class WorkflowRun(Part):
    id: Id = 0
    event: Text = ""
    conclusion: Text = ""
    head_sha: Text = ""
    head_branch: Text = ""
    pull_requests: list[Numbered | None] | None = None

    @property
    def failed(self) -> bool:
        return self.conclusion in ("failure", "timed_out", "startup_failure")


class Said(Part):
    body: Text = ""


class Envelope(Part):
    """Enough to drop most deliveries."""

    action: Text = ""
    comment: Said | None = None
    repository: Numbered | None = None
    pull_request: Merge | None = None


def trigger_of(name: str, action: str, pull: Merge | None) -> str:
    """An event as an automation names it. GitHub reports a merge as a closing."""
    if (name, action) == ("pull_request", "closed") and pull and pull.is_merged:
        return "pull_request.merged"
    return f"{name}.{action}"


class Event(Part):
    action: Text = ""
    name: str = ""  # from the header
    sender: User | None = None
    installation: Numbered | None = None
    repository: Repo | None = None
    repositories_removed: tuple[Numbered, ...] = ()
    issue: Item | None = None
    pull_request: Item | None = None
    discussion: Item | None = None
    comment: Words | None = None
    review: Words | None = None
    label: Named | None = None
    changes: dict[str, Any] | None = None
    check_run: CheckRun | None = None
    requested_action: Button | None = None
    workflow_run: WorkflowRun | None = None
    ref: Text = ""

    @property
    def item(self) -> Item | None:
        return self.issue or self.pull_request or self.discussion

    @property
    def words(self) -> Words | None:
        """The text that the sender wrote, if this event is about one."""
        return self.comment or self.review or self.item

    @property
    def trigger(self) -> str:
        """As an automation's `event` names it."""
        if self.workflow_run and self.workflow_run.failed:
            return "workflow_run.failed"
        return trigger_of(self.name, self.action, self.pull_request)

    @property
    def ends_thread(self) -> bool:
        """Whether an issue was closed or a pull request merged, which bots often do for people."""
        return self.trigger in ("issues.closed", "pull_request.merged")

    @property
    def can_be_on_request(self) -> bool:
        """Whether it starts automations even as the app's own doing, provided that a maintainer asked for it."""
        return self.action in ("labeled", "closed", "reopened")

    @property
    def teaches(self) -> bool:
        """Whether it can change a repository's stored history."""
        return self.name in ("issues", "label")

    def where(self) -> request.Repository:
        assert self.repository is not None and self.installation is not None
        return self.repository.seen_by(self.installation.id)

    def thread(self) -> request.Thread | None:
        return self.item.thread(self.discussion is not None) if self.item else None
