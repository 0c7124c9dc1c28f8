"""What stands between the network and Flask: the limits on connections, and the dropping of deliveries."""

import hmac
import json
import socket
import threading
from contextlib import ExitStack, suppress

import httpx
import pytest
import uvicorn

from core.errors import StoreUnavailable
from tests.webapp.process import until
from webapp import connections
from webapp.front import Front

START = b"POST /webhook HTTP/1.1\r\nHost: here\r\n"


@pytest.fixture
def serve(app):
    """Gives the address of uvicorn in front of the app."""
    with ExitStack() as stack:

        def serve(most_waiting=100, **limits):
            protocol = connections.limited(**({"most": 100} | limits))
            front = Front(app.flask, app.runtime, most_waiting)
            config = uvicorn.Config(front, http=protocol, lifespan="off", log_config=None)
            server = uvicorn.Server(config)
            listener = socket.create_server(("127.0.0.1", 0))
            thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
            thread.start()
            stack.callback(thread.join)
            stack.callback(setattr, server, "should_exit", True)
            return listener.getsockname()

        yield serve


@pytest.fixture
def reached_flask(app):
    paths = []
    inner = app.flask.wsgi_app

    def counting(environ, start_response):
        paths.append(environ["PATH_INFO"])
        return inner(environ, start_response)

    app.flask.wsgi_app = counting
    return paths


def url(address, path):
    return f"http://127.0.0.1:{address[1]}{path}"


def signed(hub, event, body):
    digest = hmac.new(hub.app.webhook_secret.encode(), body, "sha256").hexdigest()
    return {
        "Content-Type": "application/json",
        "X-GitHub-Event": event,
        "X-GitHub-Delivery": digest,
        "X-Hub-Signature-256": f"sha256={digest}",
    }


def wait_until_closed(connection):
    """Raises TimeoutError if the server keeps it."""
    with suppress(ConnectionError):
        while connection.recv(1000):
            pass


@pytest.mark.parametrize(
    "start",
    [START + b"X-Long: ", START + b"Transfer-Encoding: chunked\r\n\r\n1\r\n{\r\n0\r\nX-Long: ", b"GET /"],
    ids=["header", "trailer", "address"],
)
def test_a_head_without_end_is_cut_off(serve, start):
    with socket.create_connection(serve(), timeout=20) as connection, pytest.raises(ConnectionError):
        connection.sendall(start)
        for _ in range(2000):
            connection.sendall(b"a" * 16_000)


def test_a_request_that_never_ends_loses_its_connection(serve):
    with socket.create_connection(serve(lifetime=0.3), timeout=20) as connection:
        connection.sendall(START + b"Content-Length: 900\r\n\r\n{")
        wait_until_closed(connection)


def test_past_the_most_connections_the_oldest_makes_room(serve):
    address = serve(most=3)
    with ExitStack() as stack:
        oldest, *_, newest = [stack.enter_context(socket.create_connection(address, timeout=20)) for _ in range(3)]
        assert httpx.get(url(address, "/healthz")).text == "ok"
        wait_until_closed(oldest)
        newest.sendall(b"GET /healthz HTTP/1.1\r\nHost: here\r\n\r\n")
        assert newest.recv(100).startswith(b"HTTP/1.1 200")


def test_chatter_is_dropped_before_flask_and_a_forgery_is_not(serve, app, hub, issue, reached_flask, monkeypatch):
    monkeypatch.setattr("core.store.listeners.FRESH", 3600)
    hub.delivery_mode = "hold"
    hub.stranger.comment(issue, "Same here.")
    body = json.dumps(hub.held.pop().payload).encode()
    headers = signed(hub, "issue_comment", body)
    webhook = url(serve(), "/webhook")
    app.settle()
    app.services.listeners.forget()
    reached_flask.clear()

    assert [httpx.post(webhook, content=body, headers=headers).status_code for _ in range(3)] == [200] * 3
    assert reached_flask == ["/webhook"]  # the first, which found out who listens for what
    assert httpx.post(webhook, content=body + b" ", headers=headers).status_code == 401


def test_a_mention_in_chunks_is_stored(serve, app, hub, issue):
    hub.delivery_mode = "hold"
    hub.maintainer.comment(issue, "@countersign label bug")
    body = json.dumps(hub.held.pop().payload).encode()
    chunks = iter([body[:100], body[100:]])
    answer = httpx.post(url(serve(), "/webhook"), content=chunks, headers=signed(hub, "issue_comment", body))
    assert answer.status_code == 202
    until(lambda: issue.labels == ["bug"])


def test_pages_keep_their_headers(serve):
    address = serve()
    assert "default-src 'none'" in httpx.get(url(address, "/nowhere")).headers["Content-Security-Policy"]
    assert httpx.head(url(address, "/healthz")).headers["Content-Length"] == "2"
    assert httpx.get(url(address, "/healthz?%ff=%00")).text == "ok"


def test_a_file_has_one_date(serve):
    assert len(httpx.get(url(serve(), "/static/mark.svg")).headers.get_list("Date")) == 1


@pytest.mark.parametrize(
    ("sent", "status"),
    [
        (START + b"a:\r\n" * 500, b"400"),
        (b"GET /healthz HTTP/1.1\r\nHost: here\r\n\r\n" * 50, b"400"),
        (b"GET /login HTTP/1.1\r\nHost: a..b\r\n\r\n", b"400"),
        (START + b"Content-Length: " + b"0" * 5000 + b"1\r\n\r\n{", b"415"),
    ],
    ids=["many headers", "many requests at once", "impossible host", "padded length"],
)
def test_an_odd_request_is_refused_without_an_error(serve, sent, status):
    with socket.create_connection(serve(), timeout=20) as connection:
        connection.sendall(sent)
        assert connection.recv(100).startswith(b"HTTP/1.1 " + status)


def test_when_large_bodies_have_no_room_a_small_one_is_still_taken(serve, hub, issue, monkeypatch):
    monkeypatch.setattr("webapp.bodies.ROOM", 300_000)
    hub.webhook_url = url(serve(), "/webhook")
    assert httpx.post(hub.webhook_url, json="x" * 400_000).status_code == 503
    assert httpx.post(hub.webhook_url, json="x" * 200_000).status_code == 401  # the first gave its room back

    monkeypatch.setattr("webapp.bodies.ROOM", 0)
    hub.maintainer.comment(issue, "@countersign label bug")
    assert hub.last_delivery("issue_comment").status == 202


def test_health_answers_while_every_thread_hangs(serve, app, monkeypatch):
    monkeypatch.setattr("webapp.front.THREADS", 1)
    monkeypatch.setattr("webapp.health.READY_SECONDS", 0.05)
    database_is_back = threading.Event()
    monkeypatch.setitem(app.flask.view_functions, "health.ready", lambda: str(database_is_back.wait(30)))
    address = serve(most_waiting=1)

    on_the_thread, waiting, one_too_many = [httpx.get(url(address, "/readyz")) for _ in range(3)]
    assert [on_the_thread.status_code, waiting.status_code, one_too_many.status_code] == [503] * 3
    assert "does not answer" in waiting.text
    assert "Try again" in one_too_many.text
    assert httpx.get(url(address, "/healthz")).status_code == 200

    database_is_back.set()
    until(lambda: httpx.get(url(address, "/readyz")).status_code == 200)


def test_nothing_is_dropped_while_it_cannot_be_told_who_listens(serve, app, hub, issue, monkeypatch):
    def fail(_):
        raise StoreUnavailable("The database failed")

    hub.webhook_url = url(serve(), "/webhook")
    monkeypatch.setattr("core.store.subscriptions.by_repository", fail)
    app.services.listeners.forget()
    for _ in range(2):
        hub.stranger.comment(issue, "An automation may be waiting for this.")
        assert hub.last_delivery("issue_comment").status == 503
