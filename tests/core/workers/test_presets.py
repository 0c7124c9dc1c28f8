from types import SimpleNamespace

import pytest

from core.tools import presets as declared
from core.tools.presets import Preset, presets, tool_names
from tests.core.workers.scripts import FINISH, LABEL, TRIAGE, answer, prompt, rates
from tests.fake_model import MISSING, Failure
from tests.harness import replies


@pytest.mark.parametrize(
    ("rated", "chosen"),
    [
        ({"issue-triage": 0.7, "ci-ops": 0.69}, ["issue-triage"]),
        ({"issue-triage": 0.8, "ci-ops": 0.9, "pr-author": 0.75}, ["ci-ops", "issue-triage"]),
        ({"repo-explorer": 0.99, "ci-ops": 0.7}, ["ci-ops"]),
        ({"release-manager": 0.4, "ci-ops": 0.3}, ["release-manager"]),
        ({}, ["repo-explorer"]),
    ],
)
def test_the_ratings_choose_the_tools_and_prompts(agent, model, issue, rated, chosen):
    model.script, model.judge = ["Hello."], rates(**rated)
    agent.ask(issue, "what is this about?")
    [routing], [chat] = model.evaluations, model.chats
    assert "maintainer" not in routing.questions and "notification-inbox" not in routing.questions
    assert routing.state == {"request": "what is this about?", "written_on": "issue"}
    assert chat.tools == [*tool_names(chosen), "finish"]
    assert [name for name, each in presets().items() if each.prompt in prompt(chat)] == sorted(
        chosen, key=list(presets()).index
    )


def test_fixed_presets_with_include_and_exclude(agent, model, repo, issue):
    agent.configure(repo, "preset: [ci-ops, issue-triage]\ninclude: [get_blame]\nexclude: [close_issue]")
    model.script = [[("close_issue", {})], [FINISH]]
    agent.ask(issue, "close it if that makes sense")
    tools = {*model.chats[0].tools}
    assert {"rerun_workflow_run", "add_labels", "get_blame"} <= tools and "close_issue" not in tools
    assert all("ci-ops" not in each.questions for each in model.evaluations)
    assert issue.state == "open"
    assert "Take it out of `exclude:`" in replies(issue)[0]


def test_the_reply_says_how_to_get_a_missing_tool(agent, model, issue):
    model.script, model.judge = [[("finish", {"missing_tool": "create_release"})]], rates("issue-triage")
    agent.ask(issue, TRIAGE)
    assert "`release-manager`" in replies(issue)[0] and "`include: [create_release]`" in replies(issue)[0]


def test_a_parked_run_resumes_after_a_restart_with_the_tools_it_had(agent, model, repo, issue):
    model.script = [
        [("create_label", {"name": "crash"})],
        answer("Green."),
        [("add_labels", {"labels": ["crash"]}), FINISH],
    ]
    model.judge = rates("issue-triage")
    agent.ask(issue, "make a fitting label and use it here")
    model.judge = rates("ci-ops")
    agent.ask(issue, "how is CI?")
    agent.configure(repo, "preset: release-manager")
    agent.restart()
    agent.click(repo.check_runs[0])
    first, other, resumed = model.chats
    assert resumed.tools == first.tools != other.tools
    assert resumed.messages[:2] == first.messages and resumed.messages[-1]["content"].startswith("Done.")
    assert issue.labels == ["crash"]


@pytest.mark.parametrize("fault", [Failure(401), Failure(402), Failure(429), 7, MISSING])
def test_a_failed_routing_gives_read_only_tools_and_is_not_cached(agent, model, issue, fault):
    model.script, model.judge = [answer("It crashes."), [LABEL, FINISH]], lambda state, key: fault
    agent.ask(issue, "what is this about?")
    assert model.chats[0].tools == [*tool_names(["repo-explorer"]), "finish"]
    assert "It crashes." in replies(issue)[0] and "EVALUATION_FAILED" in replies(issue)[0]
    model.judge = rates("issue-triage")
    agent.ask(issue, "what is this about?")
    assert "add_labels" in model.chats[1].tools


@pytest.mark.parametrize("system_one", [True, False])
def test_an_operators_preset_is_routable(launch, model, issue, monkeypatch, request, system_one):
    own = Preset("on-call", "Page whoever is on call.", "Be calm.", ["get_issue", "add_assignees"])
    monkeypatch.setattr(declared, "entry_points", lambda group: [SimpleNamespace(load=lambda: own)])
    presets.cache_clear()
    request.addfinalizer(presets.cache_clear)
    model.script, model.judge = [[FINISH]], rates("on-call")
    launch(env=model.env() | (model.evaluator_env() if system_one else {})).ask(issue, "assign whoever is on duty")
    assert model.chats[0].tools == ["get_issue", "add_assignees", "finish"]
    assert "Be calm." in prompt(model.chats[0])


def test_triage_takes_one_turn_and_one_round_before_its_write(launch, hub, model, issue):
    app = launch(env=model.env())
    app.configure(issue.repo, "preset: issue-triage")
    model.script = [[LABEL, FINISH]]
    app.ask(issue, "triage this crash report")
    assert issue.labels == ["bug"]
    assert [each.questions and [*each.questions] for each in model.requests] == [None, ["risk", "intent"]]
