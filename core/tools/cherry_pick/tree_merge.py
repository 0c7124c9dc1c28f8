"""The three-way merge of two trees with their base. It gives the tree that Git would give, or names conflicts.

`ours` is the branch that gets the change, and `theirs` is the base with that change made.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum

from core.tools.cherry_pick.histogram import Effort, TooIntricate
from core.tools.cherry_pick.line_merge import merge_lines
from core.tools.cherry_pick.renames import Renames, find_renames
from core.tools.cherry_pick.union import merge_by_union
from core.tools.git_attributes import Value, values_of
from core.tools.git_trees import REGULAR, File, Read, Tree, blob_id, differing, folders_above, folders_of, is_binary

_Driver = Callable[[bytes, bytes, bytes, Effort], bytes | None]
# By the value of the attribute `merge`. Any other driver is a program, which only a clone's own settings name.
_DRIVERS: dict[Value, _Driver] = {True: merge_lines, "text": merge_lines, "union": merge_by_union}


class Conflict(Enum):
    LINES = "both sides changed the same lines"
    NOT_TEXT = "both sides changed it, and it is not text"
    ATTRIBUTES = "both sides changed it, and `.gitattributes` says not to merge it by lines"
    TOO_LARGE = "both sides changed it, and there is too much to merge here"
    ADDED = "both sides added it, differently"
    DELETED = "one side changed it, and the other does not have it"
    RENAMED = "one side seems to have renamed it, and it is not clear where it belongs"
    FOLDER_MOVED = "it is new in a folder that the other side seems to have moved"
    FILE_OR_FOLDER = "it is a file on one side, and a folder on the other"


@dataclass
class Merge:
    tree: dict[str, File]  # of no use if there are conflicts
    contents: dict[str, bytes] = field(default_factory=dict)  # of the files that neither side has, by blob id
    conflicts: dict[str, Conflict] = field(default_factory=dict)


def merge_trees(base: Tree, ours: Tree, theirs: Tree, read: Read) -> Merge:
    sides = _Sides(dict(base), dict(ours), dict(theirs))
    conflicts = sides.follow_renames(read)
    merge = Merge(dict(sides.ours), conflicts=conflicts)
    by_lines = []
    for path in differing(sides.base, sides.theirs):
        if path in conflicts:
            continue
        result = _merged_file(sides.base.get(path), sides.ours.get(path), sides.theirs.get(path))
        if result is Conflict.LINES:
            by_lines.append(path)
        elif isinstance(result, Conflict):
            conflicts[path] = result
        elif result is None:
            merge.tree.pop(path, None)
        else:
            merge.tree[path] = result
    settings = values_of("merge", by_lines, ours, read)
    drivers = {}
    for path in by_lines:
        if driver := _DRIVERS.get(settings.get(path, True)):
            drivers[path] = driver
        else:
            conflicts[path] = Conflict.ATTRIBUTES
    _merge_contents(merge, sides, drivers, read)
    for path in merge.tree.keys() & folders_of(merge.tree):
        conflicts[path] = Conflict.FILE_OR_FOLDER
    return merge


def _merged_file(was: File | None, our: File | None, their: File | None) -> File | Conflict | None:
    """What a path becomes, going by ids and modes alone. None is no file. `LINES` may yet be merged line by line."""
    if our in (was, their):
        return their
    if was is None:
        return Conflict.ADDED
    if our is None or their is None:
        return Conflict.DELETED
    if not was.kind == our.kind == their.kind == REGULAR:
        return Conflict.NOT_TEXT
    if len({was.sha, our.sha, their.sha}) < 3:  # the two sides differ only by a mode, or one changed only that
        changed = their if our.sha == was.sha else our
        return File(_merged_mode(was, our, their), changed.sha, changed.size)
    if not (was.is_readable and our.is_readable and their.is_readable):
        return Conflict.TOO_LARGE
    return Conflict.LINES


def _merged_mode(was: File, our: File, their: File) -> str:
    return their.mode if our.mode == was.mode else our.mode


@dataclass
class _Sides:
    base: dict[str, File]
    ours: dict[str, File]
    theirs: dict[str, File]

    def follow_renames(self, read: Read) -> dict[str, Conflict]:
        """Give a file that one side renamed and the other changed its new path in all three trees."""
        our_renames, stranded_theirs = self._renames(self.ours, self.theirs, read)
        their_renames, stranded_ours = self._renames(self.theirs, self.ours, read)
        conflicts = dict.fromkeys([*stranded_theirs, *stranded_ours], Conflict.FOLDER_MOVED)
        for path in sorted({*self._contested(self.ours, self.theirs), *self._contested(self.theirs, self.ours)}):
            if not (our_renames.may_have_moved(path) or their_renames.may_have_moved(path)):
                continue
            our_path = path if path in self.ours else our_renames.moved.get(path)
            their_path = path if path in self.theirs else their_renames.moved.get(path)
            if not self._bring_together(path, our_path, their_path):
                conflicts[path] = Conflict.RENAMED
        return conflicts

    def _bring_together(self, path: str, our_path: str | None, their_path: str | None) -> bool:
        """False unless both sides still have the file, as the same kind, and it has one new path, which is free."""
        if our_path is None or their_path is None or len({path, our_path, their_path}) > 2:
            return False
        new_path = their_path if our_path == path else our_path
        behind = [tree for tree in (self.base, self.ours, self.theirs) if path in tree]
        if any(new_path in tree or tree[path].kind != self.base[path].kind for tree in behind):
            return False
        for tree in behind:
            tree[new_path] = tree.pop(path)
        return True

    def _contested(self, side: Tree, other: Tree) -> list[str]:
        """The files that `side` no longer has, and that `other` did not leave alone."""
        return [path for path, file in self.base.items() if path not in side and other.get(path) != file]

    def _renames(self, side: Tree, other: Tree, read: Read) -> tuple[Renames, list[str]]:
        """The renames of `side` that matter, and the files that `other` put in a folder which `side` has moved."""
        vanished = folders_of(self.base) - folders_of(side)
        # Whether such a folder was moved or deleted shows in what became of the files that it held.
        newcomers = {path: vanished.intersection(folders_above(path)) for path in other.keys() - self.base.keys()}
        entered = set().union(*newcomers.values())
        residents = [path for path in self.base.keys() - side.keys() if entered.intersection(folders_above(path))]
        renames = find_renames(self.base, side, {*self._contested(side, other), *residents}, read)
        moved = folders_of(filter(renames.may_have_moved, residents))
        return renames, [path for path, folders in newcomers.items() if folders & moved]


def _merge_contents(merge: Merge, sides: _Sides, drivers: dict[str, _Driver], read: Read) -> None:
    versions = [(sides.base[path], sides.ours[path], sides.theirs[path]) for path in drivers]
    files = [file for three in versions for file in three]
    contents = dict(zip(files, read(files), strict=True))
    effort = Effort()
    for path, (was, our, their) in zip(drivers, versions, strict=True):
        result = _merged_content(drivers[path], contents[was], contents[our], contents[their], effort)
        if isinstance(result, Conflict):
            merge.conflicts[path] = result
        else:
            merge.tree[path] = File(_merged_mode(was, our, their), blob_id(result), len(result))
            merge.contents[blob_id(result)] = result


def _merged_content(driver: _Driver, base: bytes, ours: bytes, theirs: bytes, effort: Effort) -> bytes | Conflict:
    if any(map(is_binary, (base, ours, theirs))):
        return Conflict.NOT_TEXT
    try:
        merged = driver(base, ours, theirs, effort)
    except TooIntricate:
        return Conflict.TOO_LARGE
    return Conflict.LINES if merged is None else merged
