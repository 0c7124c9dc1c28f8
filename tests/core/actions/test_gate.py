"""The gate's rules, by example and by property."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.actions.gate import DICTATED, Rating, decide, needs_rating
from core.domain.config import Config
from core.domain.request import Grant, Repository, Request, Source, Thread
from core.domain.roles import Role
from core.tools.catalog import canonical, tools
from core.tools.declare import Plan, Write

WRITES = sorted(name for name, tool in tools().items() if issubclass(tool, Write) and canonical(name) == name)


def request(text="sort this", role=Role.ADMIN, grant=None):
    repository = Repository(id=1, name="acme/widgets", url="", private=False, default_branch="main")
    thread, source = Thread(kind="issue", number=1), Source(kind="comment")
    return Request(
        repository=repository, thread=thread, source=source, text=text, at=0, sender="a", role=role, grant=grant
    )


def plan(tool="add_labels", target=1):
    return Plan(tool=tool, arguments={}, title="", risk=tools()[tool].risk, target=target)


@pytest.mark.parametrize(
    ("risk", "intent", "verdict"),
    [(1, 0.6, "run"), (1.01, 1, "ask"), (0, 0.59, "ask"), (float("nan"), 1, "ask"), (0, float("nan"), "ask")],
)
def test_thresholds(risk, intent, verdict):
    assert decide(plan(), tools()["add_labels"], request(), Config(), Rating(risk, intent)).verdict == verdict


def test_the_reason_gives_the_numbers():
    decision = decide(plan(), tools()["add_labels"], request(), Config(), Rating(0, 0.04))
    assert decision.reason == "The request does not seem to ask for this: intent 0.04, needs 0.6."


@pytest.mark.parametrize(("text", "verdict"), [("label #2", "run"), ("label #20", "ask"), ("see other/repo#2", "ask")])
def test_another_target_must_be_named(text, verdict):
    assert decide(plan(target=2), tools()["add_labels"], request(text), Config(), DICTATED).verdict == verdict


@given(
    name=st.sampled_from(WRITES),
    target=st.sampled_from([None, 1, 2, 3]),
    role=st.sampled_from(Role),
    setting=st.sampled_from([None, True, False, "auto"]),
    rating=st.builds(Rating, st.floats(0, 2), st.floats(0, 1), st.sampled_from(["", "", "It timed out."])),
    allowed=st.none() | st.booleans(),
    sealed=st.booleans(),
)
def test_whatever_runs_unasked_meets_every_rule(name, target, role, setting, rating, allowed, sealed):
    tool, proposed = tools()[name], plan(name, target)
    grant = None if allowed is None else Grant(allow=[name] * allowed, labels=[])
    asked = request("this and #2", role, grant)
    config = Config(require_approval={} if setting is None else {name: setting})
    decision = decide(proposed, tool, asked, config, rating, sealed)

    if grant:
        permitted = allowed and target == 1
    else:
        judged = setting is False or (not rating.failure and rating.risk <= 1 and rating.intent >= 0.6)
        permitted = role >= tool.role and target != 3 and (tool.routine or setting is not None) and judged
    assert (decision.verdict == "run") == bool(permitted and tool.risk < 2 and setting is not True and not sealed)
    assert (decision.verdict == "refuse") == sealed
    assert decision.reason.endswith(".")
    if not needs_rating(proposed, tool, asked, config):
        assert decide(proposed, tool, asked, config, DICTATED, sealed).verdict == decision.verdict


@pytest.mark.parametrize(
    "name",
    [name for name in WRITES if name.startswith(("merge", "delete", "edit_files"))]
    + ["create_release", "create_or_update_file"],
)
def test_merges_file_writes_deletes_and_releases_always_ask(name):
    config = Config(require_approval={name: False})
    assert decide(plan(name), tools()[name], request(), config, DICTATED).verdict == "ask"
