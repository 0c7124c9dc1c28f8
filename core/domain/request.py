"""A request: the only source of authority for a run."""

from dataclasses import field
from typing import Literal

from pydantic.dataclasses import dataclass

from core.domain.automation import Stale
from core.domain.roles import Role
from core.domain.stored import Stored


@dataclass
class Repository(Stored):
    id: int
    name: str  # owner/name
    url: str
    private: bool
    default_branch: str
    installation: int = 0  # none, for a personal token


@dataclass
class Thread(Stored):
    """An issue, pull request or discussion, as the requester saw it."""

    kind: Literal["issue", "pull", "discussion"]
    number: int
    node_id: str = ""
    title: str = ""
    body: str = ""
    author: str | None = None
    state: str = "open"
    labels: list[str] = field(default_factory=list)
    assignees: list[str] = field(default_factory=list)
    people: list[str] = field(default_factory=list)  # the author, assignees and reviewers


@dataclass
class Source(Stored):
    """Where the words stand, and so where the answer goes."""

    kind: Literal["comment", "body", "review", "review_comment", "discussion_comment", "automation", "terminal"]
    id: int = 0
    node_id: str = ""
    parent_id: int | None = None  # the first comment of its thread; for an automation, a failed run
    url: str = ""
    context: str = ""  # for a review comment: the file and lines that it is about


@dataclass
class Grant(Stored):
    """What an automation or an open shortcut in the config permits, in place of a person's role and intent."""

    allow: list[str]
    labels: list[str]
    propose: list[str] = field(default_factory=list)  # further writes for its model, which wait for approval
    presets: list[str] = field(default_factory=list)
    targets: list[int] = field(default_factory=list)  # for a schedule: the items that code selected
    event: str = ""  # that started the automation
    takes_back: list[str] = field(default_factory=list)  # its own earlier labels, which it may take off unasked
    is_lent: bool = False  # to an outsider, for a shortcut's sentence

    def lists(self, tool: str) -> bool:
        """Whether the automation's model may call this write at all."""
        return tool in self.allow or tool in self.propose


@dataclass(kw_only=True)
class Request(Stored):
    repository: Repository
    thread: Thread | None
    source: Source
    text: str  # all that the sender visibly wrote, without the app's handle
    at: float  # when it was written
    sender: str
    sender_id: int = 0
    role: Role
    grant: Grant | None = None  # only an automation or an outsider's shortcut has one
    mentions: list[int] = field(default_factory=list)  # where in `text` the app's handle stood
    has_blocks: bool = False  # the comment also shows a quote or a code block, which `text` leaves out
    doubt: str = ""  # why the words may not be meant. Each write then waits for a person, whatever an evaluator says.
    undone_threads: list[int] = field(default_factory=list)  # for `undo`: those that the undone request named
    shortcuts: list[str] = field(default_factory=list)  # the config's sentences for the shortcuts that `text` gives
    is_open_shortcut: bool = False  # a triager gave only what the config would let a contributor do in their place
    stale: Stale | None = None  # the settings that its `stale` goes by, and so what its warnings promise
    is_mention: bool = True  # false for slash commands in a comment that does not name the app
    set_off_by: int | None = None  # of an automation: the run whose write, at a maintainer's request, started it

    @property
    def is_by_config(self) -> bool:
        """Its authority is the config's, and no person's: it is an automation or an outsider's shortcut."""
        return self.grant is not None

    @property
    def is_outsiders(self) -> bool:
        """Someone who may not ask gave a shortcut that the config opens to them."""
        return self.grant is not None and self.grant.is_lent

    @property
    def is_automation(self) -> bool:
        """An event or a schedule started it, so nobody waits for an answer."""
        return self.is_by_config and not self.is_outsiders

    @property
    def may_use_a_model(self) -> bool:
        return self.is_mention and not self.is_outsiders

    @property
    def number(self) -> int | None:
        """The issue or pull request that tools default to."""
        return self.thread.number if self.thread else None
