"""Jobs that keep failing, or never end."""

import threading

import pytest

from core.flows.give_up import retry
from core.store import jobs
from core.tools.builtin.labels import AddLabels
from tasks import dispatcher
from tests.harness import replies


@pytest.fixture(autouse=True)
def few_tries(monkeypatch):
    monkeypatch.setattr(dispatcher, "OUTAGE_TRIES", 2)


def retry_the_failed(app):
    app.hub.faults.clear()
    [failed] = app.database.read(jobs.failed)
    assert retry(app.database, failed.id) and not retry(app.database, failed.id)
    app.settle()


def test_a_failing_job_is_given_up_with_a_reply_and_goes_on_when_retried(app, hub, issue):
    hub.inject("error", "POST", "*/labels", times=None)
    hub.maintainer.comment(issue, '@countersign comment "Seen" and label bug')
    app.settle(failures=True)
    _, gave_up = replies(issue)
    assert "UNAVAILABLE" in gave_up and f"retry {app.story().run.id}" in gave_up
    assert app.story().run.state == "failed"
    retry_the_failed(app)
    assert (issue.labels, len(replies(issue)), app.story().run.state) == (["bug"], 2, "done")


@pytest.mark.parametrize(("sender", "answers"), [("maintainer", 1), ("stranger", 0)])
def test_a_request_that_failed_before_its_role_was_known(app, hub, issue, sender, answers):
    hub.inject("error", "GET", "*/permission", times=2)
    hub.person(sender).comment(issue, "@countersign label bug")
    app.settle(failures=True)
    assert len(replies(issue)) == answers


def test_a_retry_drops_the_reply_that_was_still_to_be_made(app, hub, issue):
    hub.inject("error", "GET", "*/permission", times=2)
    hub.inject("secondary_limit", "POST", "*/comments", seconds=900)
    hub.maintainer.comment(issue, "@countersign label bug")
    hub.wait_for(lambda: app.rows("SELECT id FROM installations WHERE paused_until > 0"), 30)
    app.sql("UPDATE installations SET paused_until = 0")
    retry_the_failed(app)
    assert (issue.labels, replies(issue)) == (["bug"], [])


def test_a_click_that_failed_before_deciding_leaves_the_approval_open(app, hub, repo, pull):
    app.ask(pull, "merge")
    hub.inject("error", "GET", "*/permission", times=2)
    hub.maintainer.click(repo.check_runs[0], "approve")
    app.settle(failures=True)
    assert "give up" in replies(pull)[-1] and app.story().run.state == "waiting"
    retry_the_failed(app)
    assert pull.merged and app.story().run.state == "done"


def test_an_approving_comment_that_fails_marks_the_run_that_it_approved(app, hub, repo, pull):
    app.ask(pull, "merge")
    hub.inject("error", "PUT", "*/merge", times=None)
    hub.maintainer.comment(pull, f"@countersign approve {repo.check_runs[0].external_id}")
    app.settle(failures=True)
    assert "Outcome unknown" in replies(pull)[-1] and app.story().run.state == "failed"
    retry_the_failed(app)
    assert pull.merged


def test_a_job_that_kills_its_process_each_time_is_given_up(app, hub, issue):
    app.restart(working=False)
    hub.maintainer.comment(issue, "@countersign label bug")
    app.sql("UPDATE jobs SET failures = 2 WHERE kind = 'mention'")
    app.restart()
    app.settle(failures=True)
    assert issue.labels == [] and "process died" in replies(issue)[0]


def test_a_job_that_waits_for_ever_is_given_up_and_frees_its_thread(app, hub, issue, monkeypatch):
    stuck, never = threading.Event(), threading.Event()
    monkeypatch.setattr(AddLabels, "execute", lambda *_: (stuck.set(), never.wait(120)))
    hub.maintainer.comment(issue, "@countersign label bug")
    hub.maintainer.comment(issue, "@countersign assign me")
    assert stuck.wait(30)
    held = app.runtime.node.dispatcher._held
    held[next(job for job in list(held) if job.kind == "mention")] -= dispatcher.LONGEST["quick"]
    app.settle(failures=True)
    never.set()
    assert issue.assignees == ["maintainer"] and "STUCK" in replies(issue)[0]
