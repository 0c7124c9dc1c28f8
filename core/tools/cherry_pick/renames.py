"""Where the files went that one tree has and another lacks, by Git's measure of likeness.

Where Git would have to choose among several, no choice is made here.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable
from dataclasses import dataclass, field
from posixpath import basename

from core.tools.cherry_pick.line_merge import lines_of
from core.tools.git_trees import REGULAR, File, Read, Tree, blob_id, is_binary

ALIKE = 0.5  # the share of a file that a rename keeps, at least
ALIKE_BY_NAME = 0.75  # a file of the same name that keeps this much is taken, and no other is looked at
MOST_COMPARED = 200  # files that are read to find renames, when names do not tell
MOST_BYTES_COMPARED = 200_000_000  # over all the pairs of those files, which is about a second's work
_PIECE = 64  # bytes. A longer line is compared in pieces
_EMPTY = blob_id(b"")


@dataclass
class Renames:
    """A file that is in neither was deleted."""

    moved: dict[str, str] = field(default_factory=dict)
    unclear: set[str] = field(default_factory=set)

    def may_have_moved(self, path: str) -> bool:
        return path in self.moved or path in self.unclear


def find_renames(old: Tree, new: Tree, wanted: Collection[str], read: Read) -> Renames:
    """What became of the `wanted` paths, which `old` has and `new` lacks."""
    if not wanted:
        return Renames()
    gone = {path: file for path, file in old.items() if path not in new and file.sha != _EMPTY}
    added = {path: file for path, file in new.items() if path not in old and file.sha != _EMPTY}
    search = _Search(gone, added, set(wanted), read)
    search.by_content()
    search.by_name()
    search.by_likeness()
    return search.found


@dataclass
class _Search:
    gone: dict[str, File]  # both shrink as pairs are found
    added: dict[str, File]
    wanted: set[str]
    read: Read
    found: Renames = field(default_factory=Renames)
    copies: set[str] = field(default_factory=set)  # added files, each of which is one of several with its content

    def by_content(self) -> None:
        sources = _grouped(self.gone, lambda path: (self.gone[path].kind, self.gone[path].sha))
        targets = _grouped(self.added, lambda path: (self.added[path].kind, self.added[path].sha))
        for content in sources.keys() & targets.keys():
            if len(sources[content]) == len(targets[content]) == 1:
                self._pair(sources[content][0], targets[content][0])
            else:
                self.found.unclear.update(sources[content])
                self.copies.update(targets[content])

    def by_name(self) -> None:
        sources = _grouped(self.gone, basename)
        targets = _grouped(self.added, basename)
        pairs = []
        for source in self._open():
            namesakes = targets.get(basename(source), [])
            if len(sources[basename(source)]) == len(namesakes) == 1 and namesakes[0] not in self.copies:
                pairs.append((source, namesakes[0]))
        for source, target in self._alike(pairs, ALIKE_BY_NAME) or []:
            self._pair(source, target)

    def by_likeness(self) -> None:
        sources = self._open()
        alike = self._alike(((source, target) for source in sources for target in self.added), ALIKE)
        if alike is None:
            self.found.unclear.update(sources)
            return
        matches = Counter(path for pair in alike for path in pair)
        for source, target in alike:
            if matches[source] == matches[target] == 1 and target not in self.copies:
                self._pair(source, target)
            else:
                self.found.unclear.add(source)

    def _open(self) -> list[str]:
        return sorted((self.wanted & self.gone.keys()) - self.found.unclear)

    def _pair(self, source: str, target: str) -> None:
        self.found.moved[source] = target
        del self.gone[source]
        del self.added[target]

    def _alike(self, pairs: Iterable[tuple[str, str]], least: float) -> list[tuple[str, str]] | None:
        """Those pairs that share so much of their content. None if it would take too much work to tell."""
        possible = []
        files: dict[str, File] = {}
        for source, target in pairs:
            one, other = self.gone[source], self.added[target]
            if one.kind == other.kind == REGULAR and min(one.size, other.size) >= least * max(one.size, other.size):
                possible.append((source, target))
                files |= {source: one, target: other}
                if len(files) > MOST_COMPARED or not (one.is_readable and other.is_readable):
                    return None
        if sum(files[source].size for source, _ in possible) > MOST_BYTES_COMPARED:
            return None
        pieces = dict(zip(files, map(_pieces, self.read(list(files.values()))), strict=True))
        return [
            (source, target)
            for source, target in possible
            if (pieces[source] & pieces[target]).total() >= least * max(files[source].size, files[target].size)
        ]


def _grouped(paths: Iterable[str], key: Callable[[str], Hashable]) -> dict[Hashable, list[str]]:
    groups = defaultdict(list)
    for path in paths:
        groups[key(path)].append(path)
    return dict(groups)


def _pieces(content: bytes) -> Counter[bytes]:
    """How many of a file's bytes each distinct line makes up."""
    if not is_binary(content):
        content = content.replace(b"\r\n", b"\n")
    sizes: Counter[bytes] = Counter()
    for line in lines_of(content):
        for start in range(0, len(line), _PIECE):
            piece = line[start : start + _PIECE]
            sizes[piece] += len(piece)
    return sizes
