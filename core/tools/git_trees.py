"""Git's trees as plain mappings from paths to files."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from hashlib import sha1

REGULAR = "100644"
EXECUTABLE = "100755"
SYMLINK = "120000"
SUBMODULE = "160000"

LARGEST_READ = 5_000_000  # bytes of a file that is merged, compared or shown line by line
_SNIFFED = 8_000  # bytes in which Git looks for a zero, to tell a binary file


@dataclass(frozen=True, slots=True)
class File:
    mode: str
    sha: str
    size: int = field(default=0, compare=False)

    @property
    def kind(self) -> str:
        """Its mode, apart from whether it is executable."""
        return REGULAR if self.mode == EXECUTABLE else self.mode

    @property
    def is_readable(self) -> bool:
        return self.kind in (REGULAR, SYMLINK) and self.size <= LARGEST_READ


Tree = Mapping[str, File]
Read = Callable[[Sequence[File]], list[bytes]]  # the contents of several files, fetched together


def blob_id(content: bytes) -> str:
    return sha1(b"blob %d\0%b" % (len(content), content), usedforsecurity=False).hexdigest()


def is_binary(content: bytes) -> bool:
    return b"\0" in content[:_SNIFFED]


def differing(old: Tree, new: Tree) -> list[str]:
    return sorted(path for path in old.keys() | new.keys() if old.get(path) != new.get(path))


def folders_above(path: str) -> list[str]:
    """`a` and `a/b`, for `a/b/c`."""
    parts = path.split("/")
    return ["/".join(parts[:depth]) for depth in range(1, len(parts))]


def folders_of(paths: Iterable[str]) -> set[str]:
    parents = {path.rpartition("/")[0] for path in paths} - {""}
    return parents.union(*map(folders_above, parents))
