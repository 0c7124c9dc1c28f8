"""One process that is killed, told to stop, or out of disk."""

import threading

from core.flows import periodic
from tests.harness import reactions, replies


def test_after_a_kill_a_write_is_found_and_a_model_run_goes_on_from_its_last_turn(spawn, model, hub, repo, issue):
    asked_again, killed = threading.Event(), threading.Event()

    def script(messages, _):
        if messages[-1]["role"] != "tool":
            return [("add_labels", {"labels": ["bug"]})]
        asked_again.set()
        killed.wait(60)
        return "Done."

    model.script, model.judge = script, lambda _, key: {"issue-triage": 0.9}.get(key)
    other = hub.stranger.open_issue(repo, "Another")
    server = spawn(env=model.env() | model.evaluator_env())
    hub.maintainer.comment(issue, "@countersign this looks like a real defect to me, sort it")
    assert asked_again.wait(90)
    hub.inject("hang_after", "POST", "*/comments", seconds=600)
    comment = hub.maintainer.comment(other, '@countersign comment "Seen"')
    hub.wait_for(lambda: replies(other), 30)
    server.kill()
    killed.set()
    server.start()
    hub.wait_for(lambda: replies(issue) and reactions(comment), 90)
    assert [chat.messages[-1]["role"] for chat in model.chats] == ["user", "tool", "tool"]
    assert (len(replies(issue)), len(replies(other))) == (1, 1)
    assert sum(call.path.endswith("/labels") for call in hub.writes) == 1


def test_sigterm_lets_running_work_end(spawn, hub, issue):
    server = spawn()
    hub.latency = 0.3
    comment = hub.maintainer.comment(issue, "@countersign label bug")
    hub.wait_for(lambda: any(call.path.endswith("/permission") for call in hub.calls), 30)
    server.process.terminate()
    assert server.process.wait(60) == 0
    assert (issue.labels, reactions(comment)) == (["bug"], ["+1"])


def test_work_that_outlasts_the_drain_is_handed_on_at_once(app, hub, issue):
    hang = hub.inject("hang", "GET", "*/permission", seconds=600)
    hub.maintainer.comment(issue, "@countersign label bug")
    hub.wait_for(lambda: hang.hits, 30)
    app.runtime.node.stop(patience=0)
    assert app.rows("SELECT state, failures FROM jobs WHERE kind = 'mention'") == [("pending", 0)]
    app.start()
    app.settle()
    assert issue.labels == ["bug"]


def test_a_full_disk_answers_503_and_the_request_is_fetched_later(launch, hub, issue, tmp_path):
    app = launch(env={"DATABASE_URL": f"sqlite:///{tmp_path}/small.db"})

    app.database.write(periodic.offer, starting=True)
    app.settle()
    app.database.write(lambda tx: tx.all("PRAGMA max_page_count = 1"))  # the file may not grow
    hub.maintainer.comment(issue, "@countersign label bug\n\n> " + "Long. " * 10_000)
    assert hub.last_delivery("issue_comment").status == 503
    app.restart()
    hub.wait_for(lambda: issue.labels == ["bug"], 30)
