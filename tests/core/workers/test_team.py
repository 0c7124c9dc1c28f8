import json
import threading
from collections import Counter
from types import SimpleNamespace

import pytest

from core.domain.config import Profile
from core.errors import Problem
from core.tools.presets import tool_names
from core.workers import briefs, hooks
from tests.core.workers.scripts import (
    COMMENT,
    FINISH,
    SEPARATELY,
    answer,
    brief,
    prompt,
    rates,
    spawn,
    speakers,
    team,
    whose,
)
from tests.fake_model import Failure
from tests.harness import replies


@pytest.fixture(autouse=True)
def review(model):
    model.judge = rates("code-review")


def findings(model):
    return json.loads(model.chats[-1].messages[-1]["content"])


def states(model):
    return {worker["name"]: worker["state"] for worker in findings(model)["workers"]}


def test_a_waiting_lead_holds_no_slot(launch, model, pull):
    app = launch(env=model.env() | model.evaluator_env(), threads={"urgent": 1, "quick": 1, "slow": 1})
    model.script = team("api", "ui")
    app.ask(pull, SEPARATELY)
    assert "api is fine" in replies(pull)[0] and "ui is fine" in replies(pull)[0]
    assert len(app.rows("SELECT id FROM jobs WHERE kind = 'specialist'")) == 2


@pytest.mark.parametrize(
    ("text", "count", "said"),
    [
        ("find where widgets are made", 1, "NOT_ROUTED"),
        ("review this", 2, "exactly one brief"),
        (SEPARATELY, 1, "from 2 to 4 briefs"),
        (SEPARATELY, 5, "from 2 to 4 briefs"),
    ],
)
def test_the_routing_note_bounds_the_workers(agent, model, pull, text, count, said):
    model.script = team(*"abcde"[:count])
    agent.ask(pull, text)
    assert speakers(model) == ["lead", "lead"] and said in model.chats[1].messages[-1]["content"]


def test_the_config_extends_the_router(agent, model, repo, issue):
    agent.configure(repo, "intents: {incident: [incident, outage, sev1]}")
    model.script = [[("route_subagents", {})], [FINISH]]
    agent.ask(issue, "handle this outage")
    assert (findings(model)["class"], findings(model)["action"]) == ("incident", "spawn_one_specialist")


SIX = ["get_repository", "get_commit", "get_blame", "search_code", "list_commits", "list_branches"]


@pytest.mark.parametrize(
    ("given", "mend"),
    [
        ([brief("a", tool_names=None)], "List its read tools"),
        ([brief("a", tool_names=[])], "List its read tools"),
        ([brief("a", tool_names=["list_releases"])], "Choose from"),
        ([brief("a", tool_names=["merge_pull_request"])], "specialists only read"),
        ([brief("a", profile="own")], "Choose from"),
        ([brief("a", tool_names=SIX)], "Keep the 5"),
        ([brief("a", profile="nosuch")], "explore, review, verify, own"),
        ([brief("a", authority="write")], "read_only"),
        ([{"name": "a"}], "workers[0].objective: Field required"),
        ([brief("a"), brief("a")], "Rename one"),
        ([brief("a", depends_on=["z"])], "Name one of: a"),
        ([brief("a", depends_on=["b"]), brief("b", depends_on=["a"])], "Remove one dependency"),
        ([brief("a"), *(brief(b, depends_on=[a]) for a, b in zip("abcd", "bcde", strict=True))], "more than 4"),
    ],
)
def test_each_fault_in_a_brief_says_how_to_mend_it(given, mend):
    with pytest.raises(Problem) as raised:
        briefs.check(given, 1, 8, tool_names(["code-review"]), {"own": Profile(tool_names=["list_releases"])}, [])
    assert mend in raised.value.cause


def test_one_bad_brief_starts_nobody_and_can_be_mended(agent, model, pull):
    model.script = [spawn("api", brief("ui", profile="nosuch")), spawn("api", "ui"), "Fine.", "Fine.", answer("Good.")]
    agent.ask(pull, SEPARATELY)
    assert speakers(model)[:2] == ["lead", "lead"] and states(model) == {"api": "done", "ui": "done"}


def test_profiles_and_objectives_equip_specialists(launch, model, repo, pull):
    app = launch(env=model.env() | model.evaluator_env(), policy="ceilings: {models: [small]}")
    app.configure(repo, "profiles: {own: {tool_names: [get_commit], system_prompt: Be exact., model: small}}")
    model.script = team(brief("api", profile="own"), brief("ui", objective="Use blame to see who wrote it"))
    app.ask(pull, SEPARATELY)
    chats = {whose(chat.messages): chat for chat in model.chats}
    assert (chats["api"].tools, chats["api"].body["model"]) == (["get_commit"], "small")
    assert "Be exact." in prompt(chats["api"])
    assert "get_blame" in chats["ui"].tools and len(chats["ui"].tools) == 5


def test_specialists_cannot_write_or_delegate(agent, model, pull):
    attempts = [COMMENT, *spawn("x"), *spawn("y", tool="delegate_subagents")]
    model.script = team("api", specialist=lambda _, messages: attempts if len(messages) == 2 else "Fine.")
    agent.ask(pull, "review this")
    assert speakers(model) == ["lead", "api", "api", "lead"] and agent.story().actions == []


def test_delegation_is_opt_in_and_ends_at_its_depth(agent, model, repo, pull):
    agent.configure(repo, "workers: {delegate: true, max_depth: 2}")
    model.script = lambda m, _: (
        spawn(whose(m)[0] * len(model.chats), tool="delegate_subagents") if len(m) == 2 else "Ok."
    )
    agent.ask(pull, "find where widgets are made")
    assert speakers(model) == ["lead", "l", "ll", "ll", "l", "lead"]


def test_a_specialist_starts_as_soon_as_its_own_dependencies_end(agent, model, pull):
    started = threading.Event()

    def specialist(name, messages):
        if name == "then":
            started.set()
        return f"{name} is fine" if name != "slow" or started.wait(20) else Failure(400)

    model.script = team("slow", "first", brief("then", depends_on=["first"]), specialist=specialist)
    agent.ask(pull, SEPARATELY)
    assert findings(model)["status"] == "completed" and speakers(model).count("slow") == 1
    assert "first is fine" in prompt(model.chats[speakers(model).index("then")])


@pytest.mark.parametrize(
    ("policy", "after", "other"),
    [("skip_dependents", "skipped", "done"), ("continue", "done", "done"), ("abort", "skipped", "skipped")],
)
def test_a_failure_after_its_retries(agent, model, repo, pull, policy, after, other):
    agent.configure(repo, f"workers: {{on_failure: {policy}, max_concurrency: 1}}")
    model.script = team(
        "api", brief("docs", depends_on=["api"]), "ui", specialist=lambda n, _: Failure(400) if n == "api" else "Fine."
    )
    agent.ask(pull, SEPARATELY)
    assert speakers(model)[:3] == ["lead", "api", "api"]
    assert states(model) == {"api": "failed", "docs": after, "ui": other}
    assert "Specialist `api` did not finish" in replies(pull)[0]


@pytest.mark.parametrize(
    ("form", "good"),
    [({"required_sections": ["Risks"]}, "## Risks\nNone."), ({"required_json_fields": ["n"]}, '{"n": 0}')],
)
def test_a_report_in_the_wrong_form_is_asked_for_again(agent, model, pull, form, good):
    model.script = team(brief("api", **form), specialist=lambda _, messages: "Fine." if len(messages) == 2 else good)
    agent.ask(pull, "review this")
    assert findings(model)["workers"] == [{"name": "api", "state": "done", "output": good}]


def test_a_crash_repeats_only_unfinished_specialists(agent, model, hub, pull):
    ended = threading.Event()

    def specialist(name, _):
        if name == "ui" and speakers(model).count("ui") == 1:
            ended.wait(40)
        return f"{name} is fine"

    model.script = team("api", "ui", specialist=specialist)
    hub.maintainer.comment(pull, f"@countersign {SEPARATELY}")
    hub.wait_for(lambda: "ui" in speakers(model) and agent.rows("SELECT 1 FROM workers WHERE state = 'done'"), 30)
    agent.restart()
    agent.settle()
    ended.set()
    assert Counter(speakers(model)) == {"lead": 2, "api": 1, "ui": 2}
    assert states(model) == {"api": "done", "ui": "done"} and len(replies(pull)) == 1


@pytest.mark.parametrize(("second", "status"), [("true", "completed"), ("false", "needs_review")])
def test_a_verifier_gets_one_repair_round(agent, model, repo, pull, second, status):
    agent.configure(repo, "workers: {verifier: verify}")
    reports = {
        "(verifier 1)": '{"passed": false, "problems": {"ui": "No line."}}',
        "(verifier 2)": f'{{"passed": {second}}}',
    }
    model.script = team("api", "ui", specialist=lambda name, _: reports.get(name, "Fine."))
    agent.ask(pull, SEPARATELY)
    assert speakers(model)[3:] == ["(verifier 1)", "ui", "(verifier 2)", "lead"]
    assert "No line." in prompt(model.chats[4]) and findings(model)["status"] == status


def test_a_required_verifier_that_is_not_set_needs_review(agent, model, repo, pull):
    agent.configure(repo, "workers: {require_verification: true}")
    model.script = team("api")
    agent.ask(pull, "review this")
    assert findings(model)["status"] == "needs_review" and "a person should check them" in replies(pull)[0]


def test_hooks_hear_events_and_change_no_outcome(agent, model, hub, pull, monkeypatch, request):
    heard, never = [], threading.Event()
    installed = (
        lambda event: never.wait(),
        lambda event: 1 / 0,
        lambda event: heard.append((event.name, event.worker)),
    )
    points = [SimpleNamespace(value="hook", load=lambda hook=hook: hook) for hook in installed]
    monkeypatch.setattr(hooks, "entry_points", lambda **_: points)
    hooks._inboxes.cache_clear()
    request.addfinalizer(hooks._inboxes.cache_clear)
    model.script = team("api", "ui", specialist=lambda name, _: Failure(400) if name == "ui" else "Fine.")
    agent.ask(pull, SEPARATELY)
    expected = {("start", "lead/api"), ("finish", "lead/api"), ("fail", "lead/ui"), ("finish", "lead")}
    assert {(f"worker_{kind}", name) for kind, name in expected} <= {(e.kind, e.worker) for e in agent.story().trace}
    expected.add(("update", "lead/api"))
    hub.wait_for(lambda: {(f"on_worker_{kind}", name) for kind, name in expected} <= {*heard})
    assert states(model) == {"api": "done", "ui": "failed"}
