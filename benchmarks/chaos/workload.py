"""The requests, and what the stand-in must show for each in the end."""

import random
import time
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from sandbox import Sandbox

KINDS = {"label": 35, "comment": 35, "merge": 10, "contested": 4, "unapproved": 4, "stranger": 10, "model": 2}
CLICKS = {
    "merge": [("maintainer", "approve"), ("writer", "approve"), ("stranger", "reject")],
    "contested": [("maintainer", "approve"), ("writer", "reject")],
    "unapproved": [("stranger", "approve")],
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

    def __repr__(self) -> str:
        return f"{self.kind} on {self.thread.repo.full_name}#{self.thread.number}: {self.text}"

    @property
    def checks(self) -> list[Any]:
        head = self.thread.head_sha if self.kind in CLICKS else None
        return [check for check in self.thread.repo.check_runs if check.head_sha == head]

    def make(self, hub: Sandbox) -> None:
        person = hub.stranger if self.kind == "stranger" else hub.maintainer
        self.comment = person.comment(self.thread, f"@countersign {self.text}")

    def click(self, hub: Sandbox) -> None:
        if self.clicked_at is None and self.checks:
            self.clicked_at = time.time()
            for login, button in CLICKS[self.kind]:
                hub.person(login).click(self.checks[0], button)


def plan(hub: Sandbox, count: int, dice: random.Random) -> list[Request]:
    """Dictated comments share one thread in each repository, and so queue behind each other."""
    installations = max(FEWEST_INSTALLATIONS, count // MOST_REQUESTS_IN_EACH)
    repos = [hub.add_repo(f"account{number}/widgets") for number in range(installations)]
    shared = {repo: hub.stranger.open_issue(repo, "Notes") for repo in repos}
    kinds = [*KINDS, *dice.choices(list(KINDS), list(KINDS.values()), k=count - len(KINDS))]
    requests = []
    for index, kind in enumerate(dice.sample(kinds, count)):
        repo = dice.choice(repos)
        if kind == "comment":
            requests.append(Request(kind, shared[repo], f'comment "Note {index:05}"'))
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
        if request.kind in CLICKS:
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
