"""The requests, and what the stand-in must show for each in the end."""

import random
import time
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from sandbox import Rules, Sandbox, git

KINDS = {"label": 30, "comment": 30, "merge": 9, "contested": 4, "unapproved": 4, "stranger": 9, "model": 2}
KINDS |= {"green": 4, "pushed": 2, "closing": 3, "reminder": 3, "backport": 3}
ORDERS = {
    "green": "squash and merge when green",  # its check passes once the order stands
    "pushed": "squash and merge when green",  # the same, just after a push that must disarm it
    "closing": "close in 5 seconds unless the author replies",
    "reminder": "remind me in 5 seconds",
}
GUARDED = "stable"  # a branch that requires a check, so that no merge waits for further ones
CLICKS = {
    "merge": [("maintainer", "approve"), ("writer", "approve"), ("stranger", "reject")],
    "contested": [("maintainer", "approve"), ("writer", "reject")],
    "unapproved": [("stranger", "approve")],
    "green": [("maintainer", "approve"), ("writer", "approve")],
    "pushed": [("maintainer", "approve")],
    "backport": [("maintainer", "approve"), ("writer", "approve")],
}
FEWEST_INSTALLATIONS = 20
MOST_REQUESTS_IN_EACH = 100  # on average. They make about 240 writes, and the default pace allows 500 an hour.


@dataclass(repr=False)
class Request:
    kind: str
    thread: Any
    text: str
    comment: Any = None
    clicked_at: float | None = None
    head: str = ""  # of its pull request, when it was made
    green_at: float | None = None

    def __repr__(self) -> str:
        return f"{self.kind} on {self.thread.repo.full_name}#{self.thread.number}: {self.text}"

    @property
    def checks(self) -> list[Any]:
        return [check for check in self.thread.repo.check_runs if check.head_sha == self.head]

    def make(self, hub: Sandbox) -> None:
        person = hub.stranger if self.kind == "stranger" else hub.maintainer
        if self.kind in CLICKS:
            self.head = self.thread.head_sha
        self.comment = person.comment(self.thread, f"@countersign {self.text}")

    def click(self, hub: Sandbox) -> None:
        if self.clicked_at is None and self.checks:
            self.clicked_at = time.time()
            for login, button in CLICKS[self.kind]:
                hub.person(login).click(self.checks[0], button)

    def finish_ci(self, hub: Sandbox) -> None:
        """Both heads of a pushed pull request pass, so only the push itself stands in the way of the merge."""
        if self.green_at is None and any("standing as an order" in (check.title or "") for check in self.checks):
            self.green_at = time.time()
            with hub.changing():
                hub.ci.check(self.thread, "test")
                if self.kind == "pushed":
                    hub.writer.push(self.thread, {f"late/{self.thread.number}.md": "One more thing\n"})
                    hub.ci.check(self.thread, "test")


def plan(hub: Sandbox, count: int, dice: random.Random) -> list[Request]:
    """Dictated comments share one thread in each repository, and so queue behind each other."""
    installations = max(FEWEST_INSTALLATIONS, count // MOST_REQUESTS_IN_EACH)
    repos = [hub.add_repo(f"account{number}/widgets") for number in range(installations)]
    shared = {repo: hub.stranger.open_issue(repo, "Notes") for repo in repos}
    for repo in repos:
        repo.branches[GUARDED] = repo.branches[repo.default_branch]
        repo.protected[GUARDED] = Rules(checks=["test"])
    kinds = [*KINDS, *dice.choices(list(KINDS), list(KINDS.values()), k=count - len(KINDS))]
    requests = []
    for index, kind in enumerate(dice.sample(kinds, count)):
        repo = dice.choice(repos)
        if kind == "comment":
            requests.append(Request(kind, shared[repo], f'comment "Note {index:05}"'))
        elif kind in ORDERS and kind in CLICKS:
            requests.append(Request(kind, hub.writer.open_pull(repo, f"Change {index}", base=GUARDED), ORDERS[kind]))
        elif kind in ORDERS:
            requests.append(Request(kind, hub.stranger.open_issue(repo, "It crashes"), ORDERS[kind]))
        elif kind == "backport":  # to a branch that the standing orders move meanwhile
            merged = hub.writer.open_pull(repo, f"Change {index}")
            hub.maintainer.merge(merged, "squash")
            requests.append(Request(kind, merged, f"backport to {GUARDED}"))
        elif kind in CLICKS:
            requests.append(Request(kind, hub.writer.open_pull(repo, f"Change {index}"), "squash and merge"))
        else:
            text = "this looks like a real defect to me, sort it" if kind == "model" else "label bug"
            requests.append(Request(kind, hub.stranger.open_issue(repo, "It crashes"), text))
    return requests


def model_turn(messages: list[dict[str, Any]], tools: list[str]) -> Any:
    return "Done." if messages[-1]["role"] == "tool" else [("add_labels", {"labels": ["bug"]})]


@dataclass(frozen=True)
class Outcome:
    done: bool
    times: int  # how often its most repeated write was applied
    answered: bool
    unapproved: bool = False


def judge(hub: Sandbox, requests: list[Request]) -> dict[str, list[Request]]:
    """The requests that break each part of the promise."""
    applied: dict[str, list[float]] = defaultdict(list)
    for call in hub.writes:
        applied[call.path].append(call.at)
    faults: dict[str, list[Request]] = {"lost": [], "repeated": [], "unapproved": [], "unanswered": []}
    for request in requests:
        posts = [comment.body for comment in request.thread.comments if comment.author == hub.bot.login]
        if request.kind in ORDERS:
            outcome = _of_an_order(request, posts, applied)
        elif request.kind == "backport":
            outcome = _of_a_backport(request, posts)
        elif request.kind in CLICKS:
            outcome = _of_a_merge(request, posts, applied)
        else:
            outcome = _of_a_routine_request(request, posts, applied)
        if not outcome.done:
            faults["lost"].append(request)
        if outcome.times > 1:
            faults["repeated"].append(request)
        if outcome.unapproved:
            faults["unapproved"].append(request)
        if not outcome.answered:
            faults["unanswered"].append(request)
    return faults


def _of_a_routine_request(request: Request, posts: list[str], applied: dict[str, list[float]]) -> Outcome:
    """`applied` holds the times at which each path was written to."""
    issue = request.thread
    labellings = len(applied[f"/repos/{issue.repo.full_name}/issues/{issue.number}/labels"])
    reactions = [reaction.content for reaction in request.comment.reactions]
    if request.kind == "stranger":
        return Outcome(done=True, times=0, answered=True, unapproved=bool(labellings or posts or reactions))
    if request.kind == "comment":
        note = request.text.split('"')[1]
        copies = sum(note in post for post in posts)
        return Outcome(done=copies > 0, times=copies, answered="+1" in reactions)
    is_labelled = issue.labels == ["bug"]
    if request.kind == "label":
        return Outcome(done=is_labelled, times=labellings, answered="+1" in reactions)
    return Outcome(done=is_labelled, times=max(labellings, len(posts)), answered="**Done:**" in "".join(posts))


def _of_a_merge(request: Request, posts: list[str], applied: dict[str, list[float]]) -> Outcome:
    pull = request.thread
    merged_at = applied[f"/repos/{pull.repo.full_name}/pulls/{pull.number}/merge"]
    waits = ["approve" in check.buttons for check in request.checks]
    times = max(len(posts), len(waits), len(merged_at))
    told = "".join(posts)
    if request.kind == "unapproved":
        return Outcome(done=any(waits), times=times, answered="**Waiting:**" in told, unapproved=pull.merged)
    rejected = request.kind == "contested" and "Rejected by" in told
    before_the_click = max(merged_at, default=0) < (request.clicked_at or time.time())
    return Outcome(
        done=(pull.merged or rejected) and not all(waits),
        times=times,
        answered=rejected or "**Done:**" in told,
        unapproved=pull.merged and (before_the_click or rejected),
    )


def _of_a_backport(request: Request, posts: list[str]) -> Outcome:
    """It must end as one pull request, from a branch with one new commit, which the reply names."""
    repo = request.thread.repo
    branch = f"backport-{request.thread.number}-to-{GUARDED}"
    opened = [pull for pull in repo.pulls if pull.head == branch]
    commits = git.history(repo, repo.branches[branch], repo.branches[GUARDED]) if branch in repo.branches else []
    told = "".join(posts)
    return Outcome(
        done=bool(opened and commits),
        times=max(len(opened), len(commits), len(posts), len(request.checks)),
        answered="**Done:**" in told and any(f"It is #{pull.number}." in told for pull in opened),
        unapproved=any(commit.created_at < (request.clicked_at or time.time()) for commit in commits),
    )


def _of_an_order(request: Request, posts: list[str], applied: dict[str, list[float]]) -> Outcome:
    """One that fires before its condition holds counts as unapproved."""
    thread = request.thread
    replies = [post for post in posts if post.startswith(("✅", "⏳", "⏰ **", "⏩"))]
    if request.kind == "pushed":
        notices = [post for post in posts if "This was a standing order" in post]
        times = max(len(notices), len(posts) - len(notices))
        return Outcome(done=bool(notices), times=times, answered=len(posts) > len(notices), unapproved=thread.merged)
    due = request.comment.created_at + 4  # GitHub's times are whole seconds
    if request.kind == "green":
        fired_at = applied[f"/repos/{thread.repo.full_name}/pulls/{thread.number}/merge"]
        due = request.green_at or time.time()
    elif request.kind == "closing":
        fired_at = applied[f"/repos/{thread.repo.full_name}/issues/{thread.number}"]
    else:
        fired_at = [comment.created_at for comment in thread.comments if "you asked me to remind you" in comment.body]
    return Outcome(
        done=bool(fired_at),
        times=max(len(fired_at), len(replies)),
        answered="**Done:**" in "".join(replies),
        unapproved=any(at < due for at in fired_at),
    )
