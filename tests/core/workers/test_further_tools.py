"""A wrong preset is no dead end."""

import pytest

from core.domain.config import Config
from core.models.costs import Cost
from core.workers.evaluation import RequestRating
from core.workers.further_tools import on_request, widened
from core.workers.routing import local
from core.workers.routing.presets import choose
from tests.core.workers.scripts import FINISH, SEPARATELY, TRIAGE, answer, prompt, rates, team
from tests.harness import replies

FIX = "fix the failing test"
EDIT = ("edit_files", {"branch": "fix", "message": "Mend", "edits": [{"path": "src/fix.py", "new": "fixed = 1\n"}]})


def lacks(name):
    return [("finish", {"missing_tool": name})]


@pytest.mark.parametrize("config", ["", "preset: issue-triage"])
def test_a_public_read_is_given_on_request(agent, model, repo, issue, config):
    agent.configure(repo, config)
    model.script = [lacks("`list_branches`, list_releases"), [("list_branches", {})], answer("Only main.")]
    model.judge = rates("issue-triage")
    agent.ask(issue, "which branches have this?")
    first, second, third = model.chats
    assert "list_branches" not in first.tools and " list_branches " in prompt(first)
    assert second.tools == [*first.tools[:-1], "list_branches", "list_releases", "finish"]
    assert '"main"' in third.messages[-1]["content"]
    assert "Only main." in replies(issue)[0] and "did not have" not in replies(issue)[0]


def test_a_call_of_a_read_that_was_not_offered_just_runs(agent, model, repo, issue):
    agent.configure(repo, "exclude: [list_releases]")
    model.script = [[("list_branches", {}), ("list_releases", {}), ("list_dependabot_alerts", {})], [FINISH]]
    model.judge = rates("issue-triage", **{"security-audit": 0.5})
    agent.ask(issue, TRIAGE)
    public, excluded, secret = (message["content"] for message in model.chats[1].messages[-3:])
    assert '"main"' in public and excluded.startswith("UNKNOWN_TOOL") and secret.startswith("UNKNOWN_TOOL")


def test_a_specialist_may_call_any_public_read(agent, model, pull):
    def specialist(name, messages):
        tool = "list_branches" if name == "api" else "list_dependabot_alerts"
        return [(tool, {})] if len(messages) == 2 else messages[-1]["content"]

    model.script, model.judge = team("api", "ui", specialist=specialist), rates("code-review")
    agent.ask(pull, SEPARATELY)
    reports = model.chats[-1].messages[-1]["content"]
    assert "main" in reports and reports.count("UNKNOWN_TOOL") == 1


@pytest.mark.parametrize("asks_first", [True, False])
def test_a_plausible_preset_is_added_and_kept_over_a_restart(agent, model, repo, pull, asks_first):
    model.script = [lacks("edit_files"), [EDIT], [FINISH]] if asks_first else [[EDIT], [FINISH]]
    model.judge = rates("ci-ops", **{"pr-author": 0.3})
    agent.ask(pull, FIX)
    agent.restart()
    agent.click(repo.check_runs[0])
    assert repo.read("src/fix.py", "fix") == "fixed = 1\n"
    assert "edit_files" not in model.chats[0].tools and "edit_files" in model.chats[-1].tools


@pytest.mark.parametrize(
    ("config", "rating"),
    [("", 0.1), ("evaluation: {max_presets: 1}", 0.6), ("exclude: [edit_files]", 0.6), ("preset: ci-ops", 0.6)],
)
def test_no_write_is_added_past_the_routing_or_the_config(agent, model, repo, pull, config, rating):
    agent.configure(repo, config)
    model.script, model.judge = [[EDIT], lacks("edit_files")], rates("ci-ops", **{"pr-author": rating})
    agent.ask(pull, FIX)
    assert not repo.check_runs and "did not have the tool `edit_files`" in replies(pull)[0]


def test_an_automation_gets_reads_and_no_writes(agent, model, hub, repo):
    agent.configure(repo, "automations:\n  - {event: issues.opened, request: sort this one out, allow: [add_labels]}")
    model.script = [[("list_branches", {}), EDIT], [FINISH]]
    model.judge = rates("issue-triage", **{"pr-author": 0.6})
    hub.stranger.open_issue(repo, "It crashes")
    agent.settle()
    read, write = (message["content"] for message in model.chats[1].messages[-2:])
    assert '"main"' in read and write.startswith("UNKNOWN_TOOL")


def test_each_added_preset_counts_towards_the_most():
    config = Config()
    route = choose("label this", "issue", config, None).model_copy(update={"plausible": ["pr-author", "ci-ops"]})
    wider = widened(route, config, ["edit_files", "trigger_workflow"])
    assert wider.presets == ["issue-triage", "pr-author"]
    assert "trigger_workflow" in on_request(route, config)
    assert "trigger_workflow" not in [*wider.tools, *on_request(wider, config)]


def test_with_a_chat_evaluator_fixing_a_failure_is_left_to_it(launch, model, repo, pull):
    model.script, model.judge = [[EDIT, FINISH]], rates("ci-ops", "pr-author")
    launch(env=model.env()).ask(pull, FIX)
    assert "pr-author" in model.evaluations[0].questions and len(repo.check_runs) == 1


@pytest.mark.parametrize(
    "text",
    [FIX, "Could you repair the broken build?", "get CI green", "make the tests pass", "arregla el test que falla"],
)
def test_the_local_router_alone_lets_a_repair_edit(text):
    assert not local.rate(text, "pull").sure
    for most in (1, 2):
        assert "edit_files" in choose(text, "pull", Config(evaluation={"max_presets": most}), None).tools


@pytest.mark.parametrize("text", ["why does the test fail?", "don't fix the failing test, just rerun CI"])
def test_speaking_of_a_failure_is_no_repair(text):
    assert "edit_files" not in choose(text, "pull", Config(), None).tools


def test_the_local_router_is_never_sure_of_a_mixed_request():
    assert not local.rate("label it flaky-test and restart the build", "pull").sure


@pytest.mark.parametrize("text", ["close the file handle", "add a label to the email field", "assign it to a variable"])
def test_the_evaluator_routes_what_sounds_like_housekeeping_and_speaks_of_code(text):
    route = choose(text, "pull", Config(), lambda _: RequestRating({"pr-author": 0.9}, 0, Cost()))
    assert "edit_files" in route.tools


def test_the_local_router_reads_a_follow_up_with_what_came_before():
    earlier = ["open a PR to fix the footer"]
    assert "edit_files" in choose("yes, do that", "issue", Config(), None, earlier=earlier).tools
    assert choose("assign it to me", "issue", Config(), None, earlier=earlier).presets == ["issue-triage"]
