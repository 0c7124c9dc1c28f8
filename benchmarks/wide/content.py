"""Requests about things that are far larger than usual."""

import json
from typing import Any

import numpy as np

from benchmarks.speed import load
from benchmarks.speed.measures import REPORT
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
    rig.ask("", issue, "label bug", lambda: issue.labels)
    rig.question("", issue, "what is this about?", "repo-explorer", "config file is missing")
    rig.found.clear()


def labels(rig: Rig) -> None:
    issue = _issue(rig, "acme/labels")
    with rig.unseen():
        for number in range(2000):
            rig.hub.maintainer.create_label(issue.repo, f"area: part {number}")
    rig.ask("2,000 labels: the first `label`", issue, "label part 1999", lambda: issue.labels == ["area: part 1999"])
    rig.ask("2,000 labels: the next `label`", issue, "label bug", lambda: "bug" in issue.labels)
    rig.ask("2,000 labels: one that does not exist", issue, "/label prat", "prat")
    rig.question("2,000 labels: a model run", issue, "which labels fit this?", "issue-triage", "area: part")


def thread(rig: Rig) -> None:
    issue = _issue(rig, "acme/thread")
    with rig.unseen():
        for number in range(1000):
            rig.hub.person(f"person-{number % 200}").comment(issue, f"Remark {number}. {REPORT}")
    rig.ask("1,000 comments: `label`", issue, "label bug", lambda: issue.labels)
    rig.ask("1,000 comments: `undo`", issue, "undo", lambda: not issue.labels)
    rig.ask("1,000 comments: `close`", issue, "close", "approve")
    rig.approve("1,000 comments: approving it", issue.repo, lambda: issue.state == "closed")
    rig.question("1,000 comments: a model run", issue, "summarize this thread", "repo-explorer", "Remark 999.")


def pull_request(rig: Rig) -> None:
    files = {f"src/part{number // 50}/file{number}.py": f"value = {number}\n" * 30 for number in range(3000)}
    with rig.unseen():
        pull = rig.hub.writer.open_pull(rig.hub.add_repo("acme/pull"), "Generate the parts", files=files)
    rig.question("3,000 files: a model run", pull, "summarize this pull request", "code-review", "value = ")
    rig.ask("3,000 files: `config`", pull, "config", "require_approval")
    rig.ask("3,000 files: `merge`", pull, "merge", "approve")
    rig.approve("3,000 files: approving it", pull.repo, lambda: pull.merged)


def log(rig: Rig) -> None:
    line = "2026-01-01T00:00:00.0000000Z tests/test_cart.py::test_total PASSED\n"
    with rig.unseen():
        pull = rig.hub.writer.open_pull(rig.hub.add_repo("acme/log"), "Change", files={"a.txt": "x"})
        rig.hub.ci.run(pull, jobs={"test": ("failure", line * (10**8 // len(line)) + "Error: out of mugs\n")})
    with rig.weighed(what := "A 100 MB log: `why is CI failing?`"):
        rig.ask(what, pull, "why is CI failing?", "out of mugs")


def payload(rig: Rig) -> None:
    hub, issue = rig.hub, _issue(rig, "acme/payload")
    hub.delivery_mode = "hold"
    hub.maintainer.comment(issue, "@countersign label bug")
    hub.delivery_mode = "send"
    commit = {"id": "0" * 40, "message": "Change a file. " * 10, "modified": [f"src/{n}.py" for n in range(20)]}
    body = json.dumps(hub.held.pop().payload | {"commits": [commit] * (24_900_000 // (len(json.dumps(commit)) + 2))})
    request = load.signed(hub.app.webhook_secret, "issue_comment", body.encode())
    with rig.weighed(what := "A 25 MB payload: `label`"):
        rig.timed(what, lambda: load.send(rig.app.port, [request]), lambda: issue.labels)


def markdown(rig: Rig) -> None:
    block = "".join(f"{'> - ' * depth}**a [b *c `d` e*](f) g**\n" for depth in range(1, 12)) + "\n"
    ending = "\n\n@countersign label bug"
    nested = (block * 200)[: 65_536 - len(ending)]
    issue, what = _issue(rig, "acme/markdown", nested), "65,536 characters of nested Markdown"
    rig.timed(f"{what}: `label`", lambda: rig.hub.maintainer.comment(issue, nested + ending), lambda: issue.labels)
    rig.question(f"{what}: a model run", issue, "summarize this thread", "repo-explorer", "`d`")


def similar(rig: Rig) -> None:
    """The stored issues repeat 2,000 made-up texts, with random vectors."""
    repo, vectors = taught(rig, "acme/similar"), np.random.default_rng(0).normal(size=(2000, DIMENSIONS))
    texts = [made_up("bug", 100 + number) for number in range(2000)]
    packed = [pack(*text, (each / np.linalg.norm(each)).astype("f")) for text, each in zip(texts, vectors, strict=True)]
    rig.database.execute("BEGIN IMMEDIATE")
    rig.database.executemany(
        "INSERT INTO issues VALUES (?, ?, ?, 1, 1, 'open', '', ?, ?, ?)",
        ((repo.id, 1000 + n, 100 + n // 100, *texts[n % 2000], packed[n % 2000]) for n in range(50_000)),
    )
    rig.database.execute("UPDATE histories SET version = 600 WHERE repository_id = ?", (repo.id,))
    rig.database.execute("COMMIT")
    with rig.unseen():
        issue = rig.hub.stranger.open_issue(repo, *made_up("bug", 0))
    with rig.weighed(what := "50,000 issues: the first `similar`"):
        rig.ask(what, issue, "similar", "- #1 ")
    for _ in range(3):
        rig.ask("50,000 issues: the next `similar`", issue, "similar", "- #1 ")
