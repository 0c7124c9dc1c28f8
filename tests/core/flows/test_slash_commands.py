"""`slash_commands: true`: commands with no mention."""

import pytest

from core.flows.slash_commands import find_slash_request
from tests.harness import reactions, replies


@pytest.fixture
def prow(hub, repo):
    config = "slash_commands: true\nshortcuts: {take: {do: assign me, who: anyone}}"
    hub.maintainer.push(repo, {".github/countersign.yml": config})


def say(app, thread, text, person=None):
    comment = (person or app.hub.maintainer).comment(thread, text)
    app.settle()
    return comment


def test_they_are_off_by_default_and_then_cost_nothing(app, hub, repo, issue):
    say(app, issue, "/kind bug")
    calls = len(hub.calls)
    say(app, issue, "/kind bug")
    assert (issue.labels, replies(issue), len(hub.calls)) == ([], [], calls)
    app.configure(repo, "slash_commands: true")
    say(app, issue, "/kind bug")
    assert issue.labels == ["bug"]


def test_each_line_is_a_command_and_other_bots_lines_are_left_alone(app, prow, issue):
    comment = say(app, issue, "I can reproduce this on main.\r\n\r\n/kind bug\r\n/lgtm\r\n/azp run\r\n/assign\r\n")
    assert (issue.labels, issue.assignees, reactions(comment)) == (["bug"], ["maintainer"], ["+1"])


def test_beside_a_mention(app, prow, issue):
    say(app, issue, "/kind bug\n@countersign assign me")
    assert (issue.labels, issue.assignees) == (["bug"], ["maintainer"])


def test_a_slip_gets_an_answer_and_an_unsure_one_waits(app, prow, repo, issue):
    say(app, issue, "/kind bgu")
    assert "bgu" in replies(issue)[0]
    say(app, issue, "To close an issue, type:\n/close")
    assert issue.state == "open" and repo.check_runs[0].buttons == ["approve", "reject"]


def test_they_never_approve_or_start_a_model(agent, model, prow, repo, pull):
    agent.ask(pull, "merge")
    for text in ("/approve", f"/approve {repo.check_runs[0].external_id}", "/lgtm", "/deploy to staging"):
        say(agent, pull, text)
    assert not pull.merged and len(replies(pull)) == 1
    say(agent, pull, "/close the gap between these two tables")
    assert pull.state == "open" and not model.requests


def test_an_outsider_has_only_the_open_shortcuts(app, hub, prow, issue):
    say(app, issue, "/kind bug", hub.stranger)
    say(app, issue, "/take", hub.stranger)
    assert (issue.labels, issue.assignees, replies(issue)) == ([], ["stranger"], [])


@pytest.mark.parametrize(
    "body",
    [
        *("```\n/close\n```", "> /close", "    /close", "`/close`", "Type /close here", "/usr/bin/close"),
        *("<!--\n/close\n-->", "<details>\n\n/close\n\n</details>", "~~see\n/close~~", "/etc"),
    ],
)
def test_what_is_only_shown_asks_nothing(body):
    assert find_slash_request(body, "countersign", ()) is None


def test_a_dictated_comment_keeps_its_lines():
    body = '@countersign comment "Write this:\n/close\nThanks."'
    assert find_slash_request(body, "countersign", ()).text == body.removeprefix("@countersign ")
