"""PostgreSQL with Redis or RabbitMQ, and what happens when either goes away."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from core.store import key_values
from tasks.node import Node
from tests.harness import reactions
from tests.processes import ROOT
from tests.servers import HOST, Postgres, RabbitMQ, Redis, free_port, shared_postgres


@pytest.fixture
def redis():
    with Redis() as redis:
        yield redis


def ask(hub, repo):
    return hub.maintainer.comment(hub.stranger.open_issue(repo, "It crashes"), "@countersign label bug")


def wait_until_done(hub, comment):
    hub.wait_for(lambda: reactions(comment), 90)
    assert comment.thread.labels == ["bug"]


@pytest.mark.parametrize("kind", [Redis, RabbitMQ])
def test_work_goes_on_after_the_broker_is_wiped_or_down(spawn, hub, repo, kind):
    with kind() as broker:
        env = {"DATABASE_URL": shared_postgres().new_database(), "BROKER_URL": broker.url}
        spawn("serve", env)
        worker = spawn("worker", env)
        wait_until_done(hub, ask(hub, repo))
        broker.wipe()
        wait_until_done(hub, ask(hub, repo))
        broker.stop()
        comment = ask(hub, repo)
        assert hub.last_delivery("issue_comment").status == 202
        broker.start()
        wait_until_done(hub, comment)
        worker.process.terminate()
        assert worker.process.wait(60) == 0


def test_a_lost_database_answers_503_and_the_request_is_fetched_once_it_is_back(launch, hub, repo):
    with Postgres() as postgres:
        app = launch(env={"DATABASE_URL": postgres.new_database()})
        wait_until_done(hub, ask(hub, repo))
        postgres.stop()
        comment = ask(hub, repo)
        assert hub.last_delivery("issue_comment").status == 503
        assert app.flask.test_client().get("/readyz").status_code == 503
        postgres.start()
        wait_until_done(hub, comment)


def test_with_no_worker_alive_nothing_piles_up_in_the_broker(redis, launch, hub, repo):
    app = launch(env={"DATABASE_URL": shared_postgres().new_database(), "BROKER_URL": redis.url}, threads={})
    app.restart(working=False)
    web = Node(app.services, working=False)
    web.start()
    try:
        hub.wait_for(lambda: web.relay.turns.share == 0, 30)
        ask(hub, repo)
        state = "SELECT state FROM jobs WHERE kind = 'mention'"
        assert app.database.write(web.relay.turns.take) == [] and app.rows(state) == [("pending",)]
        app.database.write(key_values.put, "worker:another", True)
        hub.wait_for(lambda: app.rows(state) == [("queued",)], 30)
    finally:
        web.stop()


def test_the_procfile_runs_a_cluster(redis, hub, repo, tmp_path):
    port, tools = free_port(), Path(sys.executable).parent
    env = {"DATABASE_URL": shared_postgres().new_database(), "BROKER_URL": redis.url, "HOST": HOST, "PORT": str(port)}
    env |= {**hub.env(), "COUNTERSIGN_HOME": str(tmp_path), "PATH": f"{tools}{os.pathsep}{os.environ['PATH']}"}
    log = tmp_path / "log"
    with log.open("w") as out:
        honcho = subprocess.Popen([tools / "honcho", "-e", os.devnull, "start"], env=env, cwd=ROOT, stdout=out)
    try:
        hub.wait_for(lambda: log.read_text().count('"ready"') == 2, 90)
        hub.webhook_url = f"http://{HOST}:{port}/webhook"
        comment = ask(hub, repo)
        wait_until_done(hub, comment)
    finally:
        honcho.terminate()
        honcho.wait(60)
    assert log.read_text().count("stopped (rc=0)") == 2
