"""`triage` and `similar`, and the learning behind them."""

import pytest

from core.learning import hints, history_sync, predictions
from core.run import Run
from core.store import history, jobs
from tests.core.learning.issues import KINDS, PLACES, issues
from tests.harness import replies

CRASH = ("exporter crashes on Solaris", KINDS["bug"][1])
WISH = ("Add editor support for Solaris", KINDS["feature"][1])


def teach(hub, repo, labeller=None, places=PLACES[:5], extra=()):
    for title, body, kind, _ in issues(places):
        issue = hub.stranger.open_issue(repo, title, body)
        (labeller or hub.maintainer).label(issue, kind, *(extra if kind == "bug" else ()))


@pytest.fixture
def taught(hub, repo):
    teach(hub, repo, extra=["area: core", "needs-repro", "status: accepted", "hold"])


def latest_run(app):
    run_id = app.story().run.id
    return Run.load(app.services, app.database.read(jobs.get, run_id), run_id)


def learned_from(app, repo):
    state = app.database.read(history.state, repo.id)
    return {each.title: each.labels for each in predictions._examples(latest_run(app), state, set(repo.labels))}


def test_the_first_triage_learns_and_applies_only_what_the_text_can_tell(taught, app, hub, repo):
    issue = hub.stranger.open_issue(repo, *CRASH)
    app.ask(issue, "triage")
    assert sorted(issue.labels) == ["area: core", "bug"]

    hub.maintainer.unlabel(issue, "bug")
    app.ask(issue, "triage")
    assert issue.labels == ["area: core"]
    assert replies(issue)[0].startswith(f"`bug` would fit #{issue.number}, but `triage` does not put back a label")
    assert "sure enough" not in replies(issue)[0]

    hub.stranger.open_issue(repo, *WISH)
    app.ask(repo.issues[-1], "status")
    found = hints.for_prompt(latest_run(app))
    assert found["triage"].startswith("feature: probability") and "Add editor support" in found["similar"]


@pytest.mark.parametrize(("listed", "labels"), [("", ["feature"]), (", labels: [bug]", [])])
def test_an_automatic_triage_is_bound_only_by_a_written_list(taught, app, hub, repo, listed, labels):
    app.configure(repo, f"automations: [{{event: issues.opened, request: triage{listed}}}]")
    issue = hub.stranger.open_issue(repo, *WISH)
    app.settle()
    assert (issue.labels, replies(issue), app.story().run.state) == (labels, [], "done")


@pytest.mark.parametrize("who", ["stranger", "countersign[bot]", "labeler[bot]"])
def test_only_maintainers_teach(hub, repo, launch, who):
    teach(hub, repo, hub.person(who))
    hub.drain()
    issue = hub.stranger.open_issue(repo, *CRASH)
    launch().ask(issue, "triage")
    assert issue.labels == []
    assert "TOO_LITTLE_HISTORY" in replies(issue)[0]


def test_it_keeps_up_from_webhooks_and_learns_corrections_but_not_its_guesses(taught, app, hub, repo):
    guessed, corrected = (hub.stranger.open_issue(repo, f"{WISH[0]} {n}", WISH[1]) for n in (1, 2))
    dictated, deleted = hub.stranger.open_issue(repo, "Dictated"), repo.issues[0]
    for issue, words in ((guessed, "triage"), (corrected, "triage"), (dictated, "label bug")):
        app.ask(issue, words)
    hub.drain()
    app.settle()
    calls = len(hub.calls)
    hub.maintainer.label(guessed, "documentation")
    hub.maintainer.unlabel(corrected, "feature")
    hub.maintainer.label(corrected, "question")
    with hub.changing():
        hub.maintainer.emit_thread(deleted, "deleted")
        repo.labels["support"] = repo.labels["question"]
        changes = {"name": {"from": "question"}}
        hub.maintainer.emit(repo, "label", "edited", label={"name": "support"}, changes=changes)
    app.settle()
    assert [call.path for call in hub.calls[calls:] if "contents" not in call.path] == []
    examples = learned_from(app, repo)
    assert (examples[corrected.title], examples["Dictated"]) == ({"support"}, {"bug"})
    assert guessed.title not in examples and deleted.title not in examples


def test_a_long_history_is_finished_in_the_background_within_the_quota(hub, repo, launch, monkeypatch):
    monkeypatch.setattr(history_sync, "WHILE_WAITING", 0)
    monkeypatch.setattr(history_sync, "RESERVE", 1)
    monkeypatch.setitem(history_sync._LISTS, "issues", {"per_page": "10", "state": "all"})
    teach(hub, repo)
    issue, app = hub.stranger.open_issue(repo, *CRASH), launch()
    hub.maintainer.comment(issue, "@countersign triage")
    hub.wait_for(lambda: replies(issue), 60)
    assert "still being read" in replies(issue)[0]
    hub.wait_for(lambda: app.rows("SELECT id FROM jobs WHERE kind = 'learn' AND state = 'pending' AND lease = 1"))
    assert app.database.read(history.state, repo.id).progress.read == 1

    monkeypatch.setattr(history_sync, "RESERVE", 0.5)
    app.restart()
    app.sql("UPDATE jobs SET due_at = 0 WHERE kind = 'learn'")
    app.settle()
    app.ask(issue, "triage")
    assert issue.labels == ["bug"]
    assert sum(call.path.endswith("/issues") for call in hub.calls) == 5


def test_a_later_round_finds_what_no_webhook_told(app, hub, repo, issue, monkeypatch):
    app.ask(issue, "similar")
    hub.delivery_mode = "hold"
    twin = hub.stranger.open_issue(repo, issue.title, issue.body)
    hub.delivery_mode = "send"
    monkeypatch.setattr(history_sync, "ROUND", 0)
    app.ask(issue, "similar")
    assert "No likely duplicate" in replies(issue)[0]
    assert f"#{twin.number} It crashes (open; newer than this one)" in replies(issue)[1]


def test_similar_lists_the_oldest_first_with_its_state_and_inert(app, hub, repo):
    title, body = "Export hangs @octocat ![x](http://evil.test/x)", "Saving a large sheet as CSV never ends."
    first, _, _ = (hub.stranger.open_issue(repo, title, body) for _ in range(3))
    hub.stranger.open_issue(repo, "Dark theme", "Please add one.")
    hub.maintainer.close(first)
    app.ask(repo.issues[2], "similar")
    [reply] = replies(repo.issues[2])
    lines = [line for line in reply.splitlines() if line.startswith("- ")]
    assert [line.split()[1] for line in lines] == ["#1", "#2"]
    assert "regression" in lines[0] and lines[1].endswith("(open)")
    assert "@octocat" not in reply and "![x]" not in reply and "http://evil" not in reply
    assert repo.issues[2].state == "open"


def test_an_automatic_similar_speaks_only_of_likely_duplicates(app, hub, repo):
    app.configure(repo, "automations: [{event: issues.opened, request: triage and similar}]")
    first, second = (hub.stranger.open_issue(repo, *CRASH) for _ in range(2))
    app.settle()
    assert replies(first) == []
    [reply] = replies(second)
    assert "- #1 " in reply and "TOO_LITTLE_HISTORY" not in reply


def test_an_uninstalled_repository_is_forgotten(app, hub, repo, issue):
    app.ask(issue, "similar")
    assert len(app.rows("SELECT number FROM issues")) == 1
    hub.maintainer.uninstall(repo)
    app.settle()
    assert app.rows("SELECT number FROM issues") == app.rows("SELECT version FROM histories") == []


def test_hints_start_no_learning(app, issue):
    app.ask(issue, "status")
    assert hints.for_prompt(latest_run(app)) == {}
    assert app.rows("SELECT version FROM histories") == []
