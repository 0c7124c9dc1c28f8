"""How a tool is declared: one class, whose docstring is what a model reads and whose fields are its arguments.

Its name, schema, row in the docs and token scope, and the App's manifest, all derive from that class.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Self

from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_snake

from core.domain.roles import Role
from core.domain.writes import Ground, Outcome, Plan, Step

if TYPE_CHECKING:  # it brings in the HTTP client, which a plan's readers do not need
    from core.tools.context import Context

__all__ = ["Ground", "Outcome", "Plan", "Prose", "Read", "Role", "Step", "Title", "Tool", "Verbatim", "Write"]

POSTED = "posted"
ONE_LINE = "one line"
VERBATIM = "verbatim"

# Text that the app will post. It is made inert before it is previewed, and an evaluator judges the call without it too.
Prose = Annotated[str, POSTED]
# The same for a title, which GitHub does not render as Markdown.
Title = Annotated[str, ONE_LINE, Field(min_length=1, max_length=256, pattern=r"\S")]
# Free text that is written exactly as given, such as a file's content. An evaluator judges the call without it too.
Verbatim = Annotated[str, VERBATIM]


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
    is_release_notes: ClassVar[bool] = False  # its prose may mention the authors of the changes that a release holds
    planned_in_order: ClassVar[bool] = False  # its `plan` needs `context.earlier`. `grounds` always has that.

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
