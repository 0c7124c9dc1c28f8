"""Many events at once."""

from tests.core.flows.automations.test_events import automate
from tests.core.workers.scripts import FINISH, LABEL


def test_rules_that_use_no_model_are_never_skipped(app, hub, repo):
    labels = ["bug", "documentation", "enhancement", "question"]
    automate(app, repo, *(f"event: pull_request.opened, request: label {name}, if: {{paths: src}}" for name in labels))
    pulls = [hub.stranger.open_pull(repo, "Fix", files={"src/a.py": str(number)}) for number in range(17)]
    app.settle()
    assert [sorted(pull.labels) for pull in pulls] == [labels] * 17


def test_only_runs_of_a_model_spend_the_budget(agent, model, hub, repo):
    rules = ["request: label question", "request: work out what kind this is, preset: issue-triage"]
    budget = "budgets: {automation_runs_per_hour: 2}"
    automate(agent, repo, *(f"event: issues.opened, {rule}" for rule in rules), more=budget)
    model.script = lambda messages, tools: [LABEL, FINISH]
    flood = [hub.stranger.open_issue(repo, f"Spam {number}") for number in range(5)]
    own = hub.maintainer.open_issue(repo, "A real one")
    agent.settle()
    assert [sorted(issue.labels) for issue in flood] == [["bug", "question"]] * 2 + [["question"]] * 3
    assert sorted(own.labels) == ["bug", "question"]
    assert agent.rows("SELECT count(*) FROM trace WHERE text LIKE '%BUDGET_EXCEEDED%'")[0][0] in (1, 2)  # by the hour


def test_automations_wait_while_the_quota_is_low_and_people_do_not(app, hub, repo, issue):
    automate(app, repo, "event: issues.opened, request: label bug")
    hub.rate_limit = 400
    app.ask(issue, "label question")
    new = hub.stranger.open_issue(repo, "Another")
    hub.wait_for(lambda: app.rows("SELECT id FROM jobs WHERE kind = 'automation' AND state = 'pending' AND lease > 0"))
    assert (issue.labels, new.labels) == (["question"], [])
    hub.rate_limit = 5000
    app.sql("UPDATE jobs SET due_at = 0 WHERE kind = 'automation'")
    app.settle()
    assert new.labels == ["bug"]
