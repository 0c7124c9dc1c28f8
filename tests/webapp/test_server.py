import json
import socket

import httpx
import pytest

from tests.webapp.cli.shell import countersign
from tests.webapp.process import Serve, until


@pytest.mark.parametrize(
    ("env", "named"),
    [({"GITHUB_WEBHOOK_SECRET": ""}, "GITHUB_WEBHOOK_SECRET"), ({"GITHUB_APP_ID": "7"}, "GITHUB_APP_ID")],
)
def test_wrong_settings_end_it_with_their_name(hub, tmp_path, env, named):
    with Serve(tmp_path, hub.env() | env) as server:
        code, output = server.ending()
    assert code == 1 and f"BAD_SETTING: `{named}`" in output and "Traceback" not in output


def test_a_taken_port(hub, tmp_path):
    taken = socket.create_server(("127.0.0.1", 0), reuse_port=True)
    with taken, Serve(tmp_path, hub.env() | {"PORT": str(taken.getsockname()[1])}) as server:
        code, output = server.ending()
    assert code == 1 and "`PORT`" in output


def test_one_server_owns_a_home_until_it_is_killed_or_stopped(hub, issue, tmp_path):
    with Serve(tmp_path, hub.env()) as first:
        assert "countersign_workers" in httpx.get(f"{first.up().url}/metrics").text
        with Serve(tmp_path, hub.env()) as second:
            code, output = second.ending()
        assert code == 1 and "in use by another" in output
        home = {"COUNTERSIGN_HOME": str(tmp_path / "home")}
        countersign(home, "backup", tmp_path / "copy.db")
        assert "in use by another" in countersign(home, "restore", tmp_path / "copy.db").output
        first.process.kill()
        until(lambda: not first.answers())

    with Serve(tmp_path, hub.env() | {"PORT": first.url.rpartition(":")[2]}) as third:
        hub.webhook_url = f"{third.up().url}/webhook"
        hub.maintainer.comment(issue, "@countersign label bug")
        until(lambda: "\ncountersign_github_quota_remaining 4" in httpx.get(f"{third.url}/metrics").text)
        until(lambda: issue.labels == ["bug"])

        hub.latency, calls = 0.3, len(hub.calls)
        hub.maintainer.comment(issue, "@countersign label question")
        until(lambda: any("permission" in call.path for call in hub.calls[calls:]))
        with socket.create_connection(("127.0.0.1", httpx.URL(third.url).port)) as stalled:
            stalled.sendall(b"POST /webhook HTTP/1.1\r\nHost: here\r\nContent-Length: 9\r\n\r\n{")
            assert third.answers()
            third.process.terminate()
            code, output = third.ending()
    assert (code, issue.labels) == (0, ["bug", "question"])
    assert json.loads(output.splitlines()[0])["event"] == "ready"
    assert hub.app.webhook_secret not in output and "ghs_" not in output
