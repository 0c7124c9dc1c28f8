"""A steady mix of work for a real `countersign serve`, to see whether its memory stays flat."""

import time
from itertools import cycle
from typing import Any

from benchmarks.rows import Row
from benchmarks.speed.contenders import countersign
from benchmarks.speed.scene import REPORT
from sandbox import Sandbox
from tests.fake_model import FakeModel

INSTALLATIONS = 100
BEATS = 100  # in a minute. Each opens an issue, and brings three remarks and two commands.


def soak(quick: bool) -> list[Row]:
    minutes = 1 if quick else 20
    rows: list[Row] = []
    with Sandbox() as hub, FakeModel(lambda *_: [("add_labels", {"labels": ["question"]}), ("finish", {})]) as model:
        model.judge = lambda state, key: {"issue-triage": 0.9, "wants_answer": 0.0}.get(key)
        accounts = [f"account-{n}" for n in range(INSTALLATIONS)]
        repos = cycle([hub.add_repo(f"{account}/widgets") for account in accounts])
        with countersign(hub, accounts, model.env() | model.evaluator_env()) as app:
            hub.webhook_url = f"{app.url}/webhook"
            began = time.monotonic()
            beats = 0
            for minute in range(1, minutes + 1):
                while beats < minute * BEATS and time.monotonic() < began + minute * 60:
                    _beat(hub, next(repos), beats)
                    beats += 1
                    time.sleep(max(0, began + beats * 60 / BEATS - time.monotonic()))
                rows.append(Row(f"Memory after {minute} min of steady work", app.name, app.megabytes(), "MB"))
            share = 100 * app.cpu_seconds() / (time.monotonic() - began)
            return [
                *rows,
                Row("Deliveries in that time", app.name, len(hub.deliveries), "deliveries"),
                Row("Share of a core in that time", app.name, share, "%"),
            ]


def _beat(hub: Sandbox, repo: Any, number: int) -> None:
    issue = hub.stranger.open_issue(repo, f"Crash number {number}", REPORT)
    for _ in range(3):
        hub.stranger.comment(issue, "Same here.")
    hub.maintainer.comment(issue, "@countersign label bug")
    hub.maintainer.comment(issue, "@countersign assign me and ask for a repro")
    hub.wait_for(lambda: issue.labels and issue.assignees, 120)
    if number % 3 == 0:
        pull = hub.writer.open_pull(repo, "Change", files={f"{number}.txt": "x"})
        hub.maintainer.comment(pull, "@countersign merge")
        hub.wait_for(lambda: pull.comments[1:], 120)
        hub.maintainer.click(repo.check_runs[-1], "approve")
        hub.wait_for(lambda: pull.merged, 120)
    if number % 7 == 0:
        login = f"triager-{number % 20}"  # each has an hourly budget
        hub.maintainer.set_role(repo, login, "triage")
        hub.person(login).comment(issue, "@countersign pick the labels that fit this report")
        hub.wait_for(lambda: "question" in issue.labels, 120)
