"""The tools that read, create, edit and delete releases."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import islice
from typing import Any

from core.errors import Problem
from core.github.client import Client
from core.parallel import parallel
from core.text.markers import unmarked
from core.text.outbound import code
from core.tools.arguments import Page, Ref, Tag, invalid
from core.tools.builtin.branches import commit_of
from core.tools.builtin.commits import commit_line
from core.tools.context import Context
from core.tools.declare import Ground, Outcome, Plan, Prose, Read, Step, Title, Write
from core.tools.evidence import created, marked
from core.tools.foresight import require_no_earlier_merge
from core.tools.grounds import fingerprint, unedited
from core.tools.releases.changes import changes_in, people_of, unreleased
from core.tools.releases.history import (
    branch_for,
    names_prerelease,
    outranked_by,
    published_releases,
    require_unreleased,
)
from core.tools.releases.versions import version_of
from core.tools.shape import WHOLE, listing, pick
from core.tools.show import changes, fields, sentence
from core.tools.workflow_changes import explaining_workflows, workflow_grounds, workflows_unlike_default

RELEASE = "tag=tag_name name draft prerelease published_at"

_PULLS_SHOWN = 300  # to a model
_COMMITS_SHOWN = 50
_WHY_A_DRAFT = (
    "This is a draft because the last release, {}, is immutable. Once published, such a release takes no more files, "
    "and its tag cannot be used again. Attach any files, then publish it on GitHub."
)


def _is_hidden(context: Context, release: dict[str, Any]) -> bool:
    return release["draft"] and not context.repository.private


def _whole(context: Context, release: dict[str, Any]) -> dict[str, Any]:
    if _is_hidden(context, release):
        context.findings.sealed = True  # the run has read what is not public, so it may write nothing more
    return pick(release, f"{RELEASE} target=target_commitish author.login assets.name body", WHOLE)


def _find(api: Client, tag: str) -> Any:
    """A draft has no tag yet, so only the list finds it, and only for a client that can push."""
    drafts = (release for release in islice(api.every("releases"), 100) if release["tag_name"] == tag)
    return api.find("releases/tags/{path}", tag) or next(drafts, None)


def _tagged(context: Context, tag: str) -> Any:
    """For a write, which has to see drafts."""
    return _find(context.pusher, tag)


def _existing(context: Context, tag: str) -> Any:
    return _required(_tagged(context, tag), tag)


def _required(release: Any, tag: str) -> Any:
    if not release:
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
        return _whole(context, _required(_find(context.api, self.tag), self.tag))


class GetReleaseContext(Read):
    """Get a made or planned release and what it changes. Without tag: the latest, and what is unreleased."""

    permissions = ("contents", "pull_requests")
    tag: Tag | None = None

    def read(self, context: Context) -> Any:
        if self.tag:
            release = _find(context.api, self.tag)
            if release:
                found = changes_in(context, self.tag, release["target_commitish"], release["prerelease"])
            else:
                found = changes_in(context, self.tag)
        else:
            release, found = parallel(lambda: context.api.find("releases/latest"), lambda: unreleased(context))
        if len(found.pulls) > _PULLS_SHOWN:
            context.note(f"Of {len(found.pulls):,} merged pull requests, only the latest {_PULLS_SHOWN} were read.")
        pulls = found.pulls[-_PULLS_SHOWN:]
        context.findings.contributors |= people_of(pulls)
        commits = found.commits[-_COMMITS_SHOWN:]
        return {
            "release" if self.tag else "latest_release": release and _whole(context, release),
            "range": f"{found.since or 'the first commit'}...{found.head}",
            "counts": {"commits": len(found.commits), "pull_requests": len(found.pulls), "complete": found.complete},
            "pull_requests": [pick(vars(pull), "number title author labels") for pull in pulls],
            "latest_commits": [pick(commit_line(commit), "sha login message") for commit in commits],
        }


def _make_latest(context: Context, tag: str) -> str:
    """Left alone, GitHub makes each full release the latest as it is published, whatever its version."""
    return "false" if outranked_by(tag, published_releases(context)) else "true"


def _kind_objection(tag: str, prerelease: bool | None, is_early: bool) -> str:
    """A sentence, if the kind that was chosen is not the one that the version names."""
    if prerelease is None or prerelease == is_early or version_of(tag) is None:
        return ""
    if prerelease:
        return f"{code(tag)} reads as a full release, but it would be a pre-release."
    return f"{code(tag)} reads as a pre-release, but it would be a full release."


def _kind_grounds(pins: dict[str, Any]) -> list[Ground]:
    objection = pins.get("kind_objection")
    return [Ground(name="kind", text=objection, against=True)] if objection else []


class CreateRelease(Write):
    """Create a release. A new tag is made at target, by default the branch of its version's line. Omit prerelease
    unless asked."""

    permissions = ("contents",)
    repeatable = True
    is_release_notes = True
    planned_in_order = True
    tag: Tag
    name: Title | None = None
    body: Prose = ""
    target: Ref | None = None
    draft: bool = False
    prerelease: bool | None = None  # None: as its version says

    def plan(self, context: Context) -> Plan:
        tagged = self.check_tag(context)
        releases = published_releases(context)
        require_unreleased(self.tag, releases)
        if tagged:
            if self.target and commit_of(context, self.target) != tagged:
                raise invalid(f"The tag {code(self.tag)} is already on another commit.", "Leave out the target.")
            sha = tagged
            remarks = [f"The tag is on {sha}."]
        else:
            require_no_earlier_merge(context, f"The tag {code(self.tag)}")
            target = self.target or branch_for(context, self.tag, releases)
            sha = commit_of(context, self.target or f"heads/{target}")
            remarks = [f"The tag will be made on {sha}, which is {code(target)} now."]
        is_early = names_prerelease(self.tag, releases)
        call = self.having(prerelease=is_early) if self.prerelease is None else self
        if releases and releases[0].is_immutable and not self.draft:
            call = call.having(draft=True)
            remarks.append(_WHY_A_DRAFT.format(code(releases[0].tag)))
            context.note(remarks[-1])
        higher = outranked_by(self.tag, releases)
        if higher and not call.prerelease:
            remarks.append(f"It will not be marked as the latest release, since {code(higher)} is out.")
        verb = "Draft" if call.draft else "Publish"
        kind = "pre-release" if call.prerelease else "release"
        return call.planned(
            f"{verb} the {kind} {code(self.tag)}",
            preview="\n\n".join([*remarks, fields(name=self.name, notes=self.body)]),
            pins={
                "sha": sha,
                "may_be_latest": higher is None,
                "workflows": workflows_unlike_default(context, sha),
                "kind_objection": _kind_objection(self.tag, self.prerelease, is_early),
            },
            why_risky="Every release needs approval, even a draft." if call.draft else "",
        )

    def tagged_commit(self, context: Context) -> str | None:
        found = context.api.find("git/ref/tags/{path}", self.tag)
        if found and found["object"]["type"] == "tag":
            return commit_of(context, f"tags/{self.tag}")
        return found["object"]["sha"] if found else None

    def check_tag(self, context: Context) -> str | None:
        """Refuse a tag that has a release. Returns the commit that the tag is on, if it exists already."""
        taken, tagged = parallel(lambda: context.once(_tagged, self.tag), lambda: self.tagged_commit(context))
        if taken:
            fix = "Choose another tag, or change that release. If it is a draft, you can publish it on its page."
            raise invalid(f"A release for {code(self.tag)} already exists.", fix)
        return str(tagged) if tagged else None

    def grounds(self, context: Context, pins: dict[str, Any]) -> Iterable[Ground]:
        sha = self.check_tag(context) or pins["sha"]
        yield Ground(name="tag", value=sha, text=f"The tag {code(self.tag)} is, or will be, on {sha}.")
        yield from _kind_grounds(pins)
        yield from workflow_grounds(context, pins)

    def execute(self, context: Context, step: Step) -> Outcome:
        given = self.having(body=step.mark(self.body)).model_dump(exclude={"tag", "target"})
        if self.prerelease or not step.pins.get("may_be_latest", True):
            given["make_latest"] = "false"
        elif not self.draft:
            given["make_latest"] = _make_latest(context, self.tag)  # a higher one may have come out meanwhile
        sha = step.pins["sha"]
        with explaining_workflows(lambda: workflows_unlike_default(context, sha)):
            return created(context.api.send("POST", "releases", tag_name=self.tag, target_commitish=sha, **given))

    def landed(self, context: Context, step: Step) -> Outcome | None:
        release = _tagged(context, self.tag)
        return marked(context, step, [release]) if release else None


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
        return [replace(details, name="release", value=state), details, *workflow_grounds(context, pins)]


class UpdateRelease(_OnRelease):
    """Edit a release. draft false publishes it."""

    is_release_notes = True
    name: Title | None = None
    body: Prose | None = None
    draft: bool | None = None
    prerelease: bool | None = None

    def proposal(self, context: Context, title: str, preview: str) -> Plan:
        plan = super().proposal(context, title, preview)
        target = context.once(_existing, self.tag)["target_commitish"]
        plan.pins["workflows"] = workflows_unlike_default(context, target)
        return plan

    def plan(self, context: Context) -> Plan:
        releases = published_releases(context)
        is_early = names_prerelease(self.tag, releases)
        if self.draft is False and context.once(_existing, self.tag)["draft"]:
            require_unreleased(self.tag, releases)
            call = self.having(prerelease=True) if self.prerelease is None and is_early else self
            plan = call.publication(context)
        else:
            plan = self.publication(context) if self.draft is False else self.edit(context)
        plan.pins["kind_objection"] = _kind_objection(self.tag, self.prerelease, is_early)
        return plan

    def grounds(self, context: Context, pins: dict[str, Any]) -> Iterable[Ground]:
        return [*super().grounds(context, pins), *_kind_grounds(pins)]

    def publication(self, context: Context) -> Plan:
        title = "Publish the pre-release {}" if self.prerelease else "Publish the release {}"
        rest = f"The rest goes out as it stands in the draft: read it at {context.repository.url}/releases."
        return self.proposal(context, title, f"{changes(self, 'tag')}\n\n{rest}")

    def edit(self, context: Context) -> Plan:
        steps = []
        if self.draft:
            steps.append("turn the release {0} back into a draft")
        if self.prerelease is not None:
            steps.append("mark {0} as a pre-release" if self.prerelease else "mark {0} as a full release")
        if self.name is not None:
            steps.append("rename the release {0}")
        if self.body is not None:
            steps.append("change the notes of the release {0}")
        return self.proposal(context, sentence(steps), changes(self, "tag"))

    def becomes_full(self, release: dict[str, Any]) -> bool:
        is_draft = release["draft"] if self.draft is None else self.draft
        is_prerelease = release["prerelease"] if self.prerelease is None else self.prerelease
        return (release["draft"] or release["prerelease"]) and not (is_draft or is_prerelease)

    def execute(self, context: Context, step: Step) -> Outcome:
        # A draft that is updated without its tag's name loses it.
        given = self.model_dump(exclude={"tag"})
        release = context.api.get("releases/{}", step.pins["id"])
        if self.becomes_full(release):
            given["make_latest"] = _make_latest(context, self.tag)
        with explaining_workflows(lambda: workflows_unlike_default(context, release["target_commitish"])):
            return created(context.api.send("PATCH", "releases/{}", step.pins["id"], tag_name=self.tag, **given))

    def landed(self, context: Context, step: Step) -> Outcome | None:
        release = context.pusher.get("releases/{}", step.pins["id"])
        wanted = self.having(body=self.body and self.body.rstrip()).model_dump(exclude={"tag"}, exclude_none=True)
        now = release | {"body": unmarked(release["body"])}
        return created(release) if wanted.items() <= now.items() else None


class DeleteRelease(_OnRelease):
    """Delete a release, keeping its tag."""

    def plan(self, context: Context) -> Plan:
        return self.proposal(context, "Delete the release {}", "Its notes and files go for good. Its tag stays.")

    def execute(self, context: Context, step: Step) -> Outcome:
        context.api.send("DELETE", "releases/{}", step.pins["id"])
        return Outcome()

    def landed(self, context: Context, step: Step) -> Outcome | None:
        return None if context.pusher.find("releases/{}", step.pins["id"]) else Outcome()
