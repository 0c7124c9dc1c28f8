"""Changing files: several edits as one commit on a branch, and the pull request for it."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

from core.parallel import parallel
from core.text.outbound import code
from core.tools import suggestions
from core.tools.arguments import Branch, invalid, void
from core.tools.builtin.branches import head_of, writable_head
from core.tools.builtin.pulls import CreatePullRequest, open_pull
from core.tools.builtin.repository import Path, text_of
from core.tools.context import Context
from core.tools.declare import Ground, Outcome, Plan, Prose, Step, Title, Verbatim, Write
from core.tools.edits import no_change
from core.tools.file_changes import Change, Content, Edit, changes_from
from core.tools.file_paths import checked_path
from core.tools.git_trees import EXECUTABLE, REGULAR, folders_above
from core.tools.own_commits import committed, credited, trailer
from core.tools.show import fields, names
from core.tools.syntax.check import check_syntax


class Opening(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    title: Title
    body: Prose = ""
    draft: bool = False


def _entries(context: Context, commit: str, paths: list[str]) -> dict[str, dict[str, Any]]:
    """The tree's entries by path: at least these files, and the folders above them."""
    tree = context.api.get("git/trees/{}", commit, recursive=1)
    entries = {entry["path"]: entry for entry in tree["tree"]}
    if tree["truncated"]:  # GitHub cuts a very large tree, so each folder is listed by itself, from the root down
        for folder in sorted({"", *(above for path in paths for above in folders_above(path))}):
            if not folder or entries.get(folder, {}).get("type") == "tree":
                level = context.api.get("git/trees/{}", entries[folder]["sha"] if folder else commit)["tree"]
                entries |= {f"{folder}/{entry['path']}".lstrip("/"): entry for entry in level}
    return entries


class EditFiles(Write):
    """Commit edits to branch, made from base if new. Each replaces old, which must occur once; without old, new is the
    whole file; or it appends lines, renames or deletes. pull_request also opens one. Edits to a fork's branch become
    suggestions."""

    permissions = ("contents", "pull_requests")
    repeatable = True
    branch: Branch
    base: Branch | None = None
    message: Annotated[Verbatim, Field(pattern=r"\S", max_length=5_000)]
    edits: Annotated[list[Edit], Field(min_length=1, max_length=50)]
    pull_request: Opening | None = None

    @property
    def paths(self) -> list[str]:
        return list(dict.fromkeys(path for edit in self.edits for path in edit.paths))

    @property
    def opening(self) -> CreatePullRequest | None:
        details = self.pull_request
        return CreatePullRequest(head=self.branch, base=self.base, **details.model_dump()) if details else None

    def files(self, context: Context, ref: str) -> dict[str, Any]:
        found = parallel(*(partial(context.api.find, "contents/{path}", path, ref=ref) for path in self.paths))
        return dict(zip(self.paths, found, strict=True))

    def changes(self, context: Context, files: dict[str, Any]) -> list[Change]:
        existing = [path for path, entry in files.items() if entry is not None]
        return changes_from(self.edits, existing, lambda path: text_of(context, path, files[path]))

    def checked_changes(self, context: Context, commit: str) -> tuple[list[Change], dict[str, Any]]:
        """What the edits make of that commit's files, and those files as they are."""
        entries, files = parallel(lambda: _entries(context, commit, self.paths), lambda: self.files(context, commit))
        context.findings.paths.update(path for path in self.paths if path in entries)
        for path in self.paths:
            _mode(path, entries, self.paths)  # refuses what is not a regular file
        changes = self.changes(context, files)
        if not changes:
            raise no_change({path: text_of(context, path, entry) for path, entry in files.items() if entry})
        return changes, files

    def plan(self, context: Context) -> Plan:
        edits = [edit.checked() for edit in self.edits]
        base = self.base or context.repository.default_branch
        call = self.having(edits=edits, base=base, message=context.inert_line(self.message.strip()))
        fork = None if self.pull_request else suggestions.pull_from_fork(context, self.branch)
        if fork:
            return call.plan_suggestions(context, fork)
        head, start = parallel(lambda: context.once(writable_head, self.branch), lambda: head_of(context, base))
        if not start or base == self.branch:
            raise invalid(f"{code(base)} cannot be the base.", "Name another branch that exists, or leave it out.")
        (changes, files), _ = parallel(
            lambda: call.checked_changes(context, head or start),
            lambda: call.opening.require_new(context) if call.opening else None,
        )
        message = credited(context, call.message)
        parts = [*check_syntax(changes), fields(message=message), *(change.shown() for change in changes)]
        place = code(self.branch) if head else f"a new branch {code(self.branch)} from {code(base)}"
        title = f"Change {_counted(changes)} on {place}"
        also = []
        if opening := self.pull_request:
            kind = "draft pull request" if opening.draft else "pull request"
            title += f", and open a {kind} into {code(base)}"
            parts.append(fields(pull_request_title=opening.title, pull_request_body=opening.body))
            also.append("create_pull_request")
        pins = {"new": not head, "blobs": _blobs(files), "message": message}
        return call.planned(title, preview="\n\n".join(parts), pins=pins, also=also)

    def plan_suggestions(self, context: Context, pull: dict[str, Any]) -> Plan:
        changes, files = self.checked_changes(context, pull["head"]["sha"])
        warnings = check_syntax(changes)
        review = suggestions.review_of(context, pull, changes, self.message)
        return self.planned(
            f"Suggest changes to {_counted(changes)} of #{pull['number']}",
            preview="\n\n".join([*warnings, suggestions.preview_of(review)]),
            why_risky="It suggests code, and so waits like any edit.",
            target=pull["number"],
            pins={"pull": pull["number"], "review": review, "blobs": _blobs(files)},
            also=["create_pull_request_review"],
        )

    def require_same(self, files: dict[str, Any], pins: dict[str, Any]) -> None:
        if changed := [path for path, blob in _blobs(files).items() if blob != pins["blobs"][path]]:
            raise void(f"{names(changed)} changed since this was proposed.")

    def grounds(self, context: Context, pins: dict[str, Any]) -> Iterable[Ground]:
        if "review" in pins:  # every write on a pull request already rests on its head
            open_pull(context, pins["pull"])
            return
        source = f"refs/heads/{self.base if pins['new'] else self.branch}"
        head, files = parallel(lambda: context.once(writable_head, self.branch), lambda: self.files(context, source))
        text = f"The branch {code(self.branch)} {'exists' if head else 'does not exist yet'}."
        yield Ground(name="branch exists", value=bool(head), text=text)
        for path, blob in _blobs(files).items():
            text = f"{code(path)} has the blob {blob[:7]}." if blob else f"{code(path)} does not exist yet."
            yield Ground(name=f"file {path}", value=blob or "absent", text=text)

    def execute(self, context: Context, step: Step) -> Outcome:
        if "review" in step.pins:
            return suggestions.post(context, step)
        head = writable_head(context, self.branch)
        # An earlier try may have made the commit, or the pull request too.
        sha = committed(context, step, head) if head else None
        if sha is None:
            sha = self.commit(context, step, head)
        opened = None
        if opening := self.opening:
            opened = opening.landed(context, step) or opening.execute(context, step)
        return self.outcome(context, sha, opened)

    def commit(self, context: Context, step: Step, head: str | None) -> str:
        """Make a tree, then a commit, then move the branch. Until that last call, nothing shows in the repository."""
        api = context.api
        source = str(self.base) if step.pins["new"] else self.branch
        # A branch that was to be new may exist by now, made by an earlier action of the same approval.
        parent = head or head_of(context, source)
        if not parent:
            raise void(f"The branch {code(source)} no longer exists.")
        files, last, present = parallel(
            lambda: self.files(context, parent),
            lambda: api.get("git/commits/{}", parent),
            lambda: _entries(context, parent, self.paths),  # a mode can change while its blob stays the same
        )
        self.require_same(files, step.pins)
        entries = _tree_entries(self.changes(context, files), present)
        tree = api.send("POST", "git/trees", base_tree=last["tree"]["sha"], tree=entries)["sha"]
        message = step.pins["message"] + trailer(step)
        people = context.config.commits.model_dump(exclude={"co_authors"})
        sha: str = api.send("POST", "git/commits", message=message, tree=tree, parents=[parent], **people)["sha"]
        if head:
            api.send("PATCH", "git/refs/heads/{path}", self.branch, sha=sha, force=False)
        else:
            api.send("POST", "git/refs", ref=f"refs/heads/{self.branch}", sha=sha)
        return sha

    def landed(self, context: Context, step: Step) -> Outcome | None:
        if "review" in step.pins:
            return suggestions.posted(context, step)
        head = head_of(context, self.branch)
        sha = head and committed(context, step, head)
        opened = self.opening.landed(context, step) if self.opening else None
        if opened:  # even if it has been merged and its branch deleted since
            return self.outcome(context, sha or "", opened)
        return self.outcome(context, sha, None) if sha and not self.opening else None

    def outcome(self, context: Context, sha: str, opened: Outcome | None) -> Outcome:
        url = opened.url if opened else f"{context.repository.url}/commit/{sha}"
        return Outcome(url=url, data={"sha": sha, "branch": self.branch, **(opened.data if opened else {})})


def _blobs(files: dict[str, Any]) -> dict[str, str | None]:
    """What is at each path: a blob's id, "folder", or None."""
    blobs = {}
    for path, entry in files.items():
        if isinstance(entry, dict):
            blobs[path] = entry["sha"]
        else:
            blobs[path] = "folder" if entry else None
    return blobs


def _mode(path: str, entries: dict[str, dict[str, Any]], written: list[str]) -> str:
    """A script stays executable. A link is not followed, since it could lead to a file that is barred."""
    mode: str = entries.get(path, {}).get("mode", REGULAR)
    blocked = any(
        above in written or entries.get(above, {}).get("type", "tree") != "tree" for above in folders_above(path)
    )
    if blocked or mode not in (REGULAR, EXECUTABLE):
        raise invalid(f"{code(path)} is a folder, link or submodule, or lies below a file.", "Name a regular file.")
    return mode


def _tree_entries(changes: list[Change], present: dict[str, dict[str, Any]]) -> list[dict[str, Any]]:
    """What a new tree has in place of the old one's entries. A file takes its mode along to its new name."""
    written = [change.path for change in changes if change.path]
    entries = {}
    for change in changes:
        if change.origin and change.origin not in written:
            entries[change.origin] = {"mode": _mode(change.origin, present, []), "sha": None}
        if change.path is None:
            continue
        _mode(change.path, present, written)  # refuses what is not a regular file
        mode = _mode(change.origin, present, []) if change.origin else REGULAR
        if change.origin and change.after is None:
            entries[change.path] = {"mode": mode, "sha": present[change.origin]["sha"]}
        else:
            entries[change.path] = {"mode": mode, "content": change.after}
    return [{"path": path, "type": "blob", **entry} for path, entry in entries.items()]


def _counted(changes: list[Change]) -> str:
    return "1 file" if len(changes) == 1 else f"{len(changes)} files"


class CreateOrUpdateFile(Write):
    """Commit one whole file."""

    permissions = EditFiles.permissions  # on a fork's branch, it too becomes a review
    repeatable = True
    branch: Branch
    path: Path
    content: Content
    message: Annotated[Verbatim, Field(pattern=r"\S", max_length=5_000)]

    def as_edit(self, context: Context) -> EditFiles:
        edits = [Edit(path=self.path, new=self.content)]
        base = context.repository.default_branch
        return EditFiles(branch=self.branch, base=base, message=self.message, edits=edits)

    def plan(self, context: Context) -> Plan:
        plan = self.as_edit(context).plan(context)
        call = self.having(path=checked_path(self.path), message=plan.arguments["message"])
        return replace(plan, tool=self.tool_name, arguments=call.model_dump(mode="json"))

    def grounds(self, context: Context, pins: dict[str, Any]) -> Iterable[Ground]:
        return self.as_edit(context).grounds(context, pins)

    def execute(self, context: Context, step: Step) -> Outcome:
        return self.as_edit(context).execute(context, step)

    def landed(self, context: Context, step: Step) -> Outcome | None:
        return self.as_edit(context).landed(context, step)
