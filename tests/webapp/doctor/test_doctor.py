import re
import socket
import time

import pytest

from core.store import key_values
from tests.fake_model import Failure
from tests.servers import Redis, database_env, shared_postgres
from tests.webapp.cli.shell import countersign
from webapp.doctor import checks, live_approval


def examine(app, *arguments, typed=None, **env):
    app.hub.wait_for(lambda: app.database.read(key_values.live_workers))
    result = countersign(app.env | env, "doctor", *arguments, typed=typed)
    failures = re.findall(r"^FAIL +(\w+) +(.*\n +Fix: .+)", result.output, re.M)
    assert (result.exit_code, result.output.count("FAIL  ")) == (bool(failures), len(failures)), result.output
    return dict(failures), result.output


def test_a_healthy_deployment(agent, model, issue):
    agent.hub.app.permissions["email_addresses"] = "read"  # a user's, which no installation lists
    agent.ask(issue, "label bug")
    model.script = [[("ping", {})]]
    failures, output = examine(agent)
    assert failures == {} and "calls tools" in output and "takes a signed ping" in output


def test_a_healthy_cluster(launch, issue):
    with Redis() as redis:
        app = launch(env={"DATABASE_URL": shared_postgres().new_database(), "BROKER_URL": redis.url})
        app.ask(issue, "label bug")
        failures, output = examine(app)
        app.restart(working=False)  # its workers stop while they still have a broker
    assert failures == {} and re.search(r"^ok +broker +It answers", output, re.M) and "PostgreSQL" in output


def test_the_providers_own_words_are_shown_without_the_key(launch, model, repo):
    app = launch(env=model.env() | {"COUNTERSIGN_MODEL_KEY": "hunter2hunter2"})
    model.failure = Failure(400, "This model has no tools for hunter2hunter2")
    failures, output = examine(app)
    assert failures.keys() == {"model", "evaluator"} and "This model has no tools" in output and "hunter2" not in output


def test_faults_on_github_are_named(app, hub, repo, issue):
    del hub.app.permissions["checks"], repo.installation.permissions["actions"]
    hub.app.events.remove("workflow_run")
    hub.app.webhook_secret = "another"
    hub.maintainer.comment(issue, "@countersign help")
    failures, _ = examine(app, COUNTERSIGN_URL="https://bot.example.com")
    expected = {
        "permissions": "checks=write",
        "events": "workflow_run",
        "installations": "actions=write",
        "webhook": "https://bot.example.com/webhook",
        "deliveries": "GITHUB_WEBHOOK_SECRET",
    }
    assert failures.keys() == expected.keys() and all(expected[name] in failures[name] for name in expected)


def test_faults_here_are_named_without_secrets(agent, model, repo, tmp_path):
    model.failure = Failure(401)
    elsewhere = {"COUNTERSIGN_HOME": str(tmp_path / "other"), **database_env(tmp_path / "other")}
    failures, _ = examine(agent, GITHUB_WEBHOOK_SECRET="not-the-servers", **elsewhere)
    assert failures.keys() == {"webhook", "workers", "model", "evaluator"}
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        place = f"user:hunter2hunter2@127.0.0.1:{unused.getsockname()[1]}"
        urls = {"DATABASE_URL": f"postgresql://{place}/name", "BROKER_URL": f"redis://{place}"}
        failures, output = examine(agent, GITHUB_APP_ID="7", **urls)
    assert failures.keys() == {"key", "storage", "broker", "model", "evaluator"} and "hunter2" not in output


def test_a_wrong_clock(app, repo, monkeypatch):
    monkeypatch.setattr(checks, "time", type("Clock", (), {"time": lambda: time.time() - 90}))
    assert "seconds behind" in examine(app)[0]["clock"]


@pytest.mark.parametrize(("button", "state", "failed"), [("approve", "closed", set()), ("reject", "open", {"write"})])
def test_the_live_walk(app, hub, repo, issue, monkeypatch, button, state, failed):
    words = "Once I approve: @countersign close"

    def ask():
        hub.maintainer.comment(issue, words)
        app.settle()

    acts = iter([ask, lambda: app.click(repo.check_runs[0], button)])
    monkeypatch.setattr(live_approval, "time", type("Clock", (), {**vars(time), "sleep": lambda _: next(acts)()}))
    failures, output = examine(app, "--live", "acme/widgets#1", typed="y\nn\ny\n")
    assert (issue.state, failures.keys()) == (state, failed) and words in output


def test_the_live_walk_needs_an_issue():
    assert "OWNER/NAME#NUMBER" in countersign({}, "doctor", "--live", "acme/widgets").output
