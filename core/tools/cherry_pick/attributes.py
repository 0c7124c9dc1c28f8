"""Which files `.gitattributes` keeps Git from merging line by line."""

import re
from collections.abc import Iterator, Sequence

from wcmatch import glob

from core.tools.git_trees import REGULAR, Read, Tree, folders_above

_NAME = ".gitattributes"
_LONGEST_LINE = 2047  # Git ignores a longer one
_LINE = re.compile(r'\s*(?:"(?P<quoted>(?:[^"\\]|\\.)*)"|(?P<plain>[^#\s]\S*))(?P<attributes>.*)')
_MACRO = "[attr]"
_FLAGS = glob.GLOBSTAR | glob.DOTGLOB | glob.FORCEUNIX
# `union` differs only where lines conflict, and those are reported here.
_BY_LINES = ("merge", "!merge", "merge=text", "merge=union")

_Rule = tuple[str, list[str]]  # a pattern, and its attributes


def not_merged_by_lines(paths: Sequence[str], tree: Tree, read: Read) -> set[str]:
    """Those of the paths that are `binary` or `-merge`, or have a driver. `tree` is the branch that gets the change."""
    sources = {}
    for folder in {folder for path in paths for folder in _folders_of(path)}:
        file = tree.get(folder + _NAME)
        if file and file.kind == REGULAR and file.is_readable:
            sources[folder] = file
    rules = dict(zip(sources, map(_rules_in, read(list(sources.values()))), strict=True))
    macros = {"binary": ["-merge"]}
    for pattern, attributes in rules.get("", []):
        if pattern.startswith(_MACRO):
            macros[pattern.removeprefix(_MACRO)] = attributes

    found = set()
    for path in paths:
        setting = _merge_setting(list(_attributes_of(path, rules)), macros)
        if setting not in _BY_LINES:
            found.add(path)
    return found


def _folders_of(path: str) -> list[str]:
    """From the top down, each as the prefix of what is in it."""
    return ["", *(f"{folder}/" for folder in folders_above(path))]


def _rules_in(content: bytes) -> list[_Rule]:
    rules = []
    for line in content.decode("utf-8-sig", "replace").split("\n"):
        if len(line) <= _LONGEST_LINE and (found := _LINE.match(line)):
            rules.append((found["plain"] or found["quoted"], found["attributes"].split()))
    return rules


def _attributes_of(path: str, rules: dict[str, list[_Rule]]) -> Iterator[str]:
    """A later one overrides an earlier."""
    for folder in _folders_of(path):
        for pattern, attributes in rules.get(folder, []):
            if _fits(pattern, path.removeprefix(folder)):
                yield from attributes


def _fits(pattern: str, path: str) -> bool:
    """A pattern without a slash fits a file's name at any depth. A folder's name does not fit what is in it."""
    if not pattern or pattern.startswith((_MACRO, "!")) or pattern.endswith("/"):
        return False
    if "/" not in pattern:
        path = path.rpartition("/")[2]
    return glob.globmatch(path, pattern.removeprefix("/"), flags=_FLAGS)


def _merge_setting(attributes: list[str], macros: dict[str, list[str]]) -> str:
    """The last word on `merge`. A macro counts only if the last word on it sets it."""
    pending = list(attributes)
    decided = set()
    while pending:
        attribute = pending.pop()
        name = attribute.lstrip("-!").partition("=")[0]
        if name == "merge":
            return attribute
        if name not in decided:
            decided.add(name)
            pending += macros.get(attribute, [])
    return "!merge"
