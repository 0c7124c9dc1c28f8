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
    if condition.label and not any(matching(name, labels) for name in condition.label):
        return False
    if condition.author and not names_author(condition, item):
        return False
    if condition.draft is not None and condition.draft != is_draft:
        return False
    if condition.base and not selects_branch(condition.base, base):
        return False
    # Last, since listing the paths takes calls to GitHub.
    return not condition.paths or any(selects_path(condition.paths, path) for path in paths())


def changed_paths(api: Client, item: Item | None) -> Iterator[str]:
    """The paths that a pull request touches, with both names of a renamed file. An issue has none."""
    if item is None or item.head is None:
        return
    for file in whole(api, "pulls/{}/files", item.number):
        yield file["filename"]
        if file.get("previous_filename"):
            yield file["previous_filename"]


def names_author(condition: Condition, item: Item | None) -> bool:
    author = item.user.login.lower() if item and item.user else ""
    return author in [name.lower().removeprefix("@") for name in condition.author]
