"""What is copied from a repository does not stay for ever."""

import time

import pytest
from sqlalchemy import inspect

from core.store.jobs import NewJob
from tests.core.workers.scripts import FINISH, LABEL, TRIAGE, rates
from tests.harness import reactions
from tests.webapp.cli.shell import countersign

TITLE = "Project Nightjar leaks"
BODY = "The launch date is in May."


def tables_holding(app, *texts):
    names = app.database.read(lambda tx: inspect(tx.connection).get_table_names())
    contents = {name: str([tuple(row) for row in app.rows(f"SELECT * FROM {name}")]) for name in names}
    return {name for name in names if any(text in contents[name] for text in texts)}


@pytest.fixture
def secret(agent, model, hub):
    """An issue of a private repository, which a command and a model have worked on."""
    issue = hub.writer.open_issue(hub.add_repo("acme/secret", private=True), TITLE, BODY)
    model.script = [[LABEL, FINISH]]
    model.judge = rates("issue-triage")
    agent.ask(issue, "label question")
    agent.ask(issue, TRIAGE)
    assert tables_holding(agent, TITLE, BODY) >= {"jobs", "runs", "workers"}
    return issue


def learn(app, repo):
    app.sql("INSERT INTO histories VALUES (:id, :by, 1, 0, '{}')", id=repo.id, by=repo.installation.id)
    app.sql(
        "INSERT INTO issues VALUES (:id, 1, 1, 0, 0, 'open', '', :title, :body, :packed)",
        id=repo.id,
        title=TITLE,
        body=BODY,
        packed=b"",
    )


def test_a_runs_copy_of_its_thread_is_pruned_with_its_conversation(agent, hub, repo, pull, secret):
    agent.ask(pull, "merge")
    for table in ("jobs", "runs"):
        agent.sql(f"UPDATE {table} SET created_at = :long_ago", long_ago=time.time() - 9 * 24 * 3600)
    agent.services.enqueue(NewJob("tidy:now", "tidy"))
    agent.settle()

    assert tables_holding(agent, TITLE, BODY) == set()
    assert "label question" in countersign(agent.env, "runs", "--repo", "acme/secret").output
    assert tables_holding(agent, pull.title) == {"runs"}, "a run that still waits keeps its copy"
    agent.ask(secret, "undo")
    assert secret.labels == ["question"]


@pytest.mark.parametrize("removal", ["uninstall", "transfer"])
def test_copies_go_with_the_app_and_the_audit_trail_stays(agent, hub, secret, removal):
    learn(agent, secret.repo)
    if removal == "uninstall":
        hub.maintainer.uninstall(secret.repo)
    else:
        hub.maintainer.transfer(secret.repo, "other")
    agent.settle()
    assert tables_holding(agent, TITLE, BODY) == set()
    assert "label question" in countersign(agent.env, "runs", "--repo", "acme/secret").output


def test_what_was_learned_goes_even_if_the_uninstall_was_never_delivered(agent, hub, secret):
    learn(agent, secret.repo)
    hub.delivery_mode = "hold"
    hub.maintainer.uninstall(secret.repo)
    agent.sql("DELETE FROM facts WHERE name = 'surveyed'")
    agent.sql("DELETE FROM jobs WHERE kind = 'survey'")
    agent.services.enqueue(NewJob("clock:the next day", "clock"))
    agent.settle()
    assert agent.rows("SELECT title FROM issues") == []


def test_forget_deletes_one_repositorys_trail_and_repeats_nothing(agent, hub, issue, secret):
    learn(agent, secret.repo)
    comment = agent.ask(secret, 'comment "Seen by Nightjar"')
    delivery = hub.last_delivery("issue_comment")
    agent.ask(issue, "label bug")

    result = countersign(agent.env, "runs", "forget", "--repo", "Acme/Secret")
    assert (result.exit_code, result.output) == (0, "Runs forgotten: 3.\n")
    assert tables_holding(agent, "Nightjar", BODY, "label question") == set()
    [exported] = countersign(agent.env, "runs", "export").output.splitlines()
    assert "label bug" in exported

    writes = len(hub.writes)
    hub.redeliver(delivery, new_guid=True)
    agent.settle()
    assert (len(hub.writes), reactions(comment)) == (writes, ["+1"])


def test_forget_keeps_what_is_unfinished_and_says_so(app, repo, issue, pull):
    app.ask(issue, "label bug")
    app.ask(pull, "merge")
    for name in ("", " ", "acme/nothing"):
        assert "Nothing is kept" in countersign(app.env, "runs", "forget", "--repo", name).output

    result = countersign(app.env, "runs", "forget", "--repo", "acme/widgets")
    assert result.exit_code == 1
    assert "Runs forgotten: 1." in result.output and "unfinished: 1." in result.output
    app.click(repo.check_runs[0])
    assert pull.merged
