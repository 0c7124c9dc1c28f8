"""Indexes and labellers share a bounded room, and what is dropped is rebuilt from the database."""

import pytest
from cachetools import TTLCache

from core.learning import predictions
from tests.core.commands.test_keyless_learning import CRASH, teach
from tests.harness import replies


@pytest.fixture
def room(monkeypatch):
    def room(size):
        monkeypatch.setattr(
            predictions, "_kept", TTLCache(size, predictions._kept.ttl, getsizeof=predictions._kept.getsizeof)
        )

    room(predictions.ROOM)
    return room


def held():
    """The repositories in memory, and their true size."""
    return [repository for _, repository, _ in predictions._kept], sum(
        each.nbytes for each in predictions._kept.values()
    )


def test_the_least_recently_used_index_goes_and_comes_back_whole(room, app, hub):
    repos = first, second, third = [hub.add_repo(f"acme/{name}") for name in ("one", "two", "three")]
    twins = {repo.id: [hub.stranger.open_issue(repo, *CRASH) for _ in range(2)][1] for repo in repos}
    app.ask(twins[first.id], "similar")
    _, size = held()
    room(2 * size + size // 2)
    for repo in (first, second, first, third):
        app.ask(twins[repo.id], "similar")
    assert held() == ([first.id, third.id], 2 * size)

    calls = len(hub.calls)
    app.ask(twins[second.id], "similar")
    assert held() == ([third.id, second.id], 2 * size)
    assert ["- #1 " in reply for reply in replies(twins[second.id])] == [True, True]
    assert not [call for call in hub.calls[calls:] if call.path.endswith("/issues")]


def test_what_is_larger_than_the_room_is_used_and_not_kept(room, app, hub, repo):
    teach(hub, repo)
    twin, issue = (hub.stranger.open_issue(repo, *CRASH) for _ in range(2))
    room(10_000)
    app.ask(issue, "triage and similar")
    assert issue.labels == ["bug"] and f"- #{twin.number} " in replies(issue)[0]
    assert held() == ([], 0)
