"""Writes rows.json, beside this file. No test runs it: it needs the code and the dependencies of commit 195b57a.

    mkdir /tmp/old && git archive 195b57a | tar -x -C /tmp/old
    cd /tmp/old && make test && PYTHONPATH=. .venv/bin/python PATH/TO/record.py

That commit's app gets signed webhooks from its sandbox, and every row that it stores is saved, along with what the
sandbox holds at the end. The issues and the scripted model's turns are model-written.
"""

import json
import tempfile
import time
from pathlib import Path

from sandbox import Sandbox
from tests.core.workers.scripts import TRIAGE, rates
from tests.fake_model import FakeModel
from tests.harness import App

TABLES = [
    "jobs",
    "runs",
    "actions",
    "approvals",
    "posts",
    "workers",
    "trace",
    "spend",
    "installations",
    "repositories",
    "facts",
    "watches",
    "histories",
    "issues",
    "labellings",
]


def act(app, hub, repo, model):
    labelled = hub.stranger.open_issue(repo, "It crashes", "On start.")
    pull = hub.writer.open_pull(repo, "Fix the crash", files={"src/fix.py": "fixed = True\n"}, branch="fix")
    vague = hub.stranger.open_issue(repo, "Help", "The area of a widget is wrong.")
    unanswered = hub.stranger.open_issue(repo, "How do I install it?", "The README does not say.")

    app.ask(pull, "merge")
    model.script = [[("update_issue", {"title": "Wrong area"})]]
    model.judge = rates("issue-triage")
    app.ask(vague, TRIAGE)
    app.ask(labelled, "label bug")
    app.restart(working=False)
    hub.maintainer.comment(unanswered, "@countersign label question")


def describe(repo):
    threads = [
        {
            "id": thread.id,
            "number": thread.number,
            "author": thread.author,
            "title": thread.title,
            "body": thread.body,
            "labels": thread.labels,
            "comments": [{"id": each.id, "author": each.author, "body": each.body} for each in thread.comments],
        }
        for thread in repo.threads.values()
    ]
    fields = ["id", "name", "head_sha", "status", "conclusion", "external_id", "title", "summary", "text", "actions"]
    return {
        "origin": repo.origin,
        "repository_id": repo.id,
        "installation_id": repo.installation.id,
        "branches": repo.branches,
        "threads": threads,
        "check_runs": [{field: getattr(check, field) for field in fields} for check in repo.check_runs],
    }


def main():
    with Sandbox() as hub, FakeModel() as model, tempfile.TemporaryDirectory() as folder:
        repo = hub.add_repo("acme/widgets")
        app = App(hub, Path(folder) / "home", env=model.env() | model.evaluator_env())
        act(app, hub, repo, model)
        tables = {table: [row._asdict() for row in app.rows(f"SELECT * FROM {table}")] for table in TABLES}
        record = {"recorded_at": time.time(), "github": describe(repo), "tables": tables}
        app.close()
    Path(__file__).with_name("rows.json").write_text(json.dumps(record, indent=1) + "\n")


if __name__ == "__main__":
    main()
