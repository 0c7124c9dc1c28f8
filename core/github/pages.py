"""Long lists: the links between their pages, and reading one whole in far fewer rounds than it has pages."""

from functools import partial
from typing import Any

import httpx

from core.github.client import Client, json_of
from core.parallel import parallel

AT_ONCE = 10  # GitHub allows an installation 100 calls at a time, and several jobs may be running


def linked(response: httpx.Response, relation: str) -> dict[str, str]:
    """The query of the `next` or `last` page. Empty if the answer links to none."""
    return dict(httpx.URL(response.links.get(relation, {}).get("url", "")).params)


def whole(api: Client, path: str, /, *arguments: object) -> list[Any]:
    """The first page links to the last, so the others need not wait for each other."""

    def fetch(number: int) -> tuple[list[Any], int]:
        with api.open("GET", api.url(path, *arguments, per_page=100, page=number)) as response:
            items = json_of(response)
        last = linked(response, "last").get("page", "0")
        return items, max(int(last), number + ("next" in response.links))

    found: list[Any] = []
    done, last = 0, 1
    while numbers := range(done + 1, min(last, done + AT_ONCE) + 1):
        pages = parallel(*(partial(fetch, number) for number in numbers))
        found += [item for items, _ in pages for item in items]
        done, last = numbers[-1], pages[-1][1]
    return found
