"""The parts of a webhook's payload that are in use. Unknown fields and values, and nulls, are normal."""

from datetime import datetime
from typing import Annotated, Any

from pydantic import AliasChoices, BaseModel, Field, GetPydanticSchema
from pydantic_core import core_schema

from core.request import request

# A string, or "" for a null. Built so that only a null costs a call into Python.
_NULL = core_schema.no_info_after_validator_function(lambda _: "", core_schema.none_schema())
_TEXT = core_schema.union_schema(
    [core_schema.str_schema(), _NULL],
    custom_error_type="string_type",
    mode="left_to_right",
    serialization=core_schema.simple_ser_schema("str"),
)
Text = Annotated[str, GetPydanticSchema(lambda *_: _TEXT)]
Id = Annotated[int, Field(ge=0, lt=2**63)]


class User(BaseModel):
    login: Text = ""  # a team has none
    id: Id = 0
    type: Text = "User"

    @property
    def is_person(self) -> bool:
        return self.type != "Bot" and self.login not in ("", "ghost") and not self.login.endswith("[bot]")


class Named(BaseModel):
    name: Text = ""


class Numbered(BaseModel):
    id: Id = 0
    number: Id = 0


class Repo(BaseModel):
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


class Words(BaseModel):
    """A comment or a review."""

    id: Id = 0
    node_id: Text = ""
    html_url: Text = ""
    body: Text = ""
    user: User | None = None
    author_association: Text = ""
    created_at: datetime | None = Field(None, validation_alias=AliasChoices("created_at", "submitted_at"))
    parent_id: Id | None = Field(None, validation_alias=AliasChoices("parent_id", "in_reply_to_id"))
    path: Text = ""
    diff_hunk: Text = ""


class Branch(BaseModel):
    ref: Text = ""
    sha: Text = ""


class Item(Words):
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
    pull_request: Numbered | None = None  # marks an issue that is a pull request
    head: Branch | None = None
    base: Branch | None = None

    def thread(self, discussion: bool = False) -> request.Thread:
        people = [self.user, *(self.assignees or []), *(self.requested_reviewers or [])]
        return request.Thread(
            kind="discussion" if discussion else "pull" if self.pull_request or self.head else "issue",
            number=self.number,
            node_id=self.node_id,
            title=self.title,
            body=self.body,
            author=self.user.login if self.user else None,
            state=self.state,
            labels=[label.name for label in self.labels or [] if label],
            people=[person.login for person in people if person and person.is_person],
        )


class CheckRun(BaseModel):
    external_id: Text = ""
    app: Numbered | None = None


class Button(BaseModel):
    identifier: Text = ""


class WorkflowRun(BaseModel):
    id: Id = 0
    event: Text = ""
    conclusion: Text = ""
    head_sha: Text = ""
    head_branch: Text = ""
    pull_requests: list[Numbered | None] | None = None


class Said(BaseModel):
    body: Text = ""


class Envelope(BaseModel):
    """Enough to drop most deliveries."""

    action: Text = ""
    comment: Said | None = None


class Event(BaseModel):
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
        return "workflow_run.failed" if self.workflow_run else f"{self.name}.{self.action}"

    @property
    def teaches(self) -> bool:
        """Whether it can change a repository's stored history."""
        return self.name in ("issues", "label")

    def where(self) -> request.Repository:
        assert self.repository is not None and self.installation is not None
        return self.repository.seen_by(self.installation.id)

    def thread(self) -> request.Thread | None:
        return self.item.thread(self.discussion is not None) if self.item else None
