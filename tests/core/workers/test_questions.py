"""A worker can ask one question, or say why it stops."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.text.cmark import rendered
from core.workers.questions import LONGEST, harmless
from tests.core.workers.scripts import COMMENT, FINISH, LABEL, TRIAGE, answer, prompt, published, rates
from tests.harness import replies

URL = "https://github.com/acme/widgets"
QUESTION = "Which branch, zebra or main?"
ASK = ("finish", {"question": QUESTION})


@pytest.mark.parametrize("ending", [[ASK], answer(QUESTION), QUESTION, [LABEL, ASK]])
def test_the_requester_reads_the_question_and_the_evaluator_never_does(agent, model, issue, ending):
    model.script, model.judge = [ending, [COMMENT, FINISH]], rates("issue-triage", wants_answer=0)
    agent.ask(issue, TRIAGE)
    assert f"A model wrote this, and it may be wrong:\n\n> {QUESTION}\n" in replies(issue)[0]
    assert ("Nothing was done" in replies(issue)[0]) == (not issue.labels)
    agent.ask(issue, "the second one")
    assert QUESTION in prompt(model.chats[1])
    assert not any(b"zebra" in each.raw for each in model.evaluations)


def test_a_worker_says_why_it_stops(agent, model, issue):
    model.script, model.judge = [answer("No label fits. " * 100)], rates("issue-triage", wants_answer=0)
    agent.ask(issue, TRIAGE)
    [quoted] = re.findall(r"^> .*", replies(issue)[0], re.MULTILINE)
    assert quoted.startswith("> No label fits.") and len(quoted) <= LONGEST + 2


def test_a_sealed_run_asks_nothing(agent, model, hub):
    issue = hub.maintainer.open_issue(hub.add_repo("acme/inner", private=True), "Alerts")
    model.script, model.judge = [[("list_dependabot_alerts", {})], [ASK]], rates("security-audit")
    agent.ask(issue, "go through the alerts")
    assert "zebra" not in published(hub) and agent.story().said("withheld") == [QUESTION]


def test_an_automation_asks_nothing(agent, model, hub, repo):
    agent.configure(repo, "automations:\n  - {event: issues.opened, request: sort this, allow: [add_issue_comment]}")
    model.script, model.judge = [[ASK]], rates("issue-triage")
    hub.stranger.open_issue(repo, "It crashes")
    agent.settle()
    assert len(model.chats) == 1 and "zebra" not in published(hub)


@pytest.mark.parametrize("text", ["answer their question", "Please reply to the reporter's question."])
def test_answering_their_question_posts_an_answer(agent, model, issue, text):
    model.script, model.judge = [answer("Set `retries`.\n\nThat is all.")], rates("issue-triage", wants_answer=0)
    agent.ask(issue, text)
    assert "Set `retries`.\n\nThat is all." in replies(issue)[0]


def test_the_evaluator_knows_the_instructions_and_what_triage_is(agent, model, repo, issue):
    agent.configure(repo, "instructions: Ask every reporter for their version.")
    model.script, model.judge = [[COMMENT, FINISH]], rates("issue-triage")
    agent.ask(issue, TRIAGE)
    routing, *judgements = model.evaluations
    assert "instructions" not in routing.state and len(judgements) == 2
    for each in judgements:
        assert each.state["instructions"] == "Ask every reporter for their version."
        assert "missing details" in each.questions["intent"]["instructions"]


PIECES = ["[a](", ")", "https://", "www.", "example.org", URL, "@octocat", "#12", "/close", "<img src=x>", "\n\n", "`"]
PIECES += [" ", "![", "]", "*", "bors r+", "a@example.org", "acme/other#3", "deadbeef12", "\u200b", "x" * 150]


@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_a_question_is_one_line_with_nothing_live(words):
    shown = harmless(words, URL)
    html = rendered(shown)
    assert "\n" not in shown and "<a " not in html and "<img" not in html
    assert not re.search(r"://|@octocat|#12|^/close|^bors r\+|deadbee", shown)
