"""The round trips of a first request. The sandbox answers the calls of a round only once all of them have come."""

import re
import threading

import pytest

from tests.harness import replies

CONFIG = [r"/countersign\.yml$", r"/countersign\.yaml$"]


@pytest.fixture
def in_rounds(hub, monkeypatch):
    """Returns the list of calls that belong to no round, in the order in which they come."""

    def in_rounds(*rounds):
        places = []
        for patterns in rounds:
            together = threading.Barrier(len(patterns), timeout=20)
            places += [(pattern, together) for pattern in patterns]
        respond, others, lock = hub.server.respond, [], threading.Lock()

        def once_all_have_come(environ):
            path = environ["PATH_INFO"]
            with lock:
                place = next((place for place in places if re.search(place[0], path)), None)
                if place:
                    places.remove(place)
                elif "/repos/" in path or "access_tokens" in path:
                    others.append(f"{environ['REQUEST_METHOD']} {path.rpartition('/')[2]}")
            if place:
                place[1].wait()
            return respond(environ)

        monkeypatch.setattr(hub.server, "respond", once_all_have_come)
        return others

    return in_rounds


@pytest.fixture
def cold(launch, hub, issue, pull):
    app = launch()
    hub.wait_for(lambda: app.rows("SELECT id FROM jobs WHERE kind = 'schedule'"))  # the look that follows a start
    app.settle()
    app.services.app.forget(issue.repo.installation.id)
    return app


def test_a_first_label_takes_three_round_trips(cold, issue, in_rounds):
    others = in_rounds(["access_tokens"] * 2, ["/permission$", "widgets/labels$", *CONFIG])
    cold.ask(issue, "label bug")
    assert issue.labels == ["bug"] and others == ["POST labels", "POST reactions"]


def test_a_first_milestone_takes_three(cold, issue, in_rounds):
    issue.repo.milestones.append("2.0")
    others = in_rounds(["access_tokens"] * 2, ["/permission$", "/milestones$", r"/issues/\d+$", *CONFIG])
    cold.ask(issue, "milestone 2.0")
    assert issue.milestone == 1 and others == [f"PATCH {issue.number}", "POST reactions"]


def test_the_labels_are_read_ahead_for_a_shortcut(cold, hub, issue, in_rounds):
    cold.configure(issue.repo, "shortcuts: {confirmed: label bug}")
    cold.settle()
    cold.services.app.forget(issue.repo.installation.id)
    others = in_rounds(["access_tokens"] * 2, ["/permission$", "widgets/labels$"])
    cold.ask(issue, "confirmed")
    assert issue.labels == ["bug"] and others[-2:] == ["POST labels", "POST reactions"]


@pytest.mark.parametrize("command", ["merge", "merge when green"])
def test_a_first_merge_is_proposed_in_five(cold, pull, in_rounds, command):
    others = in_rounds(
        ["access_tokens"] * 4,
        ["/permission$", *CONFIG, r"/pulls/\d+$", "/reviews$", "/files$", "/widgets$", *["/comments$"] * 2],
        ["/rules/branches/", r"/commits/\w+/check-runs$", r"/commits/\w+/status"],
    )
    cold.ask(pull, command)
    assert "Waiting" in replies(pull)[0] and others == ["POST check-runs", "POST comments"]


def test_only_the_config_is_read_ahead_for_a_stranger(cold, hub, issue, in_rounds):
    others = in_rounds(["access_tokens"], ["/permission$", *CONFIG])  # the config may open a shortcut to them
    cold.ask(issue, "label bug", hub.stranger)
    assert others == []


def test_an_outsiders_shortcut_reads_the_thread_in_one_round(cold, hub, issue, in_rounds):
    cold.configure(issue.repo, "shortcuts: {claim: {do: assign me, who: anyone}}")
    cold.settle()
    cold.services.app.forget(issue.repo.installation.id)
    others = in_rounds(["access_tokens"], ["/permission$"], ["access_tokens", r"/issues/\d+$", "/events$"])
    cold.ask(issue, "claim", hub.stranger)
    assert issue.assignees == ["stranger"] and others[-2:] == ["POST assignees", "POST reactions"]
