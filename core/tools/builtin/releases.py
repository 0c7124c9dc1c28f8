"""Releases, and what has changed since the last one."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice, takewhile
from typing import Any

from core.errors import Problem
from core.parallel import parallel
from core.text.markers import unmarked
from core.text.outbound import code
from core.tools.arguments import Page, Ref, Tag, invalid
from core.tools.builtin.branches import commit_of
from core.tools.builtin.commits import commit_line
from core.tools.context import Context
from core.tools.declare import Ground, Outcome, Plan, Prose, Read, Step, Title, Write
from core.tools.evidence import created, marked
from core.tools.grounds import fingerprint, unedited
from core.tools.shape import WHOLE, listing, pick
from core.tools.show import changes, fields
from core.tools.threads import as_seen

RELEASE = "tag=tag_name name draft prerelease published_at"
SCANNED = 2_000  # the most commits, and closed pull requests, that one comparison reads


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
    complete: bool  # False where there was more than `SCANNED`


def changes_between(context: Context, since: str | None, head: str) -> Changes:
    """A pull request counts if its merge commit is in the range, which dates cannot tell on a maintenance branch."""
    api = context.api
    if since:
        commits = list(islice(api.every("compare/{path}...{path}", since, head, under="commits"), SCANNED))
    else:
        commits = list(islice(api.every("commits", sha=head), SCANNED))[::-1]
    order = {commit["sha"]: index for index, commit in enumerate(commits)}
    earliest = min((commit["commit"]["committer"]["date"] for commit in commits), default="9999")
    closed = api.every("pulls", state="closed", sort="updated", direction="desc")
    recent = list(islice(takewhile(lambda pull: pull["updated_at"] >= earliest, closed), SCANNED))
    merged = [as_seen(context, pull) for pull in recent if pull["merged_at"] and pull["merge_commit_sha"] in order]
    pulls = [
        Merged(
            pull["number"], pull["title"], (pull["user"] or {}).get("login"), [each["name"] for each in pull["labels"]]
        )
        for pull in sorted(merged, key=lambda pull: order[pull["merge_commit_sha"]])
    ]
    complete = max(len(commits), len(recent)) < SCANNED
    if not complete:
        context.note(f"Only {SCANNED:,} commits and closed pull requests were read, so the changes may be incomplete.")
    return Changes(since, head, pulls, commits, complete)


def unreleased(context: Context) -> Changes:
    """What the default branch has that the latest release lacks."""
    latest = context.api.find("releases/latest")
    return changes_between(context, latest and latest["tag_name"], context.repository.default_branch)


def _is_hidden(context: Context, release: dict[str, Any]) -> bool:
    return release["draft"] and not context.repository.private


def _whole(context: Context, release: dict[str, Any]) -> dict[str, Any]:
    context.findings.sealed |= _is_hidden(context, release)
    return pick(release, f"{RELEASE} target=target_commitish author.login assets.name body", WHOLE)


def _tagged(context: Context, tag: str) -> Any:
    """A draft has no tag yet, so only the list finds it."""
    drafts = (release for release in islice(context.api.every("releases"), 100) if release["tag_name"] == tag)
    return context.api.find("releases/tags/{path}", tag) or next(drafts, None)


def _existing(context: Context, tag: str) -> Any:
    if not (release := _tagged(context, tag)):
        raise Problem("NOT_FOUND", f"No release has the tag {code(tag)}.", "See list_releases.")
    return release


class ListReleases(Read):
    """List releases, newest first."""

    permissions = ("contents",)
    page: Page = 1

    def read(self, context: Context) -> Any:
        def line(release: dict[str, Any]) -> Any:
            return None if _is_hidden(context, release) else pick(release, RELEASE)

        return listing(context, line, "releases", page=self.page)


class GetLatestRelease(Read):
    """Get the latest full release."""

    permissions = ("contents",)

    def read(self, context: Context) -> Any:
        latest = context.api.find("releases/latest")
        return _whole(context, latest) if latest else "There is no release yet."


class GetRelease(Read):
    """Get a release."""

    permissions = ("contents",)
    tag: Tag

    def read(self, context: Context) -> Any:
        return _whole(context, _existing(context, self.tag))


class GetReleaseContext(Read):
    """Get a release and what it changed since the one before. Without tag: the latest, and what is unreleased."""

    permissions = ("contents", "pull_requests")
    tag: Tag | None = None

    def read(self, context: Context) -> Any:
        if self.tag:
            release, listed = parallel(
                lambda: _existing(context, str(self.tag)), lambda: context.api.get("releases", per_page=100)
            )
            earlier = [
                each
                for each in listed
                if not each["draft"]
                and each["id"] != release["id"]
                and each["published_at"] <= (release["published_at"] or "9999")
                and (release["prerelease"] or not each["prerelease"])
            ]
            since = max(earlier, key=lambda each: each["published_at"])["tag_name"] if earlier else None
            found = changes_between(context, since, release["target_commitish"] if release["draft"] else self.tag)
        else:
            release, found = parallel(lambda: context.api.find("releases/latest"), lambda: unreleased(context))
        if len(found.pulls) > 300:
            context.note(f"Of {len(found.pulls):,} merged pull requests, only the latest 300 were read.")
        return {
            "release" if self.tag else "latest_release": release and _whole(context, release),
            "range": f"{found.since or 'the first commit'}...{found.head}",
            "counts": {"commits": len(found.commits), "pull_requests": len(found.pulls), "complete": found.complete},
            "pull_requests": [pick(vars(pull), "number title author labels") for pull in found.pulls[-300:]],
            "latest_commits": [pick(commit_line(commit), "sha login message") for commit in found.commits[-50:]],
        }


class CreateRelease(Write):
    """Create a release. A new tag is made at target, by default the default branch."""

    permissions = ("contents",)
    repeatable = True
    tag: Tag
    name: Title | None = None
    body: Prose = ""
    target: Ref | None = None
    draft: bool = False
    prerelease: bool = False

    def plan(self, context: Context) -> Plan:
        target = self.target or context.repository.default_branch
        taken, tagged = parallel(lambda: context.once(_tagged, self.tag), lambda: self.tagged_commit(context))
        if taken:
            raise invalid(f"A release for {code(self.tag)} already exists.", "Update it, or choose another tag.")
        sha = commit_of(context, target) if self.target or not tagged else tagged
        if tagged not in (None, sha):
            raise invalid(f"The tag {code(self.tag)} is already on another commit.", "Leave out the target.")
        title = f"{'Draft' if self.draft else 'Publish'} the {'pre-' * self.prerelease}release {code(self.tag)}"
        where = f"The tag is on {sha}." if tagged else f"The tag will be made on {sha}, which is {code(target)} now."
        preview = f"{where}\n\n{fields(name=self.name, notes=self.body)}"
        why = "Every release needs approval, even a draft." if self.draft else ""
        return self.planned(title, preview=preview, pins={"sha": sha}, why_risky=why)

    def tagged_commit(self, context: Context) -> str | None:
        found = context.api.find("git/ref/tags/{path}", self.tag)
        if found and found["object"]["type"] == "tag":
            return commit_of(context, f"tags/{self.tag}")
        return found["object"]["sha"] if found else None

    def grounds(self, context: Context, pins: dict[str, Any]) -> Iterable[Ground]:
        taken, tagged = parallel(lambda: context.once(_tagged, self.tag), lambda: self.tagged_commit(context))
        if taken:
            raise invalid(f"A release for {code(self.tag)} already exists.", "Update it, or choose another tag.")
        sha = tagged or pins["sha"]
        return [Ground(name="tag", value=sha, text=f"The tag {code(self.tag)} is, or will be, on {sha}.")]

    def execute(self, context: Context, step: Step) -> Outcome:
        given = self.having(body=step.mark(self.body)).model_dump(exclude={"tag", "target"})
        return created(
            context.api.send("POST", "releases", tag_name=self.tag, target_commitish=step.pins["sha"], **given)
        )

    def landed(self, context: Context, step: Step) -> Outcome | None:
        return marked(context, step, filter(None, [_tagged(context, self.tag)]))


class _OnRelease(Write):
    permissions = ("contents",)
    repeatable = True
    tag: Tag

    def proposal(self, context: Context, title: str, preview: str) -> Plan:
        """It shows nothing of the release itself, since a draft's words are not public."""
        release = context.once(_existing, self.tag)
        return self.planned(title.format(code(self.tag)), preview=preview, pins={"id": release["id"]})

    def grounds(self, context: Context, pins: dict[str, Any]) -> Iterable[Ground]:
        release = context.once(_existing, self.tag)
        if release["id"] != pins["id"]:
            raise invalid(f"Another release has the tag {code(self.tag)} now.", "Look at it first.")
        rest = [release["name"], release["prerelease"], sorted(asset["id"] for asset in release["assets"])]
        details = unedited("details", str(rest), f"the release {code(self.tag)}")
        state = [release["tag_name"], release["draft"], release["target_commitish"], fingerprint(release["body"])]
        return [Ground(name="release", value=state, text=details.text), details]


class UpdateRelease(_OnRelease):
    """Edit a release. draft false publishes it."""

    name: Title | None = None
    body: Prose | None = None
    draft: bool | None = None
    prerelease: bool | None = None

    def plan(self, context: Context) -> Plan:
        if self.draft is False:
            rest = f"The rest goes out as it stands in the draft: read it at {context.repository.url}/releases."
            return self.proposal(context, "Publish the release {}", f"{changes(self, 'tag')}\n\n{rest}")
        return self.proposal(context, "Change the release {}", changes(self, "tag"))

    def execute(self, context: Context, step: Step) -> Outcome:
        # A draft that is updated without its tag's name loses it.
        given = self.model_dump(exclude={"tag"})
        return created(context.api.send("PATCH", "releases/{}", step.pins["id"], tag_name=self.tag, **given))

    def landed(self, context: Context, step: Step) -> Outcome | None:
        release = context.api.get("releases/{}", step.pins["id"])
        wanted = self.having(body=self.body and self.body.rstrip()).model_dump(exclude={"tag"}, exclude_none=True)
        return created(release) if wanted.items() <= (release | {"body": unmarked(release["body"])}).items() else None


class DeleteRelease(_OnRelease):
    """Delete a release, keeping its tag."""

    def plan(self, context: Context) -> Plan:
        return self.proposal(context, "Delete the release {}", "Its notes and files go for good. Its tag stays.")

    def execute(self, context: Context, step: Step) -> Outcome:
        context.api.send("DELETE", "releases/{}", step.pins["id"])
        return Outcome()

    def landed(self, context: Context, step: Step) -> Outcome | None:
        return None if context.api.find("releases/{}", step.pins["id"]) else Outcome()
