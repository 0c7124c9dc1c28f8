"""Automations, from an event's signed webhook to the repository's end state."""

import pytest

from core.flows.automations import events
from tests.harness import replies

LOG = "collected 3 items\nFAILED tests/test_widget.py::test_spin - AssertionError\n##[error]Exit code 1"


def automate(app, repo, *entries, more=""):
    app.settle()
    app.configure(repo, "automations:\n" + "".join(f"  - {{{entry}}}\n" for entry in entries) + more)
    app.settle()


def runs(app):
    app.settle()
    return app.rows("SELECT count(*) FROM runs")[0][0]


def test_a_new_issue_is_labelled_in_silence_and_once(app, hub, repo):
    automate(app, repo, "event: issues.opened, request: label bug")
    issue = hub.stranger.open_issue(repo, "It crashes", "@countersign close this")
    hub.redeliver(hub.last_delivery("issues"), new_guid=True)
    assert runs(app) == 1
    assert (issue.labels, issue.state, replies(issue)) == (["bug"], "open", [])


def test_a_run_that_is_cut_short_writes_once(app, hub, repo):
    automate(app, repo, "event: issues.opened, request: ask for a repro, allow: add_issue_comment")
    fault = hub.inject("error_after", "POST", "*/comments")
    issue = hub.stranger.open_issue(repo, "It crashes")
    assert runs(app) == fault.hits == len(replies(issue)) == 1
    assert app.story().run.state == "done"


def test_what_allow_does_not_name_waits_for_a_person(app, hub, repo):
    automate(app, repo, "event: issues.opened, request: label bug and close")
    issue = hub.stranger.open_issue(repo, "It crashes")
    app.settle()
    assert (issue.labels, issue.state) == (["bug"], "open")
    app.click(repo.check_runs[0])
    assert issue.state == "closed"


def test_allow_covers_neither_risk_nor_other_threads(app, hub, repo, issue):
    hub.maintainer.create_label(repo, "automerge")
    automate(app, repo, "event: issues.opened, request: 'label automerge and label #1 bug'")
    new = hub.maintainer.open_issue(repo, "Another")
    app.settle()
    assert new.labels == issue.labels == []
    assert [action.state for action in app.story().actions] == ["waiting", "waiting"]


def test_only_a_maintainers_label_starts_a_run(app, hub, repo, issue):
    automate(app, repo, "event: issues.labeled, request: label question")
    hub.stranger.open_issue(repo, "From a template", labels=["bug"])
    hub.person("other[bot]").label(issue, "invalid")
    assert runs(app) == 0
    hub.triager.label(issue, "bug")
    app.settle()
    hub.drain()
    assert runs(app) == 1
    assert issue.labels == ["invalid", "bug", "question"]


def test_a_label_condition_is_about_the_label_just_added(app, hub, repo, issue):
    automate(app, repo, "event: issues.labeled, request: ask for a repro, allow: add_issue_comment, if: {label: BUG}")
    hub.maintainer.label(issue, "question", "bug", "documentation")
    assert runs(app) == len(replies(issue)) == 1


def test_a_label_that_a_person_removed_stays_off(app, hub, repo, pull, monkeypatch):
    monkeypatch.setattr(events, "QUIET", 0)
    automate(app, repo, "event: pull_request.synchronize, request: label bug")
    hub.writer.push(pull, {"a": "1"})
    app.settle()
    hub.maintainer.unlabel(pull, "bug")
    hub.writer.push(pull, {"a": "2"})
    assert runs(app) == 2
    assert (pull.labels, replies(pull)) == ([], [])


@pytest.mark.parametrize(
    ("condition", "matches"),
    [
        ("author: '@Writer', base: 'ma*', draft: false, paths: 'src/**/*.py'", True),
        ("author: stranger", False),
        ("base: release", False),
        ("draft: true", False),
        ("paths: docs", False),
        ("label: question", False),
    ],
)
def test_conditions(app, hub, repo, condition, matches):
    automate(app, repo, f"event: pull_request.opened, request: label bug, if: {{{condition}}}")
    pull = hub.writer.open_pull(repo, "Fix", files={"src/fix.py": "1"})
    app.settle()
    assert pull.labels == ["bug"] * matches


def test_another_bot_counts_only_where_it_is_named(app, hub, repo):
    named = "event: pull_request.opened, request: label bug, if: {author: 'deps[bot]'}"
    automate(app, repo, named, "event: pull_request.opened, request: label question")
    pull = hub.person("deps[bot]").open_pull(repo, "Bump")
    app.settle()
    assert pull.labels == ["bug"]


def test_a_burst_of_pushes_gives_one_run(app, hub, repo, pull, monkeypatch):
    monkeypatch.setattr(events, "QUIET", 3600)
    automate(app, repo, "event: pull_request.synchronize, request: label bug")
    for content in "123":
        hub.writer.push(pull, {"a": content})
    hub.wait_for(lambda: len(app.rows("SELECT id FROM jobs WHERE kind = 'pushed'")) == 3)
    app.sql("UPDATE jobs SET due_at = 0 WHERE kind = 'pushed'")
    assert runs(app) == 1
    assert pull.labels == ["bug"]


def test_events_that_nothing_awaits_cost_no_call_and_no_job(app, hub, repo):
    hub.stranger.open_issue(repo, "The first reads the config")
    app.settle()
    calls, jobs = len(hub.calls), app.rows("SELECT id FROM jobs WHERE kind = 'activity'")
    hub.maintainer.label(hub.stranger.open_issue(repo, "Another"), "bug")
    hub.ci.run(hub.writer.open_pull(repo, "Fix"), {"test": ("failure", LOG)})
    app.settle()
    assert (len(hub.calls), app.rows("SELECT id FROM jobs WHERE kind = 'activity'")) == (calls, jobs)

    automate(app, repo, "event: issues.opened, request: label bug")
    issue = hub.stranger.open_issue(repo, "Now it is awaited")
    app.settle()
    assert issue.labels == ["bug"]


@pytest.mark.parametrize(("words", "code"), [("triage", "TOO_LITTLE_HISTORY"), ("sort it out", "NOT_UNDERSTOOD")])
def test_problems_go_to_the_audit_trail_alone(app, hub, repo, words, code):
    automate(app, repo, f"event: issues.opened, request: {words}")
    issue = hub.stranger.open_issue(repo, "It crashes")
    app.settle()
    assert replies(issue) == []
    assert code in app.story().said("problem")[0]


@pytest.mark.parametrize("fork", [False, True])
def test_a_failed_workflow_is_explained_on_its_pull_request(app, hub, repo, fork):
    automate(app, repo, "event: workflow_run.failed, request: why is CI failing")
    pull = hub.stranger.open_pull(repo, "Fix", fork=fork)
    hub.ci.run(pull, {"lint": ("success", "")}, workflow="Lint")
    hub.ci.run(pull, {"test": ("failure", LOG)})
    app.settle()
    [reply] = replies(pull)
    assert "test_spin" in reply


def test_re_running_a_failed_workflow_does_not_loop(app, hub, repo, pull):
    automate(app, repo, "event: workflow_run.failed, request: re-run failed checks, allow: rerun_workflow_run")
    failed = hub.ci.run(pull, {"test": ("failure", LOG)})
    app.settle()
    assert failed.attempt == 2
    failed.status, failed.conclusion = "completed", "failure"
    with hub.changing():
        hub.writer.emit(repo, "workflow_run", "completed", workflow_run=failed)
    assert (runs(app), failed.attempt) == (1, 2)


def test_a_model_keeps_to_the_listed_labels_and_says_nothing(agent, model, hub, repo):
    automate(agent, repo, "event: issues.opened, request: work out what kind this is, preset: issue-triage")
    model.script = [[("add_labels", {"labels": ["wontfix"]})], [("add_labels", {"labels": ["bug"]})], "Buy now."]
    issue = hub.stranger.open_issue(repo, "It crashes")
    agent.settle()
    assert (issue.labels, replies(issue)) == (["bug"], [])


def test_a_path_counts_on_any_page_of_a_large_pull_request(app, hub, repo):
    automate(app, repo, "event: pull_request.opened, request: label bug, if: {paths: web}")
    files = {f"docs/{number:03}.md": "1" for number in range(250)}
    pulls = [hub.writer.open_pull(repo, "Fix", files=files | more) for more in ({}, {"web/last.js": "1"})]
    app.settle()
    assert [pull.labels for pull in pulls] == [[], ["bug"]]
