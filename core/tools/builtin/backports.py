"""Backporting and reverting a merged pull request: a new branch with one commit, and the pull request for it."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any, ClassVar

from core.errors import Problem
from core.parallel import parallel
from core.text.outbound import code
from core.tools.already import already_so
from core.tools.arguments import Branch, Id, invalid, void
from core.tools.builtin.branches import head_of, writable_head
from core.tools.builtin.pulls import CreatePullRequest
from core.tools.cherry_pick import preview, wording
from core.tools.cherry_pick.commit import write_commit
from core.tools.cherry_pick.merged_pull import MergedPull, git_commit, merged_pull
from core.tools.cherry_pick.pick import Conflicted, Pick, cherry_pick
from core.tools.context import Context
from core.tools.declare import Ground, Outcome, Plan, Step, Write
from core.tools.file_paths import is_barred
from core.tools.own_commits import TRAILER, committed, credited, trailer
from core.tools.show import fields, names
from core.tools.workflow_changes import explaining_workflows, workflows_unlike_default

_BY_HAND = ("MERGE_CONFLICT", "TOO_LARGE", "BARRED_FILES")
_MOST_NAMED = 3  # files, in the one line of a refusal
_LONGEST_BRANCH = 240  # characters of a new branch's name


class _Replay(Write):
    """What backports and reverts share. The pins say which change goes where, and in what words."""

    permissions = ("contents", "pull_requests")
    repeatable = True
    git_command: ClassVar[str]
    number: Id | None = None

    def route(self, merged: MergedPull) -> dict[str, Any]:
        """The change from the commit `start` to the commit `end` goes on a new `branch`, which is made from `base`."""
        raise NotImplementedError

    def words(self, context: Context, merged: MergedPull) -> dict[str, Any]:
        """The commit's `message` and `author`, and the pull request's `title` and `body`."""
        raise NotImplementedError

    def headline(self) -> str:
        raise NotImplementedError

    def nothing_to_do(self, base: str) -> str:
        raise NotImplementedError

    def plan(self, context: Context) -> Plan:
        call = self.having(number=context.number(self.number))
        merged = context.once(merged_pull, call.number)
        pins = call.route(merged)
        try:
            pick = call.checked(context, pins)
            diff = preview.shown(context, pick)
        except Problem as problem:
            if problem.code not in _BY_HAND:
                raise
            raise call.left_to_a_person(context, problem, merged, pins) from None
        pins |= call.words(context, merged)
        pins["digest"] = pick.digest
        author = pins["author"] and f"{pins['author']['name']} <{pins['author']['email']}>"
        details = fields(
            new_branch=pins["branch"],
            author=author,
            message=pins["message"],
            pull_request_title=pins["title"],
            pull_request_body=pins["body"],
        )
        return call.planned(
            f"{call.headline()}, as a pull request into {code(pins['base'])}",
            preview=f"{diff}\n\n{details}",
            why_risky="It writes files to a new branch.",
            target=call.number,
            pins=pins,
            also=("create_branch", "create_pull_request"),
        )

    def checked(self, context: Context, pins: dict[str, Any]) -> Pick:
        """The pick on the base as it is now. Raises a Problem if that cannot be proposed."""
        base = pins["base"]
        branch = pins["branch"]
        if len(branch) > _LONGEST_BRANCH:
            raise invalid("The name of that branch is too long to make another from.", "Do this one by hand.")
        head, taken, earlier = parallel(
            lambda: context.once(head_of, base),
            lambda: context.once(writable_head, branch),
            lambda: context.once(_pulls_between, branch, base),
        )
        if not head:
            raise no_such_branch(context, base)
        if still_open := [pull["number"] for pull in earlier if pull["state"] == "open"]:
            raise already_so(f"#{still_open[0]} is already open for this, from {code(branch)} into {code(base)}.")
        try:
            pick = context.once(cherry_pick, pins["start"], pins["end"], head)
        except Conflicted:
            if done := _merged_among(earlier):  # and those lines have changed again since
                raise already_so(f"#{done} has already done this on {code(base)}.") from None
            raise
        if not pick.paths:
            raise already_so(self.nothing_to_do(base))
        if barred := list(filter(is_barred, pick.paths)):
            cause = f"It changes {names(barred[:_MOST_NAMED])}, and the app may not write workflows or its own config."
            raise Problem("BARRED_FILES", cause, "Do this one by hand.")
        if taken and not _is_half_done(context, taken, pins):
            fix = "Open a pull request from it, or delete it and ask again."
            raise invalid(f"The branch {code(branch)} already exists.", fix)
        return pick

    def left_to_a_person(self, context: Context, problem: Problem, merged: MergedPull, pins: dict[str, Any]) -> Problem:
        """A refusal is one line, so the commands go in a note for the reply."""
        task = f"{self.headline()} on {code(pins['base'])}"
        commands = wording.git_commands(self.git_command, merged, pins["base"], pins["branch"])
        note = f"**{task}** by hand, and then open a pull request:\n\n{commands}"
        cause = f"{task}: {problem.cause}"
        if isinstance(problem, Conflicted):
            note += f"\n\nThe conflicts:\n\n{wording.conflict_list(problem.conflicts)}"
            cause = f"{task}: there are conflicts in {_some(list(problem.conflicts))}."
        context.note(note)
        return Problem(problem.code, cause, "Do it by hand, with the Git commands in the thread.")

    def grounds(self, context: Context, pins: dict[str, Any]) -> Iterable[Ground]:
        """The base may move, as long as the diff stays the one that was shown."""
        base = pins["base"]
        changed = f"{code(base)} has moved since this was proposed, and the diff would no longer be the one shown."
        try:
            pick = self.checked(context, pins)
        except Conflicted:
            raise void(changed) from None
        text = f"On {code(base)}, the change gives exactly this diff."
        yield Ground(name="diff", value=pick.digest, text=text, if_changed=changed)
        if done := _merged_among(context.once(_pulls_between, pins["branch"], base)):
            text = f"#{done} did this on {code(base)} before, and seems to have been undone since."
            yield Ground(name=f"pull {done}", text=text, against=True)

    def execute(self, context: Context, step: Step) -> Outcome:
        branch = step.pins["branch"]
        # An earlier try may have made the branch, or the pull request too.
        if head := writable_head(context, branch):
            if not committed(context, step, head):
                raise void(f"The branch {code(branch)} already exists.")
        else:
            with explaining_workflows(lambda: workflows_unlike_default(context, step.pins["base"])):
                _make_branch(context, step)
        opening = _opening(step)
        try:
            opened = opening.landed(context, step) or opening.execute(context, step)
        except Problem as problem:
            cause = f"The branch {code(branch)} was made, but not its pull request. {problem.cause}"
            raise Problem(problem.code, cause, "Open one from that branch, or delete it and ask again.") from None
        return _outcome(step, opened)

    def landed(self, context: Context, step: Step) -> Outcome | None:
        opened = _opening(step).landed(context, step)
        return _outcome(step, opened) if opened else None


class BackportPullRequest(_Replay):
    """Cherry-pick a merged pull request onto branch, as a new one."""

    git_command = "cherry-pick"
    branch: Branch

    def route(self, merged: MergedPull) -> dict[str, Any]:
        if self.branch == merged.pull["base"]["ref"]:
            raise already_so(f"#{self.number} was merged into {code(self.branch)}.")
        branch = f"backport-{self.number}-to-{self.branch}"
        return {"start": merged.before, "end": merged.after, "base": self.branch, "branch": branch}

    def words(self, context: Context, merged: MergedPull) -> dict[str, Any]:
        original = wording.without_backport_marks(merged.pull["title"], merged)
        title = wording.harmless(context, f"[Backport {self.branch}] {original}")
        body = f"Backport of #{self.number}{_by(merged)} to {code(self.branch)}.{_requested(context)}"
        return {
            "message": wording.backport_message(context, merged),
            "author": wording.author_of(merged),
            "title": wording.shortened(title, wording.LONGEST_TITLE),
            "body": context.inert(body),
        }

    def headline(self) -> str:
        return f"Backport #{self.number}"

    def nothing_to_do(self, base: str) -> str:
        return f"{code(base)} already has the changes of #{self.number}."


class RevertPullRequest(_Replay):
    """Open a pull request that reverts a merged one."""

    git_command = "revert"

    def route(self, merged: MergedPull) -> dict[str, Any]:
        base = merged.pull["base"]["ref"]
        return {"start": merged.after, "end": merged.before, "base": base, "branch": f"revert-{self.number}"}

    def words(self, context: Context, merged: MergedPull) -> dict[str, Any]:
        title = wording.harmless(context, f'Revert "{merged.pull["title"]}"')
        message = f"{title}\n\nThis reverts #{self.number}, which was merged as commit {merged.after}."
        return {
            "message": credited(context, message),
            "author": None,
            "title": wording.shortened(title, wording.LONGEST_TITLE),
            "body": context.inert(f"Reverts #{self.number}{_by(merged)}.{_requested(context)}"),
        }

    def headline(self) -> str:
        return f"Revert #{self.number}"

    def nothing_to_do(self, base: str) -> str:
        return f"The changes of #{self.number} are already gone from {code(base)}."


def _pulls_between(context: Context, branch: str, base: str) -> Any:
    return CreatePullRequest(head=branch, base=base, title=branch).others(context, "all")


def _merged_among(pulls: list[Any]) -> int | None:
    return next((pull["number"] for pull in pulls if pull["merged_at"]), None)


def _is_half_done(context: Context, head: str, pins: dict[str, Any]) -> bool:
    """Whether the branch is ours, from a try that was put off before it could open the pull request."""
    return "message" in pins and git_commit(context, head)["message"].startswith(pins["message"] + TRAILER)


def no_such_branch(context: Context, name: str) -> Problem:
    branches = [branch["name"] for branch in context.api.get("branches", per_page=100)]
    last_part = name.rpartition("/")[2].lower()
    alike = [branch for branch in branches if last_part in branch.lower()] or get_close_matches(name, branches)
    fix = f"Did you mean {names(alike[:_MOST_NAMED])}?" if alike else "Check its name."
    return invalid(f"There is no branch {code(name)}.", fix)


def _some(paths: list[str]) -> str:
    more = len(paths) - _MOST_NAMED
    return f"{names(paths[:_MOST_NAMED])} and {more:,} more" if more > 0 else names(paths)


def _by(merged: MergedPull) -> str:
    author = merged.pull["user"]
    return f" by @{author['login']}" if author else ""


def _requested(context: Context) -> str:
    return "" if context.request.is_automation else f" Requested by @{context.request.sender}."


def _make_branch(context: Context, step: Step) -> None:
    pins = step.pins
    parent = head_of(context, pins["base"])
    try:
        pick = context.once(cherry_pick, pins["start"], pins["end"], parent) if parent else None
    except Conflicted:
        pick = None
    if not parent or not pick or pick.digest != pins["digest"]:
        raise void(f"{code(pins['base'])} has changed since this was proposed.")
    sha = write_commit(context, pick, parent, pins["message"] + trailer(step), pins["author"])
    context.api.send("POST", "git/refs", ref=f"refs/heads/{pins['branch']}", sha=sha)


def _opening(step: Step) -> CreatePullRequest:
    pins = step.pins
    return CreatePullRequest(head=pins["branch"], base=pins["base"], title=pins["title"], body=pins["body"])


def _outcome(step: Step, opened: Outcome) -> Outcome:
    note = f"It is #{opened.data['number']}."
    return Outcome(url=opened.url, note=note, data={"branch": step.pins["branch"], **opened.data})
