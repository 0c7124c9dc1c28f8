"""Commands that label a pull request by what it changes: `label by paths` and `label by size`."""

from collections.abc import Iterator, Sequence
from typing import Any

from core.actions.receipt.render import render
from core.commands.automation_requests import commands_in
from core.commands.label_history import LabelHistory
from core.domain.call import Call
from core.domain.config import Config
from core.domain.labeler import Change, Labeler, label
from core.errors import Problem
from core.github.pages import whole
from core.parallel import parallel
from core.run import Run
from core.store.messages import Message
from core.text.size_labels import label_for, size_labels
from core.tools import git_attributes
from core.tools.builtin.labels import label_risk
from core.tools.builtin.pulls import any_pull
from core.tools.cherry_pick.objects import Objects

MOST_LABELS = 100  # that GitHub allows on one thread
_UNSET = (False, "false")  # `-linguist-generated` and `linguist-generated=false`


def label_by_paths(run: Run, number: int | None, sync: bool = False) -> Iterator[Call | Message]:
    """With `sync`, its own earlier labels come off when they no longer fit."""
    pull = any_pull(run.context, number)
    number = pull["number"]
    labeler, files = parallel(lambda: _labeler(run), lambda: whole(run.repo.api, "pulls/{}/files", number))
    present = _labels_on(pull)
    paths = [file["filename"] for file in files]
    result = label(labeler, Change(paths, pull["head"]["ref"], pull["base"]["ref"], present))

    history = LabelHistory(run, number)
    fitting, missing = _existing(run, result.fitting)
    new = [name for name in fitting if name not in present and not history.stays_off(name, "label_by_paths")]
    outdated = []
    if sync:
        unfitting = {name.lower() for name in result.unfitting} - {name.lower() for name in fitting}
        outdated = [name for name in present if name.lower() in unfitting]
        outdated = [name for name in outdated if history.was_put_on_by("label_by_paths", name)]
    room = MOST_LABELS - len(present)
    yield from _relabel(run, number, new[:room], outdated)

    remarks = render(
        "label_by_paths",
        number=number,
        unchanged=not (new or outdated),
        fitting=fitting,
        missing=missing,
        held_back=result.held_back,
        overflows=len(new) > room,
        ignored=labeler.ignored,
    )
    if remarks:
        yield _told(run, remarks)


def label_by_size(run: Run, number: int | None) -> Iterator[Call | Message]:
    """A size label that someone else chose stands."""
    pull = any_pull(run.context, number)
    number = pull["number"]
    sizes = size_labels(run.repo.labels()) or size_labels(run.repo.labels(fresh=True))
    if not sizes:
        fix = "Create some, such as `size/XS`, `size/S`, `size/M`, `size/L`, `size/XL` and `size/XXL`."
        raise Problem("UNKNOWN_LABEL", "This repository has no size labels.", fix)
    generated = _generated_lines(run, number)
    lines = max(0, pull["additions"] + pull["deletions"] - generated)  # a push may have come between the two reads
    wanted = label_for(lines, sizes)

    history = LabelHistory(run, number)
    present = [name for name in _labels_on(pull) if name in sizes.values()]
    chosen = [name for name in present if not history.was_put_on_by("label_by_size", name)]
    outdated = [name for name in present if name not in chosen and (chosen or name != wanted)]
    is_due = not chosen and wanted not in present and not history.stays_off(wanted, "label_by_size")
    yield from _relabel(run, number, [wanted] if is_due else [], outdated)
    if not is_due:
        text = render("label_by_size", number=number, lines=lines, generated=generated, wanted=wanted, chosen=chosen)
        yield _told(run, text)


def _generated_lines(run: Run, number: int) -> int:
    """By the default branch's `.gitattributes` files, so that a pull request cannot make itself look smaller."""
    objects = Objects(run.context)
    [tree] = objects.trees([run.request.repository.default_branch])
    if not any(path.endswith(git_attributes.NAME) for path in tree):
        return 0
    changes = {file["filename"]: file["changes"] for file in whole(run.repo.api, "pulls/{}/files", number)}
    marks = git_attributes.values_of("linguist-generated", list(changes), tree, objects.read)
    return sum(changes[path] for path, mark in marks.items() if mark not in _UNSET)


def labeler_mistakes(run: Run, config: Config) -> Iterator[Problem]:
    """What keeps the config's rules from labelling by paths."""
    if any("label_by_paths" in commands_in(automation.request, config) for automation in config.automations):
        try:
            _labeler(run)
        except Problem as problem:
            yield problem


def _labeler(run: Run) -> Labeler:
    from core.config.labeler import LABELER_PATH, LABELER_PATHS, read_labeler  # brings in YAML

    for path in LABELER_PATHS:
        data = run.repo.file(path)
        if data is not None:
            return read_labeler(data, path)
    cause = f"The default branch has no `{LABELER_PATH}`."
    raise Problem("NOT_FOUND", cause, "Add one, in the format of actions/labeler 5 and later.")


def _labels_on(pull: dict[str, Any]) -> list[str]:
    return [each["name"] for each in pull["labels"]]


def _existing(run: Run, names: Sequence[str]) -> tuple[list[str], list[str]]:
    """Those that the repository has, in its own case, and those that it lacks."""
    known = {name.lower(): name for name in run.repo.labels()}
    if any(name.lower() not in known for name in names):
        known = {name.lower(): name for name in run.repo.labels(fresh=True)}
    existing = dict.fromkeys(known[name.lower()] for name in names if name.lower() in known)
    return list(existing), [name for name in names if name.lower() not in known]


def _relabel(run: Run, number: int, new: list[str], outdated: list[str]) -> Iterator[Call]:
    """Protected labels get a call of their own, so that the others need not wait for their approval."""
    protected = [name for name in new if label_risk(run.context, [name])]
    routine = [name for name in new if name not in protected]
    for labels in (routine, protected):
        if labels:
            yield Call("add_labels", {"number": number, "labels": labels})
    grant = run.request.grant
    if grant and "add_labels" in grant.allow:
        grant.takes_back += outdated
    for name in outdated:
        yield Call("remove_label", {"number": number, "label": name})


def _told(run: Run, text: str) -> Message:
    """An automation's note goes only to the audit trail."""
    return Message("note" if run.request.is_automation else "answer", text)
