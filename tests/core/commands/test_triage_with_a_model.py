"""A person's `triage` is answered from the history if it can be, and otherwise by the model."""

import pytest

from core.learning.labels import Labeller
from tests.core.commands.test_keyless_learning import CRASH, teach
from tests.harness import reactions, replies
from tests.webapp.cli.shell import run


@pytest.fixture
def taught(hub, repo):
    teach(hub, repo)


@pytest.fixture(autouse=True)
def routed(model):
    model.judge = lambda state, key: {"issue-triage": 0.9}.get(key)


def test_the_labels_are_predicted_once(taught, agent, model, hub, repo, monkeypatch):
    predict, titles = Labeller.predict, []
    monkeypatch.setattr(Labeller, "predict", lambda self, *issue: titles.append(issue[0]) or predict(self, *issue))
    issue = hub.stranger.open_issue(repo, *CRASH)
    agent.ask(issue, "triage")
    assert (issue.labels, titles, model.requests) == (["bug"], [issue.title], [])


def test_an_issue_named_from_a_pull_request_needs_no_model(taught, agent, model, hub, repo, pull):
    issue = hub.stranger.open_issue(repo, *CRASH)
    agent.ask(pull, f"triage #{issue.number}")
    assert (issue.labels, pull.labels, model.requests) == (["bug"], [], [])


def test_a_pull_request_named_from_an_issue_goes_to_the_model(taught, agent, model, issue, pull):
    model.script = [[("add_labels", {"number": pull.number, "labels": ["bug"]}), ("finish", {})]]
    comment = agent.ask(issue, f"triage #{pull.number}")
    assert (issue.labels, pull.labels, reactions(comment)) == ([], ["bug"], ["eyes"])


def test_a_wrong_number_costs_no_model_call(agent, model, issue):
    agent.ask(issue, "triage #999")
    assert "NOT_FOUND" in replies(issue)[0] and model.requests == []


def test_at_the_terminal_a_named_issue_with_no_history_goes_to_the_model(model, hub, repo, issue, tmp_path):
    model.script = [[("add_labels", {"number": 1, "labels": ["bug"]}), ("finish", {})]]
    env = {"GITHUB_API_URL": hub.url, "GITHUB_TOKEN": hub.personal_token("maintainer")}
    env |= model.env() | model.evaluator_env()
    result = run(tmp_path, "ask", "triage #1", "--repo", repo.full_name, env=env)
    assert (result.exit_code, issue.labels) == (0, ["bug"])
