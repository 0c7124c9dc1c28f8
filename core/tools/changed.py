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
        """Read on, in rounds that grow, so that the whole list takes few."""
        earlier = self._pull
        while self.more and not (self._pages and is_enough(self.files)):
            if earlier:  # pages from before and after a push do not make one list
                self._pull = self.api.get("pulls/{}", self.number)
                if self._pull["head"]["sha"] != earlier["head"]["sha"]:
                    self.files, self._pages = [], 0
            done, earlier = self._pages, None
            last = min(4 * done, done + AT_ONCE, ceil(min(self.total, MOST_LISTED) / 100)) if done else 1
            numbers = range(done + 1, max(last, done + 1) + 1)
            files, last = together(self.api, numbers, "pulls/{}/files", self.number)
            self.files += files
            self._pages, self.more = numbers[-1], last > numbers[-1]
        return self.files

    def include(self, *paths: str) -> bool:
        """Whether any of these changes. Past the list's first page, each is compared with the branch's start."""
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
