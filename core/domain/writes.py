"""A write on its way: the call that proposes it, its plan, the gate's decision, and its outcome."""

from dataclasses import field
from typing import Any, Literal

from pydantic.dataclasses import dataclass

from core.domain.roles import Role
from core.domain.stored import Stored
from core.domain.when import When
from core.text.markers import marker_of, with_marker
from core.text.timestamps import timestamp

CLOCK_SKEW = 60.0  # seconds by which GitHub's clock may lag ours


@dataclass(kw_only=True)
class Ground(Stored):
    """One thing that a proposal rests on. It is shown to the approver, and read again at the click.

    A fact voids the approval if its value has changed by then. An objection voids it if it was not shown.
    """

    name: str  # the same at each reading, and unique among one proposal's grounds
    text: str  # a sentence of Markdown. One that several grounds share is shown once.
    value: Any = None  # of a fact: anything that JSON can hold. With None, there is nothing to compare.
    against: bool = False  # it is an objection
    if_changed: str = ""  # what to say of a fact whose value has changed, where its `text` would not tell


@dataclass(kw_only=True)
class Plan(Stored):
    """A checked write: what a person is shown, and all that their approval covers."""

    tool: str
    arguments: dict[str, Any]
    title: str  # one imperative line of Markdown, free of prose and thread text: "Add the label `bug` to #12"
    preview: str = ""  # the rest of the action, whole: a comment's text, a diff
    risk: int  # the floor: 0 negligible, 1 visible but reversible, 2 hard to undo
    why_risky: str = ""  # a sentence, where this call's floor is above its tool's
    role: Role | None = None  # what the requester needs to make this call by hand, where it is not its tool's role
    routine: bool = False  # this call is routine, though its tool is not: the review that a request asks for
    target: int | None = None  # the issue, pull request or discussion that it acts on
    second_target: int | None = None  # another that it changes as well
    also: tuple[str, ...] = ()  # other tools whose work this call does. Their policy holds for it too.
    pins: dict[str, Any] = field(default_factory=dict)  # what it was planned against: a head, blobs, the state before
    grounds: list[Ground] = field(default_factory=list)  # read only if it has to wait
    when: When | None = None  # for a standing order: the condition on which it is made

    @property
    def objections(self) -> list[str]:
        return self._sentences(against=True)

    @property
    def facts(self) -> list[str]:
        return self._sentences(against=False)

    def _sentences(self, against: bool) -> list[str]:
        return list(dict.fromkeys(ground.text for ground in self.grounds if ground.text and ground.against == against))


@dataclass
class Outcome(Stored):
    """What GitHub confirmed."""

    url: str = ""
    note: str = ""  # where the result differs from the plan: a dropped assignee, a merge that was only queued
    data: dict[str, Any] = field(default_factory=dict)  # for the model and for undoing: ids, numbers, commits


@dataclass
class Decision(Stored):
    verdict: Literal["run", "ask", "refuse"]
    reason: str
    risk: float | None = None
    intent: float | None = None


@dataclass(frozen=True)
class Step:
    """One journalled write."""

    id: str
    pins: dict[str, Any]
    sent_at: float  # when it was last sent
    accepted: frozenset[str] = frozenset()  # the names of the objections that its approver was shown

    @property
    def marker(self) -> str:
        return marker_of(self.id)

    def mark(self, body: str) -> str:
        """Add the hidden marker by which a post is found again."""
        return with_marker(body, self.id)

    @property
    def since(self) -> str:
        """The earliest time that GitHub can have given this write, in GitHub's format."""
        return timestamp(self.sent_at - CLOCK_SKEW)
