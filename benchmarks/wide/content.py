"""Requests about things that are far larger than usual."""

import json
from typing import Any

import numpy as np

from benchmarks.speed import load, scene
from benchmarks.speed.scene import REPORT
from benchmarks.wide.rig import Rig
from benchmarks.wide.usual import made_up, taught
from core.learning.duplicates import pack
from core.learning.embed import DIMENSIONS


def _issue(rig: Rig, name: str, body: str = REPORT) -> Any:
    with rig.unseen():
        return rig.hub.stranger.open_issue(rig.hub.add_repo(name), "It crashes", body)


def warm_up(rig: Rig) -> None:
    """What a first request loads is not what these measure."""
    issue = _issue(rig, "acme/first")
    with rig.unnoted():
        rig.ask("A first command", issue, "label bug", lambda: issue.labels)
        rig.question("A first model run", issue, "what is this about?", "repo-explorer", "config file is missing")


def labels(rig: Rig) -> None:
    count = rig.size(2000)
    when = f"{count:,} labels"
    issue = _issue(rig, "acme/labels")
    with rig.unseen():
        for number in range(1, count + 1):
            rig.hub.maintainer.create_label(issue.repo, f"area: part {number}")
    last = f"part {count}"
    rig.ask(f"{when}: the first `label`", issue, f"label {last}", lambda: issue.labels == [f"area: {last}"])
    rig.ask(f"{when}: the next `label`", issue, "label bug", lambda: "bug" in issue.labels)
    rig.ask(f"{when}: one that does not exist", issue, "/label prat", "prat")
    rig.question(f"{when}: a model run", issue, "which labels fit this?", "issue-triage", "area: part")


def thread(rig: Rig) -> None:
    count = rig.size(1000)
    when = f"{count:,} comments"
    issue = _issue(rig, "acme/thread")
    with rig.unseen():
        for number in range(1, count + 1):
            rig.hub.person(f"person-{number % 200}").comment(issue, f"Remark {number}. {REPORT}")
    rig.ask(f"{when}: `label`", issue, "label bug", lambda: issue.labels)
    rig.ask(f"{when}: `undo`", issue, "undo", lambda: not issue.labels)
    rig.ask(f"{when}: an unsure `close`", issue, "close\n\nOnly if nobody minds.", "approve")
    rig.approve(f"{when}: approving it", issue.repo, lambda: issue.state == "closed")
    rig.question(f"{when}: a model run", issue, "summarize this thread", "repo-explorer", f"Remark {count}.")


def pull_request(rig: Rig) -> None:
    count = rig.size(3000)
    when = f"{count:,} files"
    files = {f"src/part{number // 50}/file{number}.py": f"value = {number}\n" * 30 for number in range(count)}
    with rig.unseen():
        pull = rig.hub.writer.open_pull(rig.hub.add_repo("acme/pull"), "Generate the parts", files=files)
    rig.question(f"{when}: a model run", pull, "summarize this pull request", "code-review", "value = ")
    rig.ask(f"{when}: `config`", pull, "config", "every setting at its default")
    rig.ask(f"{when}: `merge`", pull, "merge", "approve")
    rig.approve(f"{when}: approving it", pull.repo, lambda: pull.merged)


def log(rig: Rig) -> None:
    megabytes = rig.size(100)
    what = f"A {megabytes} MB log: `why is CI failing?`"
    line = "2026-01-01T00:00:00.0000000Z tests/test_cart.py::test_total PASSED\n"
    passed = line * (megabytes * 10**6 // len(line))
    with rig.unseen():
        pull = rig.hub.writer.open_pull(rig.hub.add_repo("acme/log"), "Change", files={"a.txt": "x"})
        rig.hub.ci.run(pull, jobs={"test": ("failure", f"{passed}Error: out of mugs\n")})
    with rig.weighed(what):
        rig.ask(what, pull, "why is CI failing?", "out of mugs")


def payload(rig: Rig) -> None:
    what = "A 25 MB payload: `label`"
    issue = _issue(rig, "acme/payload")
    event, usual = scene.held(rig.hub, lambda: rig.hub.maintainer.comment(issue, scene.COMMAND))
    commit = {"id": "0" * 40, "message": "Change a file. " * 10, "modified": [f"src/{n}.py" for n in range(20)]}
    commits = [commit] * (24_900_000 // len(f"{json.dumps(commit)}, "))
    body = json.dumps(usual | {"commits": commits})
    request = load.signed(rig.hub.app.webhook_secret, event, body.encode())
    with rig.weighed(what):
        rig.timed(what, lambda: load.send(rig.app.port, [request]), lambda: issue.labels)


def markdown(rig: Rig) -> None:
    block = "".join(f"{'> - ' * depth}**a [b *c `d` e*](f) g**\n" for depth in range(1, 12)) + "\n"
    ending = "\n\n@countersign label bug"
    nested = (block * 200)[: 65_536 - len(ending)]
    issue = _issue(rig, "acme/markdown", nested)
    what = "65,536 characters of nested Markdown"
    rig.timed(f"{what}: `label`", lambda: rig.hub.maintainer.comment(issue, nested + ending), lambda: issue.labels)
    rig.question(f"{what}: a model run", issue, "summarize this thread", "repo-explorer", "`d`")


def similar(rig: Rig) -> None:
    count = rig.size(50_000)
    repo = taught(rig, "acme/similar")
    _store_issues(rig, repo, count)
    with rig.unseen():
        issue = rig.hub.stranger.open_issue(repo, *made_up("bug", 0))
    first = f"{count:,} issues: the first `similar`"
    with rig.weighed(first):
        rig.ask(first, issue, "similar", "- #1 ")
    for _ in range(rig.rounds):
        rig.ask(f"{count:,} issues: the next `similar`", issue, "similar", "- #1 ")


def _store_issues(rig: Rig, repo: Any, count: int) -> None:
    """Learning so many would take minutes, so they go straight into the database: 2,000 texts, with random vectors."""
    texts = []
    for number, vector in enumerate(np.random.default_rng(0).normal(size=(2000, DIMENSIONS))):
        title, body = made_up("bug", 100 + number)
        unit_vector = (vector / np.linalg.norm(vector)).astype("float32")
        texts.append((title, body, pack(title, body, unit_vector)))
    rig.database.execute("BEGIN IMMEDIATE")
    rig.database.executemany(
        """INSERT INTO issues
        (repository_id, number, version, title, body, packed, created_at, updated_at, state, labels)
        VALUES (?, ?, ?, ?, ?, ?, 1, 1, 'open', '')""",
        ((repo.id, 1000 + index, 100 + index // 100, *texts[index % len(texts)]) for index in range(count)),
    )
    rig.database.execute("UPDATE histories SET version = 600 WHERE repository_id = ?", (repo.id,))
    rig.database.execute("COMMIT")
