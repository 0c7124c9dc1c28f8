"""What goes wrong in a deployment is named in its log, or stops its start with the setting's name."""

import re
import signal

import httpx
import pytest

from tests.fake_model import FakeModel
from tests.webapp.cli.shell import countersign
from tests.webapp.process import Serve, logged, until

POSTGRES = "postgresql://app:hunter2@127.0.0.1:1/app"


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("HOST", "127.0.0..1"),
        ("HOST", "x" * 70),
        ("GITHUB_API_URL", "http://git..localhost"),
        ("DATABASE_URL", "sqlite://"),
        ("DATABASE_URL", "sqlite:///:memory:"),
        ("DATABASE_URL", "sqlite:///file:x?mode=memory&uri=true"),
        ("DATABASE_URL", "sqlite://x.db"),
        ("DATABASE_URL", "sqlite:///x.db?timeout=long"),
        ("DATABASE_URL", "sqlite+aiosqlite:///x.db"),
        ("DATABASE_URL", POSTGRES.replace("://", "+asyncpg://")),
        ("DATABASE_URL", POSTGRES.replace("://", "+psycopg_async://")),
        ("DATABASE_URL", POSTGRES.replace("://", "+unheard://")),
        ("DATABASE_URL", "postgresql://app:hunter2/app"),
        ("DATABASE_URL", "postgresql://app:hunter2@db..localhost/app"),
        ("DATABASE_URL", f"{POSTGRES}?pgbouncer=true"),
    ],
    ids=lambda value: value[:45],
)
def test_a_setting_that_cannot_work_is_named(tmp_path, monkeypatch, name, value):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("signal.signal", lambda *_: None)
    monkeypatch.setattr("structlog.configure", lambda *_, **__: None)
    monkeypatch.setattr("uvicorn.Server.run", lambda *_: pytest.fail("It started."))
    result = countersign({"COUNTERSIGN_HOME": str(tmp_path), "PORT": "0", name: value}, "serve")
    assert result.exit_code == 1 and f"BAD_SETTING: `{name}`" in result.output and "hunter2" not in result.output


@pytest.mark.parametrize("url", ["unheard://127.0.0.1:1", "redis://:hunter2", "amqp://mq..localhost", "a+b://"])
def test_a_broker_that_cannot_work_is_named(tmp_path, url):
    with Serve(tmp_path, {"DATABASE_URL": POSTGRES, "BROKER_URL": url}) as server:
        code, output = server.ending()
    assert code == 1 and "BAD_SETTING: `BROKER_URL`" in output and "hunter2" not in output


def test_the_log_has_the_real_port_a_wrong_secret_and_the_drain(hub, tmp_path):
    with Serve(tmp_path, hub.env() | {"PORT": "0"}) as server:
        [ready] = until(lambda: logged(server, "ready"))
        assert not ready["listening"].endswith(":0")
        headers = {"X-Hub-Signature-256": "sha256=stranger", "X-GitHub-Delivery": "stranger"}
        url = f"http://{ready['listening']}/webhook"
        for _ in range(3):
            assert httpx.post(url, json={"stranger": 1}, headers=headers).status_code == 401
            assert httpx.post(url, data={"stranger": 1}, headers=headers).status_code == 415
        server.process.terminate()
        code, output = server.ending()
    signature, form = logged(server, "delivery_refused")
    assert "GITHUB_WEBHOOK_SECRET" in signature["cause"] and "application/json" in form["cause"]
    assert code == 0 and "stranger" not in output
    assert re.findall(r'"event": "(\w+)"', output)[-2:] == ["draining", "stopped"]


def test_the_doctor_notes_a_public_address_with_a_path(hub, tmp_path):
    env = {"COUNTERSIGN_HOME": str(tmp_path), "GITHUB_API_URL": hub.env()["GITHUB_API_URL"]}
    output = countersign(env | {"COUNTERSIGN_URL": "http://127.0.0.1:1/bot"}, "doctor").output
    assert re.search(r"^note +dashboard +`COUNTERSIGN_URL` has a path", output, re.M)


def test_a_second_ctrl_c_does_not_wait_for_a_job(hub, issue, tmp_path):
    with FakeModel(delay=60) as model, Serve(tmp_path, hub.env() | model.env()) as server:
        hub.webhook_url = f"{server.up().url}/webhook"
        hub.maintainer.comment(issue, "@countersign explain this")
        until(lambda: model.chats)
        server.process.send_signal(signal.SIGINT)
        until(lambda: logged(server, "draining"))
        server.process.send_signal(signal.SIGINT)
        assert server.process.wait(10) == -signal.SIGINT
