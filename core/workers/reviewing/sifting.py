"""What code can tell of a finding: whether its lines exist, whether it is new, and whether it may be shown."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import groupby
from pathlib import PurePosixPath
from typing import Any

from core.errors import Problem
from core.text.markers import unmarked
from core.tools.builtin.repository import tidy
from core.tools.builtin.reviews import review_threads
from core.tools.changed import Changed
from core.tools.context import Context
from core.tools.file_kinds import FileKind, kind_of
from core.tools.patches import Line, lines
from core.tools.review_findings import Finding, findings_in
from core.tools.threads import as_rest
from core.workers.reviewing import excerpts
from core.workers.reviewing.scope import Scope

_SUGGESTION = re.compile(r"^```suggestion\n(.*?)\n```$", re.DOTALL | re.MULTILINE)
_FILE_NAME = re.compile(r"(?<![\w-])[\w-]++(?:\.[\w-]++)+")


class Fate(StrEnum):
    HOLDS = "holds"
    FAILS = "fails"
    NO_SUCH_LINE = "no_such_line"
    REPEATS = "repeats"
    OUT_OF_SCOPE = "out_of_scope"  # an earlier review covered its lines
    PRIVATE = "private"  # it may be about a weakness in released code
    UNCHECKED = "unchecked"
    HELD = "held"  # it is on changed lines, but might tell the public of more


@dataclass(frozen=True)
class Verdict:
    fate: Fate
    reason: str


@dataclass(frozen=True)
class Sieve:
    """What one review's findings are held against."""

    context: Context
    scope: Scope
    is_sealed: bool  # it is a security review of a public repository
    patches: dict[str, str]  # of the whole pull request, by path
    threads: list[dict[str, Any]]
    in_bodies: list[tuple[str, int, str]]  # the findings of the app's earlier reviews that have no thread

    @classmethod
    def of(cls, context: Context, scope: Scope, findings: Sequence[Finding], is_sealed: bool) -> "Sieve":
        number = scope.pull["number"]
        paths = {finding.path for finding in findings}

        def is_enough(listed: list[Any]) -> bool:
            """In a sealed review, it also matters which files are not changed."""
            return not is_sealed and paths <= {file["filename"] for file in listed}

        files = Changed(context.api, number).until(is_enough)
        threads = [thread for thread in review_threads(context, number) if thread["comments"]["nodes"]]
        patches = {file["filename"]: file.get("patch") or "" for file in files}
        # A whole review collapses the earlier ones, so it has to say again what only their bodies hold.
        reviews = context.api.every("pulls/{}/reviews", number) if scope.since else []
        in_bodies = [
            each for review in reviews if context.wrote(review["user"]) for each in findings_in(review["body"])
        ]
        return cls(context, scope, is_sealed, patches, threads, in_bodies)

    def verdict(self, finding: Finding, before: Sequence[Finding]) -> Verdict | None:
        """None if only a model can tell. `before` holds the same review's earlier findings."""
        if self.is_sealed and not self.is_on_changed_lines(finding):
            return Verdict(Fate.PRIVATE, "It is not on changed lines.")
        if finding in before or self._has_been_said(finding):
            return Verdict(Fate.REPEATS, "It has been said.")
        if self.scope.since and not self._is_in_scope(finding):
            return Verdict(Fate.OUT_OF_SCOPE, "Its lines have not changed since the last review.")
        if self.is_sealed and self._names_other_source(finding):
            return Verdict(Fate.HELD, "It names a file that the change leaves alone.")
        if finding.side == "LEFT":
            is_shown = finding.is_within(self.patches.get(finding.path, ""))
            return None if is_shown else Verdict(Fate.NO_SUCH_LINE, "The diff has no such old line.")
        return self._by_its_lines(finding)

    def own_findings(self, path: str) -> list[str]:
        """What the app's earlier reviews said of a file."""
        openings = [as_rest(thread["comments"]["nodes"][0]) for thread in self.threads if thread["path"] == path]
        in_threads = [unmarked(opening["body"]) for opening in openings if self.context.wrote(opening["user"])]
        return [text for file, _, text in self.in_bodies if file == path] + in_threads

    def _has_been_said(self, finding: Finding) -> bool:
        in_threads = [(each["path"], each["line"], each["comments"]["nodes"][0]["body"]) for each in self.threads]
        return any(finding.repeats(path, line, text) for path, line, text in [*in_threads, *self.in_bodies])

    def is_on_changed_lines(self, finding: Finding) -> bool:
        """A weakness in the unchanged lines around them may be in released code."""
        patch = self.patches.get(finding.path, "")
        if finding.side == "LEFT":
            changed = {line.old for line in lines(patch) if line.new is None}
        else:
            changed = {line.new for line in lines(patch) if line.old is None} | _beside_removals(lines(patch))
        return finding.is_within(patch) and not changed.isdisjoint(range(finding.first_line, finding.line + 1))

    def _names_other_source(self, finding: Finding) -> bool:
        """The check sees one file, so it cannot tell what a finding gives away about another."""
        named = set(_FILE_NAME.findall(_SUGGESTION.sub("", finding.body)))
        if not named:
            return False
        changed = {PurePosixPath(path).name for path in self.patches}
        return not self.context.once(_source_names, self.scope.head).isdisjoint(named - changed)

    def _is_in_scope(self, finding: Finding) -> bool:
        for file in self.scope.files:
            if file["filename"] == finding.path:
                shown = [line.old if finding.side == "LEFT" else line.new for line in lines(file.get("patch") or "")]
                return not shown or any(finding.first_line <= (number or 0) <= finding.line for number in shown)
        return False

    def _by_its_lines(self, finding: Finding) -> Verdict | None:
        try:
            code = excerpts.file_lines(self.context, finding.path, self.scope.head)
        except Problem as problem:
            if problem.code == "NOT_FOUND":
                return Verdict(Fate.NO_SUCH_LINE, "There is no such file.")
            return Verdict(Fate.UNCHECKED, "Its file could not be read.")
        if finding.line > len(code):
            return Verdict(Fate.NO_SUCH_LINE, "Its file has no such line.")
        suggestion = _SUGGESTION.search(finding.body)
        if suggestion and suggestion[1].split("\n") == code[finding.first_line - 1 : finding.line]:
            return Verdict(Fate.FAILS, "Its suggestion is what the lines already say.")
        return None


def _beside_removals(patch: list[Line]) -> set[int | None]:
    """Where lines were removed and none added, a finding about that can only stand on the line before or after."""
    blocks = [list(block) for _, block in groupby(patch, key=lambda line: None in (line.old, line.new))]
    beside: set[int | None] = set()
    for at, block in enumerate(blocks):
        if all(line.new is None for line in block):
            beside.update(before[-1].new for before in blocks[:at][-1:])
            beside.update(after[0].new for after in blocks[at + 1 : at + 2])
    return beside


def _source_names(context: Context, commit: str) -> set[str]:
    """The names of a commit's source files, without their folders."""
    tree = context.api.get("git/trees/{path}", commit, recursive=1)["tree"]
    files = [entry["path"] for entry in tree if entry["type"] == "blob"]
    return {PurePosixPath(path).name for path in files if kind_of(path) == FileKind.SOURCE}


def tidied(finding: Finding) -> Finding:
    return finding.ordered().model_copy(update={"path": tidy(finding.path)})
