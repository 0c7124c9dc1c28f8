"""Who should review a pull request, and the requests for their reviews."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from core.domain.roles import Role
from core.errors import Problem
from core.parallel import parallel
from core.text.code_owners import owners_of
from core.text.outbound import code
from core.tools.already import already_so, unchanged
from core.tools.arguments import Id, Logins, invalid, is_login
from core.tools.builtin.pulls import any_pull, seen_pull
from core.tools.builtin.repository import text_of
from core.tools.changed import MOST_LISTED, Changed
from core.tools.context import Context
from core.tools.declare import Ground, Outcome, Plan, Read, Step, Write
from core.tools.evidence import standing, undone
from core.tools.show import names

CODEOWNERS = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS")  # GitHub takes the first that exists
MOST_OWNERS = 30  # that are looked up, at a call or two each


@dataclass
class Owners:
    """The code owners of a pull request's files, other than its author. Who owns the most comes first."""

    people: list[str] = field(default_factory=list)
    teams: list[str] = field(default_factory=list)
    unknown: list[str] = field(default_factory=list)  # no collaborator or team here, as far as can be told


def code_owners(context: Context, pull: dict[str, Any]) -> Owners:
    """The file is the base branch's, so a pull request cannot choose its own reviewers."""
    source, files = parallel(
        lambda: _codeowners_file(context, pull["base"]["ref"]),
        lambda: Changed(context.api, pull["number"]).until(lambda _: False),
    )
    if len(files) >= MOST_LISTED:
        context.note(f"GitHub lists only the first {MOST_LISTED:,} files of #{pull['number']}.")
    paths = [file[key] for file in files for key in ("filename", "previous_filename") if key in file]
    written = owners_of(source, paths)
    if len(written) > MOST_OWNERS:
        context.note(f"Of {len(written):,} code owners, only the {MOST_OWNERS} with the most files were looked up.")
        written = written[:MOST_OWNERS]
    author = (pull["user"] or {}).get("login", "").lower()
    resolved = parallel(*(partial(_reviewer, context, owner) for owner in written))
    owners = Owners()
    for owner, name in zip(written, resolved, strict=True):
        if name is None and owner != f"@{author}":
            owners.unknown.append(owner.removeprefix("@"))
        elif name is not None and name != author and name not in owners.people:
            (owners.teams if "/" in name else owners.people).append(name)
    return owners


def _codeowners_file(context: Context, branch: str) -> str:
    entries = parallel(*(partial(context.api.find, "contents/{path}", path, ref=branch) for path in CODEOWNERS))
    for path, entry in zip(CODEOWNERS, entries, strict=True):
        if entry is not None:
            return text_of(context, path, entry)
    raise Problem("NOT_FOUND", f"{code(branch)} has no CODEOWNERS file.", "Name a reviewer, as in `r? @login`.")


def _reviewer(context: Context, owner: str) -> str | None:
    """The login or `org/team` by which an owner can be asked. One wrong name makes GitHub refuse all of them."""
    name = owner[1:] if owner.startswith("@") else _login_of(context, owner)
    if name is None or not is_login(name):
        return None
    if "/" in name:
        return name if name.partition("/")[0] == context.repository.name.lower().partition("/")[0] else None
    return name if context.role_of(name) >= Role.TRIAGE else None


def _login_of(context: Context, address: str) -> str | None:
    """GitHub tells whose an e-mail address is only through the commits that carry it."""
    commits = context.api.get("commits", author=address, per_page=1)
    author = commits[0]["author"] if commits else None
    return str(author["login"]).lower() if author else None


class RequestReviewers(Write):
    """Request reviews from logins or org/team."""

    permissions = ("pull_requests",)
    routine = True
    risk = 1
    role = Role.TRIAGE
    repeatable = True
    number: Id | None = None
    reviewers: Logins

    def plan(self, context: Context) -> Plan:
        number = context.number(self.number)
        thread = context.request.thread
        if thread and context.is_own(number):
            is_pull = thread.kind == "pull"
            author = thread.author or ""
        else:
            issue = context.issue(number)
            is_pull = "pull_request" in issue
            author = (issue["user"] or {}).get("login", "")
        if not is_pull:
            raise invalid(f"#{number} is an issue, and only a pull request has reviewers.", "Assign them instead.")
        owner = context.repository.name.lower().partition("/")[0]
        for name in self.reviewers:
            if name.lower() == author.lower():
                raise invalid(f"{names([name])} opened #{number}, and so cannot review it.", "Name someone else.")
            if name.lower().rpartition("/")[0] not in ("", owner):
                raise invalid(f"{names([name])} is another account's team.", "Name one of this account's.")
        title = f"Request a review of #{number} from {names(self.reviewers)}"
        return self.having(number=number).planned(title, target=number)

    def missing(self, pull: dict[str, Any]) -> list[str]:
        people = {user["login"].lower() for user in pull.get("requested_reviewers") or []}
        teams = {team["slug"].lower() for team in pull.get("requested_teams") or []}
        missing = []
        for name in self.reviewers:
            login, _, team = name.lower().partition("/")
            is_requested = team in teams if team else login in people
            if not is_requested:
                missing.append(name)
        return missing

    def execute(self, context: Context, step: Step) -> Outcome:
        people = [name for name in self.reviewers if "/" not in name]
        teams = [name.partition("/")[2] for name in self.reviewers if "/" in name]
        pull = context.api.send(
            "POST", "pulls/{}/requested_reviewers", self.number, reviewers=people, team_reviewers=teams
        )
        dropped = self.missing(pull)
        return Outcome(note=f"GitHub does not list {names(dropped)} as requested." if dropped else "")

    def landed(self, context: Context, step: Step) -> Outcome | None:
        missing = self.missing(context.api.get("pulls/{}", self.number))
        if not missing:
            return Outcome()
        slugs = [name.rpartition("/")[2] for name in missing]
        return undone(context, step, self.number, "review_requested", "review_request_removed", slugs)

    def inverse(self, context: Context, step: Step, outcome: Outcome) -> Sequence[Write]:
        number = context.number(self.number)
        answered = self.missing(any_pull(context, number))
        awaited = {name.rpartition("/")[2]: name for name in self.reviewers if name not in answered}
        ours = standing(context, step, number, list(awaited), "review_requested", "review_request_removed")
        return [RemoveReviewers(number=number, reviewers=[awaited[slug] for slug in ours])] if ours else []


class GetCodeOwners(Read):
    """Get the code owners of a pull request's files."""

    permissions = ("pull_requests", "contents")
    number: Id | None = None

    def read(self, context: Context) -> Any:
        return vars(code_owners(context, any_pull(context, self.number)))


class RemoveReviewers(Write):
    """Withdraw review requests."""

    permissions = ("pull_requests",)
    risk = 1
    role = Role.TRIAGE
    repeatable = True
    number: Id | None = None
    reviewers: Logins

    def plan(self, context: Context) -> Plan:
        pull = seen_pull(context, self.number)
        number = pull["number"]
        owner = context.repository.name.partition("/")[0]
        slugs = {team["slug"].lower() for team in pull.get("requested_teams") or []}
        logins = {user["login"].lower() for user in pull.get("requested_reviewers") or []}
        reviewers = [f"{owner}/{name}" if name.lower() in slugs - logins else name for name in self.reviewers]
        call = self.having(number=number, reviewers=reviewers)
        title = f"Withdraw the request for a review of #{number} from {names(reviewers)}"
        return call.planned(title, target=number, pins={"requested": call.requested(pull)})

    def requested(self, pull: dict[str, Any]) -> list[str]:
        """Those of this call's reviewers whose review is still awaited."""
        missing = RequestReviewers(reviewers=self.reviewers).missing(pull)
        return [name for name in self.reviewers if name not in missing]

    @property
    def not_requested(self) -> str:
        return f"#{self.number} awaits no review from {names(self.reviewers)}."

    def grounds(self, context: Context, pins: dict[str, Any]) -> Iterable[Ground]:
        if not self.requested(seen_pull(context, self.number)):
            raise already_so(self.not_requested)
        return ()

    def execute(self, context: Context, step: Step) -> Outcome:
        requested = self.requested(any_pull(context, self.number))
        if not requested:
            return unchanged(self.not_requested)
        people = [name for name in requested if "/" not in name]
        teams = [name.partition("/")[2] for name in requested if "/" in name]
        context.api.send("DELETE", "pulls/{}/requested_reviewers", self.number, reviewers=people, team_reviewers=teams)
        return Outcome()

    def landed(self, context: Context, step: Step) -> Outcome | None:
        return None if self.requested(any_pull(context, self.number)) else Outcome()

    def inverse(self, context: Context, step: Step, outcome: Outcome) -> Sequence[Write]:
        again = self.requested(any_pull(context, self.number))
        withdrawn = [name for name in step.pins["requested"] if name not in again]
        return [RequestReviewers(number=self.number, reviewers=withdrawn)] if withdrawn else []
