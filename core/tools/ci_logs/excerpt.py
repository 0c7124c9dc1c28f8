"""Picks the lines of a failed job's log that a person would point at."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import pairwise, takewhile, zip_longest

from core.tools.ci_logs import patterns

GAP = "…"
STEP = "##[group]Run "
ERROR = "##[error]"
_LONGEST_REPORT = 400  # lines
_LINES_FOR_A_FAILURE = 7
_LOOK_BACK = 8  # lines from the compared values to the heading of an unknown runner's report
_LOOK_ON = 3  # lines from one compared value to the other
_PYTEST_MESSAGE = "E  "
# What GitHub, `docker build` and Turborepo put before a program's lines.
_PREFIX = re.compile(r"##\[(group|endgroup|error|warning)\]|^#\d+ \d+\.\d+ |^[\w@/-]+:(test|lint|build|typecheck): ")
# Times, addresses, process ids and folders differ between jobs that fail alike.
_INCIDENTAL = re.compile(
    r"(< )?(?<![\d.])[\d.]+ ?(ms|s|secs?|seconds)\b|0x[0-9a-fA-F]{6,}|(?<=' )\(\d+\)|^\d+/\d+ "
    r"|(?<![^\s(\"'])[^\s(\"']*[/\\](?=\w+\.)"
)


@dataclass(frozen=True)
class Excerpt:
    lines: list[str]
    gist: frozenset[str] = frozenset()  # equal for logs that tell of the same failures


@dataclass
class _Report:
    """What a log says of one failure, as positions in the log."""

    heading: list[int]
    body: list[int] = field(default_factory=list)


@dataclass
class _Outline:
    reports: list[_Report] = field(default_factory=list)
    faults: list[int] = field(default_factory=list)  # those outside any report
    names: list[int] = field(default_factory=list)
    totals: list[int] = field(default_factory=list)
    unpassed: list[int] = field(default_factory=list)  # every line but those that tell of success


def excerpt(log: list[str], most: int) -> Excerpt:
    """At most `most` lines: for each of the first failures its name, message, values and place; then the totals."""
    lines = [line for line in _failed_steps(log) if not patterns.CLUTTER.search(_bare(line))]
    texts = [_bare(line) for line in lines]
    outline = _outline(lines, texts)
    reports = _distinct(outline.reports or _around_faults(outline), texts)
    detailed = reports[: max(1, most // _LINES_FOR_A_FAILURE)]
    essentials = [_essentials(report, texts) for report in detailed]
    ending = outline.unpassed[::-1]

    # The positions of lines, the most wanted first. As many are shown as fit.
    wanted = [*ending[:1], *outline.totals[-2:]]
    wanted += _in_turns(each[:_LINES_FOR_A_FAILURE] for each in essentials)
    wanted += [at for at in outline.faults[-2:] if not outline.reports or at > outline.reports[-1].heading[0]]
    wanted += [at for report in reports[len(detailed) : most // 2] for at in report.heading]
    wanted += _in_turns(essentials)
    if not outline.reports:
        wanted += outline.names[: most // 2]
        wanted += ending[: most // 3 if reports else most]
    wanted += _in_turns(report.body[:12] for report in detailed)
    wanted += outline.names[: most // 4]

    shown = _with_gaps(lines, _fitting(wanted, most))
    told = [at for report in outline.reports for at in _claims(report, texts)] or outline.faults or ending[:5]
    return Excerpt(shown, frozenset(_INCIDENTAL.sub("", texts[at]) for at in told))


def _bare(line: str) -> str:
    return _PREFIX.sub("", line).strip()


def _failed_steps(log: list[str]) -> list[str]:
    """The output of the steps that reported an error, up to that error. Clean-up steps follow it."""
    starts = [at for at, line in enumerate(log) if line.startswith(STEP)]
    output: list[str] = []
    for start, end in pairwise([0, *starts, len(log)]):
        step = _without_script(log[start:end])
        errors = [at for at, line in enumerate(step) if line.startswith(ERROR)]
        if errors:
            exited = step[errors[-1]].startswith(f"{ERROR}Process completed")
            output += step[: errors[-1] + 1] if exited else _before_clean_up(step, errors[-1])
    return output or log


def _before_clean_up(step: list[str], last_error: int) -> list[str]:
    """An action's own error can have several lines, of which only the first is marked."""
    end = last_error + 1
    while end < min(len(step), last_error + 10) and not step[end].startswith(("Post job", "Cleaning up", "##[")):
        end += 1
    return step[:end]


def _without_script(step: list[str]) -> list[str]:
    """GitHub opens a step with its script and environment, in a group."""
    if step and step[0].startswith(STEP) and "##[endgroup]" in step:
        return [step[0], *step[step.index("##[endgroup]") + 1 :]]
    return step


def _outline(lines: list[str], texts: list[str]) -> _Outline:
    outline = _Outline()
    failed_go_tests = {found[1] for found in map(patterns.GO_TEST_FAILED.search, texts) if found}
    report: _Report | None = None
    numbered_are_failures = False
    linted_file = 0
    guessed = _guessed_reports(texts)
    for at, (text, following) in enumerate(pairwise([*texts, ""])):
        if patterns.FAILURES_FOLLOW.search(text) or patterns.OTHERS_FOLLOW.search(text):
            numbered_are_failures = bool(patterns.FAILURES_FOLLOW.search(text))
            report = None
        if report and at > guessed.get(report.heading[0], at) and not patterns.PLACE.search(text):
            report = None
        is_finding = patterns.LINT_FINDING.search(text)
        if not is_finding:
            linted_file = at
        go_test = patterns.GO_TEST_OUTPUT.search(text)
        if text.startswith(_PYTEST_MESSAGE) and outline.reports:
            report = outline.reports[-1]
            report.body.append(at)
        elif (
            patterns.HEADING.search(text)
            or (numbered_are_failures and patterns.NUMBERED.search(text))
            or (go_test and go_test[1] in failed_go_tests and patterns.PLACE.search(following))
            or (patterns.ARROW.search(following) and not text.startswith(("warning", "note", "help")))
        ):
            guessed.pop(at, None)  # the runner is known after all
            report = _Report([linted_file, at] if is_finding else [at])
            outline.reports.append(report)
        elif at in guessed and (report is None or report.heading[0] in guessed):
            report = _Report([at])
            outline.reports.append(report)
        elif patterns.TOTAL.search(text):
            report = None
            outline.totals.append(at)
        elif patterns.NAME.search(text):
            report = None
            outline.names.append(at)
        elif patterns.PASSED.search(text):
            report = None
            continue
        elif patterns.SECTION.search(text) or patterns.LINT_FINDING.search(following) or lines[at].startswith(STEP):
            report = None
        elif report and len(report.body) < _LONGEST_REPORT:
            report.body.append(at)
        elif lines[at].startswith(ERROR) or patterns.FAULT.search(text):
            outline.faults.append(at)
        outline.unpassed.append(at)
    return outline


def _guessed_reports(texts: list[str]) -> dict[int, int]:
    """The first and last line of each report that shows two compared values, whichever runner wrote it."""
    runs: list[list[int]] = []
    for at, text in enumerate(texts):
        if not patterns.COMPARED.search(text):
            continue
        if runs and at - runs[-1][-1] <= _LOOK_ON and len(runs[-1]) == 1:
            runs[-1].append(at)
        else:
            runs.append([at])
    reports: dict[int, int] = {}
    earliest = 0
    for values in runs:
        if len(values) == 2:
            above = range(max(earliest, values[0] - _LOOK_BACK), values[0])
            reports[_heading_among(above, texts)] = values[1]
            earliest = values[1] + 1
    return reports


def _heading_among(above: range, texts: list[str]) -> int:
    """The nearest line that names a failed test, or else the one just above the values, or else the first value."""
    nearest_first = list(takewhile(lambda at: not _ends_a_test(texts[at]), reversed(above)))
    for at in nearest_first:
        if patterns.FAILED_TEST.search(texts[at]):
            return at
    return nearest_first[0] if nearest_first else above.stop


def _ends_a_test(text: str) -> bool:
    return bool(patterns.PASSED.search(text) or patterns.TOTAL.search(text))


def _around_faults(outline: _Outline) -> list[_Report]:
    """Reports for the output of an unknown program: each line that looks like a fault, with its neighbours.

    The first fault is often the cause, and the last ones are what ended the job, so those come first.
    """
    unpassed = set(outline.unpassed)
    faults = dict.fromkeys([*outline.faults[:1], *outline.faults[-3:], *outline.faults])
    nearby = (1, -1, 2, -2, 3)
    return [_Report([at], [at + step for step in nearby if at + step in unpassed]) for at in faults]


def _distinct(reports: list[_Report], texts: list[str]) -> list[_Report]:
    """Several runners repeat each failure at the end. Reports that say more than a name come first."""
    first: dict[tuple[str, ...], _Report] = {}
    for report in reports:
        first.setdefault(tuple(texts[at] for at in _essentials(report, texts)[:4]), report)

    def is_only_a_name(report: _Report) -> bool:
        return not _messages(report, texts) and bool(patterns.SUITE_OR_TEST.search(texts[report.heading[0]]))

    return sorted(first.values(), key=is_only_a_name)


def _essentials(report: _Report, texts: list[str]) -> list[int]:
    """The positions of a report's heading, messages and places in the code, the most telling first."""
    messages = _messages(report, texts)
    places = [at for at in report.body if patterns.PLACE.search(texts[at])]
    opening = report.body[:1]
    if opening and texts[opening[0]].startswith(("Traceback", "def ", "async def ", "self = ", "@")):
        opening = []
        places.reverse()  # Python lists the innermost call last
    # A message often stands under the place, as after Rust's "panicked at".
    unmarked = [] if messages else report.body[1:4]
    return list(dict.fromkeys([*report.heading, *opening, *messages[:3], *places[:2], *messages[3:12], *unmarked]))


def _messages(report: _Report, texts: list[str]) -> list[int]:
    """The positions of a report's messages. If pytest has marked any, only those, since its other output misleads."""
    marked = [at for at in report.body if texts[at].startswith(_PYTEST_MESSAGE)]
    found = marked or [
        at for at in report.body if patterns.MESSAGE.search(texts[at]) or patterns.COMPARED.search(texts[at])
    ]
    return [at for at in found if not patterns.DIFF_LEGEND.search(texts[at])]


def _claims(report: _Report, texts: list[str]) -> list[int]:
    """What failed and how, without the stack, which varies with the platform."""
    return [*report.heading, *(_messages(report, texts)[:12] or report.body[:2])]


def _in_turns(lists: Iterable[list[int]]) -> list[int]:
    """The first of each list, then the second of each, and so on."""
    return [at for turn in zip_longest(*lists) for at in turn if at is not None]


def _fitting(wanted: list[int], most: int) -> list[int]:
    """As many as fit, in the log's order. The mark for each gap takes a line too."""
    chosen: set[int] = set()
    for at in wanted:
        grown = chosen | {at}
        gaps = sum(each - 1 not in grown for each in grown) - 1
        if len(grown) + gaps <= most:
            chosen = grown
    return sorted(chosen)


def _with_gaps(lines: list[str], chosen: list[int]) -> list[str]:
    shown: list[str] = []
    for position, at in enumerate(chosen):
        if position and chosen[position - 1] < at - 1:
            shown.append(GAP)
        shown.append(lines[at].removeprefix("##[group]"))
    return shown
