"""One exchange, against servers that misbehave below the level of GitHub's API."""

import gzip
import socket
import ssl
import subprocess
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import certifi
import httpx
import pytest

from core.errors import Unavailable, Unreachable
from core.github import transport
from core.github.network import proxy_for
from core.github.transport import exchange


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.seen.append((self.command, self.path, dict(self.headers), body, self.client_address))
        if (answer := self.server.answers.pop(0) if self.server.answers else (200, {}, b"{}")) is None:
            self.close_connection = True
            return
        if callable(answer):
            self.close_connection = True
            with suppress(ConnectionError):
                answer(self.wfile)
            return
        status, headers, content = answer
        self.send_response(status)
        for name, value in {"Content-Length": len(content), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.close_connection = "Content-Length" in headers
        with suppress(ConnectionError):
            self.wfile.write(content)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = answer

    def do_CONNECT(self):
        """As a proxy, it ends the tunnel itself."""
        self.server.seen.append((self.command, self.path))
        self.send_response(200)
        self.send_header("Link", '<https://proxy/?page=9>; rel="next"')
        self.end_headers()
        self.request = self.server.tls.wrap_socket(self.request, server_side=True)
        self.setup()
        self.handle_one_request()
        self.close_connection = True

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(transport, "_pool", transport._Pool())
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.seen, server.answers, server.url = [], [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def certificate(server, tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    options = "req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=test -addext subjectAltName=DNS:github.test"
    subprocess.run(["openssl", *options.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    server.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    server.tls.load_cert_chain(certificate, key)
    return certificate


def test_a_connection_is_kept_and_nothing_else_of_the_last_request(server):
    server.answers = [(200, {"Set-Cookie": "user=1"}, b"")]
    exchange("PUT", server.url, {"Authorization": "Bearer one"}, {"text": "é\0"})
    exchange("GET", server.url, {})
    exchange("DELETE", server.url, {})
    assert [(method, body) for method, _, _, body, _ in server.seen] == [
        ("PUT", '{"text":"é\\u0000"}'.encode()),
        ("GET", b""),
        ("DELETE", b""),
    ]
    assert set(server.seen[1][2]) == {"Host", "Accept", "Accept-Encoding", "Connection", "User-Agent"}
    assert len({client for *_, client in server.seen}) == 1


@pytest.mark.parametrize("method", ["POST", "PUT", "PATCH", "DELETE"])
def test_a_write_is_not_sent_again_when_a_kept_connection_closes(server, method):
    exchange("GET", server.url, {})
    server.answers = [None]
    with pytest.raises(Unavailable) as caught:
        exchange(method, server.url, {}, {"body": "Once"})
    assert not isinstance(caught.value, Unreachable)
    assert [seen[0] for seen in server.seen] == ["GET", method]


def test_a_read_is_sent_again_when_a_kept_connection_closes(server):
    exchange("GET", server.url, {})
    server.answers = [None, (200, {}, b"[1]")]
    assert exchange("GET", server.url, {}).json() == [1]


def test_an_answer_that_is_cut_short_is_no_answer(server):
    server.answers = [(200, {"Content-Length": 100}, b"[1]")]
    with pytest.raises(Unavailable, match="did not answer"):
        exchange("GET", server.url, {})


def test_a_guard_can_stop_the_first_byte(server):
    def guard():
        raise LookupError

    with pytest.raises(LookupError):
        exchange("POST", server.url, {}, {}, guard)
    exchange("GET", server.url, {})
    assert [seen[0] for seen in server.seen] == ["GET"]


def test_with_no_connection_nothing_was_sent():
    with socket.socket() as closed, pytest.raises(Unreachable, match="no connection"):
        closed.bind(("127.0.0.1", 0))
        exchange("POST", f"http://127.0.0.1:{closed.getsockname()[1]}", {}, {})


def test_a_sink_gets_only_a_successful_body_and_can_stop_it(server):
    pieces = []

    def sink(chunk):
        pieces.append(chunk)
        return sum(map(len, pieces)) > 100_000

    server.answers = [(404, {}, b"gone"), (200, {"Content-Encoding": "gzip"}, gzip.compress(b"x" * 20_000_000))]
    assert (exchange("GET", server.url, {}, sink=sink).body, pieces) == (b"gone", [])
    assert exchange("GET", server.url, {}, sink=sink).is_success
    assert 100_000 < b"".join(pieces).count(b"x") < 200_000


def test_a_link_can_name_no_file_and_a_header_holds_no_line_end(server, tmp_path):
    (tmp_path / "key").write_text("secret")
    with pytest.raises(Unreachable):
        exchange("GET", (tmp_path / "key").as_uri(), {})
    with pytest.raises(ValueError, match="line end"):
        exchange("GET", server.url, {"Authorization": "Bearer a\r\nX-More: b"})
    assert not server.seen


def test_links_are_read_in_any_order(server):
    link = '<http://h/a?page=1>; rel="prev", <http://h/a?after=x%3D%2C&per_page=5>; rel="next"'
    server.answers = [(200, {"LINK": link}, b"")]
    response = exchange("GET", server.url, {})
    assert (response.linked("next"), response.linked("last")) == ({"after": "x=,", "per_page": "5"}, {})


@pytest.mark.parametrize(("host", "trusted"), [("github.test", True), ("github.test", False), ("other.test", True)])
def test_through_a_proxy_only_a_trusted_certificate_for_the_host_gets_the_request(
    server, certificate, monkeypatch, host, trusted
):
    for name in ("https_proxy", "NO_PROXY", "no_proxy", "SSL_CERT_FILE", "SSL_CERT_DIR"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HTTPS_PROXY", server.url)
    if trusted:
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    server.answers, server.handle_error = [(201, {}, b"[1]")], lambda *_: None
    if (host, trusted) == ("github.test", True):
        response = exchange("POST", f"https://{host}/app", {})
        assert (response.status, response.json(), response.linked("next")) == (201, [1], {})
    else:
        with pytest.raises(Unreachable, match="certificate is not trusted"):
            exchange("POST", f"https://{host}/app", {})
        assert server.seen == [("CONNECT", f"{host}:443")]


def test_a_header_is_found_by_its_whole_name_in_any_case(server):
    server.answers = [(200, {"X-Link": "other", "LINK": "  Kept: As Sent ", "Linked": "other"}, b"")]
    response = exchange("GET", server.url, {})
    assert [response.header(name) for name in ("link", "location", "ink")] == ["Kept: As Sent", "", ""]


def test_half_of_a_character_does_not_make_an_answer_unreadable(server):
    server.answers = [(200, {}, rb'{"body": "cut \ud83d", "id": 7}')]
    assert exchange("GET", server.url, {}).json() == {"body": "cut \ud83d", "id": 7}


@pytest.mark.parametrize("status", [301, 302, 307, 500, 502])
def test_a_write_is_neither_redirected_nor_retried(server, status):
    server.answers = [(status, {"Location": f"{server.url}/elsewhere"}, b"")]
    assert exchange("POST", server.url, {}, {"body": "Once"}).status == status
    assert len(server.seen) == 1


@pytest.mark.parametrize("wait", ["3000", "Wed, 21 Oct 2037 07:28:00 GMT"])
def test_a_limit_is_reported_and_not_slept_through(server, wait):
    server.answers = [(429, {"Retry-After": wait}, b"{}")]
    assert exchange("GET", server.url, {}).status == 429
    assert len(server.seen) == 1


def test_a_read_on_a_new_connection_is_not_sent_again(server):
    server.answers = [None]
    with pytest.raises(Unavailable, match="connection closed"):
        exchange("GET", server.url, {})
    assert len(server.seen) == 1


@pytest.mark.parametrize("method", ["GET", "POST"])
@pytest.mark.parametrize(
    "start",
    [b"HTTP/1.1 200 OK\r\nSlow: ", b"HTTP/1.1 200 OK\r\n\r\n", b"HTTP/1.1 404 No\r\nContent-Length: 999\r\n\r\n"],
)
def test_an_answer_that_trickles_in_meets_the_deadline(server, monkeypatch, method, start):
    def trickle(stream):
        stream.write(start)
        for _ in range(600):
            stream.write(b"1")
            time.sleep(0.05)

    exchange("GET", server.url, {})
    monkeypatch.setattr(transport, "LONGEST_READ" if method == "GET" else "TIMEOUT", 0.4)
    server.answers = [trickle]
    began = time.monotonic()
    with pytest.raises(Unavailable, match=r"did not answer \(a time-out"):
        exchange(method, server.url, {})
    assert time.monotonic() - began < 10
    assert len(server.seen) == 2


@pytest.mark.parametrize(
    ("exceptions", "host", "direct"),
    [
        ("", "github.test", False),
        ("*", "github.test", True),
        ("other.test, .GitHub.test", "github.test", True),
        ("github.test", "api.github.test", True),
        ("hub.test", "github.test", False),
        ("fe80::/10,192.0.2.0/24", "192.0.2.7", True),
        ("192.0.2.0/24", "198.51.100.7", False),
    ],
)
def test_no_proxy_names_domains_and_ranges(monkeypatch, exceptions, host, direct):
    monkeypatch.setenv("https_proxy", "proxy.test:3128")
    monkeypatch.delenv("no_proxy", raising=False)
    monkeypatch.setenv("NO_PROXY", exceptions)
    assert proxy_for(httpx.URL(f"https://{host}/")) == (None if direct else "http://proxy.test:3128")


def test_a_folder_of_certificates_is_trusted_beside_the_file(server, certificate, monkeypatch):
    subject_hash = subprocess.check_output(["openssl", "x509", "-hash", "-noout", "-in", certificate], text=True)
    certificate.rename(certificate.with_name(f"{subject_hash.strip()}.0"))
    for name in ("NO_PROXY", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("https_proxy", server.url)
    monkeypatch.setenv("SSL_CERT_FILE", certifi.where())
    monkeypatch.setenv("SSL_CERT_DIR", str(certificate.parent))
    assert exchange("GET", "https://github.test/app", {}).is_success
