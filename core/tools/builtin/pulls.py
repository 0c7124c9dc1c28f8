"""Pull requests: reading, opening and updating them."""

from collections.abc import Iterable, Sequence
from typing import Any

from core.domain.roles import Role
from core.errors import Problem
from core.github.refusals import Refusal
from core.parallel import parallel
from core.text.markers import REQUESTER, keeping_markers, markers, unmarked
from core.text.outbound import code
from core.tools.already import already_so, unchanged
from core.tools.arguments import Branch, Id, Page, State, invalid, refused
from core.tools.builtin.branches import head_of, writable_head
from core.tools.builtin.checks import check_states
from core.tools.builtin.issue_updates import undo_title
from core.tools.context import Context
from core.tools.declare import Ground, Outcome, Plan, Prose, Read, Step, Title, Write
from core.tools.evidence import changed_by_another, created, marked, undone
from core.tools.foresight import foreseen
from core.tools.grounds import find_pull, text_grounds
from core.tools.pull_files import page_of_files
from core.tools.shape import WHOLE, listing, pick
from core.tools.show import changes, fields, sentence
from core.tools.threads import as_seen, latest_comments, reviews_of
from core.tools.workflow_changes import explaining_workflows, workflow_grounds, workflows_gained

LINE = "number title state draft author=user.login head.ref base.ref labels.name created_at merged_at"
DETAIL = "head_sha=head.sha assignees.login requested_reviewers.login mergeable_state commits changed_files body"
_CHECKS_NAMED = 30  # for each state
_LATEST_POSTS = 10  # reviews, and comments, in a pull request's context
_REVIEW_EXCERPT = 600  # characters
_DRAFT_EVENTS = ("convert_to_draft", "ready_for_review")
# Both by the value of `draft`.
_READINESS = {True: "a draft", False: "ready for review"}
_SET_DRAFT = {
    True: "mutation($id: ID!) { convertPullRequestToDraft(input: {pullRequestId: $id}) { clientMutationId } }",
    False: "mutation($id: ID!) { markPullRequestReadyForReview(input: {pullRequestId: $id}) { clientMutationId } }",
}


def is_fork(pull: dict[str, Any]) -> bool:
    return bool((pull["head"]["repo"] or {}).get("id") != pull["base"]["repo"]["id"])


def any_pull(context: Context, given: int | None) -> Any:
    number = context.number(given)
    return _found(find_pull(context, number), number)


def seen_pull(context: Context, given: int | None) -> Any:
    """Like `any_pull`, and read once."""
    number = context.number(given)
    return _found(context.once(find_pull, number), number)


def _found(pull: Any, number: int) -> Any:
    if pull is None:
        raise Problem("NOT_FOUND", f"#{number} is not a pull request.", "Ask on a pull request, or name one.")
    return pull


def open_pull(context: Context, number: int | None) -> Any:
    pull = seen_pull(context, number)
    if pull["state"] != "open":
        raise invalid(f"#{pull['number']} is already {'merged' if pull['merged'] else 'closed'}.", "Name an open one.")
    return pull


def _whole(context: Context, pull: dict[str, Any]) -> dict[str, Any]:
    how_to_read = "" if context.is_own(pull["number"]) else " Read its files with ref set to head_sha."
    fork = {"fork": f"The head branch is in a fork.{how_to_read}"} if is_fork(pull) else {}
    return pick(as_seen(context, pull), f"{LINE} {DETAIL}", WHOLE // 2) | fork


def _checks_by_state(states: dict[str, str]) -> dict[str, list[str]]:
    checks = {}
    for state in sorted(set(states.values())):
        checks[state] = [name for name in states if states[name] == state][:_CHECKS_NAMED]
    return checks


class ListPullRequests(Read):
    """List pull requests."""

    permissions = ("pull_requests",)
    state: State = "open"
    page: Page = 1

    def read(self, context: Context) -> Any:
        return listing(context, lambda pull: pick(as_seen(context, pull), LINE), "pulls", **self.model_dump())


class GetPullRequest(Read):
    """Get a pull request, without patches. In every tool, number defaults to this thread."""

    permissions = ("pull_requests",)
    number: Id | None = None

    def read(self, context: Context) -> Any:
        return _whole(context, any_pull(context, self.number))


class GetPullRequestContext(Read):
    """Get a pull request with its line-numbered patches, reviews, comments and checks."""

    permissions = ("pull_requests", "checks", "statuses")
    number: Id | None = None

    def read(self, context: Context) -> Any:
        number = context.number(self.number)

        def with_checks() -> dict[str, Any]:
            pull = any_pull(context, number)
            states = check_states(context, pull["head"]["sha"])
            return _whole(context, pull) | {"checks": _checks_by_state(states) or "none has started"}

        def latest_reviews() -> list[dict[str, Any]]:
            found = list(context.api.every("pulls/{}/reviews", number))
            return reviews_of(context, number, found[-_LATEST_POSTS:], _REVIEW_EXCERPT)

        pull, reviews, comments, files = parallel(
            with_checks,
            latest_reviews,
            lambda: latest_comments(context, number, _LATEST_POSTS),
            lambda: page_of_files(context, number, 1),
        )
        return pull | {"reviews": reviews} | comments | {"files": files}


class ListPullRequestFiles(Read):
    """Get a pull request's patches, source first. Each line starts with its number (the old one, if removed)."""

    permissions = ("pull_requests",)
    number: Id | None = None
    page: Page = 1

    def read(self, context: Context) -> Any:
        return page_of_files(context, context.number(self.number), self.page)


class CreatePullRequest(Write):
    """Open a pull request from the branch head."""

    permissions = ("pull_requests",)
    risk = 1
    repeatable = True
    head: Branch
    base: Branch | None = None
    title: Title
    body: Prose = ""
    draft: bool = False

    def plan(self, context: Context) -> Plan:
        call = self.having(base=self.base or context.repository.default_branch)
        compared, _ = parallel(
            lambda: context.api.get("compare/{path}...{path}", call.base, self.head, per_page=1),
            lambda: call.require_new(context),
        )
        if not compared["ahead_by"]:
            raise invalid(f"{code(self.head)} has no commits that its base lacks.", "Commit a change first.")
        kind = "draft pull request" if self.draft else "pull request"
        title = f"Open a {kind} from {code(self.head)} into {code(str(call.base))}"
        return call.planned(title, preview=fields(title=self.title, body=self.body))

    def grounds(self, context: Context, pins: dict[str, Any]) -> Iterable[Ground]:
        head, _ = parallel(lambda: head_of(context, self.head), lambda: self.require_new(context))
        return [Ground(name="branch", value=head, text=f"The branch {code(self.head)} is at {head}.")] if head else []

    def others(self, context: Context, state: str) -> Any:
        owner = context.repository.name.partition("/")[0]
        return context.api.get("pulls", head=f"{owner}:{self.head}", base=self.base, state=state, per_page=100)

    def require_new(self, context: Context) -> None:
        if found := self.others(context, "open"):
            raise invalid(f"#{found[0]['number']} is already open for {code(self.head)}.", "Do not open another.")

    def execute(self, context: Context, step: Step) -> Outcome:
        body = step.mark(f"{self.body}\n\n{REQUESTER.format(context.request.sender)}")
        return created(context.api.send("POST", "pulls", **self.having(body=body).model_dump()))

    def landed(self, context: Context, step: Step) -> Outcome | None:
        return marked(context, step, self.others(context, "all"))


class UpdatePullRequest(Write):
    """Edit a pull request."""

    permissions = ("pull_requests", "contents")
    risk = 1
    repeatable = True
    planned_in_order = True
    number: Id | None = None
    title: Title | None = None
    body: Prose | None = None
    base: Branch | None = None
    draft: bool | None = None

    def token_permissions(self) -> tuple[str, ...]:
        """GitHub wants `contents` only for the draft state."""
        return ("pull_requests",) if self.draft is None else self.permissions

    def plan(self, context: Context) -> Plan:
        preview = changes(self, "number")
        pull = seen_pull(context, self.number)
        if (self.base or self.draft is not None) and foreseen(context, pull)["state"] != "open":
            fix = "Open a new pull request instead." if pull.get("merged") else "Reopen it first."
            raise invalid(f"#{pull['number']} is not open, so its base and draft state are fixed.", fix)
        if self.base and not head_of(context, self.base):
            raise invalid(f"There is no branch {code(self.base)}.", "Check its name.")
        number = pull["number"]
        pins = {
            "id": pull["node_id"],
            "markers": "\n".join(markers(pull["body"])),
            "base": pull["base"]["ref"],
            "draft": foreseen(context, pull).get("draft", False),
        }
        details: dict[str, Any] = {"preview": preview, "target": number, "pins": pins}
        if self.base:
            details |= {"risk": 2, "why_risky": "A new base changes what would be merged, and where."}
        elif context.opened_by_requester(pull):
            details["role"] = Role.TRIAGE
        steps = []
        if texts := self.model_dump(include={"title", "body"}, exclude_none=True):
            steps.append(f"change the {' and '.join(texts)} of #{number}")
        if self.base:
            steps.append(f"change the base of #{number} to {code(self.base)}")
        if self.draft is not None:
            steps.append(f"mark #{number} as {_READINESS[self.draft]}")
        return self.having(number=number).planned(sentence(steps), **details)

    def already(self, pull: dict[str, Any]) -> str | None:
        if self.model_dump(exclude={"number"}, exclude_none=True) == {"draft": pull.get("draft", False)}:
            return f"#{self.number} is already {_READINESS[bool(self.draft)]}."
        return None

    def grounds(self, context: Context, pins: dict[str, Any]) -> Iterable[Ground]:
        pull = seen_pull(context, self.number)
        if state := self.already(foreseen(context, pull)):
            raise already_so(state)
        if self.model_dump(exclude={"number"}, exclude_none=True) == {"base": pull["base"]["ref"]}:
            raise already_so(f"The base of #{self.number} is already {code(str(self.base))}.")
        return text_grounds(pull, self.title, self.body)

    def execute(self, context: Context, step: Step) -> Outcome:
        body = None if self.body is None else keeping_markers(self.body, step.pins["markers"])
        given = self.having(body=body).model_dump(exclude={"number", "draft"}, exclude_none=True)
        api = context.api
        pull = api.send("PATCH", "pulls/{}", self.number, **given) if given else api.get("pulls/{}", self.number)
        if state := self.already(pull):
            return unchanged(state)
        if self.draft is not None and self.draft != pull.get("draft"):
            api.graphql(_SET_DRAFT[self.draft], id=step.pins["id"])
        return created(pull)

    def landed(self, context: Context, step: Step) -> Outcome | None:
        pull = context.api.get("pulls/{}", self.number)
        now = pull | {"body": unmarked(pull["body"]), "base": pull["base"]["ref"]}
        wanted = self.having(body=self.body and self.body.rstrip()).model_dump(exclude_none=True)
        if wanted.items() <= now.items():
            return created(pull)
        # The draft state is changed by a call of its own, after the rest.
        if self.draft:
            return undone(context, step, self.number, "convert_to_draft", "ready_for_review")
        if self.draft is not None:
            return undone(context, step, self.number, "ready_for_review", "convert_to_draft")
        return undone(context, step, self.number, "renamed", "renamed") if self.title else None

    def inverse(self, context: Context, step: Step, outcome: Outcome) -> Sequence[Write] | None:
        if self.body is not None or (self.base and "base" not in step.pins):
            return None
        pull = any_pull(context, self.number)
        undo = undo_title(context, step, pull["number"], self.title)
        has_our_draft_state = self.draft == pull.get("draft", False) and self.draft != step.pins.get("draft")
        if has_our_draft_state and not changed_by_another(context, step, self.number, *_DRAFT_EVENTS):
            undo.append(UpdatePullRequest(number=self.number, draft=not self.draft))
        has_our_base = self.base == pull["base"]["ref"] and self.base != step.pins["base"]
        if has_our_base and not changed_by_another(context, step, self.number, "base_ref_changed"):
            undo.append(UpdatePullRequest(number=self.number, base=step.pins["base"]))
        return undo


def _require_writable_head(context: Context, pull: dict[str, Any]) -> None:
    if not is_fork(pull):
        context.once(writable_head, pull["head"]["ref"])
    elif not pull["maintainer_can_modify"]:
        cause = f"The branch of #{pull['number']} is in a fork that does not allow edits by maintainers."
        raise refused(cause, "Ask its author to update it, or to tick **Allow edits by maintainers**.")


class UpdatePullRequestBranch(Write):
    """Merge a pull request's base into its branch."""

    permissions = ("pull_requests", "contents")
    repeatable = True  # it names the head that it expects
    number: Id | None = None

    def plan(self, context: Context) -> Plan:
        pull = open_pull(context, self.number)
        _require_writable_head(context, pull)
        number = pull["number"]
        head = pull["head"]["sha"]
        pins = {"head": head, "workflows": workflows_gained(context, head, pull["base"]["ref"])}
        pins["fork"] = is_fork(pull)
        preview = fields(merge=pull["base"]["ref"], into=pull["head"]["label" if is_fork(pull) else "ref"])
        title = f"Bring the branch of #{number} up to date with its base"
        return self.having(number=number).planned(title, preview=preview, target=number, pins=pins)

    def grounds(self, context: Context, pins: dict[str, Any]) -> Iterable[Ground]:
        pull = open_pull(context, self.number)
        _require_writable_head(context, pull)
        if not context.earlier:  # an earlier write of the batch may move the base
            self.require_possible(context, pull)
        return workflow_grounds(context, pins)

    def require_possible(self, context: Context, pull: dict[str, Any]) -> None:
        base = pull["base"]["ref"]
        if pull.get("mergeable") is False:
            cause = f"The branch of #{self.number} conflicts with {code(base)}."
            raise invalid(cause, "Someone has to resolve the conflicts by hand.")
        if not context.api.get("compare/{}...{path}", pull["head"]["sha"], base, per_page=1)["ahead_by"]:
            raise already_so(f"The branch of #{self.number} is up to date with {code(base)}.")

    def execute(self, context: Context, step: Step) -> Outcome:
        try:
            with explaining_workflows(lambda: step.pins.get("workflows")):
                context.api.send("PUT", "pulls/{}/update-branch", self.number, expected_head_sha=step.pins["head"])
        except Refusal as refusal:
            is_not_allowed = refusal.status in (403, 404) or "permission" in refusal.cause
            if step.pins.get("fork") and is_not_allowed:
                cause = f"GitHub does not let the app write to the fork that #{self.number} comes from."
                raise refused(cause, "Press **Update branch** on GitHub, or ask its author.") from refusal
            raise
        return Outcome(note="GitHub accepted the update, and makes it in the background.")

    def landed(self, context: Context, step: Step) -> Outcome | None:
        """The update is a merge commit on top of the head that was expected."""
        pull = context.api.get("pulls/{}", self.number)
        head = context.api.get("commits/{}", pull["head"]["sha"], per_page=1)
        parents = [parent["sha"] for parent in head["parents"]]
        return Outcome() if len(parents) == 2 and parents[0] == step.pins["head"] else None
