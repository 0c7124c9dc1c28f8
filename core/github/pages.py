"""Read a long list whole, in far fewer rounds than it has pages."""

from functools import partial
from typing import Any

from core.github.client import Client
from core.parallel import parallel

AT_ONCE = 10  # GitHub allows an installation 100 calls at a time, and several jobs may be running


def whole(api: Client, path: str, /, *arguments: object) -> list[Any]:
    found: list[Any] = []
    done = 0
    last = 1
    while done < last:
        numbers = range(done + 1, min(last, done + AT_ONCE) + 1)
        items, last = together(api, numbers, path, *arguments)
        found += items
        done = numbers[-1]
    return found


def together(api: Client, numbers: range, path: str, /, *arguments: object) -> tuple[list[Any], int]:
    """The items of these pages, read in one round, and the last page that is known to exist."""

    def fetch(number: int) -> tuple[list[Any], int]:
        response = api.call("GET", api.url(path, *arguments, per_page=100, page=number))
        last = response.linked("last").get("page", "0")
        return response.json(), max(int(last), number + bool(response.linked("next")))

    pages = parallel(*(partial(fetch, number) for number in numbers))
    return [item for items, _ in pages for item in items], pages[-1][1]
