"""Branches, and the rules that guard them."""

from collections.abc import Iterable, Sequence
from typing import Any

from core.parallel import parallel
from core.text.outbound import code
from core.tools.already import already_so, unchanged
from core.tools.arguments import Branch, Page, Ref, invalid, refused, void
from core.tools.branch_rules import guarded, rules_for
from core.tools.context import Context
from core.tools.declare import Ground, Outcome, Plan, Read, Step, Write
from core.tools.foresight import foreseen, require_no_earlier_merge
from core.tools.shape import listing, pick


def head_of(context: Context, branch: str) -> str | None:
    ref = context.api.find("git/ref/heads/{path}", branch)
    return ref["object"]["sha"] if ref else None


def commit_of(context: Context, ref: str) -> str:
    return str(context.api.get("commits/{path}", ref, per_page=1)["sha"])


def writable_head(context: Context, branch: str) -> str | None:
    """The head of a branch that we may commit to or delete, or None if there is no such branch yet."""
    if branch.lower() != context.repository.default_branch.lower():
        found, rules = parallel(lambda: context.api.find("branches/{path}", branch), lambda: rules_for(context, branch))
        if not guarded(found, rules):
            return found["commit"]["sha"] if found else None
    raise refused(f"{code(branch)} is the default branch or is protected.", "Work on another, and open a pull request.")


def _pulls_from(context: Context, branch: str) -> list[Any]:
    owner = context.repository.name.partition("/")[0]
    return list(context.api.every("pulls", head=f"{owner}:{branch}"))


def _require_no_dependents(context: Context, branch: str) -> None:
    """GitHub closes the pull requests that are based on a branch when its API deletes that branch."""
    if pulls := context.api.get("pulls", base=branch, per_page=20):
        listed = ", ".join(f"#{pull['number']}" for pull in pulls)
        cause = f"The branch {code(branch)} stays, since it is the base of {listed}, which would be closed."
        raise refused(cause, "Change that base first, then ask again.")


class ListBranches(Read):
    """List branches."""

    permissions = ("contents",)
    page: Page = 1

    def read(self, context: Context) -> Any:
        return listing(context, "name commit.sha protected", "branches", page=self.page)


class GetBranchRules(Read):
    """Get the reviews and checks that a branch requires."""

    permissions = ("contents",)
    branch: Branch

    def read(self, context: Context) -> Any:
        found, rules = parallel(
            lambda: context.api.get("branches/{path}", self.branch), lambda: rules_for(context, self.branch)
        )
        classic = pick(found, "protected required_checks=protection.required_status_checks.contexts")
        return classic | {"rules": [pick(rule, "type parameters") for rule in rules]}


class CreateBranch(Write):
    """Create a branch, by default from the default branch."""

    permissions = ("contents",)
    risk = 1
    repeatable = True
    planned_in_order = True
    branch: Branch
    from_ref: Ref | None = None

    def plan(self, context: Context) -> Plan:
        require_no_earlier_merge(context, "The branch")
        start = self.from_ref or context.repository.default_branch
        _, sha = parallel(lambda: self.grounds(context, {}), lambda: commit_of(context, start))
        title = f"Create the branch {code(self.branch)} from {code(start)}"
        details: dict[str, Any] = {"preview": f"It starts at {sha}.", "pins": {"sha": sha}}
        if start != context.repository.default_branch:
            # A commit named by its id may be a fork's, and on a branch its workflows get the repository's secrets.
            why = "A new branch can start workflows on code that is not from the default branch."
            details |= {"risk": 2, "why_risky": why}
        return self.having(from_ref=start).planned(title, **details)

    def grounds(self, context: Context, pins: dict[str, Any]) -> Iterable[Ground]:
        if context.once(writable_head, self.branch):
            raise invalid(f"The branch {code(self.branch)} already exists.", "Use it, or choose another name.")
        return ()

    def execute(self, context: Context, step: Step) -> Outcome:
        context.api.send("POST", "git/refs", ref=f"refs/heads/{self.branch}", sha=step.pins["sha"])
        return Outcome(data={"sha": step.pins["sha"]})

    def landed(self, context: Context, step: Step) -> Outcome | None:
        return Outcome(data={"sha": step.pins["sha"]}) if head_of(context, self.branch) == step.pins["sha"] else None


class DeleteBranch(Write):
    """Delete a branch."""

    permissions = ("contents",)
    repeatable = True
    planned_in_order = True
    branch: Branch

    def plan(self, context: Context) -> Plan:
        sha, _ = self.look(context)
        if not sha:
            raise invalid(f"There is no branch {code(self.branch)}.", "Check its name.")
        return self.planned(f"Delete the branch {code(self.branch)}", pins={"sha": sha})

    def look(self, context: Context) -> tuple[str | None, list[Any]]:
        """Its head, and the open pull requests from it."""
        sha, pulls, _ = parallel(
            lambda: context.once(writable_head, self.branch),
            lambda: context.once(_pulls_from, self.branch),
            lambda: context.once(_require_no_dependents, self.branch),
        )
        return sha, pulls

    def grounds(self, context: Context, pins: dict[str, Any]) -> Iterable[Ground]:
        sha, pulls = self.look(context)
        if not sha:
            raise already_so(f"The branch {code(self.branch)} is already gone.")
        yield Ground(name="branch", value=sha, text=f"The branch {code(self.branch)} is at {sha}.")
        for pull in pulls:
            if foreseen(context, pull)["state"] == "open":
                text = f"Deleting the branch closes #{pull['number']} without merging it."
                yield Ground(name=f"pull {pull['number']}", text=text, against=True)

    def execute(self, context: Context, step: Step) -> Outcome:
        # GitHub cannot make a deletion depend on the head, and may have deleted a merged branch by itself.
        head, pulls, _ = parallel(
            lambda: head_of(context, self.branch),
            lambda: _pulls_from(context, self.branch),
            lambda: _require_no_dependents(context, self.branch),
        )
        if head is None:
            return unchanged(f"The branch {code(self.branch)} is already gone.")
        if head != step.pins["sha"]:
            raise void(f"The branch {code(self.branch)} has moved since this was proposed.")
        for number in (pull["number"] for pull in pulls):
            # The list can lag behind a merge that was made just now.
            if f"pull {number}" not in step.accepted and context.api.get("pulls/{}", number)["state"] == "open":
                cause = f"The branch {code(self.branch)} stays, since deleting it would close #{number} unmerged."
                raise refused(cause, "Merge or close that first, then ask again.")
        context.api.send("DELETE", "git/refs/heads/{path}", self.branch)
        return Outcome(data={"sha": head})

    def landed(self, context: Context, step: Step) -> Outcome | None:
        return None if head_of(context, self.branch) else Outcome(data={"sha": step.pins["sha"]})

    def inverse(self, context: Context, step: Step, outcome: Outcome) -> Sequence[Write]:
        return [] if head_of(context, self.branch) else [CreateBranch(branch=self.branch, from_ref=step.pins["sha"])]
