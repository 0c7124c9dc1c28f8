"""The commits and pull requests that a release holds, or would hold."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import islice, takewhile
from typing import Any

from core.errors import Problem
from core.text.bots import is_named_like_a_bot
from core.text.outbound import code
from core.tools.context import Context
from core.tools.merge_commits import merge_commits
from core.tools.releases.history import (
    branch_for,
    highest_tag,
    previous_tag,
    published_releases,
    tags_without_release,
)
from core.tools.releases.packages import narrow
from core.tools.releases.versions import version_of
from core.tools.threads import as_seen

MOST_COMMITS = 10_000  # that one comparison reads
MOST_PULLS = 3_000  # closed ones, likewise


@dataclass(frozen=True)
class Merged:
    number: int
    title: str  # not yet inert
    author: str | None
    labels: list[str]


@dataclass(frozen=True)
class Changes:
    since: str | None  # the earlier release's tag; None before the first release
    head: str
    pulls: list[Merged]  # oldest first
    commits: list[dict[str, Any]]  # as GitHub gives them, oldest first
    complete: bool  # False where there was more than one comparison reads
    folder: str = ""  # of the package to which `pulls` are narrowed


def people_of(pulls: Iterable[Merged]) -> set[str]:
    """The authors who are not bots."""
    return {pull.author for pull in pulls if pull.author and not is_named_like_a_bot(pull.author)}


def changes_between(context: Context, since: str | None, head: str) -> Changes:
    """A pull request counts if its merge commit is in the range, which dates cannot tell on a maintenance branch."""
    api = context.api
    if since:
        commits = list(islice(api.every("compare/{path}...{path}", since, head, under="commits"), MOST_COMMITS))
    else:
        commits = list(islice(api.every("commits", sha=head), MOST_COMMITS))[::-1]
    order = {commit["sha"]: index for index, commit in enumerate(commits)}
    # With no commits, the default is later than any date, so no pull request is read.
    earliest = min((commit["commit"]["committer"]["date"] for commit in commits), default="9999")
    closed = api.every("pulls", state="closed", sort="updated", direction="desc")
    recent = list(islice(takewhile(lambda pull: pull["updated_at"] >= earliest, closed), MOST_PULLS))
    merged_by = merge_commits(api, [pull for pull in recent if pull["merged_at"]])
    merged = [as_seen(context, pull) for pull in recent if merged_by.get(pull["number"]) in order]
    merged.sort(key=lambda pull: order[merged_by[pull["number"]]])
    pulls = [_as_merged(pull) for pull in merged]
    complete = len(commits) < MOST_COMMITS and len(recent) < MOST_PULLS
    if not complete:
        limits = f"{MOST_COMMITS:,} commits and {MOST_PULLS:,} closed pull requests"
        context.note(f"At most {limits} are read, so the changes may be incomplete.")
    return Changes(since, head, pulls, commits, complete)


def _as_merged(pull: dict[str, Any]) -> Merged:
    author = pull["user"]["login"] if pull["user"] else None
    return Merged(pull["number"], pull["title"], author, [label["name"] for label in pull["labels"]])


def unreleased(context: Context) -> Changes:
    """What the default branch has that the highest full release lacks."""
    releases = published_releases(context)
    since = highest_tag(releases, tags_without_release(context, releases))
    return changes_between(context, since, context.repository.default_branch)


def changes_in(context: Context, tag: str, target: str | None = None, is_prerelease: bool = False) -> Changes:
    """What a release holds, or would hold. If its tag exists already, the changes end there."""
    releases = published_releases(context)
    if context.api.find("git/ref/tags/{path}", tag):
        head = tag
    else:
        head = target or f"heads/{branch_for(context, tag, releases)}"
    if head == target and not context.api.find("commits", sha=target, per_page=1):
        raise Problem("NOT_FOUND", f"There is no branch or commit {code(head)}.", "Name one that exists.")
    since = previous_tag(tag, releases, tags_without_release(context, releases), is_prerelease)
    return _of_its_package(context, tag, changes_between(context, since, head))


def _of_its_package(context: Context, tag: str, changes: Changes) -> Changes:
    """A tag such as `cli@1.2.0` releases only what is in that package's folder."""
    version = version_of(tag)
    if version is None or not version.package or not changes.pulls:
        return changes
    narrowed = narrow(context, version.package, changes.commits[-1]["sha"], [pull.number for pull in changes.pulls])
    if narrowed is None:
        return changes
    folder, kept = narrowed
    return replace(changes, pulls=[pull for pull in changes.pulls if pull.number in kept], folder=folder)
