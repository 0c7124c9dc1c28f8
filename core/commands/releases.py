"""The commands `release notes` and `release`."""

import re
from collections.abc import Callable, Iterator
from urllib.parse import quote

from core.actions.receipt.render import render
from core.domain.call import Call
from core.domain.config import Config
from core.errors import Problem
from core.run import Run
from core.store.messages import Message
from core.text.inbound import without_invisible
from core.text.invisible import reveal
from core.text.label_names import matching
from core.text.outbound import code, plain
from core.tools.label_policy import is_about_workflow
from core.tools.releases.changes import Changes, Merged, changes_in, people_of, unreleased

MOST_LISTED = 1_000  # pull requests in one set of notes
ROOM = 52_000  # bytes for their lines. A proposal can show 56,000 bytes of notes, and must show them whole.

# Each with the labels that go under it.
_HEADINGS = {
    "Breaking changes": ("breaking", "breaking change"),
    "Features": ("enhancement", "feature"),
    "Fixes": ("bug", "fix", "bugfix"),
    "Documentation": ("documentation", "docs"),
    "Dependencies": ("dependencies",),
}
_OTHER = "Other changes"
_CODE_SPAN = re.compile(r"(?<![`\\])(`++)(.+?)(?<!`)\1(?!`)")


def release_notes(run: Run, tag: str | None = None, target: str | None = None) -> Iterator[Message]:
    changes = changes_in(run.context, tag, target) if tag else unreleased(run.context)
    if changes.pulls or not run.request.is_automation:
        # A mere look at the notes should notify nobody, so it links the authors' profiles and mentions none.
        server = run.request.repository.url.rsplit("/", 2)[0]
        profiles = {login: f"{server}/{quote(login)}" for login in people_of(changes.pulls)}
        run.context.findings.links.update(profiles.values())
        credits = {login: f"[{plain(login)}]({profile})" for login, profile in profiles.items()}
        yield Message("answer", run.context.inert(_notes(run, changes, changes.head, credits)))


def release(
    run: Run, tag: str | None = None, target: str | None = None, draft: bool = False, prerelease: bool | None = None
) -> Iterator[Call]:
    if tag is None:
        raise _needs_a_tag(run, draft)
    changes = changes_in(run.context, tag, target, bool(prerelease))
    people = people_of(changes.pulls)
    run.context.findings.contributors |= people
    notes = _notes(run, changes, tag, {login: f"@{login}" for login in people})
    arguments = {"tag": tag, "name": tag, "body": notes, "target": target, "draft": draft, "prerelease": prerelease}
    yield Call("create_release", arguments)


def _needs_a_tag(run: Run, draft: bool) -> Problem:
    latest = run.repo.api.find("releases/latest")
    last = f" The last one is {code(latest['tag_name'])}." if latest else ""
    example = "draft a release v1.2.3" if draft else "release v1.2.3"
    return Problem("VALIDATION_FAILED", f"A release needs a tag.{last}", f"Name the new one, as in `{example}`.")


def _notes(run: Run, changes: Changes, end: str, credits: dict[str, str]) -> str:
    """`end` is the ref up to which the link to all changes reaches. `credits` says how to write each author."""
    groups: dict[str, list[Merged]] = {heading: [] for heading in _HEADINGS}
    for pull in changes.pulls:
        groups.setdefault(_heading(pull.labels, run.repo.config), []).append(pull)
    groups[_OTHER] = groups.pop(_OTHER, [])
    lines = _lines_that_fit(groups, lambda pull: _line(pull, credits, run.request.repository.url))
    if _count(lines) < min(len(changes.pulls), MOST_LISTED):  # GitHub links a bare `#12` too, in far less room
        mentions = {login: credit for login, credit in credits.items() if credit.startswith("@")}
        lines = _lines_that_fit(groups, lambda pull: _line(pull, mentions, None))
    page = f"compare/{changes.since}...{end}" if changes.since else f"commits/{end}"
    return render(
        "release_notes",
        since=changes.since,
        folder=changes.folder,
        groups=lines,
        left_out=len(changes.pulls) - _count(lines),
        complete=changes.complete,
        link=f"{run.request.repository.url}/{quote(page)}",
    )


def _heading(labels: list[str], config: Config) -> str:
    """The first heading that one of the labels fits, or else the first label that says what kind of change it is."""
    for heading, names in _HEADINGS.items():
        if any(matching(name, labels) for name in names):
            return heading
    return min((label for label in labels if not is_about_workflow(config, label)), default=_OTHER)


def _count(lines: dict[str, list[str]]) -> int:
    return sum(len(listed) for listed in lines.values())


def _lines_that_fit(groups: dict[str, list[Merged]], line_of: Callable[[Merged], str]) -> dict[str, list[str]]:
    """Room goes to the headings in their order, but to dependencies last, and under each to the newest first."""
    lines: dict[str, list[str]] = {heading: [] for heading in groups}
    used = 0
    count = 0
    for heading in sorted(groups, key=lambda heading: heading == "Dependencies"):
        used += _shown_size(f"### {plain(heading)}\n\n")
        for pull in reversed(groups[heading]):
            line = line_of(pull)
            used += _shown_size(line)
            count += 1
            if used > ROOM or count > MOST_LISTED:
                return lines
            lines[heading].insert(0, line)
    return lines


def _shown_size(line: str) -> int:
    return len(reveal(line).encode()) + 1


def _line(pull: Merged, credits: dict[str, str], repository_url: str | None) -> str:
    number = f"[#{pull.number}]({repository_url}/pull/{pull.number})" if repository_url else f"#{pull.number}"
    credit = f", by {credits.get(pull.author) or code(pull.author)}" if pull.author else ""
    return f"- {_title(pull.title)} ({number}{credit})"


def _title(title: str) -> str:
    """GitHub shows a title's code spans as code, and all else as typed."""
    title = " ".join(without_invisible(title).split())
    pieces = []
    done = 0
    for span in _CODE_SPAN.finditer(title):
        pieces += [_words(title[done : span.start()]), code(span[2])]
        done = span.end()
    return "".join(pieces) + _words(title[done:])


def _words(text: str) -> str:
    """Plain text that keeps the spaces at its ends."""
    words = text.strip()
    return text.replace(words, plain(words), 1)
