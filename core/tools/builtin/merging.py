"""Merging a pull request: now, through a merge queue, or once its requirements are met."""

import re
from collections.abc import Iterable
from functools import partial
from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field

from core.errors import Problem
from core.github.refusals import Refusal
from core.parallel import parallel
from core.text.markers import REQUESTER, markers
from core.text.outbound import code
from core.tools.already import DONE_EARLIER, already_so
from core.tools.arguments import Id, invalid, refused
from core.tools.branch_rules import Rules, needs_review, parameters, rules_for
from core.tools.builtin.checks import check_runs, states_of, statuses
from core.tools.builtin.labels import blocks_on
from core.tools.builtin.pulls import open_pull, seen_pull
from core.tools.context import Context
from core.tools.declare import Ground, Outcome, Plan, Step, Verbatim, Write
from core.tools.foresight import foreseen
from core.tools.merge_commits import merge_commits
from core.tools.merge_grounds import check_grounds, review_grounds, state_grounds, verdicts
from core.tools.merge_objections import reply_grounds, writes
from core.tools.merge_queue import enqueue
from core.tools.moved_head import has_head_moved
from core.tools.replies import read_posts
from core.tools.show import fields, names
from core.tools.workflow_changes import explaining_workflows, workflow_grounds, workflows_in_pull

Method = Literal["merge", "squash", "rebase"]

_SETTINGS = {"merge": "allow_merge_commit", "squash": "allow_squash_merge", "rebase": "allow_rebase_merge"}
_VERBS = {"merge": "Merge", "squash": "Squash and merge", "rebase": "Rebase and merge"}
_CO_AUTHOR = re.compile(r"^Co-authored-by: .*<(?:\d+\+)?([\w-]+)@users\.noreply\.", re.MULTILINE)
_READY = ("clean", "has_hooks", "unstable")  # the states in which no requirement is left to wait for
_REFUSED_AS_READY = re.compile(rf"is in ({'|'.join(_READY)}) status", re.IGNORECASE)
_NO_AUTO_MERGE = "#{} can be merged now, and GitHub has auto-merge only for what must wait for a requirement."
_ENABLE = """mutation($id: ID!, $method: PullRequestMergeMethod!, $head: GitObjectID!) {
  enablePullRequestAutoMerge(input: {pullRequestId: $id, mergeMethod: $method, expectedHeadOid: $head}) {
    clientMutationId } }"""
_DISABLE = "mutation($id: ID!) { disablePullRequestAutoMerge(input: {pullRequestId: $id}) { clientMutationId } }"


def _method(wanted: str | None, repository: dict[str, Any], rules: Rules) -> str:
    allowed = [method for method, setting in _SETTINGS.items() if repository.get(setting, True)]
    for rule in parameters(rules, "pull_request"):
        allowed = [method for method in allowed if method in rule.get("allowed_merge_methods", allowed)]
    if parameters(rules, "required_linear_history"):
        allowed = [method for method in allowed if method != "merge"]
    if not allowed or (wanted and wanted not in allowed):
        fix = f"Use {' or '.join(allowed)}." if allowed else "Allow a method in the repository's settings."
        raise invalid(f"The repository does not allow the method `{wanted or 'merge'}` here.", fix)
    return wanted or allowed[0]


def _settings(context: Context) -> Any:
    return context.pusher.get("")


def _requesters(context: Context, pull: dict[str, Any]) -> list[str]:
    """Who had our own pull request written: by its marker, and by the credit in its commits."""
    opening, closing = REQUESTER.split("{}")
    found = [m.removeprefix(opening).removesuffix(closing) for m in markers(pull["body"]) if m.startswith(opening)]
    for commit in context.api.every("pulls/{}/commits", pull["number"]):
        found += _CO_AUTHOR.findall(commit["commit"]["message"])
    return sorted({login.lower() for login in found})


def _mergeable(context: Context, number: int) -> Any:
    """The pull request, unless something about it refuses a merge whoever approves."""
    now = seen_pull(context, number)
    pull = foreseen(context, now)
    if pull["merged"]:
        raise already_so(f"#{number} is already merged." if now["merged"] else DONE_EARLIER.format(number))
    if pull["state"] != "open":
        open_pull(context, number)  # refuses one that is closed already
        raise refused(f"An earlier action of this request closes #{number} unmerged.", "Ask for the merge first.")
    if blocks := blocks_on(context, pull):
        noun, pronoun = ("label", "that") if len(blocks) == 1 else ("labels", "those")
        cause = f"#{number} is blocked by the {noun} {names(blocks)}."
        raise refused(cause, f"Take {pronoun} off first, then ask again.")
    if pull.get("draft") or pull["mergeable"] is False:
        state = "is a draft" if pull.get("draft") else "has conflicts with its base"
        raise Problem("NOT_ALLOWED", f"#{number} {state}.", "Resolve that, then ask again.")
    if pull.get("stack"):
        raise Problem("NOT_ALLOWED", f"Merging #{number} would merge its stack too.", "Merge it on GitHub.")
    return pull


def _checks(context: Context, head: str, reviewers: Iterable[str]) -> tuple[list[Any], list[Any]]:
    """A commit's check runs and statuses. The reviewers' roles are read in the same round, for the grounds."""
    runs, reported, *_ = parallel(
        partial(context.once, check_runs, head),
        partial(context.once, statuses, head),
        *(partial(writes, context, login) for login in reviewers),
    )
    return runs, reported


def read_ahead(context: Context, number: int) -> None:
    """The reads of a merge's plan that need only its number."""
    parallel(
        partial(seen_pull, context, number),
        partial(context.once, verdicts, number),
        partial(read_posts, context, number, True),
        partial(context.once, _settings),
        partial(context.once, workflows_in_pull, number),
    )


class _Merge(Write):
    permissions = ("contents", "pull_requests")
    repeatable = True  # it names the head that it expects, and a pull request merges only once
    planned_in_order = True
    automatic: ClassVar[bool] = False
    number: Id | None = None
    method: Method | None = None

    def plan(self, context: Context) -> Plan:
        number = context.number(self.number)
        pull, reviewers, repository, workflows, _ = parallel(
            lambda: _mergeable(context, number),
            lambda: list(context.once(verdicts, number)),
            lambda: context.once(_settings),
            lambda: context.once(workflows_in_pull, number),
            lambda: read_posts(context, number, True),
        )
        head = pull["head"]["sha"]
        base = pull["base"]["ref"]
        # The grounds need the posts, the checks and the age of the head. Read here, they cost no round of their own.
        rules, *_ = parallel(
            lambda: context.once(rules_for, base),
            lambda: _checks(context, head, reviewers),
            lambda: has_head_moved(context, pull),
        )
        queue = bool(parameters(rules, "merge_queue"))
        if self.automatic and not queue and pull.get("mergeable_state") in _READY:
            return self.merge_instead(context, number)
        if self.automatic and repository.get("allow_auto_merge") is False:
            raise Problem("NOT_ALLOWED", "Auto-merge is off in this repository.", "Allow it in the settings.")
        method = _method(self.method, repository, rules)
        pins = {
            "id": pull["node_id"],
            "head": head,
            "queue": queue,
            "workflows": workflows,
            "reviewers": reviewers,
        }
        how = ", with a merge commit" if method == "merge" else ""
        lines = [
            f"{code(pull['head']['label'])} into {code(base)}{how}.",
            f"Commits: {pull['commits']}. Files: {pull['changed_files']} (+{pull['additions']} -{pull['deletions']}).",
        ]
        if queue:
            lines.append("It will join the merge queue, which sets the method.")
        if self.automatic:
            lines.append("GitHub will also merge commits that people with write access push later.")
        # In the terminal our login is the person's own, and GitHub lets nobody approve their own pull request.
        if (
            context.wrote(pull["user"])
            and context.request.source.kind != "terminal"
            and needs_review(context, pull, rules)
        ):
            pins["requesters"] = _requesters(context, pull)
            lines.append("This app wrote it, so it needs an approving review from someone who did not ask for it.")
        call = self.having(number=number, method=method)
        preview = "\n".join(f"- {line}" for line in lines)
        title = f"{_VERBS[method]} #{number}"
        also = []
        if self.automatic:
            title += " automatically, once its requirements are met"
            also.append("merge_pull_request")
        return call.planned(title, preview=preview, target=number, pins=pins, also=also)

    def merge_instead(self, context: Context, number: int) -> Plan:
        plan = MergePullRequest(number=number, method=self.method).plan(context)
        why = f"{_NO_AUTO_MERGE.format(number)} So this is the merge itself."
        context.note(why)
        plan.preview = f"- {why}\n{plan.preview}"
        plan.also = (self.tool_name,)
        return plan

    def grounds(self, context: Context, pins: dict[str, Any]) -> Iterable[Ground]:
        number = context.number(self.number)
        pull, reviews, replies, (runs, reported) = parallel(
            lambda: _mergeable(context, number),
            lambda: review_grounds(context, number, pins["head"]),
            lambda: reply_grounds(context, number),
            lambda: _checks(context, pins["head"], pins.get("reviewers", ())),
        )
        yield from replies
        yield from reviews
        yield from check_grounds(states_of(runs, reported))
        yield from state_grounds(pull, self.automatic)
        yield from workflow_grounds(context, pins)

    def recheck(self, context: Context, pins: dict[str, Any], approver: str) -> None:
        if "requesters" in pins and not self.independently_reviewed(context, pins["requesters"]):
            raise Problem(
                "SELF_APPROVAL",
                f"#{self.number} needs a review, and nobody but the person who had it written has approved it.",
                "Have another maintainer approve it in a review first.",
            )

    def independently_reviewed(self, context: Context, requesters: list[str]) -> bool:
        others = [
            login
            for login, verdict in context.once(verdicts, self.number).items()
            if verdict == "APPROVED" and login.lower() not in requesters and writes(context, login)
        ]
        # With the marker and the credit both gone, any one reviewer might be the requester.
        return len(others) >= (1 if requesters else 2)


class MergePullRequest(_Merge):
    """Merge a pull request. message is its commit's."""

    message: Annotated[Verbatim, Field(pattern=r"\S", max_length=5_000)] | None = None

    def plan(self, context: Context) -> Plan:
        if self.message is None:
            return super().plan(context)
        message = context.inert_line(self.message.strip())
        plan = _Merge.plan(self.having(message=message), context)
        if plan.pins["queue"]:
            raise invalid("A merge queue writes the commit's message itself.", "Ask again without a message.")
        if plan.arguments["method"] == "rebase":
            raise invalid("A rebase keeps each commit's own message.", "Squash it, or ask again without a message.")
        plan.preview += f"\n\n{fields(message=message)}"
        return plan

    def commit_fields(self) -> dict[str, str | None]:
        """What is not given, GitHub writes as the repository's settings say."""
        title, _, rest = (self.message or "").partition("\n")
        return {"commit_title": title.strip() or None, "commit_message": rest.strip() or None}

    def execute(self, context: Context, step: Step) -> Outcome:
        api = context.api
        head = step.pins["head"]
        number = context.number(self.number)
        url = f"{context.repository.url}/pull/{number}"
        with explaining_workflows(lambda: step.pins.get("workflows")):
            if step.pins.get("queue"):
                note = enqueue(api, number, step.pins["id"], head)
                return Outcome(url=url, note=note, data={"is_queued": bool(note)})
            try:
                commit = self.commit_fields()
                merged = api.send("PUT", "pulls/{}/merge", number, sha=head, merge_method=self.method, **commit)
            except Refusal as refusal:
                if refusal.status != 409:
                    raise
                cause = f"GitHub did not merge #{number}: its head is no longer {head[:7]}. {refusal.cause}"
                raise Problem("CONFLICT", cause, "Look at the new commits, then ask again.") from None
        return Outcome(url=url, data={"sha": merged["sha"]})

    def landed(self, context: Context, step: Step) -> Outcome | None:
        pull = context.api.get("pulls/{}", self.number)
        if not pull["merged"] or pull["head"]["sha"] != step.pins["head"]:
            return None
        note = "" if context.wrote(pull["merged_by"]) else "Someone else merged it."
        sha = merge_commits(context.api, [pull]).get(pull["number"])
        return Outcome(url=pull["html_url"], note=note, data={"sha": sha})


class EnablePullRequestAutoMerge(_Merge):
    """Have a pull request merge once its required checks and reviews pass."""

    automatic = True

    def execute(self, context: Context, step: Step) -> Outcome:
        pins = step.pins
        try:
            with explaining_workflows(lambda: pins.get("workflows")):
                context.api.graphql(_ENABLE, id=pins["id"], method=str(self.method).upper(), head=pins["head"])
        except Refusal as refusal:
            if not _REFUSED_AS_READY.search(refusal.cause):
                raise
            fix = f"Ask for `merge #{self.number}` to merge it."
            raise Problem("NOT_ALLOWED", _NO_AUTO_MERGE.format(self.number), fix) from None
        return Outcome()

    def landed(self, context: Context, step: Step) -> Outcome | None:
        pull = context.api.get("pulls/{}", self.number)
        return Outcome() if pull["merged"] or context.wrote((pull["auto_merge"] or {}).get("enabled_by")) else None


class DisablePullRequestAutoMerge(Write):
    """Turn auto-merge off."""

    permissions = ("contents", "pull_requests")
    risk = 1
    repeatable = True
    number: Id | None = None

    def plan(self, context: Context) -> Plan:
        pull = self.merging_itself(context)
        number = pull["number"]
        call = self.having(number=number)
        return call.planned(f"Turn off auto-merge for #{number}", target=number, pins={"id": pull["node_id"]})

    def merging_itself(self, context: Context) -> Any:
        pull = open_pull(context, self.number)
        if not pull["auto_merge"]:
            raise already_so(f"Auto-merge is not on for #{pull['number']}.")
        return pull

    def grounds(self, context: Context, pins: dict[str, Any]) -> Iterable[Ground]:
        self.merging_itself(context)
        return ()

    def execute(self, context: Context, step: Step) -> Outcome:
        context.api.graphql(_DISABLE, id=step.pins["id"])
        return Outcome()

    def landed(self, context: Context, step: Step) -> Outcome | None:
        return None if context.api.get("pulls/{}", self.number)["auto_merge"] else Outcome()
