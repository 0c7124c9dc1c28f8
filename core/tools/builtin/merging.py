"""Merging a pull request: now, through a merge queue, or once its requirements are met."""

import re
from typing import Any, Literal

from core.errors import Problem
from core.github.refusals import Refusal
from core.github.times import timestamp
from core.parallel import parallel
from core.request.roles import Role, live_role
from core.text.markers import REQUESTER, markers
from core.text.outbound import code
from core.tools.arguments import Id, invalid, void
from core.tools.builtin.checks import check_runs, check_states, states_of, statuses
from core.tools.builtin.pulls import open_pull, position, require_unmoved
from core.tools.context import Context
from core.tools.declare import Outcome, Plan, Step, Write
from core.tools.rules import Rules, needs_review, parameters, rules_for
from core.tools.show import names

Method = Literal["merge", "squash", "rebase"]

_SETTINGS = {"merge": "allow_merge_commit", "squash": "allow_squash_merge", "rebase": "allow_rebase_merge"}
_VERBS = {"merge": "Merge", "squash": "Squash and merge", "rebase": "Rebase and merge"}
_BADNESS = {"passed": 0, "pending": 1, "failed": 2}
_CO_AUTHOR = re.compile(r"^Co-authored-by: .*<(?:\d+\+)?([\w-]+)@users\.noreply\.", re.MULTILINE)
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


def _requesters(context: Context, pull: dict[str, Any]) -> list[str]:
    """Who had our own pull request written: by its marker, and by the credit in its commits."""
    opening, closing = REQUESTER.split("{}")
    found = [m.removeprefix(opening).removesuffix(closing) for m in markers(pull["body"]) if m.startswith(opening)]
    for commit in context.api.every("pulls/{}/commits", pull["number"]):
        found += _CO_AUTHOR.findall(commit["commit"]["message"])
    return sorted({login.lower() for login in found})


def _approvers(context: Context, number: int | None) -> set[str]:
    verdicts = {
        review["user"]["login"].lower(): review["state"]
        for review in context.api.every("pulls/{}/reviews", number)
        if review["user"] and review["state"] in ("APPROVED", "CHANGES_REQUESTED", "DISMISSED")
    }
    return {login for login, state in verdicts.items() if state == "APPROVED"}


def _moved_since_request(context: Context, pull: dict[str, Any], runs: list[dict[str, Any]]) -> bool:
    """GitHub keeps no time of a push. A commit's date is its author's claim, so the first check's start counts too."""
    asked = timestamp(context.request.at)
    if pull["updated_at"] <= asked:
        return False
    committed = context.api.get("git/commits/{}", pull["head"]["sha"])["committer"]["date"]
    return bool(max(committed, min((run["started_at"] for run in runs if run["started_at"]), default="")) > asked)


def _checks_line(states: dict[str, str]) -> str:
    parts = []
    for state in ("failed", "pending", "passed"):
        if found := [name for name, each in states.items() if each == state]:
            listed = f" ({names(found[:20])}{', …' * (len(found) > 20)})" if state != "passed" else ""
            parts.append(f"{len(found)} {state}{listed}")
    return f"Checks: {', '.join(parts) or 'none'}."


class _Merge(Write):
    permissions = ("contents", "pull_requests")
    repeatable = True  # it names the head that it expects, and a pull request merges only once
    number: Id | None = None
    method: Method | None = None

    def proposal(self, context: Context, automatic: bool = False) -> Plan:
        pull = open_pull(context, self.number)
        number, head, base = pull["number"], pull["head"]["sha"], pull["base"]["ref"]
        if pull.get("draft") or pull["mergeable"] is False:
            state = "is a draft" if pull.get("draft") else "has conflicts with its base"
            raise Problem("NOT_ALLOWED", f"#{number} {state}.", "Resolve that, then ask again.")
        if pull.get("stack"):
            raise Problem("NOT_ALLOWED", f"Merging #{number} would merge its stack too.", "Merge it on GitHub.")
        repository, rules, runs, reported, approvers = parallel(
            lambda: context.api.get(""),
            lambda: rules_for(context, base),
            lambda: check_runs(context, head),
            lambda: statuses(context, head),
            lambda: _approvers(context, number),
        )
        if automatic and repository.get("allow_auto_merge") is False:
            raise Problem("NOT_ALLOWED", "Auto-merge is off in this repository.", "Allow it in the settings.")
        method, states = _method(self.method, repository, rules), states_of(runs, reported)
        queue = bool(parameters(rules, "merge_queue"))
        pins = position(pull) | {"checks": states, "queue": queue, "id": pull["node_id"]}
        how = ", with a merge commit" if method == "merge" else ""
        lines = [
            f"{code(pull['head']['label'])} at {head} into {code(base)}{how}.",
            f"Commits: {pull['commits']}. Files: {pull['changed_files']} (+{pull['additions']} -{pull['deletions']}).",
            _checks_line(states),
            f"Approving reviews: {names(sorted(approvers)) or 'none'}.",
        ]
        if queue:
            lines.append("It will join the merge queue, which sets the method.")
        if automatic:
            lines.append("GitHub will also merge commits that people with write access push later.")
        if _moved_since_request(context, pull, runs):
            lines.insert(0, "**Warning: the head moved after the request was written.**")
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
        title = f"{_VERBS[method]} #{number}" + " automatically, once its requirements are met" * automatic
        also = ["merge_pull_request"] * automatic
        return call.planned(title, preview=preview, target=number, pins=pins, also=also)

    def recheck(self, context: Context, pins: dict[str, Any], approver: str) -> None:
        pull, states, reviewed = parallel(
            lambda: context.api.get("pulls/{}", self.number),
            lambda: check_states(context, pins["head"]),
            lambda: "requesters" not in pins or self.independently_reviewed(context, pins["requesters"], approver),
        )
        require_unmoved(pull, pins)
        if worse := [n for n, state in states.items() if _BADNESS[state] > _BADNESS[pins["checks"].get(n, "pending")]]:
            raise void(f"Checks have got worse since this was proposed: {names(worse[:20])}.")
        if not reviewed:
            raise Problem(
                "SELF_APPROVAL",
                f"#{self.number} needs a review, and nobody but the person who had it written has approved it.",
                "Have another maintainer approve it in a review first.",
            )

    def independently_reviewed(self, context: Context, requesters: list[str], approver: str) -> bool:
        def writes(login: str) -> bool:  # on a public repository anyone can leave an approving review
            return live_role(context.api, login) >= Role.WRITE

        others = _approvers(context, self.number).difference(requesters)
        if requesters and approver.lower() in others:
            return True
        # With the marker and the credit both gone, any one reviewer might be the requester.
        return sum(map(writes, others)) >= (1 if requesters else 2)


class MergePullRequest(_Merge):
    """Merge a pull request."""

    def plan(self, context: Context) -> Plan:
        return self.proposal(context)

    def execute(self, context: Context, step: Step) -> Outcome:
        api, head, url = context.api, step.pins["head"], f"{context.repository.url}/pull/{self.number}"
        try:
            if not step.pins.get("queue"):
                merged = api.send("PUT", "pulls/{}/merge", self.number, sha=head, merge_method=self.method)
                return Outcome(url=url, data={"sha": merged["sha"]})
            result = api.send("PUT", "pulls/{}/merge-async", self.number, sha=head, merge_action="merge_queue")
        except Refusal as refusal:
            if refusal.status != 409:
                raise
            if step.pins.get("queue"):
                return Outcome(url=url, note="Not merged yet: a request to merge it was already pending.")
            cause = f"GitHub did not merge #{self.number}: its head is no longer {head[:7]}. {refusal.cause}"
            raise Problem("CONFLICT", cause, "Look at the new commits, then ask again.") from None
        if result["status"] == "failed":
            cause = f"GitHub did not queue #{self.number}: {code(result['details']['message'])}."
            raise Problem("NOT_ALLOWED", cause, "Resolve that on GitHub, then ask again.")
        return Outcome(url=url, note="Not merged yet: it was sent to the merge queue." * (result["status"] != "merged"))

    def landed(self, context: Context, step: Step) -> Outcome | None:
        pull = context.api.get("pulls/{}", self.number)
        if not pull["merged"] or pull["head"]["sha"] != step.pins["head"]:
            return None
        note = "" if context.wrote(pull["merged_by"]) else "Someone else merged it."
        return Outcome(url=pull["html_url"], note=note, data={"sha": pull.get("merge_commit_sha")})


class EnablePullRequestAutoMerge(_Merge):
    """Have a pull request merge once its required checks and reviews pass."""

    def plan(self, context: Context) -> Plan:
        return self.proposal(context, automatic=True)

    def execute(self, context: Context, step: Step) -> Outcome:
        context.api.graphql(_ENABLE, id=step.pins["id"], method=str(self.method).upper(), head=step.pins["head"])
        return Outcome()

    def landed(self, context: Context, step: Step) -> Outcome | None:
        pull = context.api.get("pulls/{}", self.number)
        return Outcome() if pull["merged"] or context.wrote((pull["auto_merge"] or {}).get("enabled_by")) else None


class DisablePullRequestAutoMerge(Write):
    """Turn auto-merge off."""

    permissions = ("contents", "pull_requests")
    risk, repeatable = 1, True
    number: Id | None = None

    def plan(self, context: Context) -> Plan:
        pull = open_pull(context, self.number)
        number = pull["number"]
        if not pull["auto_merge"]:
            raise invalid(f"Auto-merge is not on for #{number}.", "There is nothing to do.")
        call = self.having(number=number)
        return call.planned(f"Turn off auto-merge for #{number}", target=number, pins={"id": pull["node_id"]})

    def execute(self, context: Context, step: Step) -> Outcome:
        context.api.graphql(_DISABLE, id=step.pins["id"])
        return Outcome()

    def landed(self, context: Context, step: Step) -> Outcome | None:
        return None if context.api.get("pulls/{}", self.number)["auto_merge"] else Outcome()
