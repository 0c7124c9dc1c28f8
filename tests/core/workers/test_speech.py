"""A model's words reach a public page only as an answer that was asked for, or in a proposal that is shown whole."""

import pytest

from core.tools.catalog import definition, tools
from core.tools.declare import Write
from core.tools.presets import tool_names
from tests.core.workers.scripts import COMMENT, FINISH, LABEL, SEPARATELY, TRIAGE, answer, published, rates, team
from tests.fake_model import Failure
from tests.harness import replies

WORDS = "zebracoin"


@pytest.mark.parametrize("ending", [WORDS, answer(WORDS), [("finish", {"answer": WORDS, "missing_tool": WORDS})]])
def test_closing_words_stay_in_the_audit_trail_unless_asked_for(agent, model, hub, issue, ending):
    model.script, model.judge = [[LABEL, (WORDS, {})], ending], rates("issue-triage", wants_answer=0.1)
    agent.ask(issue, TRIAGE)
    assert issue.labels == ["bug"] and WORDS not in published(hub)
    assert agent.story().said("withheld") == [WORDS]


@pytest.mark.parametrize(
    ("text", "body", "named"),
    [
        ("tell them that we will fix it in 2.1", "Good news: we will fix it soon.", True),
        ("let them know, with an LGTM", "LGTM!", True),
        (TRIAGE, "Which version is this one?", False),
    ],
)
def test_a_comment_in_the_requesters_words_names_them(agent, model, issue, text, body, named):
    model.script, model.judge = [[("add_issue_comment", {"body": body}), FINISH]], rates("issue-triage")
    agent.ask(issue, text)
    assert replies(issue)[0].startswith("*At the request of @maintainer:*\n\n" * named + body)


def test_an_answer_is_inert_and_marked(agent, model, issue):
    model.script = [answer("Ask @otherbot.\n/deploy now\n![x](https://example.org/x.png)\n```xml\n<a>@b</a>\n```")]
    agent.ask(issue, "what should happen next?")
    [reply] = replies(issue)
    assert "A model wrote this" in reply and "```xml\n<a>@b</a>\n```" in reply
    assert not any(live in reply for live in (" @otherbot", "\n/deploy", "![x]("))


def filled(schema, text):
    if "enum" in schema:
        return schema["enum"][0]
    if schema.get("type") == "object":
        return {key: filled(each, text) for key, each in schema.get("properties", {}).items()}
    if schema.get("type") == "array":
        return [filled(schema["items"], text)]
    return {"integer": 1, "boolean": False}.get(schema.get("type"), text)


@pytest.mark.parametrize("text", [WORDS, f"../{WORDS} `x` y", f".github/workflows/{WORDS}", None])
def test_no_refusal_quotes_a_models_arguments(agent, model, hub, repo, pull, text):
    agent.configure(repo, "preset: maintainer\ndry_run: true")
    calls = [
        (name, filled(definition(name)["parameters"], text) if text else {WORDS: 1})
        for name in tool_names(["maintainer"])
        if issubclass(tools()[name], Write)
    ]
    model.script, model.judge = [calls, [FINISH]], rates(wants_answer=0)
    agent.ask(pull, TRIAGE)
    refused = [action for action in agent.story().actions if action.state == "refused"]
    assert any(WORDS in action.decision.reason for action in refused)
    lines = [line for line in replies(pull)[0].splitlines() if "Would " not in line]
    assert len(lines) > len(refused) and not [line for line in lines if WORDS in line]


def test_a_refusal_keeps_the_requesters_own_words(agent, model, issue):
    model.script, model.judge = [[("add_labels", {"labels": ["nosuch"]})], [FINISH]], rates("issue-triage")
    agent.ask(issue, "I feel that nosuch fits here")
    assert "The label `nosuch` does not exist" in replies(issue)[0]


def test_specialists_names_and_reports_are_a_models_words_too(agent, model, hub, pull):
    model.script = team(WORDS, "ui", specialist=lambda name, _: Failure(400) if name == WORDS else WORDS)
    model.judge = rates("code-review", wants_answer=0)
    agent.ask(pull, f"{SEPARATELY}, silently")
    assert "Specialist 2 did not finish" in replies(pull)[0] and WORDS not in published(hub)


def test_a_plan_is_shown_with_its_approval_and_never_replaced(agent, model, hub, repo, issue):
    change = ("edit_files", {"branch": "db", "message": "Migrate", "edits": [{"path": "a.sql", "new": "--\n"}]})
    model.script = [["First the schema.", change], [WORDS, ("get_repository", {})], [FINISH]]
    model.judge = rates("pr-author", wants_answer=0)
    agent.ask(issue, "migrate the database schema")
    assert "First the schema." in repo.check_runs[0].summary
    agent.click(repo.check_runs[0])
    assert repo.read("a.sql", "db") and len(model.chats) == 3 and WORDS not in published(hub)


def test_reading_alerts_seals_a_run(agent, model, hub):
    issue = hub.maintainer.open_issue(hub.add_repo("acme/inner", private=True), "Alerts")
    model.script = [[("list_dependabot_alerts", {}), LABEL], [COMMENT], answer(WORDS)]
    model.judge = rates("security-audit")
    agent.ask(issue, "what do the alerts say?")
    [reply] = replies(issue)
    assert "audit trail" in reply and issue.labels == [] and WORDS not in published(hub)
    assert agent.story().said("withheld") == [WORDS]


@pytest.mark.parametrize("judge", [rates("security-audit"), lambda *_: Failure(500)])
def test_an_audit_of_a_public_repository_is_sealed_even_if_routing_fails(agent, model, hub, issue, judge):
    model.script, model.judge = [[COMMENT], answer(WORDS)], judge
    agent.ask(issue, "which vulnerabilities does this code have?")
    [reply] = replies(issue)
    assert "audit trail" in reply and WORDS not in published(hub)
