"""Repeats, order and fairness."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from core.store import jobs, scheduler
from sandbox.shapes import Shapes
from tasks.app import LaneApp
from tasks.node import THREADS
from tests.harness import reactions, replies


@pytest.fixture
def gate(model):
    """The model answers only once this is set."""
    gate = threading.Event()
    model.script = lambda *_: gate.wait(60) and "Done."
    yield gate
    gate.set()


def test_repeated_deliveries_give_one_run(app, hub, issue):
    hub.delivery_mode = "hold"
    hub.maintainer.comment(issue, '@countersign comment "Seen"')
    with ThreadPoolExecutor(6) as pool:
        copies = list(pool.map(lambda n: hub.redeliver(hub.held[0], new_guid=n > 2), range(6)))
    app.settle()
    assert sorted(copy.status for copy in copies) == [200] * 5 + [202]
    assert len(replies(issue)) == len(app.rows("SELECT id FROM runs")) == 1


def test_requests_in_a_thread_take_effect_in_order_though_the_first_must_be_retried(app, hub, issue):
    hub.inject("error", "POST", "*/comments")
    for number in range(5):
        hub.maintainer.comment(issue, f'@countersign comment "Note {number}"')
    app.settle()
    assert [f"Note {number}" in reply for number, reply in enumerate(replies(issue))] == [True] * 5


def test_a_waiting_run_does_not_hold_its_thread(app, repo, pull):
    app.ask(pull, "merge")
    app.ask(pull, "label bug")
    assert pull.labels == ["bug"] and repo.check_runs[0].buttons == ["approve", "reject"]


@pytest.mark.parametrize("word", ["status", "cancel", "approve", "reject"])
def test_control_commands_skip_the_queue(agent, model, gate, hub, repo, pull, word):
    agent.ask(pull, "merge", hub.writer)
    hub.maintainer.comment(pull, "@countersign what do you make of this?")
    hub.wait_for(lambda: model.chats, 40)
    hub.writer.comment(pull, "@countersign label bug")
    text = f"{word} {repo.check_runs[0].external_id}" if word in ("approve", "reject") else word
    comment = hub.maintainer.comment(pull, f"@countersign {text}")
    hub.wait_for(lambda: reactions(comment) or len(replies(pull)) == 2, 30)
    assert (pull.labels, pull.merged) == ([], word == "approve")
    gate.set()
    agent.settle()
    assert pull.labels == ["bug"]


def test_a_full_pool_of_model_runs_delays_no_command_and_no_click(launch, model, gate, hub, repo, issue, pull):
    app = launch(env=model.env() | model.evaluator_env(), threads={**THREADS, "slow": 2})
    app.ask(pull, "merge")
    for _ in range(3):
        hub.maintainer.comment(hub.stranger.open_issue(repo, "Odd"), "@countersign what do you make of this?")
    hub.wait_for(lambda: len(model.chats) == 2, 40)
    hub.maintainer.comment(issue, "@countersign label bug")
    hub.maintainer.click(repo.check_runs[0], "approve")
    hub.wait_for(lambda: issue.labels == ["bug"] and pull.merged, 30)
    assert len(model.chats) == 2


def test_a_flood_that_hangs_delays_no_other_installation_and_no_click(launch, hub, repo, pull):
    other = hub.stranger.open_issue(hub.add_repo("other/gadgets"), "It crashes")
    app = launch(policy="{accounts: [other], pace: {burst: 1000}}")
    app.ask(pull, "merge")
    hangs = hub.inject("hang", "POST", "/repos/acme/*/labels", times=None, seconds=12)
    for _ in range(THREADS["quick"] + 6):
        hub.maintainer.comment(hub.stranger.open_issue(repo, "Flood"), "@countersign label bug")
    hub.maintainer.comment(other, "@countersign label bug")
    hub.maintainer.click(repo.check_runs[0], "approve")
    hub.wait_for(lambda: other.labels == ["bug"] and pull.merged, 30)
    assert hangs.hits < THREADS["quick"]


@pytest.mark.parametrize(
    ("limit", "seconds"), [("primary_limit", 900), ("secondary_limit", 900), ("secondary_limit", 0)]
)
def test_a_rate_limit_frees_the_worker_and_pauses_one_installation(launch, hub, issue, limit, seconds):
    other = hub.stranger.open_issue(hub.add_repo("other/gadgets"), "It crashes")
    app = launch(policy="accounts: [other]", threads={**THREADS, "quick": 1})
    hub.inject(limit, "POST", "*/comments", seconds=seconds)
    comment = hub.maintainer.comment(issue, '@countersign comment "Seen"')
    [(until,)] = hub.wait_for(lambda: app.rows("SELECT paused_until FROM installations WHERE paused_until > 0"), 30)
    assert until - comment.created_at >= (seconds or 60) - 1
    hub.maintainer.comment(other, "@countersign label bug")
    hub.wait_for(lambda: other.labels, 30)
    assert replies(issue) == []
    app.sql("UPDATE installations SET paused_until = 0")
    app.sql("UPDATE jobs SET due_at = 0 WHERE state = 'pending'")
    app.settle()
    assert (len(replies(issue)), reactions(comment)) == (1, ["+1"])


@pytest.mark.parametrize("text", ["label bug", "status"])
def test_strangers_mentions_delay_no_command_and_no_click(app, hub, repo, issue, pull, text):
    app.ask(pull, "merge")
    app.ask(issue, text, hub.stranger)
    hangs = hub.inject("hang", "GET", "*/stranger/permission", times=None, seconds=600)
    for _ in range(2 * scheduler.SHARE):
        hub.stranger.comment(hub.stranger.open_issue(repo, "Flood"), f"@countersign {text}")
    hub.wait_for(lambda: hangs.hits >= scheduler.SHARE)
    hub.maintainer.comment(issue, "@countersign label bug")
    hub.maintainer.click(repo.check_runs[0], "approve")
    hub.wait_for(lambda: issue.labels == ["bug"] and pull.merged)
    assert hangs.hits == scheduler.SHARE


def test_a_member_whom_github_shows_as_an_outsider_is_served_and_can_cancel(
    agent, model, gate, hub, repo, issue, monkeypatch
):
    def say(text):
        hub.stranger.comment(issue, f"@countersign {text}")

    shape = Shapes.authored
    monkeypatch.setattr(Shapes, "authored", lambda *given: shape(*given) | {"author_association": "CONTRIBUTOR"})
    agent.ask(issue, "label question", hub.stranger)
    hub.maintainer.set_role(repo, "stranger", "write")
    say("label bug")
    say("what do you make of this?")
    hub.wait_for(lambda: model.chats, 40)
    say("cancel")
    agent.settle()
    assert issue.labels == ["bug"]
    assert agent.rows("SELECT lane FROM jobs WHERE kind = 'mention' ORDER BY id")[:2] == [("guest",), ("guest",)]
    assert agent.rows("SELECT state FROM runs WHERE kind = 'model'") == [("cancelled",)]


def test_each_job_of_a_backlog_comes_through_the_broker_once(launch, hub, repo, monkeypatch):
    monkeypatch.setattr(jobs, "sweep", lambda tx: 0)  # so the sweeper cannot make up for a job that is overlooked
    app = launch(threads={**THREADS, "quick": 2})
    app.restart(working=False)
    issues = [hub.stranger.open_issue(repo, "Odd") for _ in range(scheduler.SHARE)]
    app.sql("DELETE FROM jobs")
    for issue in issues:
        hub.maintainer.comment(issue, "@countersign label bug")
    send, messages = LaneApp.send_task, []

    def record(self, name, args, **options):
        messages.append((name, *args))
        return send(self, name, args, **options)

    monkeypatch.setattr(LaneApp, "send_task", record)
    app.restart()
    app.settle()
    assert all(issue.labels == ["bug"] for issue in issues)
    mentions = {job_id for (job_id,) in app.rows("SELECT id FROM jobs WHERE kind = 'mention'")}
    assert sorted(job_id for name, job_id in messages if name == "countersign.route_mention") == sorted(mentions)
