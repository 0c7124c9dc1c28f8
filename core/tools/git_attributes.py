"""What a tree's `.gitattributes` files say of its paths."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from wcmatch import glob

from core.tools.git_trees import REGULAR, Read, Tree, folders_above

NAME = ".gitattributes"
Value = str | bool  # `name=value` gives the text, a bare `name` True, and `-name` False

_LONGEST_LINE = 2047  # Git ignores a longer one
_LINE = re.compile(r'\s*(?:"(?P<quoted>(?:[^"\\]|\\.)*)"|(?P<plain>[^#\s]\S*))(?P<attributes>.*)')
_MACRO = "[attr]"
_FLAGS = glob.GLOBSTAR | glob.DOTGLOB | glob.FORCEUNIX


@dataclass
class _Rule:
    pattern: str
    attributes: list[str]

    def fits(self, path: str) -> bool:
        """A pattern without a slash fits a file's name at any depth. A folder's name does not fit what is in it."""
        if not self.pattern or self.pattern.startswith((_MACRO, "!")) or self.pattern.endswith("/"):
            return False
        if "/" not in self.pattern:
            path = path.rpartition("/")[2]
        return self._glob.match(path)

    @cached_property
    def _glob(self) -> "glob.WcMatcher[str]":
        return glob.compile(self.pattern.removeprefix("/"), flags=_FLAGS)


def values_of(name: str, paths: Sequence[str], tree: Tree, read: Read) -> dict[str, Value]:
    """One attribute's value, for those of the paths that have one."""
    rules = _rules_by_folder(paths, tree, read)
    macros = {"binary": ["-diff", "-merge", "-text"]}
    for rule in rules.get("", []):
        if rule.pattern.startswith(_MACRO):
            macros[rule.pattern.removeprefix(_MACRO)] = rule.attributes

    telling = {name, *macros}  # most rules are about other attributes, and need not be matched
    for folder, its_rules in rules.items():
        rules[folder] = [rule for rule in its_rules if telling.intersection(map(_name_of, rule.attributes))]
    values = {path: _last_word(name, list(_attributes_of(path, rules)), macros) for path in paths}
    return {path: value for path, value in values.items() if value is not None}


def _rules_by_folder(paths: Sequence[str], tree: Tree, read: Read) -> dict[str, list[_Rule]]:
    sources = {}
    for folder in {folder for path in paths for folder in _folders_of(path)}:
        file = tree.get(folder + NAME)
        if file and file.kind == REGULAR and file.is_readable:
            sources[folder] = file
    return dict(zip(sources, map(_rules_in, read(list(sources.values()))), strict=True))


def _folders_of(path: str) -> list[str]:
    """From the top down, each as the prefix of what is in it."""
    return ["", *(f"{folder}/" for folder in folders_above(path))]


def _rules_in(content: bytes) -> list[_Rule]:
    rules = []
    for line in content.decode("utf-8-sig", "replace").split("\n"):
        if len(line) <= _LONGEST_LINE and (found := _LINE.match(line)):
            rules.append(_Rule(found["plain"] or found["quoted"], found["attributes"].split()))
    return rules


def _attributes_of(path: str, rules: dict[str, list[_Rule]]) -> Iterator[str]:
    """A later one overrides an earlier."""
    for folder in _folders_of(path):
        for rule in rules.get(folder, []):
            if rule.fits(path.removeprefix(folder)):
                yield from rule.attributes


def _last_word(name: str, attributes: list[str], macros: dict[str, list[str]]) -> Value | None:
    """A macro counts only if the last word on it sets it."""
    pending = list(attributes)
    decided = set()
    while pending:
        attribute = pending.pop()
        subject = _name_of(attribute)
        if subject == name:
            return _value_of(attribute)
        if subject not in decided:
            decided.add(subject)
            pending += macros.get(attribute, [])
    return None


def _name_of(attribute: str) -> str:
    return attribute.lstrip("-!").partition("=")[0]


def _value_of(attribute: str) -> Value | None:
    if attribute.startswith("!"):  # as if no rule had named it
        return None
    if attribute.startswith("-"):
        return False
    return attribute.partition("=")[2] or True
