"""The words of a backport or a revert: what it copies from the original, and how to do it by hand."""

import re
import shlex
from typing import Any

from core.text.closing_keywords import closing_nothing
from core.text.inbound import without_invisible
from core.text.outbound import fence
from core.tools.cherry_pick.merged_pull import MergedPull
from core.tools.cherry_pick.tree_merge import Conflict
from core.tools.context import Context
from core.tools.own_commits import TRAILER
from core.tools.show import names

LONGEST_MESSAGE = 3_000  # characters that are copied from the original's messages
LONGEST_TITLE = 256
MOST_NAMED = 30  # files with conflicts
MOST_CO_AUTHORS = 30

# A line such as `Signed-off-by: Name <address>`. Its address is no mention, and has to stay as it is.
_CREDIT = re.compile(r"(?P<key>[A-Za-z-]{1,40}-by): (?P<name>[^<>]{1,200}) (?P<address><[^<>\s@#]+@[\w.-]+>)", re.I)


def harmless(context: Context, text: str) -> str:
    """Copied text that closes no issue and calls on no outsider."""
    text = closing_nothing(without_invisible(text))
    lines = []
    for line in text.splitlines():
        if credit := _CREDIT.fullmatch(line):
            lines.append(f"{credit['key']}: {context.inert_line(credit['name'])} {credit['address']}")
        elif not line.startswith(TRAILER):
            lines.append(context.inert_line(line))
    return "\n".join(lines).strip()


def without_backport_marks(text: str, merged: MergedPull) -> str:
    """A title or a message, less what starts it if the original was itself a backport: `[Backport 2.x]` or `[2.x]`."""
    base = re.escape(merged.pull["base"]["ref"])
    return re.sub(rf"^(?:\[(?:backport\b[^\]\n]*|{base})\]:? *)+(?=\S)", "", text, flags=re.IGNORECASE)


def shortened(text: str, longest: int) -> str:
    return text if len(text) <= longest else f"{text[: longest - 1]}…"


def author_of(merged: MergedPull) -> dict[str, str] | None:
    """The name, address and date of the change's first commit, if GitHub will take them."""
    author = merged.commits[0]["author"]
    return {key: author[key] for key in ("name", "email", "date")} if _person(author) else None


def backport_message(context: Context, merged: MergedPull) -> str:
    """The original's message, where it came from, and all who wrote it. Several commits become one."""
    messages = [commit["message"].strip() for commit in merged.commits]
    if len(messages) > 1:
        messages = [f"{merged.pull['title']} (#{merged.pull['number']})", *(f"* {each}" for each in messages)]
    lines = without_backport_marks("\n\n".join(messages), merged).splitlines()
    prose = "\n".join(line for line in lines if not _CREDIT.fullmatch(line))

    author = _person(merged.commits[0]["author"])
    others = [_person(commit["author"]) for commit in merged.commits]
    credits = [f"Co-authored-by: {person}" for person in others if person and person != author]
    credits += filter(_CREDIT.fullmatch, lines)
    source = f"commits {merged.before}..{merged.after}" if merged.is_range else f"commit {merged.after}"
    origin = f"Backport of #{merged.pull['number']}.\n(cherry picked from {source})"
    trailers = harmless(context, "\n".join(list(dict.fromkeys(credits))[:MOST_CO_AUTHORS]))
    copied = shortened(harmless(context, prose[: 2 * LONGEST_MESSAGE]), LONGEST_MESSAGE)
    ending = f"{trailers}\n" if trailers else ""  # the executor adds its own trailer
    return f"{copied}\n\n{origin}\n\n{ending}".lstrip()


def _person(author: dict[str, Any] | None) -> str | None:
    person = f"{author['name']} <{author['email']}>" if author else ""
    return person if _CREDIT.fullmatch(f"Co-authored-by: {person}") else None


def conflict_list(conflicts: dict[str, Conflict]) -> str:
    rows = [f"- {names([path])}: {conflict.value}" for path, conflict in list(conflicts.items())[:MOST_NAMED]]
    if len(conflicts) > MOST_NAMED:
        rows.append(f"- and {len(conflicts) - MOST_NAMED:,} more")
    return "\n".join(rows)


def git_commands(command: str, merged: MergedPull, base: str, branch: str) -> str:
    """`command` is `cherry-pick` or `revert`. Branch names can hold a shell's signs, so they are quoted."""
    option = "-x" if command == "cherry-pick" else "--no-edit"
    lines = [
        "git fetch origin",
        f"git switch --no-track --create {shlex.quote(branch)} {shlex.quote(f'origin/{base}')}",
        f"git {command} {option} {merged.git_arguments}",
        f"# After a conflict: mend the files, git add them, and git {command} --continue",
        f"git push --set-upstream origin {shlex.quote(branch)}",
    ]
    return fence("\n".join(lines), "sh")
