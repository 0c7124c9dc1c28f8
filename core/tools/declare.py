"""How a tool is declared: one class, whose docstring is what a model reads and whose fields are its arguments.

Its name, schema, row in the docs and token scope, and the App's manifest, all derive from that class.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import field
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Self

from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_snake
from pydantic.dataclasses import dataclass

from core.github.times import timestamp
from core.request.roles import Role
from core.stored import Stored
from core.text.markers import marker_of, with_marker

if TYPE_CHECKING:  # it brings in the HTTP client, which a plan's readers do not need
    from core.tools.context import Context

POSTED = "posted"
ONE_LINE = "one line"
VERBATIM = "verbatim"
CLOCK_SKEW = 60.0  # seconds by which GitHub's clock may lag ours

# Text that the app will post. It is made inert before it is previewed, and an evaluator judges the call without it too.
Prose = Annotated[str, POSTED]
# The same for a title, which GitHub does not render as Markdown.
Title = Annotated[str, ONE_LINE, Field(min_length=1, max_length=256, pattern=r"\S")]
# Free text that is written exactly as given, such as a file's content. An evaluator judges the call without it too.
Verbatim = Annotated[str, VERBATIM]


@dataclass(kw_only=True)
class Ground(Stored):
    """One thing that a proposal rests on. It is shown to the approver, and read again at the click.

    A fact voids the approval if its value has changed by then. An objection voids it if it was not shown.
    """

    name: str  # the same at each reading, and unique among one proposal's grounds
    text: str  # a sentence of Markdown. One that several grounds share is shown once.
    value: Any = None  # of a fact: anything that JSON can hold. With None, there is nothing to compare.
    against: bool = False  # it is an objection


@dataclass(kw_only=True)
class Plan(Stored):
    """A checked write: what a person is shown, and all that their approval covers."""

    tool: str
    arguments: dict[str, Any]
    title: str  # one imperative line of Markdown, free of prose and thread text: "Add the label `bug` to #12"
    preview: str = ""  # the rest of the action, whole: a comment's text, a diff
    risk: int  # the floor: 0 negligible, 1 visible but reversible, 2 hard to undo
    why_risky: str = ""  # a sentence, where this call's floor is above its tool's
    target: int | None = None  # the issue, pull request or discussion that it acts on
    second_target: int | None = None  # another that it changes as well
    also: tuple[str, ...] = ()  # other tools whose work this call does. Their policy holds for it too.
    pins: dict[str, Any] = field(default_factory=dict)  # what it was planned against: a head, blobs, the state before
    grounds: list[Ground] = field(default_factory=list)  # read only if it has to wait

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


@dataclass(frozen=True)
class Step:
    """One journalled write."""

    id: str
    pins: dict[str, Any]
    sent_at: float  # when it was last sent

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


class Tool(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    tool_name: ClassVar[str]
    permissions: ClassVar[tuple[str, ...]] = ()  # the App's: read for a Read, write for a Write
    personal: ClassVar[bool] = False  # needs a person's token, so only the terminal offers it

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        cls.tool_name = to_snake(cls.__name__)


class Read(Tool):
    """A tool with no side effects."""

    non_public: ClassVar[bool] = False  # a run that calls it can write nothing afterwards
    private: ClassVar[bool] = False  # it shows what is one person's alone, so that person decides on each later write

    def read(self, context: Context) -> Any:
        """Return a string, or anything that JSON can hold."""
        raise NotImplementedError


class Write(Tool):
    """A tool that changes something. Only `execute` gets a context that can write."""

    routine: ClassVar[bool] = False  # `auto` may let it through
    risk: ClassVar[int] = 2
    role: ClassVar[Role] = Role.WRITE  # what a person would need to do this by hand
    repeatable: ClassVar[bool] = False  # sending it again is harmless, or `landed` can tell that it never arrived

    def plan(self, context: Context) -> Plan:
        """Check the arguments against the repository, fill in defaults, and say what would happen."""
        raise NotImplementedError

    def grounds(self, context: Context, pins: dict[str, Any]) -> Iterable[Ground]:
        """What this call rests on, as GitHub has it now. Raise a Problem if it could not be proposed now."""
        return ()

    def recheck(self, context: Context, pins: dict[str, Any], approver: str) -> None:
        """At an approval, once the grounds hold: raise a Problem if this person's approval is not enough."""

    def token_permissions(self) -> tuple[str, ...]:
        """What this call's token can write to, where some calls need less than all of `permissions`."""
        return self.permissions

    def execute(self, context: Context, step: Step) -> Outcome:
        raise NotImplementedError

    def landed(self, context: Context, step: Step) -> Outcome | None:
        """After an unknown outcome: read GitHub back, and return the outcome if the write is there."""
        return None

    def inverse(self, context: Context, step: Step, outcome: Outcome) -> Sequence[Write] | None:
        """The writes that undo this one, leaving alone what a person changed since. None: it cannot be undone."""
        return None

    def having(self, **arguments: Any) -> Self:
        """This call with its defaults filled in or its names resolved."""
        return self.model_copy(update=arguments)

    def planned(self, title: str, **details: Any) -> Plan:
        arguments = self.model_dump(mode="json", exclude_none=True)
        return Plan(tool=self.tool_name, arguments=arguments, title=title, **{"risk": self.risk, **details})
