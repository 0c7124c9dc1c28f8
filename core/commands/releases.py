"""The commands `release notes` and `release`."""

from collections.abc import Iterator

from core.receipt.render import render
from core.route.grammar import Call
from core.route.labels import matching
from core.run import Run
from core.store.runs import Entry
from core.tools.builtin.releases import Changes, Merged, changes_between, unreleased

# A pull request goes under the first heading that one of its labels fits, or else under its first label.
_HEADINGS = {
    "Breaking changes": ("breaking", "breaking change"),
    "Features": ("enhancement", "feature"),
    "Fixes": ("bug", "fix", "bugfix"),
    "Documentation": ("documentation", "docs"),
    "Dependencies": ("dependencies",),
}
_OTHER = "Other changes"


def release_notes(run: Run) -> Iterator[Entry]:
    changes = unreleased(run.context)
    if changes.pulls or not run.request.grant:
        yield Entry("answer", _notes(changes))


def release(run: Run, tag: str) -> Iterator[Call]:
    """If the tag exists already, the notes end there."""
    yield Call("create_release", {"tag": tag, "name": tag, "body": _notes(_changes_in(run, tag))})


def _changes_in(run: Run, tag: str) -> Changes:
    if not run.api.find("git/ref/tags/{path}", tag):
        return unreleased(run.context)
    latest = run.api.find("releases/latest")
    return changes_between(run.context, latest and latest["tag_name"], tag)


def _notes(changes: Changes) -> str:
    groups: dict[str, list[Merged]] = {heading: [] for heading in _HEADINGS}
    for pull in changes.pulls:
        known = (h for h, names in _HEADINGS.items() if any(matching(name, pull.labels) for name in names))
        groups.setdefault(next(known, min(pull.labels, default=_OTHER)), []).append(pull)
    groups[_OTHER] = groups.pop(_OTHER, [])
    return render("release_notes", since=changes.since, groups=groups)
