import json
import re
import sys
import tomllib
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

from core.actions.gate import DICTATED, decide
from core.tools.catalog import app_permissions, definition, tools
from core.tools.declare import Write
from core.tools.prepare import parse
from core.tools.presets import presets, tool_names
from core.tools.reference import page
from tests.core.tools.conftest import problem
from tests.core.tools.witness import openapi

DOCS = Path(__file__).parents[3] / "docs"
# What @github-tools/sdk 1.16 sends a model for each preset, as compact JSON.
PEER_BYTES = {
    **{"issue-triage": 17_082, "code-review": 20_538, "ci-ops": 11_805, "security-audit": 25_556},
    **{"release-manager": 16_236, "pr-author": 11_605, "repo-explorer": 34_084, "maintainer": 63_156},
}
ROUTINE = """add_issue_comment add_assignees remove_assignees add_labels remove_label add_issue_reaction
add_comment_reaction add_pull_request_comment reply_to_review_comment request_reviewers rerun_workflow_run
add_discussion_comment mark_notification_read create_gist_comment"""


@pytest.mark.parametrize("preset", PEER_BYTES)
def test_definitions_take_half_the_peers_bytes(preset):
    definitions = [definition(name) for name in tool_names([preset], personal=True)]
    assert len(json.dumps(definitions, separators=(",", ":"))) <= PEER_BYTES[preset] / 2


def test_the_catalog_is_whole():
    assert (len(tools()), len(presets())) == (109, 10)
    assert all(name in tools() for preset in presets().values() for name in preset.tools)
    writes = {name: tool for name, tool in tools().items() if issubclass(tool, Write)}
    assert {name for name, tool in writes.items() if tool.routine} == set(ROUTINE.split())
    assert {tool.risk for name, tool in writes.items() if re.search("merge_pull|delete|file|release", name)} == {2}
    assert not writes.keys() & tool_names(["repo-explorer"], personal=True)
    assert not any(name.endswith("_alerts") for name in tool_names(["repo-explorer"]))


def test_definitions_are_plain_json_schema():
    for name in tools():
        schema = definition(name)["parameters"]
        Draft202012Validator.check_schema(schema)
        assert schema["type"] == "object" and definition(name)["description"].endswith(".")
        assert "$ref" not in json.dumps(schema) and not {"owner", "repo"} & schema["properties"].keys()
    edit = definition("edit_files")["parameters"]["properties"]["edits"]["items"]
    assert edit["required"] == ["path"] and edit["properties"]["old"] == {"type": "string"}


def test_what_is_offered():
    both = tool_names(["code-review", "issue-triage"])
    assert both == tool_names(["issue-triage", "code-review"])
    assert "add_issue_comment" in both and "add_pull_request_comment" not in both
    assert "add_pull_request_comment" not in tool_names(["code-review"], exclude=["add_issue_comment"])
    assert "create_release" in tool_names(["ci-ops"], include=["create_release"])
    assert len(tool_names(["maintainer"], include=["list_gists"])) == 109 - 12 - 3


def test_permissions_are_ones_that_github_has():
    known = openapi()["components"]["schemas"]["app-permissions"]["properties"]
    assert app_permissions(tools()).keys() <= known.keys()
    assert app_permissions(["create_label", "get_issue", "list_workflows"]) == {
        "actions": "read",
        "issues": "write",
        "metadata": "read",
    }


def test_parsing_accepts_other_spellings_and_says_how_to_mend_a_call():
    assert parse("addLabels", {"issueNumber": 3, "labels": ["a"]}) == parse(
        "add_labels", {"number": 3, "labels": ["a"]}
    )
    assert parse("trigger_workflow", {"workflow": "a", "ref": None, "inputs": {"dryRun": "1"}}).inputs == {
        "dryRun": "1"
    }
    with problem("VALIDATION_FAILED") as raised:
        parse("add_labels", {"label": "bug"})
    assert "`labels`: Field required" in raised.value.cause and raised.value.fix.endswith("number, labels.")
    with problem("VALIDATION_FAILED") as raised:
        parse("add_lables", {})
    assert "`add_labels`" in raised.value.fix


def test_the_reference_page_is_current():
    assert (DOCS / "tools.md").read_text() == page() + "\n", "Run: python -m core.tools.reference > docs/tools.md"


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Install the example in docs/extending.md, as it is written there."""

    def install(change=lambda source: source):
        blocks = dict(re.findall(r"```(\w+)\n(.*?)```", change((DOCS / "extending.md").read_text()), re.DOTALL))
        (tmp_path / "locking.py").write_text(blocks["python"])
        (info := tmp_path / "locking-1.dist-info").mkdir()
        (info / "METADATA").write_text("Name: locking\nVersion: 1\n")
        groups = tomllib.loads(blocks["toml"])["project"]["entry-points"]
        rows = [row for group, points in groups.items() for row in (f"[{group}]", *map(" = ".join, points.items()))]
        (info / "entry_points.txt").write_text("\n".join(rows))
        monkeypatch.syspath_prepend(tmp_path)
        tools.cache_clear()
        presets.cache_clear()

    yield install
    sys.modules.pop("locking", None)
    tools.cache_clear()
    presets.cache_clear()


def test_the_documented_extension_works_and_asks(world, install):
    install()
    assert tool_names(["moderator"]) == ["get_issue_context", "is_locked", "lock_conversation"]
    assert world.read("is_locked") == '{"locked":false}'
    action = world.plan("lock_conversation", reason="spam")
    assert (
        decide(action.plan, type(action.tool), world.context.request, world.context.config, DICTATED).verdict == "ask"
    )
    world.github.script("PUT ~/issues/1/lock")
    action.execute()
    assert world.github.writes == [("PUT", "/repos/acme/widgets/issues/1/lock", {"lock_reason": "spam"})]


def test_an_extension_cannot_replace_a_tool(install):
    install(lambda source: source.replace("LockConversation", "MergePullRequest"))
    with problem("BAD_EXTENSION"):
        tools()
