"""A webhook marks a member whose membership is private as it marks a stranger."""

import pytest

from sandbox.shapes import Shapes


@pytest.fixture(autouse=True)
def unmarked(monkeypatch):
    authored = Shapes.authored
    monkeypatch.setattr(Shapes, "authored", lambda *given: authored(*given) | {"author_association": "NONE"})


def test_after_their_first_request_they_wait_behind_no_stranger(app, hub, repo, issue):
    app.ask(issue, "label bug")
    hangs = hub.inject("hang", "GET", f"*/collaborators/{hub.stranger.login}/permission", seconds=20)
    app.threads = {**app.threads, "guest": 1}
    app.restart()
    hub.stranger.comment(hub.stranger.open_issue(repo, "Flood"), "@countersign label bug")
    hub.wait_for(lambda: hangs.hits, 30)
    hub.maintainer.comment(issue, "@countersign label question")
    hub.wait_for(lambda: "question" in issue.labels, 10)


def test_a_contributors_shortcut_earns_no_better_lane(app, hub, repo, issue):
    app.configure(repo, "shortcuts: {mine: {do: label bug, who: anyone}}")
    app.ask(issue, "mine", hub.stranger)
    app.restart(working=False)
    hub.stranger.comment(issue, "@countersign mine")
    [(lane,)] = app.rows("SELECT lane FROM jobs WHERE kind = 'mention' AND state = 'pending'")
    assert issue.labels == ["bug"] and lane == "guest"
