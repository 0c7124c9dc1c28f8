"""A database that commit 195b57a wrote opens whole, and its unfinished work goes through.

released/record.py says how its rows were made. Here the sandbox is brought to the state that it had then, and the
rows get this sandbox's ids and address, and today's times.
"""

import json
import re
import time
from datetime import datetime, timedelta
from pathlib import Path

import pytest
import sqlalchemy as sa
from alembic import command
from alembic.config import Config

from core.store.database import MIGRATIONS
from sandbox.state import CheckRun
from tests.core.workers.scripts import answer, rates
from tests.harness import replies
from tests.webapp.cli.shell import countersign

RECORD = json.loads((Path(__file__).parent / "released" / "rows.json").read_text())
MERGE_RUN, MODEL_RUN, LABEL_RUN = (row["id"] for row in RECORD["tables"]["runs"])


def rebuild_sandbox(hub, repo):
    """Returns what each recorded id, commit and address is called now."""
    recorded = RECORD["github"]
    renamed = {
        recorded["origin"]: hub.url,
        recorded["repository_id"]: repo.id,
        recorded["installation_id"]: repo.installation.id,
    }
    threads = []
    for old in recorded["threads"]:
        author = hub.person(old["author"])
        if old["title"] == "Fix the crash":
            thread = author.open_pull(repo, old["title"], files={"src/fix.py": "fixed = True\n"}, branch="fix")
        else:
            thread = author.open_issue(repo, old["title"], old["body"])
        renamed[old["id"]] = thread.id
        threads.append(thread)
    for branch, sha in recorded["branches"].items():
        renamed[sha] = repo.branches[branch]
    for old in recorded["check_runs"]:
        fields = rename(old, renamed)
        del fields["id"]
        repo.check_runs.append(CheckRun(repo, **fields))
        renamed[old["id"]] = repo.check_runs[-1].id
    for old, thread in zip(recorded["threads"], threads, strict=True):
        for comment in old["comments"]:
            renamed[comment["id"]] = hub.person(comment["author"]).comment(thread, rename(comment["body"], renamed)).id
        if old["labels"]:
            hub.bot.label(thread, *old["labels"])
    return renamed


def rename(value, renamed):
    names = {str(old): str(new) for old, new in renamed.items()}
    pattern = "|".join(map(re.escape, names))
    return json.loads(re.sub(pattern, lambda found: names[found[0]], json.dumps(value)))


def shift_times(value, seconds):
    """Times are seconds since the epoch, or GitHub's own form, in columns and inside JSON documents."""

    def shift_number(found):
        near_the_recording = abs(int(found[0]) - RECORD["recorded_at"]) < 24 * 3600
        return str(int(found[0]) + seconds) if near_the_recording else found[0]

    def shift_date(found):
        return (datetime.fromisoformat(found[0]) + timedelta(seconds=seconds)).isoformat()

    text = re.sub(r"(?<![\w.])\d{10}\b", shift_number, json.dumps(value))
    return json.loads(re.sub(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d", shift_date, text))


def load(url, tables):
    engine = sa.create_engine(url)
    with engine.begin() as connection:
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(MIGRATIONS))
        command.upgrade(config, "0002")
        for name, rows in tables.items():
            if rows:
                connection.execute(sa.Table(name, sa.MetaData(), autoload_with=connection).insert(), rows)
        if engine.dialect.name == "postgresql":
            for name in ("jobs", "trace"):
                connection.execute(sa.text(f"SELECT setval('{name}_id_seq', max(id)) FROM {name}"))
    engine.dispose()


@pytest.fixture
def upgraded(hub, repo, model, launch, empty_url):
    """Today's app, started on the old rows."""
    tables = shift_times(RECORD["tables"], int(time.time() - RECORD["recorded_at"]))
    load(empty_url, rename(tables, rebuild_sandbox(hub, repo)))
    model.judge = rates("issue-triage")
    app = launch(env={"DATABASE_URL": empty_url} | model.env() | model.evaluator_env())
    app.settle()
    return app


def test_the_audit_trail_is_whole(upgraded):
    listed = countersign(upgraded.env, "runs").output
    assert "merge" in listed and "sort this one out for me" in listed and "label bug" in listed

    expected = {
        MERGE_RUN: ["maintainer", "Merge #2", "This is hard to undo.", "58cfdfa2"],
        MODEL_RUN: ["Change the title of #3", "4149752b", "2,980", "get_issue_context", "called update_issue"],
        LABEL_RUN: ["label bug", "Add the label `bug` to #1", "It is routine and was asked for."],
    }
    for run_id, parts in expected.items():
        shown = countersign(upgraded.env, "runs", "show", run_id).output
        assert [part for part in parts if part not in shown] == [], shown


def test_unfinished_work_goes_through_and_the_last_run_is_undone(upgraded, repo, model):
    labelled, pull, vague, unanswered = repo.threads.values()
    merge_check, title_check = repo.check_runs
    assert unanswered.labels == ["question"], "the job that was stored but had not run"

    upgraded.click(merge_check)
    assert pull.merged
    assert merge_check.buttons == []

    model.script = lambda messages, tools: answer("It has a clearer title now.")
    upgraded.click(title_check)
    assert vague.title == "Wrong area"
    assert "It has a clearer title now." in "\n".join(replies(vague))
    resumed = json.dumps(model.chats[0].messages)
    assert "The area of a widget is wrong." in resumed and "update_issue" in resumed

    assert labelled.labels == ["bug"]
    upgraded.ask(labelled, "undo")
    assert labelled.labels == []


def retarget(hub, pull):
    hub.writer.push(pull.repo, {"x": "x"}, branch="stable")
    hub.writer.edit(pull, base="stable")


@pytest.mark.parametrize(
    "change",
    [
        retarget,
        lambda hub, pull: hub.writer.push(pull, {"src/fix.py": "evil = True\n"}),
        lambda hub, pull: hub.ci.check(pull, "tests", "failure"),
        lambda hub, pull: hub.writer.label(pull, "hold"),
    ],
)
def test_a_waiting_merge_is_still_checked(upgraded, hub, repo, change):
    [pull] = repo.pulls
    change(hub, pull)
    upgraded.click(repo.check_runs[0])
    assert not pull.merged
    assert "APPROVAL_VOID" in replies(pull)[-1]
