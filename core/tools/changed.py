"""The files that a pull request changes. Each hundred costs a call, so the list is read only as far as it is needed."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from math import ceil
from typing import Any

from core.github.client import Client
from core.github.pages import AT_ONCE, together
from core.parallel import parallel

MOST_LISTED = 3_000  # GitHub's limit
_PER_PAGE = 100
_GROWTH = 4  # a round reads on to this many times the pages read so far


@dataclass
class Changed:
    api: Client
    number: int
    files: list[Any] = field(default_factory=list)  # those listed so far
    more: bool = True
    _pages: int = 0
    _pull: Any = None

    @property
    def total(self) -> int:
        return max(len(self.files), self._fetched_pull()["changed_files"]) if self.more else len(self.files)

    def until(self, is_enough: Callable[[list[Any]], bool]) -> list[Any]:
        """List files until there are enough, or no more. Each round reads more pages at once than the one before."""
        earlier = self._pull
        while self.more and not (self._pages and is_enough(self.files)):
            if earlier:
                self._restart_if_pushed(earlier["head"]["sha"])
                earlier = None  # once for each call is enough
            numbers = self._next_pages()
            files, last = together(self.api, numbers, "pulls/{}/files", self.number)
            self.files += files
            self._pages = numbers[-1]
            self.more = last > numbers[-1]
        return self.files

    def _restart_if_pushed(self, head: str) -> None:
        """Pages from before and after a push do not make one list."""
        self._pull = self.api.get("pulls/{}", self.number)
        if self._pull["head"]["sha"] != head:
            self.files = []
            self._pages = 0

    def _next_pages(self) -> range:
        done = self._pages
        if not done:
            return range(1, 2)
        all_pages = ceil(min(self.total, MOST_LISTED) / _PER_PAGE)
        last = min(_GROWTH * done, done + AT_ONCE, all_pages)
        return range(done + 1, max(last, done + 1) + 1)

    def include(self, *paths: str) -> bool:
        """Whether the pull request changes any of these files.

        If the list's first page does not settle it, each file is compared with what it was where the branch started.
        """
        first_page = self.until(lambda _: True)
        listed = any(file["filename"] in paths or file.get("previous_filename") in paths for file in first_page)
        if listed or not self.more:
            return listed
        base, head = (self._fetched_pull()[end]["sha"] for end in ("base", "head"))
        start = self.api.get("compare/{}...{}", base, head, per_page=1)["merge_base_commit"]["sha"]
        blobs = parallel(*(partial(self._blob, path, ref) for ref in (start, head) for path in paths))
        return blobs[: len(paths)] != blobs[len(paths) :]

    def _blob(self, path: str, ref: str) -> str | None:
        found = self.api.find("contents/{path}", path, ref=ref)
        return found["sha"] if isinstance(found, dict) else None

    def _fetched_pull(self) -> Any:
        self._pull = self._pull or self.api.get("pulls/{}", self.number)
        return self._pull


def changed_paths(api: Client, number: int, most_files: int = MOST_LISTED) -> list[str]:
    """The paths that a pull request touches, with both names of a renamed file."""
    files = Changed(api, number).until(lambda listed: len(listed) >= most_files)
    paths = []
    for file in files[:most_files]:
        paths.append(file["filename"])
        if file.get("previous_filename"):
            paths.append(file["previous_filename"])
    return paths
