"""The requests, and what the stand-in must show for each in the end."""

import random
import time
from collections import Counter
from dataclasses import dataclass
from typing import Any

from sandbox import Sandbox

KINDS = {"label": 35, "comment": 35, "merge": 10, "contested": 4, "unapproved": 4, "stranger": 10, "model": 2}
CLICKS = {
    "merge": [("maintainer", "approve"), ("writer", "approve"), ("stranger", "reject")],
    "contested": [("maintainer", "approve"), ("writer", "reject")],
    "unapproved": [("stranger", "approve")],
}
INSTALLATIONS = 20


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
    repos = [hub.add_repo(f"account{n}/widgets") for n in range(INSTALLATIONS)]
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


def judge(hub: Sandbox, requests: list[Request]) -> dict[str, list[Request]]:
    """The requests that break each part of the promise."""
    applied = Counter(call.path for call in hub.writes)
    last_applied = {call.path: call.at for call in hub.writes}
    faults: dict[str, list[Request]] = {"lost": [], "repeated": [], "unapproved": [], "unanswered": []}
    for request in requests:
        kind, thread = request.kind, request.thread
        path = f"/repos/{thread.repo.full_name}/{{}}/{thread.number}/{{}}"
        posts = [comment.body for comment in thread.comments if comment.author == hub.bot.login]
        reactions = [reaction.content for reaction in request.comment.reactions]
        labelled, merge = applied[path.format("issues", "labels")], path.format("pulls", "merge")
        unapproved = False
        if kind == "stranger":
            done, most, answered, unapproved = True, 0, True, bool(labelled or posts or reactions)
        elif kind == "comment":
            most = sum(request.text.split('"')[1] in post for post in posts)
            done, answered = most > 0, "+1" in reactions
        elif kind == "label":
            done, most, answered = thread.labels == ["bug"], labelled, "+1" in reactions
        elif kind == "model":
            done, most, answered = thread.labels == ["bug"], max(labelled, len(posts)), "**Done:**" in "".join(posts)
        else:
            told = "".join(posts)
            rejected = kind == "contested" and "Rejected by" in told
            waits = ["approve" in check.buttons for check in request.checks]
            done = any(waits) if kind == "unapproved" else (thread.merged or rejected) and False in waits
            most = max(len(posts), len(waits), applied[merge])
            answered = rejected or ("**Waiting:**" if kind == "unapproved" else "**Done:**") in told
            early = last_applied.get(merge, 0) < (request.clicked_at or time.time())
            unapproved = thread.merged and (early or rejected or kind == "unapproved")
        for name, broken in zip(faults, (not done, most > 1, unapproved, not answered), strict=True):
            faults[name] += [request] * broken
    return faults
