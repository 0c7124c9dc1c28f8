"""Read `.github/labeler.yml` as actions/labeler 5 and later does."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from core.config.document import Document
from core.domain.config_section import Place, shown
from core.domain.labeler import QUANTIFIERS, BranchTest, FilesTest, Group, Labeler
from core.errors import Problem

LABELER_PATH = ".github/labeler.yml"
LABELER_PATHS = (LABELER_PATH, ".github/labeler.yaml")
MAX_BYTES = 512 * 1024
MAX_VALUES = 30_000

_MOST_FILES = "max-files-changed"
_MOST_LABELS = "changed-files-labels-limit"
_BRANCHES = ("head-branch", "base-branch")
_TESTS = ("changed-files", *_BRANCHES)
_NEW_FORMAT = "Put each label's globs under `- changed-files:` and `- any-glob-to-any-file:`."


def read_labeler(data: bytes, path: str = LABELER_PATH) -> Labeler:
    document = Document(shown(path), spelling=str, max_bytes=MAX_BYTES, max_values=MAX_VALUES)
    return _Reader(document).labeler(document.read(data))


def _flat(value: Any) -> Iterator[Any]:
    """A lone item counts as a list of one. Aliases of lists are the usual cause of nesting."""
    if isinstance(value, list):
        for item in value:
            yield from _flat(item)
    elif value is not None:
        yield value


def _is_another_labelers(content: dict[str, Any]) -> bool:
    """Several actions use this file's name, and keep their rules under `labels`, beside settings of their own."""
    return isinstance(content.get("labels"), dict) or ("labels" in content and isinstance(content.get("version"), str))


@dataclass
class _Reader:
    """What stops the action is a Problem. What it passes over in silence is passed over, and noted in `ignored`."""

    document: Document
    ignored: list[str] = field(default_factory=list)
    older_format: Problem | None = None  # for the first bare glob under `any` or `all`

    def labeler(self, content: Any) -> Labeler:
        if not isinstance(content, dict):
            raise self._problem((), "This is not a mapping of labels.", "Write `label:`, and its conditions under it.")
        if _is_another_labelers(content):
            cause = "This file is in the format of another labeler. Only that of actions/labeler 5 and later is read."
            raise self._problem(("labels",), cause, "Write each label at the top level. " + _NEW_FORMAT)
        labels = {
            label: self._groups(label, entries)
            for label, entries in content.items()
            if label not in (_MOST_FILES, _MOST_LABELS)
        }
        if self.older_format and not any(group.tests for groups in labels.values() for group in groups):
            raise self.older_format
        return Labeler(
            {label: groups for label, groups in labels.items() if groups},
            most_files=self._option(content, _MOST_FILES),
            most_labels=self._option(content, _MOST_LABELS),
            ignored=self.ignored,
        )

    def _option(self, content: dict[str, Any], name: str) -> int | None:
        if name not in content:
            return None
        value = content[name]
        if not (isinstance(value, str) and value.isdecimal() and len(value) < 20):
            raise self._problem((name,), f"`{name}` is an option, which takes a count.", "Write a whole number.")
        return int(value)

    def _groups(self, label: str, entries: Any) -> list[Group]:
        if any(isinstance(entry, str) for entry in _flat(entries)):
            raise self._in_older_format((label,))
        if isinstance(entries, dict):
            raise self._problem((label,), f"{shown(label)} needs a list.", "Start each of its entries with `- `.")
        groups: list[Group] = []
        for index, entry in enumerate(entries or []):
            if isinstance(entry, list):
                self._ignore((label, index), "a list within a label's list")
                continue
            for key, value in (entry or {}).items():
                place = (label, index, key)
                if key in ("any", "all") and isinstance(value, list):
                    groups.append(Group(key == "all", self._members(place, value)))
                elif key in _TESTS:
                    # All bare tests of a label join its first `any`, so one of them is enough.
                    group = next((group for group in groups if not group.needs_all), None)
                    if group is None:
                        group = Group(needs_all=False, tests=[])
                        groups.append(group)
                    group.tests.extend(self._tests(place, key, value))
                else:
                    self._ignore(place, f"{shown(key)} in this form")
        return groups

    def _members(self, place: Place, members: list[Any]) -> list[FilesTest | BranchTest]:
        tests: list[FilesTest | BranchTest] = []
        for index, member in enumerate(members):
            if isinstance(member, dict):
                for key, value in member.items():
                    tests += self._tests((*place, index, key), key, value)
            elif isinstance(member, str):
                self.older_format = self.older_format or self._in_older_format(place)
                self._ignore((*place, index), "a glob in the older format of actions/labeler 4")
            else:
                self._ignore((*place, index), "an entry that is no mapping")
        return tests

    def _tests(self, place: Place, key: str, value: Any) -> list[FilesTest | BranchTest]:
        if not value and value != []:
            return []
        if key in _BRANCHES:
            return [BranchTest(key == "head-branch", self._texts(place, value))]
        if key != "changed-files":
            self._ignore(place, f"{shown(key)} here")
            return []
        if isinstance(value, dict):
            self._ignore(place, "`changed-files` whose entries do not start with `- `")
            return []
        tests: list[FilesTest | BranchTest] = []
        for entry in _flat(value):
            if not isinstance(entry, dict):
                raise self._problem(place, "`changed-files` cannot hold a bare glob.", _NEW_FORMAT)
            for quantifier, globs in entry.items():
                if quantifier not in QUANTIFIERS:
                    fix = f"Use one of {', '.join(map(shown, QUANTIFIERS))}."
                    raise self._problem(place, f"{shown(quantifier)} is not a key of `changed-files`.", fix)
                tests.append(FilesTest(quantifier, self._texts(place, globs)))
        return tests

    def _texts(self, place: Place, value: Any) -> list[str]:
        texts = list(_flat(value))
        if not all(isinstance(text, str) for text in texts):
            fix = "Put quotes around a pattern that starts with `{` or holds `: `, and check the indentation."
            raise self._problem(place, "A pattern must be text.", fix)
        return texts

    def _in_older_format(self, place: Place) -> Problem:
        cause = f"{shown(place[0])} is in the older format of actions/labeler 4 (v4). Only that of 5 and later is read."
        return self._problem(place, cause, _NEW_FORMAT)

    def _ignore(self, place: Place, what: str) -> None:
        self.ignored.append(f"{self.document.name}, line {self.document.line_of(place)}: actions/labeler skips {what}.")

    def _problem(self, place: Place, cause: str, fix: str) -> Problem:
        return self.document.problem(self.document.line_of(place), cause, fix)
