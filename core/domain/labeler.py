"""The rules of a `.github/labeler.yml`, and the labels that they give a pull request."""

import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from core.domain.config_section import shown
from core.errors import Problem
from core.text.expressions import BadExpression, occurs_in
from core.text.minimatch import select

QUANTIFIERS = ("any-glob-to-any-file", "any-glob-to-all-files", "all-globs-to-any-file", "all-globs-to-all-files")
MOST_SECONDS = 10  # of processor time, for all the rules on one pull request


@dataclass(frozen=True)
class FilesTest:
    quantifier: str
    globs: list[str]


@dataclass(frozen=True)
class BranchTest:
    of_head: bool  # or else of the base
    expressions: list[str]


@dataclass(frozen=True)
class Group:
    """An `any` or an `all`. One with no test never holds."""

    needs_all: bool
    tests: list[FilesTest | BranchTest]


@dataclass(frozen=True)
class Labeler:
    labels: dict[str, list[Group]]  # a label fits if all its groups hold
    most_files: int | None = None  # past this, the labels that look at files are left as they are
    most_labels: int | None = None  # if more than this many of those would be new, none is added
    ignored: list[str] = field(default_factory=list)  # a sentence for each part of the file that has no effect


@dataclass(frozen=True)
class Change:
    """A pull request, as the rules see it."""

    paths: Sequence[str]
    head: str
    base: str
    labels: Collection[str] = ()


@dataclass
class Labelling:
    fitting: list[str] = field(default_factory=list)
    unfitting: list[str] = field(default_factory=list)
    held_back: bool = False  # one of the file's two limits applied


def label(labeler: Labeler, change: Change) -> Labelling:
    result = Labelling()
    if not change.paths:
        return result
    matcher = _Matcher(change)
    by_files = {name for name, groups in labeler.labels.items() if _looks_at_files(groups)}
    too_many_files = labeler.most_files is not None and len(change.paths) > labeler.most_files
    for name, groups in labeler.labels.items():
        if too_many_files and name in by_files:
            result.held_back = True
        elif all(map(matcher.holds, groups)):
            result.fitting.append(name)
        else:
            result.unfitting.append(name)
    new = by_files.intersection(result.fitting).difference(change.labels)
    if labeler.most_labels is not None and len(new) > labeler.most_labels:
        result.fitting = [name for name in result.fitting if name not in new]
        result.held_back = True
    return result


def _looks_at_files(groups: list[Group]) -> bool:
    return any(isinstance(test, FilesTest) for group in groups for test in group.tests)


class _Matcher:
    """Tests rules on one pull request, within the time limit."""

    def __init__(self, change: Change) -> None:
        self._change = change
        self._paths = set(change.paths)
        self._deadline = time.thread_time() + MOST_SECONDS
        self._selections: dict[str, set[str]] = {}

    def holds(self, group: Group) -> bool:
        results = (self._passes(test, group.needs_all) for test in group.tests)
        return bool(group.tests) and (all(results) if group.needs_all else any(results))

    def _passes(self, test: FilesTest | BranchTest, needs_all: bool) -> bool:
        if isinstance(test, BranchTest):
            branch = self._change.head if test.of_head else self._change.base
            found = (self._occurs(expression, branch) for expression in test.expressions)
            return all(found) if needs_all else any(found)
        selections = map(self._selected_by, test.globs)
        match test.quantifier:
            case "any-glob-to-any-file":
                return any(selections)
            case "any-glob-to-all-files":
                return any(len(selected) == len(self._paths) for selected in selections)
            case "all-globs-to-any-file":
                return bool(self._paths.intersection(*selections))
            case _:
                return all(len(selected) == len(self._paths) for selected in selections)

    def _selected_by(self, text: str) -> set[str]:
        with self._reporting(text):
            if text not in self._selections:
                self._selections[text] = select(text, self._paths, self._deadline)
            return self._selections[text]

    def _occurs(self, expression: str, branch: str) -> bool:
        with self._reporting(expression):
            return occurs_in(expression, branch)

    @contextmanager
    def _reporting(self, pattern: str) -> Iterator[None]:
        try:
            if time.thread_time() > self._deadline:
                raise TimeoutError
            yield
        except BadExpression as error:
            cause = f"The labeler's pattern {shown(pattern)} cannot be used: {error}."
            raise Problem("CONFIG_INVALID", cause, "Correct it.") from None
        except TimeoutError:
            cause = f"Matching the labeler's patterns took too long, and stopped at {shown(pattern)}."
            raise Problem("CONFIG_INVALID", cause, "Use fewer or simpler patterns.") from None
