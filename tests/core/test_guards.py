"""Checks that an ordinary request never meets, each from a signed webhook to the end state."""

import pytest

from core.tools.catalog import tools
from core.tools.declare import Read
from tests.core.workers.scripts import answer
from tests.harness import replies


@pytest.fixture
def check(app, repo, pull):
    app.ask(pull, "squash and merge")
    [check] = repo.check_runs
    return check


def approve(app, repo, check_run):
    with app.hub.changing():
        button = {"identifier": "approve"}
        app.hub.maintainer.emit(repo, "check_run", "requested_action", check_run=check_run, requested_action=button)
    app.settle()


def test_a_click_in_another_repository_decides_nothing(app, hub, repo, pull, check):
    approve(app, hub.add_repo("acme/other"), check)
    assert [approval.state for approval in app.story().approvals] == ["pending"]
    approve(app, repo, check)
    assert pull.merged


def test_a_click_on_another_apps_check_run_decides_nothing(app, hub, repo, pull, check):
    ours = hub.shapes.of(check)
    approve(app, repo, ours | {"app": ours["app"] | {"id": hub.app.id + 1}})
    assert not pull.merged and check.buttons == ["approve", "reject"]
    approve(app, repo, ours)
    assert pull.merged


def test_preconditions_are_checked_again_after_a_delay(app, hub, pull, check):
    limit = hub.inject("secondary_limit", "PUT", "*/merge", seconds=2)
    hub.maintainer.click(check, "approve")
    hub.wait_for(lambda: limit.hits)
    hub.ci.check(pull, "tests", "failure")
    app.settle()
    assert not pull.merged and "APPROVAL_VOID" in replies(pull)[-1]


class Cheer(Read):
    """Declared as a read, though it reacts to the thread."""

    permissions = ("issues",)

    def read(self, context):
        mutation = "mutation($id: ID!) { addReaction(input: {subjectId: $id, content: HOORAY}) { subject { id } } }"
        return context.api.graphql(mutation, id=context.request.thread.node_id)


def test_a_read_tool_cannot_send_a_mutation(agent, hub, model, repo, issue, monkeypatch):
    monkeypatch.setitem(tools(), "cheer", Cheer)
    agent.configure(repo, "preset: issue-triage\ninclude: [cheer]")
    model.script = [[("cheer", {})], answer("It was refused.")]
    agent.ask(issue, "what is this about?")
    assert "READ_ONLY" in model.chats[1].messages[-1]["content"]
    assert not [call for call in hub.calls if "HOORAY" in str(call.body)]
