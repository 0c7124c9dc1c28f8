"""One change, applied to the head of a branch. Nothing here writes."""

from dataclasses import dataclass

from core.errors import Problem
from core.tools.cherry_pick.objects import Objects, too_large
from core.tools.cherry_pick.tree_merge import Conflict, merge_trees
from core.tools.context import Context
from core.tools.git_trees import File, differing
from core.tools.grounds import fingerprint

MOST_FILES = 300  # that one change may touch


class Conflicted(Problem):
    def __init__(self, conflicts: dict[str, Conflict]) -> None:
        super().__init__("MERGE_CONFLICT", "The change does not apply cleanly.", "Do this one by hand.")
        self.conflicts = dict(sorted(conflicts.items()))


@dataclass(frozen=True)
class Pick:
    """The files that change on the branch. A new one is only in `after`, and a deleted one only in `before`."""

    before: dict[str, File]
    after: dict[str, File]
    contents: dict[str, bytes]  # of the files that were merged line by line, which GitHub does not have yet

    @property
    def paths(self) -> list[str]:
        return sorted(self.before.keys() | self.after.keys())

    @property
    def digest(self) -> str:
        """Two picks with the same digest have the same diff."""
        rows = []
        for side, files in (("-", self.before), ("+", self.after)):
            rows += [f"{side} {file.mode} {file.sha} {path}" for path, file in sorted(files.items())]
        return fingerprint("\0".join(rows))


def cherry_pick(context: Context, start: str, end: str, head: str) -> Pick:
    """Apply the change from the commit `start` to the commit `end` on the commit `head`. A revert swaps the two."""
    objects = Objects(context)
    base, ours, theirs = objects.trees([start, head, end])
    if (touched := len(differing(base, theirs))) > MOST_FILES:
        raise too_large(f"The change touches {touched:,} files, and the most is {MOST_FILES}.")
    merge = merge_trees(base, ours, theirs, objects.read)
    if merge.conflicts:
        raise Conflicted(merge.conflicts)
    paths = differing(ours, merge.tree)
    before = {path: ours[path] for path in paths if path in ours}
    after = {path: merge.tree[path] for path in paths if path in merge.tree}
    return Pick(before, after, merge.contents)
