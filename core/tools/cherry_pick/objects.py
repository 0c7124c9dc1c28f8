"""Reading trees and blobs through GitHub's API, within limits."""

import sys
import threading
from base64 import b64decode
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from cachetools import TTLCache, cached

from core.errors import Problem
from core.parallel import parallel
from core.tools.context import Context
from core.tools.git_trees import File

MOST_FOLDERS = 200  # that are listed one by one, where GitHub will not list a whole tree
MOST_BLOBS = 1_000
MOST_BYTES = 50_000_000
AT_ONCE = 8  # calls
_KEPT_BYTES = 16_000_000
_KEPT_SECONDS = 15 * 60


def too_large(cause: str) -> Problem:
    return Problem("TOO_LARGE", cause, "Do this one by hand.")


@dataclass
class Objects:
    """The reads of one cherry-pick. Objects never change, so picks for several branches share what was read."""

    context: Context
    folders_listed: int = 0
    blobs_read: set[File] = field(default_factory=set)

    def trees(self, commits: Sequence[str]) -> list[dict[str, File]]:
        """The files of each commit. In a very large tree, a folder that is the same in all stands as one file."""
        trees: list[dict[str, File]] = [{} for _ in commits]
        self._add_folder("", commits, trees)
        return trees

    def _add_folder(self, prefix: str, shas: Sequence[str | None], trees: list[dict[str, File]]) -> None:
        """`shas` has this folder's id in each tree, or None where a tree has no such folder."""
        self.folders_listed += 1
        if self.folders_listed > MOST_FOLDERS:
            raise too_large(f"The repository is too large to list whole, and over {MOST_FOLDERS} folders differ.")
        listings = self._listings(shas, recursive=True)
        is_cut = any(listing["truncated"] for listing in listings)
        if is_cut:
            listings = self._listings(shas, recursive=False)
        if any(listing["truncated"] for listing in listings):
            raise too_large("A folder holds more files than GitHub will list.")

        folders: dict[str, list[str | None]] = {}
        for side, listing in enumerate(listings):
            for entry in listing["tree"]:
                if entry["type"] != "tree":
                    trees[side][prefix + entry["path"]] = File(entry["mode"], entry["sha"], entry.get("size", 0))
                elif is_cut:
                    folders.setdefault(prefix + entry["path"], [None] * len(trees))[side] = entry["sha"]
        for path, inner in folders.items():
            if len(set(inner)) > 1:
                self._add_folder(f"{path}/", inner, trees)
            else:
                for tree in trees:
                    tree[path] = File("040000", str(inner[0]))

    def _listings(self, shas: Sequence[str | None], recursive: bool) -> list[Any]:
        return parallel(*(partial(self.context.once, _listing, sha, recursive) for sha in shas))

    def read(self, files: Sequence[File]) -> list[bytes]:
        self.blobs_read.update(files)
        if len(self.blobs_read) > MOST_BLOBS or sum(file.size for file in self.blobs_read) > MOST_BYTES:
            raise too_large(f"It would take reading over {MOST_BLOBS:,} files or {MOST_BYTES // 1_000_000} MB.")
        contents = []
        for start in range(0, len(files), AT_ONCE):
            some = files[start : start + AT_ONCE]
            contents += parallel(*(partial(self.context.once, _blob, file.sha) for file in some))
        return contents


def _listing(context: Context, sha: str | None, recursive: bool) -> Any:
    if sha is None:
        return {"truncated": False, "tree": []}
    listing = context.api.get("git/trees/{}", sha, recursive=1 if recursive else None)
    return listing | {"tree": []} if listing["truncated"] else listing


_blobs: TTLCache[tuple[str, int, str], bytes] = TTLCache(_KEPT_BYTES, _KEPT_SECONDS, getsizeof=sys.getsizeof)
_blobs_lock = threading.Lock()


@cached(_blobs, key=lambda context, sha: (context.api.api_url, context.repository.id, sha), lock=_blobs_lock)
def _blob(context: Context, sha: str) -> bytes:
    """A blob never changes, so an approval that soon follows its proposal need not fetch the same ones again."""
    return b64decode(context.api.get("git/blobs/{}", sha)["content"])


def forget_blobs() -> None:
    with _blobs_lock:
        _blobs.clear()


def forget_old_blobs() -> None:
    """The cache would drop them by itself only when it is next used."""
    with _blobs_lock:
        _blobs.expire()
