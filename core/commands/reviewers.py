"""Commands that work out whom to ask for a review, or to assign."""

from collections.abc import Iterator

from core.domain.call import Call
from core.domain.roles import Role
from core.errors import Problem
from core.github.refusals import Refusal
from core.run import Run
from core.store.messages import Message
from core.text.outbound import code
from core.tools import show
from core.tools.arguments import MOST_LOGINS, is_login
from core.tools.builtin.pulls import open_pull
from core.tools.builtin.reviewers import code_owners


def request_code_owners(run: Run, number: int | None) -> Iterator[Call | Message]:
    pull = open_pull(run.context, number)
    owners = code_owners(run.context, pull)
    # People go first and by themselves, so that a team which GitHub refuses does not take them with it.
    for reviewers in (owners.people, owners.teams):
        if reviewers:
            yield Call("request_reviewers", {"number": number, "reviewers": reviewers[:MOST_LOGINS]})
        if left_out := reviewers[MOST_LOGINS:]:
            yield Message("note", f"Only the {MOST_LOGINS} with the most files are asked, not {show.names(left_out)}.")
    if not owners.people and not owners.teams:
        text = f"The files of #{pull['number']} have no code owner who can be asked, its author aside."
        yield Message("answer", f"{text} Name a reviewer, as in `r? @login`.")
    if owners.unknown:
        yield Message("note", f"Not found among the collaborators and teams here: {show.names(owners.unknown)}.")


def request_review_by_name(run: Run, number: int | None, names: list[str]) -> Iterator[Call]:
    """A name with no `@`, as in `r? core`, is a collaborator's login or else a team's slug."""
    if len(names) > MOST_LOGINS:
        raise Problem("VALIDATION_FAILED", f"At most {MOST_LOGINS} reviewers can be asked at once.", "Name fewer.")
    yield Call("request_reviewers", {"number": number, "reviewers": [_reviewer(run, name) for name in names]})


def assign_by_name(run: Run, number: int | None, names: list[str]) -> Iterator[Call]:
    """Nobody is assigned unless each name with no `@` is a collaborator's: it may be a word that was no name."""
    if len(names) > MOST_LOGINS:
        raise Problem("VALIDATION_FAILED", f"At most {MOST_LOGINS} people can be assigned.", "Name fewer.")
    for name in names:
        if not name.startswith("@") and not _is_collaborator(run, name):
            fix = "Check the name, or mention the person with an `@`."
            raise Problem("NOT_FOUND", f"{code(name)} is no collaborator here.", fix)
    yield Call("add_assignees", {"number": number, "assignees": [name.removeprefix("@") for name in names]})


def reassign_by_name(run: Run, number: int | None, names: list[str], old: str | None = None) -> Iterator[Call]:
    """They take the place of `old`, or of everyone. If `assign_by_name` refuses a name, nobody is unassigned."""
    yield from assign_by_name(run, number, names)
    assigned = [old] if old else [user["login"] for user in run.context.seen_issue(number).get("assignees") or []]
    kept = {name.removeprefix("@").lower() for name in names}
    if leaving := [login for login in assigned if login.lower() not in kept]:
        yield Call("remove_assignees", {"number": number, "assignees": leaving})


def _is_collaborator(run: Run, name: str) -> bool:
    return is_login(name) and run.context.role_of(name) >= Role.TRIAGE


def _reviewer(run: Run, name: str) -> str:
    if name.startswith("@") or "/" in name:
        return name.removeprefix("@")
    if _is_collaborator(run, name):
        return name
    owner = run.request.repository.name.partition("/")[0]
    try:
        team = run.repo.api.find("/orgs/{}/teams/{}", owner, name.lower())
    except Refusal as refusal:
        if "members" not in refusal.wanted:
            raise
        cause = f"{code(name)} is no collaborator here, and I cannot look for a team without the Members permission."
        fix = (
            f"For a person, check the name. For a team, try {code(f'r? @{owner}/{name}')}, "
            "or have the App's owner add that permission in its settings on GitHub."
        )
        raise Problem("NOT_FOUND", cause, fix) from None
    if team:
        return f"{owner}/{team['slug']}"
    cause = f"{code(name)} is neither a collaborator here nor a team of {code(owner)}."
    raise Problem("NOT_FOUND", cause, "Check the name, or mention the person with an `@`.")
