"""An automation's CI report is one comment on each pull request."""

import pytest

from tests.core.flows.automations.test_events import automate
from tests.harness import replies


@pytest.fixture(autouse=True)
def reporting(app, repo):
    automate(app, repo, "event: workflow_run.failed, request: why is CI failing")


def push(app, pull, conclusion, log=""):
    app.hub.person(pull.author).push(pull, {"a": pull.head_sha})
    ended = app.hub.ci.run(pull, {"test": (conclusion, log)})
    app.settle()
    return ended


@pytest.mark.parametrize("fork", [False, True])
def test_it_follows_red_pushes_and_says_when_ci_is_green(app, hub, repo, fork):
    pull = hub.stranger.open_pull(repo, "Fix", fork=fork)
    for word in ("first", "second", "third"):
        push(app, pull, "failure", f"Error: {word}")
    [report] = replies(pull)
    assert "third" in report and "second" not in report
    push(app, pull, "success")
    [report] = replies(pull)
    assert report.startswith(f"Nothing has failed on `{pull.head_sha[:7]}`")
    push(app, pull, "failure", "Error: fourth")
    [report] = replies(pull)
    assert "fourth" in report


def test_one_green_workflow_does_not_hide_a_red_one(app, hub, pull):
    push(app, pull, "failure", "Error: broken")
    writes = len(hub.writes)
    hub.ci.run(pull, {"lint": ("success", "")}, workflow="Lint")
    app.settle()
    assert "broken" in replies(pull)[0] and len(hub.writes) == writes


def test_a_re_run_that_passes_updates_it(app, hub, repo, pull):
    ended = push(app, pull, "failure", "Error: flaky")
    ended.conclusion = ended.jobs[0].conclusion = "success"
    with hub.changing():
        hub.bot.emit(repo, "workflow_run", "completed", workflow_run=ended)
    app.settle()
    assert replies(pull)[0].startswith("Nothing has failed")


def test_success_costs_nothing_where_no_red_report_stands(app, hub, repo, pull):
    other = hub.writer.open_pull(repo, "Another")
    push(app, pull, "failure", "Error: broken")
    push(app, pull, "success")
    calls = len(hub.calls)
    jobs = app.rows("SELECT id FROM jobs WHERE kind = 'activity'")
    for each in (pull, other):
        push(app, each, "success")
    assert len(hub.calls) == calls and app.rows("SELECT id FROM jobs WHERE kind = 'activity'") == jobs
    assert replies(other) == []


@pytest.mark.parametrize("kind", ["error", "error_after"])
def test_lost_answers_repeat_nothing(app, hub, pull, kind):
    faults = [hub.inject(kind, "POST", "*/comments"), hub.inject(kind, "PATCH", "*/comments/*")]
    push(app, pull, "failure", "Error: first")
    app.restart()
    push(app, pull, "failure", "Error: second")
    [report] = replies(pull)
    assert "second" in report and [fault.hits for fault in faults] == [1, 1]


def test_a_deleted_report_comes_back_only_for_a_new_failure(app, hub, pull):
    push(app, pull, "failure", "Error: first")
    hub.maintainer.delete_comment(pull.comments[0])
    push(app, pull, "success")
    assert replies(pull) == []
    push(app, pull, "failure", "Error: second")
    push(app, pull, "failure", "Error: third")
    [report] = replies(pull)
    assert "third" in report


def test_a_persons_question_gets_its_own_answer(app, pull):
    push(app, pull, "failure", "Error: broken")
    app.ask(pull, "why is CI failing?")
    assert len(replies(pull)) == 2
