"""Who is looking, and which repositories GitHub says they can write to."""

import math
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from core.github.client import Client
from core.github.refusals import Refusal
from core.parallel import parallel

PAGE = 100


@dataclass(frozen=True)
class Viewer:
    api_url: str
    login: str
    token: str = field(repr=False)
    barred: list[str] = field(default_factory=list)  # what GitHub has refused to show during this request

    @property
    def _api(self) -> Client:
        return Client(self.api_url, lambda _: self.token)

    def can_write(self, repository_id: int) -> bool:
        """By id, since another repository may have taken the name. GitHub's redirects and page links use this path."""
        return _writable(self._unless_barred("/repositories/{}", repository_id))

    def repositories(self) -> dict[int, str]:
        """Those that have the App, with their names. Nothing is cached, so lost access counts from the next page on."""
        return {each["id"]: each["full_name"] for each in self._list_repositories() if _writable(each)}

    def _list_repositories(self) -> list[dict[str, Any]]:
        """In two rounds: each installation's first page, which gives its size, and then all further pages."""
        installations = [each["id"] for each in self._api.every("/user/installations", under="installations")]
        first_pages = parallel(*(partial(self._page, installation, 1) for installation in installations))
        further_reads = []
        for installation, first_page in zip(installations, first_pages, strict=True):
            page_count = math.ceil(first_page.get("total_count", 0) / PAGE)
            further_reads += [partial(self._page, installation, number) for number in range(2, page_count + 1)]
        pages = first_pages + parallel(*further_reads)
        return [repository for page in pages for repository in page.get("repositories", [])]

    def _page(self, installation: int, number: int) -> dict[str, Any]:
        return self._unless_barred("/user/installations/{}/repositories", installation, per_page=PAGE, page=number)

    def _unless_barred(self, path: str, argument: int, **query: int) -> dict[str, Any]:
        """A suspended installation, or an organization's single sign-on, hides its own repositories and no others."""
        try:
            return dict(self._api.get(path, argument, **query))
        except Refusal as refusal:
            if refusal.status == 401:
                raise
            if refusal.status == 403:
                self.barred.append(path)
            return {}


def _writable(repository: dict[str, Any]) -> bool:
    return repository.get("permissions", {}).get("push") is True
