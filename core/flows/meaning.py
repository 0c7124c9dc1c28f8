"""What a request's words ask for."""

from dataclasses import dataclass, field, replace

from core.commands import shortcuts
from core.commands.grammar import Reading, read_comment
from core.commands.scene import scene_of
from core.commands.table import ONLY_READ
from core.domain.call import Call
from core.domain.config import Config
from core.domain.request import Request
from core.errors import Problem
from core.run import Run
from core.store import messages
from core.store.messages import Message
from core.text.remarks.doubts import Doubt

_CHANGED = Problem("REFUSED", "The shortcut has changed in the config since you used it.", "Ask again.")


@dataclass(frozen=True)
class Meaning:
    calls: list[Call] = field(default_factory=list)
    doubt: str = ""  # why the commands need a second check, by an evaluator or a person
    messages: list[Message] = field(default_factory=list)  # for the reply
    is_for_the_model: bool = False
    shortcuts: list[str] = field(default_factory=list)  # the config's sentences that `calls` come from
    is_open_shortcut: bool = False  # it was admitted as one, and the config still says the same

    @property
    def names(self) -> set[str]:
        return {call.name for call in self.calls}


def meaning_of(run: Run) -> Meaning:
    request = run.request
    has_model = run.services.models.configured and request.may_use_a_model
    config = run.repo.config
    scene = scene_of(request, run.repo.labels, has_model, config.shortcuts)
    try:
        reading = read_comment(request.text, request.mentions, scene)
        if request.is_outsiders and not _is_as_admitted(reading, request, config):
            return Meaning(messages=[messages.problem(_CHANGED)])
        calls = shortcuts.spelt_out(reading.calls, config, scene) if reading else []
    except Problem as cannot_apply:
        return Meaning(messages=[messages.problem(cannot_apply)])

    for_the_model = Meaning(is_for_the_model=True) if has_model and not run.repo.config_problem else None
    if reading is None:
        return for_the_model or Meaning([Call("not_understood", {})])
    doubt = _doubt_about(replace(reading, calls=calls), request)
    if doubt and all(call.name in ONLY_READ for call in calls):
        # There is no write to hold back, and a model can answer the other words too.
        note = Message("note", f"{doubt} Only the command was followed.")
        return for_the_model or Meaning(calls, messages=[note])
    return Meaning(
        calls,
        doubt,
        shortcuts=[config.shortcuts[name].do for name in shortcuts.names_in(reading.calls)],
        is_open_shortcut=request.is_open_shortcut and _is_as_admitted(reading, request, config),
    )


def _is_as_admitted(reading: Reading | None, request: Request, config: Config) -> bool:
    """Whether the words still give the same open shortcuts. A later step reads them under the config of its time."""
    if reading is None:
        return False
    open_ones = shortcuts.open_to_sender(config, request)
    given = [name for name in shortcuts.names_in(reading.calls) if name in open_ones]
    return len(given) == len(reading.calls) and [config.shortcuts[name].do for name in given] == request.shortcuts


def _doubt_about(reading: Reading, request: Request) -> str:
    names = {call.name for call in reading.calls}
    only_decides = reading.is_alone and not request.has_blocks and names <= {"approve", "reject"}
    if "approve" in names and not only_decides and not request.is_automation:
        return "`approve` counts only when it is the whole comment."
    if reading.doubt in (Doubt.CONDITION, Doubt.TIME):
        return f"The other words of the comment {reading.doubt.value}, and the app cannot wait for that."
    if reading.doubt:
        return f"The other words of the comment {reading.doubt.value}."
    return ""
