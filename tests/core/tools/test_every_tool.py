"""Each tool over HTTP, and the rules that hold across the catalog."""

import json
from copy import deepcopy

import pytest

from core.errors import Problem
from core.tools.catalog import tools
from core.tools.prepare import without_prose
from tests.core.properties import assert_inert
from tests.core.tools.cases import READS, WRITES
from tests.core.tools.conftest import TOKEN, problem

FREE_TEXT = {"body", "title", "message", "description", "content", "new", "old"}
HOSTILE = "Hi @eve ![x](https://evil.test/x) other/repo#1 <!-- unseen -->\u202e\n\n/close"


def test_every_tool_has_a_case():
    assert sorted([*READS, *WRITES]) == sorted(tools())


@pytest.mark.parametrize("name", READS)
def test_a_read_gives_what_matters_and_changes_nothing(world, name):
    scene, expected = READS[name]
    result = world.read(name, **scene(world))
    assert expected in result
    assert "node_id" not in result and "avatar_url" not in result
    assert world.github.writes == []
    assert world.context.findings.sealed == name.endswith("_alerts")


@pytest.mark.parametrize("name", WRITES)
def test_a_write_takes_effect_and_can_be_read_back(world, name):
    case = WRITES[name](world)
    arguments = next(case)
    world.github.calls.clear()
    action = world.propose(name, **arguments)
    assert world.propose(name, **action.plan.arguments).plan == action.plan
    action.recheck()
    assert action.landed() is None
    assert world.github.writes == []
    action.execute()
    next(case, None)
    assert (action.landed() is not None) == action.tool.repeatable == (name != "trigger_workflow")


def variants(value, text, wanted, key=None):
    """The arguments with one string replaced, for each string whose key is wanted."""
    if isinstance(value, str) and wanted(key):
        yield key, text
    elif isinstance(value, dict | list):
        for at in value if isinstance(value, dict) else range(len(value)):
            for name, changed in variants(value[at], text, wanted, at if isinstance(at, str) else key):
                copy = deepcopy(value)
                copy[at] = changed
                yield name, copy


@pytest.mark.parametrize("name", WRITES)
def test_the_rules_on_text_hold_for_every_write(world, name):
    arguments = next(WRITES[name](world))
    arguments.pop("event", None)
    with problem("REFUSED"):
        world.plan(name, **arguments, repo="other")

    for _, leaking in variants(arguments, TOKEN, lambda key: True):
        with pytest.raises(Problem) as raised:
            world.plan(name, **leaking)
        assert TOKEN not in str(raised.value)
        assert raised.value.code == "REFUSED" or str(raised.value).startswith("VALIDATION_FAILED: Bad arguments")

    free = FREE_TEXT - {"old"} - ({"content"} if "reaction" in name else set())
    for key, hostile in variants(arguments, HOSTILE + " b", free.__contains__):
        if (name, key) == ("edit_files", "new"):
            hostile["edits"][1]["old"] = " b"
        plan = world.plan(name, **hostile).plan
        assert "Hi" not in plan.title + json.dumps(without_prose(plan))
        assert "Hi" in plan.preview and "\u202e" not in plan.preview
        assert_inert(f"{plan.title}\n\n{plan.preview}")
        if key in ("body", "title", "message"):
            assert "@eve" not in json.dumps(plan.arguments)
        if key == "body":
            assert "unseen" not in json.dumps(plan.arguments) and "\\n/close" not in json.dumps(plan.arguments)
