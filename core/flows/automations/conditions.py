"""An automation's `if`."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial

from core.domain.automation import Condition
from core.github.client import Client
from core.github.payloads import Event, Item
from core.text.label_names import has_any
from core.text.path_patterns import selects_branch, selects_path
from core.text.title_patterns import fits_title
from core.tools.changed import changed_paths


@dataclass(frozen=True)
class Subject:
    """What an `if` is tested on. Each function may call GitHub, and does so at most once."""

    item: Item | None
    labels: list[str]  # for `label`: the item's, or only the one that was just added
    base: Callable[[], str]
    paths: Callable[[], list[str]]
    is_first: Callable[[], bool]


def subject_of(api: Client, item: Item | None, added_label: str = "", branch: str = "") -> Subject:
    """`branch` stands in for the base where there is no pull request."""
    labels = item.thread().labels if item else []
    return Subject(
        item,
        labels=[added_label] if added_label else labels,
        base=cache(lambda: _base(api, item) or branch),
        paths=cache(partial(changed_paths, api, item.number)) if item and item.is_pull else list,
        is_first=cache(partial(_is_a_newcomers_first, api, item)),
    )


def holds(condition: Condition, subject: Subject) -> bool:
    """Every key that is given must fit. Those that take calls to GitHub come last."""
    item = subject.item
    if condition.label and not has_any(condition.label, subject.labels):
        return False
    if item and has_any(condition.without_label, item.thread().labels):
        return False
    if condition.author and not names_author(condition, item):
        return False
    if condition.draft is not None and condition.draft != bool(item and item.draft):
        return False
    if condition.kind and not (item and _kind(item) in condition.kind):
        return False
    if condition.state and not (item and _state(item) in condition.state):
        return False
    if condition.title and not (item and any(fits_title(pattern, item.title) for pattern in condition.title)):
        return False
    if condition.base and not selects_branch(condition.base, subject.base()):
        return False
    if condition.first_time_contributor is not None and condition.first_time_contributor != subject.is_first():
        return False
    return not condition.paths or any(selects_path(condition.paths, path) for path in subject.paths())


def holds_for_event(
    condition: Condition, event: Event, item: Item | None, person: str, is_maintainer: Callable[[], bool]
) -> bool:
    """The keys that are about the event itself. `person` caused it."""
    if condition.review and not (event.review and event.review.state.lower() in condition.review):
        return False
    if not condition.by:
        return True
    if ("author" if is_author(person, item) else "others") in condition.by:
        return True
    return "maintainer" in condition.by and is_maintainer()


def is_author(login: str, item: Item | None) -> bool:
    return item is not None and item.user is not None and item.user.login.lower() == login.lower()


def names_author(condition: Condition, item: Item | None) -> bool:
    return any(is_author(name.removeprefix("@"), item) for name in condition.author)


def _kind(item: Item) -> str:
    return "pull_request" if item.is_pull else "issue"


def _state(item: Item) -> str:
    return "merged" if item.is_merged else item.state


def _base(api: Client, item: Item | None) -> str:
    if item is None or not item.is_pull:
        return ""
    if item.base:
        return item.base.ref
    return str(api.get("pulls/{}", item.number)["base"]["ref"])  # a comment's event has only the side


def _is_a_newcomers_first(api: Client, item: Item | None) -> bool:
    """GitHub's own mark for a first-timer is not put on issues, and stays on until a pull request is merged."""
    if item is None or item.user is None or not item.user.is_person or item.by_insider:
        return False
    if item.author_association == "CONTRIBUTOR" and not item.is_merged:  # this very merge may have made them one
        return False
    for other in api.every("issues", creator=item.user.login, state="all", sort="created", direction="asc"):
        if ("pull_request" in other) == item.is_pull:
            return bool(other["number"] >= item.number)
    return True
