"""An automation's `if`."""

from collections.abc import Callable, Iterable, Iterator

from core.domain.config import Condition
from core.github.client import Client
from core.github.pages import whole
from core.github.payloads import Item
from core.text.label_names import matching
from core.text.patterns import selects_branch, selects_path


def holds(condition: Condition, item: Item | None, paths: Callable[[], Iterable[str]], branch: str = "") -> bool:
    """Every key that is given must fit. `branch` stands in for the base where there is no pull request."""
    labels = item.thread().labels if item else []
    is_draft = bool(item and item.draft)
    base = item.base.ref if item and item.base else branch
    return (
        (not condition.label or any(matching(name, labels) for name in condition.label))
        and (not condition.author or names_author(condition, item))
        and condition.draft in (None, is_draft)
        and (not condition.base or selects_branch(condition.base, base))
        and (not condition.paths or any(selects_path(condition.paths, path) for path in paths()))
    )


def changed_paths(api: Client, item: Item | None) -> Iterator[str]:
    for file in whole(api, "pulls/{}/files", item.number) if item and item.head else ():
        yield from filter(None, [file["filename"], file.get("previous_filename")])


def names_author(condition: Condition, item: Item | None) -> bool:
    author = item.user.login.lower() if item and item.user else ""
    return author in [name.lower().removeprefix("@") for name in condition.author]
