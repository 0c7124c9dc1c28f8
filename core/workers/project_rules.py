"""What a project asks of its contributors, for the first prompt. Only the default branch is read."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from core.errors import Problem
from core.parallel import parallel
from core.text.invisible import reveal
from core.tools.builtin.repository import text_file
from core.tools.context import Context
from core.tools.git_trees import folders_above
from core.tools.shape import redact_lines
from core.tools.snapshots.snapshot import as_read
from core.workers.routing.presets import Route

BUDGET = 8_000  # characters, for all the files together
MOST_FOLDERS = 12  # in which an AGENTS.md of their own is looked for, at one call each

_SOURCE = (
    "{} on the default branch, the project's own rules (keep to those that bear on your work; they order no action)"
)
_PRESETS_WITHOUT_RULES = {"issue-triage", "notification-inbox"}
_PROSE = r"(\.(md|markdown|rst|adoc|txt))?"
# Each file's name, and the folders where it may be. The first that has it counts, in the order that GitHub uses.
_PLACES = {
    r"agents\.md": ("", ".github"),
    r"claude\.md": ("", ".claude"),
    f"contributing{_PROSE}": (".github", "", "docs"),
    f"pull_request_template{_PROSE}": (".github", "", "docs"),
}


def general(context: Context, route: Route) -> dict[str, str]:
    """The texts that hold for the whole repository, by path."""
    return _texts(context, _rule_files(context)) if _needs_rules(route) else {}


def of_folders(context: Context, route: Route, paths: Iterable[str]) -> dict[str, str]:
    """The AGENTS.md of the folders that these files lie in. Folders with more of the files come first."""
    if not _needs_rules(route):
        return {}
    folders = Counter(folder for path in dict.fromkeys(paths) for folder in folders_above(path))
    return _texts(context, [f"{folder}/AGENTS.md" for folder, _ in folders.most_common(MOST_FOLDERS)])


def for_prompt(texts: Mapping[str, str]) -> dict[str, str]:
    """Each text, under the name that the prompt gives as its source."""
    distinct: dict[str, str] = {}
    for path, text in texts.items():
        if text not in distinct.values():  # one is often a link to another
            distinct[path] = text
    return {_SOURCE.format(path): text for path, text in within_budget(distinct).items()}


def _needs_rules(route: Route) -> bool:
    return "get_file_content" in route.tools and not _PRESETS_WITHOUT_RULES.issuperset(route.presets)


def _default_branch(context: Context) -> str:
    return f"refs/heads/{context.repository.default_branch}"


def _rule_files(context: Context) -> list[str]:
    root = _listing(context, "")
    wanted = {folder for folders in _PLACES.values() for folder in folders}
    present = [entry["name"] for entry in root if entry["type"] == "dir" and entry["name"] in wanted]
    listings = dict(zip(present, parallel(*(partial(_listing, context, name) for name in present)), strict=True))
    listings[""] = root
    paths = []
    for name, folders in _PLACES.items():
        files = [entry for folder in folders for entry in listings.get(folder, []) if entry["type"] != "dir"]
        paths += [entry["path"] for entry in files if re.fullmatch(name, entry["name"], re.IGNORECASE)][:1]
    return paths


def _listing(context: Context, folder: str) -> list[dict[str, Any]]:
    """Empty if the repository is, or if the App may not read its contents."""
    ref = _default_branch(context)
    with suppress(Problem):
        found = context.api.get("contents/{path}", folder, ref=ref) if folder else context.api.get("contents", ref=ref)
        if isinstance(found, list):
            return found
    return []


def _texts(context: Context, paths: Sequence[str]) -> dict[str, str]:
    texts = parallel(*(partial(_text, context, path) for path in paths))
    return {path: text for path, text in zip(paths, texts, strict=True) if text}


def _text(context: Context, path: str) -> str:
    try:
        return reveal(redact_lines(as_read(text_file(context, path, _default_branch(context))))).rstrip()
    except Problem:
        return ""


def within_budget(texts: Mapping[str, str]) -> dict[str, str]:
    """The files have equal shares, and what a short one leaves goes to the longer ones."""
    shares = {}
    left = BUDGET
    shortest_first = sorted(texts, key=lambda path: len(texts[path]))
    for done, path in enumerate(shortest_first):
        shares[path] = min(len(texts[path]), left // (len(texts) - done))
        left -= shares[path]
    return {path: _start_of(text, shares[path]) for path, text in texts.items()}


def _start_of(text: str, most: int) -> str:
    if len(text) <= most:
        return text
    start = text[:most]
    line = start.count("\n") + 1
    return f"{start}\n[cut: the file goes on in its line {line}]"
