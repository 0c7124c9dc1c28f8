"""Labels: on a thread, and the repository's own list."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import partial
from typing import Annotated, Any

from pydantic import Field

from core.domain.roles import Role
from core.errors import Problem
from core.github.refusals import Refusal
from core.parallel import parallel
from core.text.label_names import resolve
from core.text.outbound import code
from core.tools.already import if_unchanged, require_change, unchanged
from core.tools.arguments import Id, Name, Page, invalid
from core.tools.context import MANY_LABELS, Context
from core.tools.declare import Ground, Outcome, Plan, Read, Step, Verbatim, Write
from core.tools.evidence import last_events, standing, undone
from core.tools.foresight import foreseen
from core.tools.grounds import find_pull, fingerprint
from core.tools.label_policy import blocks_among, has_a_block, starts_a_merge, why_risky
from core.tools.merge_grounds import objections_to_automerge
from core.tools.pending_merges import pending_merge
from core.tools.shape import listing
from core.tools.show import changes, fields, names

NewName = Annotated[str, Field(min_length=1, max_length=50)]
Color = Annotated[str, Field(pattern=r"^#?[0-9a-fA-F]{6}$")]
Description = Annotated[Verbatim, Field(max_length=100)]


def blocks_on(context: Context, thread: dict[str, Any]) -> list[str]:
    return blocks_among(context.config, sorted(_labels_on(thread)))


def label_risk(context: Context, labels: Iterable[str], removing: bool = False) -> dict[str, Any]:
    """The part of a plan that raises its floor: for a protected label, and for taking a block off."""
    for label in labels:
        if why := why_risky(context.config, label, removing):
            return {"risk": 2, "why_risky": why}
    return {}


def resolved(context: Context, given: Sequence[str]) -> list[str]:
    """The repository's own spelling of each. GitHub would create an unknown label rather than refuse it."""
    if not given:
        return []
    # The remembered list is tried first. A long one may be old, so its names are checked. Any doubt reads it afresh.
    with suppress(Problem):
        known = context.labels(False)
        labels = list(dict.fromkeys(resolve(name, known) for name in given))
        if len(known) <= MANY_LABELS or _are_spelt_so(context, labels):
            return labels
    fresh = context.labels(True)
    return list(dict.fromkeys(resolve(name, fresh) for name in given))


def _are_spelt_so(context: Context, labels: Sequence[str]) -> bool:
    found = parallel(*(partial(context.api.get, "labels/{}", name) for name in labels))
    return [label["name"] for label in found] == list(labels)


def still_exist(context: Context, labels: Sequence[str]) -> None:
    found = parallel(*(partial(context.once, _find_label, name) for name in labels))
    for name, label in zip(labels, found, strict=True):
        if label is None:
            raise invalid(f"The label {code(name)} no longer exists.", "Ask again with one that does.")


def _find_label(context: Context, name: str) -> Any:
    return context.api.find("labels/{}", name)


def _labels_on(issue: dict[str, Any]) -> set[str]:
    return {label["name"] for label in issue["labels"]}


class ListLabels(Read):
    """List the repository's labels."""

    permissions = ("issues",)
    page: Page = 1

    def read(self, context: Context) -> Any:
        return listing(context, "name description color", "labels", page=self.page)


class _OnThread(Write):
    permissions = ("issues", "pull_requests")
    routine = True
    risk = 1
    role = Role.TRIAGE
    repeatable = True
    number: Id | None = None

    def current(self, context: Context) -> set[str]:
        return _labels_on(context.api.get("issues/{}", self.number))


class AddLabels(_OnThread):
    """Add existing labels to an issue or pull request."""

    labels: Annotated[list[Name], Field(min_length=1, max_length=100)]

    def plan(self, context: Context) -> Plan:
        number = context.existing(self.number)
        labels = resolved(context, self.labels)
        thread = context.request.thread
        present = thread.labels if thread and context.is_own(number) else ()
        had = [label for label in labels if label in present]
        noun = "label" if len(labels) == 1 else "labels"
        title = f"Add the {noun} {names(labels)} to #{number}"
        call = self.having(number=number, labels=labels)
        return call.planned(title, target=number, pins={"had": had}, **label_risk(context, labels))

    def already(self, issue: dict[str, Any]) -> str | None:
        return (
            f"#{self.number} already has {names(self.labels)}." if _labels_on(issue).issuperset(self.labels) else None
        )

    def grounds(self, context: Context, pins: dict[str, Any]) -> Iterable[Ground]:
        parallel(lambda: still_exist(context, self.labels), lambda: require_change(context, self.number, self.already))
        if not any(starts_a_merge(context.config, label) for label in self.labels):
            return
        pull = context.once(find_pull, self.number)
        if pull is None:
            return
        for label in blocks_on(context, foreseen(context, pull)):
            text = f"#{self.number} is blocked by the label {code(label)}."
            yield Ground(name=f"label {label}", text=text, against=True)
        yield from objections_to_automerge(context, pull)

    def execute(self, context: Context, step: Step) -> Outcome:
        outcome = if_unchanged(context, self.number, self.already) or self._add(context)
        return self._with_warning(context, step, outcome)

    def _add(self, context: Context) -> Outcome:
        answer = context.api.send("POST", "issues/{}/labels", self.number, labels=self.labels)
        present = {label["name"].lower() for label in answer}
        dropped = [name for name in self.labels if name.lower() not in present]
        return Outcome(note=f"GitHub did not add {names(dropped)}." if dropped else "")

    def _with_warning(self, context: Context, step: Step, outcome: Outcome) -> Outcome:
        """A hold does not stop a merge that GitHub makes by itself."""
        if not has_a_block(context.config, self.labels):
            return outcome
        try:
            pending = pending_merge(context, context.number(self.number))
        except Problem:  # the label is on all the same
            return outcome
        if pending.is_queued and not step.pins.get("queued_by_order"):
            why = "it is in the merge queue"
        elif pending.is_automatic:
            why = "auto-merge is on"
        else:
            return outcome
        warning = (
            f"⚠️ **GitHub will still merge #{self.number}:** {why}, and that heeds no label. "
            "Someone with write access can stop it on GitHub, or by asking for `cancel merge` there."
        )
        return Outcome(note=f"{outcome.note} {warning}".strip(), data=outcome.data | {"still_merges": True})

    def landed(self, context: Context, step: Step) -> Outcome | None:
        if self.current(context).issuperset(self.labels):
            return self._with_warning(context, step, Outcome())
        return undone(context, step, self.number, "labeled", "unlabeled", self.labels)

    def inverse(self, context: Context, step: Step, outcome: Outcome) -> Sequence[Write]:
        new = [label for label in self.labels if label not in step.pins.get("had", ())]
        ours = standing(context, step, context.number(self.number), new, "labeled", "unlabeled")
        return [RemoveLabel(number=self.number, label=label) for label in ours]


class RemoveLabel(_OnThread):
    """Take a label off an issue or pull request."""

    label: Name

    def plan(self, context: Context) -> Plan:
        number = context.existing(self.number)
        [label] = resolved(context, [self.label])
        title = f"Remove the label {code(label)} from #{number}"
        risk = label_risk(context, [label], removing=True)
        return self.having(number=number, label=label).planned(title, target=number, **risk)

    @property
    def absent(self) -> str:
        return f"#{self.number} does not have {code(self.label)}."

    def already(self, issue: dict[str, Any]) -> str | None:
        return None if self.label in _labels_on(issue) else self.absent

    def grounds(self, context: Context, pins: dict[str, Any]) -> Iterable[Ground]:
        """It rests on the event that put the label on. If someone puts it on anew, such as a second hold, it stays."""
        _, events = parallel(
            lambda: require_change(context, self.number, self.already),
            lambda: last_events(context, context.number(self.number), "labeled"),
        )
        event = events.get(self.label.lower())
        if event and self.label in _labels_on(context.seen_issue(self.number)):
            person = (event["actor"] or {}).get("login", "ghost")
            text = f"{code(person)} put {code(self.label)} on at {event['created_at']}."
            yield Ground(name="labelled", value=event["id"], text=text)

    def execute(self, context: Context, step: Step) -> Outcome:
        try:
            context.api.send("DELETE", "issues/{}/labels/{}", self.number, self.label)
        except Refusal as refusal:
            if refusal.status != 404 or self.label in self.current(context):
                raise
            return unchanged(self.absent)
        return Outcome()

    def landed(self, context: Context, step: Step) -> Outcome | None:
        if self.label not in self.current(context):
            return Outcome()
        return undone(context, step, self.number, "unlabeled", "labeled", [self.label])

    def inverse(self, context: Context, step: Step, outcome: Outcome) -> Sequence[Write]:
        ours = standing(context, step, context.number(self.number), [self.label], "unlabeled", "labeled")
        return [AddLabels(number=self.number, labels=ours)] if ours and not outcome.data.get("unchanged") else []


class _OnList(Write):
    permissions = ("issues",)
    repeatable = True

    def require_free(self, context: Context, name: str) -> None:
        if name.lower() in (label.lower() for label in context.labels(True)):
            raise invalid(f"The label {code(name)} already exists.", "Use it, or choose another name.")

    def as_it_is(self, context: Context, name: str) -> Ground:
        still_exist(context, [name])
        label = context.once(_find_label, name)
        description = label["description"] or ""
        described = f"the description {names([description])}" if description else "no description"
        text = f"The label {code(name)} has the colour {code(label['color'])} and {described}."
        return Ground(name="label", value=[label["id"], label["color"], fingerprint(description)], text=text)

    def matching(self, context: Context, name: str, **wanted: str | None) -> Outcome | None:
        label = context.api.find("labels/{}", name)
        if not label or label["name"] != name:
            return None
        same = all(value is None or (label[key] or "") == value for key, value in wanted.items())
        return Outcome() if same else None


class CreateLabel(_OnList):
    """Create a label. color is hex."""

    risk = 1
    name: NewName
    color: Color = "ededed"
    description: Description | None = None

    def plan(self, context: Context) -> Plan:
        self.require_free(context, self.name)
        call = self.having(color=self.color.removeprefix("#").lower())
        preview = fields(color=call.color, description=self.description)
        return call.planned(f"Create the label {code(self.name)}", preview=preview)

    def grounds(self, context: Context, pins: dict[str, Any]) -> Iterable[Ground]:
        self.require_free(context, self.name)
        return ()

    def execute(self, context: Context, step: Step) -> Outcome:
        context.api.send("POST", "labels", **self.model_dump())
        return Outcome()

    def landed(self, context: Context, step: Step) -> Outcome | None:
        return self.matching(context, self.name, color=self.color)


class UpdateLabel(_OnList):
    """Rename, recolour or describe a label."""

    risk = 1
    name: Name
    new_name: NewName | None = None
    color: Color | None = None
    description: Description | None = None

    def plan(self, context: Context) -> Plan:
        [name] = resolved(context, [self.name])
        if self.new_name and self.new_name.lower() != name.lower():
            self.require_free(context, self.new_name)
        call = self.having(name=name, color=self.color and self.color.removeprefix("#").lower())
        risk = label_risk(context, [name, self.new_name], removing=True) if self.new_name else {}
        preview = changes(call, "name")
        parts = []
        if self.new_name:
            parts.append(f"the name to {names([self.new_name])}")
        if call.color:
            parts.append(f"the colour to {code(call.color)}")
        if self.description is not None:
            parts.append("the description")
        return call.planned(f"Change the label {code(name)}: {' and '.join(parts)}", preview=preview, **risk)

    def grounds(self, context: Context, pins: dict[str, Any]) -> Iterable[Ground]:
        return [self.as_it_is(context, self.name)]

    def execute(self, context: Context, step: Step) -> Outcome:
        context.api.send("PATCH", "labels/{}", self.name, **self.model_dump(exclude={"name"}))
        return Outcome()

    def landed(self, context: Context, step: Step) -> Outcome | None:
        return self.matching(context, self.new_name or self.name, color=self.color, description=self.description)


class DeleteLabel(_OnList):
    """Delete a label from the repository and all its issues."""

    name: Name

    def plan(self, context: Context) -> Plan:
        [name] = resolved(context, [self.name])
        return self.having(name=name).planned(f"Delete the label {code(name)} from the repository and all its issues")

    def grounds(self, context: Context, pins: dict[str, Any]) -> Iterable[Ground]:
        return [self.as_it_is(context, self.name)]

    def execute(self, context: Context, step: Step) -> Outcome:
        context.api.send("DELETE", "labels/{}", self.name)
        return Outcome()

    def landed(self, context: Context, step: Step) -> Outcome | None:
        return None if context.api.find("labels/{}", self.name) else Outcome()
