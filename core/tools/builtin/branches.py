"""Branches, and the rules that guard them."""

from collections.abc import Sequence
from typing import Any

from core.parallel import parallel
from core.text.outbound import code
from core.tools.arguments import Branch, Page, Ref, invalid, refused, void
from core.tools.context import Context
from core.tools.declare import Outcome, Plan, Read, Step, Write
from core.tools.rules import guarded, rules_for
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
    risk, repeatable = 1, True
    branch: Branch
    from_ref: Ref | None = None

    def plan(self, context: Context) -> Plan:
        start = self.from_ref or context.repository.default_branch
        head, sha = parallel(lambda: writable_head(context, self.branch), lambda: commit_of(context, start))
        if head:
            raise invalid(f"The branch {code(self.branch)} already exists.", "Use it, or choose another name.")
        # A commit named by its id may be a fork's, and on a branch its workflows get the repository's secrets.
        why = "A new branch can start workflows on code that is not from the default branch."
        risk = {} if start == context.repository.default_branch else {"risk": 2, "why_risky": why}
        title = f"Create the branch {code(self.branch)} from {code(start)}"
        return self.having(from_ref=start).planned(title, preview=f"It starts at {sha}.", pins={"sha": sha}, **risk)

    def execute(self, context: Context, step: Step) -> Outcome:
        context.api.send("POST", "git/refs", ref=f"refs/heads/{self.branch}", sha=step.pins["sha"])
        return Outcome(data={"sha": step.pins["sha"]})

    def landed(self, context: Context, step: Step) -> Outcome | None:
        return Outcome(data={"sha": step.pins["sha"]}) if head_of(context, self.branch) == step.pins["sha"] else None


class DeleteBranch(Write):
    """Delete a branch."""

    permissions = ("contents",)
    repeatable = True
    branch: Branch

    def plan(self, context: Context) -> Plan:
        owner = context.repository.name.partition("/")[0]
        sha, *pulls = parallel(
            lambda: writable_head(context, self.branch),
            lambda: context.api.get("pulls", head=f"{owner}:{self.branch}", per_page=100),
            lambda: context.api.get("pulls", base=self.branch, per_page=100),
        )
        if not sha:
            raise invalid(f"There is no branch {code(self.branch)}.", "Check its name.")
        closing = ", ".join(f"#{pull['number']}" for found in pulls for pull in found)
        preview = f"Its head is {sha}." + f" These pull requests use it, and close if still open: {closing}." * bool(
            closing
        )
        return self.planned(f"Delete the branch {code(self.branch)}", preview=preview, pins={"sha": sha})

    def recheck(self, context: Context, pins: dict[str, Any], approver: str) -> None:
        if writable_head(context, self.branch) not in (pins["sha"], None):
            raise void(f"The branch {code(self.branch)} has moved since this was proposed.")

    def execute(self, context: Context, step: Step) -> Outcome:
        # GitHub cannot make a deletion depend on the head, and may have deleted a merged branch by itself.
        head = head_of(context, self.branch)
        if head is None:
            return Outcome(note="The branch was already gone.")
        if head != step.pins["sha"]:
            raise void(f"The branch {code(self.branch)} has moved since this was proposed.")
        context.api.send("DELETE", "git/refs/heads/{path}", self.branch)
        return Outcome(data={"sha": head})

    def landed(self, context: Context, step: Step) -> Outcome | None:
        return None if head_of(context, self.branch) else Outcome(data={"sha": step.pins["sha"]})

    def inverse(self, context: Context, step: Step, outcome: Outcome) -> Sequence[Write]:
        return [] if head_of(context, self.branch) else [CreateBranch(branch=self.branch, from_ref=step.pins["sha"])]
