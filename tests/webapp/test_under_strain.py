"""The real `countersign serve` with slow senders, large bodies and a full disk."""

import hmac
import json
import os
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import httpx
import psutil
import pytest

from tests.webapp.process import Serve, logged, until
from webapp.webhook import LARGEST

MEGABYTE = 2**20
HEAD = b"POST /webhook HTTP/1.1\r\nHost: here\r\nContent-Type: application/json\r\n"
UNFINISHED = [
    HEAD + b"Content-Length: 900\r\n\r\n{",
    HEAD + b"Content-Length: 20000000\r\nX-Hub-Signature-256: sha256=00\r\n\r\n{",
    HEAD + b"Transfer-Encoding: chunked\r\n\r\n1\r\n{\r\n",
    HEAD + b"Content-Len",
    b"POST /logout HTTP/1.1\r\nHost: here\r\nContent-Length: 900\r\n\r\na",
    b"",
]


@pytest.fixture
def server(hub, tmp_path):
    with Serve(tmp_path, hub.env()) as server:
        hub.webhook_url = f"{server.up().url}/webhook"
        yield server


def status(url):
    return httpx.get(url).status_code


def peak_memory(server):
    lines = Path(f"/proc/{server.process.pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) * 1024 for line in lines if line.startswith("VmHWM"))


def test_it_goes_on_with_hundreds_of_requests_that_never_finish(server, hub, issue):
    with ExitStack() as stack:
        for start in UNFINISHED * 120:
            connection = stack.enter_context(socket.create_connection(("127.0.0.1", httpx.URL(server.url).port)))
            connection.sendall(start)
        assert [status(f"{server.url}/{page}") for page in ("healthz", "readyz")] == [200, 200]
        hub.maintainer.comment(issue, "@countersign label bug")
        assert hub.last_delivery("issue_comment").status == 202
        until(lambda: issue.labels == ["bug"])
        server.process.terminate()
        assert server.ending()[0] == 0


def test_large_unsigned_bodies_take_little_memory_and_a_signed_one_is_stored(server, hub, issue):
    headers = {"Content-Type": "application/json", "X-GitHub-Event": "issue_comment", "X-GitHub-Delivery": "large"}
    hub.maintainer.comment(issue, "@countersign label bug")
    until(lambda: issue.labels == ["bug"])  # all that a command needs is loaded by now
    before = peak_memory(server)

    def post(content, signature="sha256=00"):
        signed = headers | {"X-Hub-Signature-256": signature}
        return httpx.post(hub.webhook_url, content=content, headers=signed, timeout=90).status_code

    whole = [b" " * LARGEST] * 12
    in_chunks = [iter([b" " * MEGABYTE] * 24) for _ in range(4)]
    with ThreadPoolExecutor(16) as senders:
        assert set(senders.map(post, whole + in_chunks)) == {401}
    assert peak_memory(server) - before < 50 * MEGABYTE

    hub.delivery_mode = "hold"
    hub.maintainer.comment(issue, "@countersign label question")
    body = json.dumps(hub.held.pop().payload).encode().ljust(LARGEST)
    assert post(body, f"sha256={hmac.new(hub.app.webhook_secret.encode(), body, 'sha256').hexdigest()}") == 202


def test_a_request_that_fails_again_and_again_is_logged_once(server):
    overflowing = {"If-Modified-Since": "Mon, 01 Jan 99999999999999999999 00:00:00 GMT"}  # Werkzeug raises on it
    for _ in range(5):
        assert httpx.get(f"{server.url}/static/mark.svg", headers=overflowing).status_code == 500
    assert len(logged(server, "Exception on /static/mark.svg [GET]")) == 1


def test_a_start_that_waits_for_github_can_be_stopped(hub, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        silent.settimeout(90)
        env = hub.env() | {"GITHUB_API_URL": f"http://127.0.0.1:{silent.getsockname()[1]}"}
        with Serve(tmp_path, env) as server, silent.accept()[0]:
            server.process.terminate()
            assert server.process.wait(5) == 0


def test_too_much_is_refused_before_it_is_read(server):
    assert httpx.get(f"{server.url}/healthz", headers={"Cookie": "x" * 40_000}).status_code == 431
    with socket.create_connection(("127.0.0.1", httpx.URL(server.url).port), timeout=10) as connection:
        connection.sendall(HEAD + f"Content-Length: {LARGEST + 1}\r\n\r\n".encode())
        assert connection.recv(100).startswith(b"HTTP/1.1 413")


def test_a_full_disk_with_the_log_on_it_is_a_503_and_passes(server, hub, issue):
    process = psutil.Process(server.process.pid)
    usual = process.rlimit(psutil.RLIMIT_FSIZE)
    process.rlimit(psutil.RLIMIT_FSIZE, (0, usual[1]))  # no byte can be written to any file
    hub.maintainer.comment(issue, "@countersign label bug")
    assert hub.last_delivery("issue_comment").status == 503
    assert [status(f"{server.url}/{page}") for page in ("healthz", "readyz")] == [200, 503]
    time.sleep(3)  # the sweeper fails too, and tries to say so

    process.rlimit(psutil.RLIMIT_FSIZE, usual)
    until(lambda: issue.labels == ["bug"], 40)  # only a living sweeper has the lost delivery fetched
    assert status(f"{server.url}/readyz") == 200


@pytest.mark.filterwarnings("ignore::pytest.PytestUnhandledThreadExceptionWarning")
def test_it_is_not_ready_once_a_loop_has_ended(app, monkeypatch):
    def end_the_sweeper():
        raise SystemExit

    assert status(f"{app.url}/readyz") == 200
    monkeypatch.setattr(app.runtime.node.dispatcher, "renew_leases", end_the_sweeper)
    until(lambda: status(f"{app.url}/readyz") == 503, 15)
    assert "sweeper" in httpx.get(f"{app.url}/readyz").text


def test_the_server_hides_no_sign_of_a_proxy_and_leaves_scheduling_alone(server):
    for header in ("Forwarded", "X-Forwarded-For", "X-Real-IP"):
        assert httpx.get(f"{server.url}/metrics", headers={header: "for=192.0.2.1"}).status_code == 404
    assert status(f"{server.url}/metrics") == 200
    assert os.sched_getscheduler(server.process.pid) == os.sched_getscheduler(0)
