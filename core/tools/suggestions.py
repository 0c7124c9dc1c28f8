"""The app cannot push to a fork, so edits to a fork's branch become a review with suggestions."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from core.text.invisible import reveal
from core.text.outbound import fence
from core.text.secrets import holds_credential
from core.tools.builtin.pulls import is_fork, seen_pull
from core.tools.changed import Changed
from core.tools.context import Context
from core.tools.declare import Outcome, Step
from core.tools.diff import unified
from core.tools.evidence import created, marked
from core.tools.file_changes import Change
from core.tools.patches import Line, lines
from core.tools.shape import redact_lines
from core.tools.show import block, names

MOST_SUGGESTIONS = 60  # in one review

_INTRODUCTION = "This branch is in a fork, so the change is suggested. A model wrote it, and it has not been run."
_BY_HAND = "GitHub takes suggestions only on a pull request's own lines, so this is to be applied by hand:"


@dataclass(frozen=True)
class Suggestion:
    """New lines in place of those from `first` to `last`."""

    first: int
    last: int
    rows: list[str]

    @property
    def body(self) -> str:
        if not self.rows:
            return "```suggestion\n```"
        return fence("".join(row.removesuffix("\r") + "\n" for row in self.rows), "suggestion")

    @property
    def is_exact(self) -> bool:
        """Whether it can be posted as it is. What the app posts is defused, and holds no credential."""
        return reveal(self.body) == self.body and not holds_credential(self.body)

    def fits(self, places: Mapping[int, int]) -> bool:
        """GitHub wants both ends in one hunk of the pull request."""
        return self.first in places and places[self.first] == places.get(self.last)

    def for_github(self, path: str) -> dict[str, Any]:
        comment = {"path": path, "line": self.last, "side": "RIGHT", "body": self.body}
        return comment | {"start_line": self.first, "start_side": "RIGHT"} if self.first < self.last else comment


def pull_from_fork(context: Context, branch: str) -> Any:
    """The request's own pull request, if it comes from a fork and this is its branch."""
    thread = context.request.thread
    if thread is None or thread.kind != "pull":
        return None
    pull = seen_pull(context, thread.number)
    return pull if is_fork(pull) and pull["head"]["ref"] == branch else None


def review_of(context: Context, pull: dict[str, Any], changes: Sequence[Change], message: str) -> dict[str, Any]:
    """The review as GitHub takes it. Its body has, as a diff, each part that cannot be a suggestion."""
    paths = {change.path for change in changes if change.is_edit_in_place}
    files = Changed(context.api, pull["number"]).until(lambda listed: paths <= {file["filename"] for file in listed})
    patches = {file["filename"]: file.get("patch") or "" for file in files}
    comments: list[dict[str, Any]] = []
    by_hand = []
    for change in changes:
        shown = change.shown()  # refuses a credential, whichever way the change is offered
        if not change.is_edit_in_place:
            by_hand.append(shown)
            continue
        assert change.path is not None and change.before is not None and change.after is not None
        places = places_in(patches.get(change.path, ""))
        for hunk in _hunks(unified(change.before, change.after)):
            found = suggestions_for(hunk, places)
            if found and len(comments) + len(found) <= MOST_SUGGESTIONS:
                comments += [suggestion.for_github(change.path) for suggestion in found]
            else:
                by_hand.append(f"{change.heading}\n\n{block(redact_lines(hunk), 'diff')}")
    parts = [context.inert(message), _INTRODUCTION]
    if by_hand:
        parts += [_BY_HAND, *by_hand]
    return {"commit_id": pull["head"]["sha"], "body": "\n\n".join(parts), "comments": comments}


def preview_of(review: dict[str, Any]) -> str:
    parts = ["It commits nothing, and neither approves nor blocks.", block(review["body"])]
    for comment in review["comments"]:
        numbers = f"{comment['start_line']}-{comment['line']}" if "start_line" in comment else comment["line"]
        place = f"{comment['path']}:{numbers}"
        parts.append(f"{names([place])}\n\n{block(comment['body'])}")
    return "\n\n".join(parts)


def post(context: Context, step: Step) -> Outcome:
    review = step.pins["review"] | {"event": "COMMENT", "body": step.mark(step.pins["review"]["body"])}
    return created(context.api.send("POST", "pulls/{}/reviews", step.pins["pull"], **review))


def posted(context: Context, step: Step) -> Outcome | None:
    return marked(context, step, context.api.every("pulls/{}/reviews", step.pins["pull"]))


def places_in(patch: str) -> dict[int, int]:
    """The lines of a pull request's file that can take a suggestion, each with the number of its hunk."""
    return {line.new: line.hunk for line in lines(patch) if line.new is not None}


def suggestions_for(hunk: str, places: Mapping[int, int]) -> list[Suggestion]:
    """One for each run of changed lines in the hunk. None at all, unless GitHub takes them all."""
    groups = [list(group) for _, group in groupby(lines(hunk), key=_is_unchanged)]
    found: list[Suggestion] = []
    for index, group in enumerate(groups):
        if _is_unchanged(group[0]):
            continue
        above = groups[index - 1][-1] if index > 0 else None
        below = groups[index + 1][0] if index + 1 < len(groups) else None
        taken = found[-1].last if found else 0
        fitting = [
            each
            for each in _ways_to_suggest(group, above, below)
            if each.first > taken and each.fits(places) and each.is_exact
        ]
        if not fitting:
            return []
        found.append(fitting[0])
    return found


def _ways_to_suggest(changed: list[Line], above: Line | None, below: Line | None) -> Iterator[Suggestion]:
    """A suggestion must replace some line, so lines that are only added take a neighbour along."""
    removed = [line for line in changed if line.old is not None]
    added = [line.text for line in changed if line.new is not None]
    numbers = [line.old for line in removed if line.old is not None]
    if numbers:
        only_line_ends = [line.text.rstrip("\r") for line in removed] == [row.rstrip("\r") for row in added]
        if not only_line_ends:
            yield Suggestion(numbers[0], numbers[-1], added)
        return
    if above and above.old:
        yield Suggestion(above.old, above.old, [above.text, *added])
    if below and below.old:
        yield Suggestion(below.old, below.old, [*added, below.text])


def _is_unchanged(line: Line) -> bool:
    return line.old is not None and line.new is not None


def _hunks(patch: str) -> list[str]:
    """Every other row of a patch starts with a sign or a space, so only a header can start with `@@`."""
    return [f"@@{hunk}" for hunk in f"\n{patch}".split("\n@@")[1:]]
