"""One HTTP exchange with GitHub, by githubkit on httpx, over connections that are kept between calls.

githubkit's retries, redirects and HTTP cache stay off: they would resend a write, turn a redirected write into a read
that looks like success, and share answers between tokens.
"""

import json
import socket
import ssl
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from typing import Any

import httpx
from githubkit import GitHubCore
from githubkit.exception import RequestError, RequestFailed

from core.errors import Problem, Unavailable, Unreachable
from core.github.network import proxy_for, tls_context
from core.github.watchdog import Watchdog

TIMEOUT = 15  # seconds for a whole write, or for a read that stalls. GitHub itself gives up on a request after 10.
LONGEST_READ = 600  # seconds for a whole read
MOST_IDLE = 48  # connections
LONGEST_IDLE = 20  # seconds, since a router may drop an idle connection unannounced
PIECE = 16_384  # bytes that a sink gets at a time

Sink = Callable[[bytes], bool | None]  # takes a body piece by piece, and returns True once it has had enough
Guard = Callable[[], None]  # called just before a request's first byte goes out, and may raise to stop it


@dataclass(frozen=True)
class Response:
    url: str
    status: int
    headers: httpx.Headers
    body: bytes

    @property
    def is_success(self) -> bool:
        return 200 <= self.status < 300

    def header(self, name: str) -> str:
        """Empty if there is none."""
        return str(self.headers.get(name, ""))

    def json(self) -> Any:
        """None for an empty body."""
        try:
            return json.loads(self.body) if self.body else None  # pydantic would refuse half of a surrogate pair
        except ValueError as error:
            raise Unavailable("GitHub's answer was not JSON") from error

    def linked(self, relation: str) -> dict[str, str]:
        """The query of the `next` or `last` page. Empty if the answer links to none."""
        link = httpx.Response(self.status, headers=self.headers).links.get(relation)
        return dict(httpx.URL(link["url"]).params) if link else {}


def exchange(
    method: str,
    url: str,
    headers: Mapping[str, str],
    body: Any = None,
    guard: Guard | None = None,
    sink: Sink | None = None,
) -> Response:
    """Send one request, and follow no redirect. Only a GET is ever sent twice.

    With a `sink`, a successful answer's body goes there.
    """
    if not all(value.isascii() and value.isprintable() for value in headers.values()):
        raise ValueError("A header holds a line end, or is not ASCII")  # httpx's own error would quote the token
    if sink:
        headers = {**headers, "Accept-Encoding": "identity"}  # httpx unpacks what it has read whole, however large
    try:
        address = httpx.URL(url)
    except httpx.InvalidURL as error:
        raise Problem("VALIDATION_FAILED", "That is too long or odd for an address.", "Shorten it.") from error

    with _pool.lend(address) as connection:
        try:
            return connection.exchange(method, address, headers, body, guard, sink)
        except _KeptConnectionClosed:
            if method != "GET":
                raise  # GitHub may have acted on it before the connection closed
            return connection.exchange(method, address, headers, body, guard, sink)


class _KeptConnectionClosed(Unavailable):
    """A connection that had served an earlier request closed with no answer to this one."""


@dataclass
class _Progress:
    """How far one exchange has come."""

    guard: Guard | None = None
    connected_anew: bool = False
    sent: bool = False
    answered: bool = False
    overdue: bool = False


class _Connection(GitHubCore[Any]):
    """githubkit with one kept connection to one host. One thread uses it at a time."""

    def __init__(self, url: httpx.URL) -> None:
        super().__init__(auto_retry=False, http_cache=False, follow_redirects=False)
        self.origin = _origin(url)
        self.progress = _Progress()
        self.socket: socket.socket | None = None
        self.http = httpx.Client(
            headers={"User-Agent": "Countersign"},
            limits=httpx.Limits(max_connections=1, keepalive_expiry=LONGEST_IDLE),
            proxy=proxy_for(url),
            verify=tls_context(url),
            trust_env=False,
            event_hooks={"request": [self._on_request], "response": [self._on_response]},
        )

    @contextmanager
    def get_sync_client(self) -> Iterator[httpx.Client]:
        """githubkit would otherwise make a client, and so a connection, for each call."""
        yield self.http

    def exchange(
        self, method: str, url: httpx.URL, headers: Mapping[str, str], body: Any, guard: Guard | None, sink: Sink | None
    ) -> Response:
        self.progress = _Progress(guard)
        try:
            with _watchdog.deadline(LONGEST_READ if method == "GET" else TIMEOUT, self._cut_off):
                try:
                    answer = self.request(method, url, headers=dict(headers), json=body, stream=True).raw_response
                except RequestFailed as failure:
                    answer = failure.response.raw_response
                content = _read(answer, sink)
        except RequestError as error:
            if not isinstance(error.exc, httpx.HTTPError):
                raise error.exc from None  # the guard's
            raise self._failure(error.exc) from error
        except httpx.HTTPError as error:
            raise self._failure(error) from error
        finally:
            self.http.cookies.clear()  # the next request may be another account's
        if self.progress.overdue:  # a body of no stated length looks whole when it is cut off
            raise Unavailable("GitHub did not answer (a time-out)")
        return Response(str(url), answer.status_code, answer.headers, content)

    def _cut_off(self) -> None:
        """httpx only limits each wait for more bytes, so an answer that trickles in would never time out."""
        self.progress.overdue = True
        if self.socket:
            with suppress(OSError):
                # A TLS socket's own `shutdown` first turns encryption off, while the other thread may be sending.
                socket.socket.shutdown(self.socket, socket.SHUT_RDWR)

    def _on_request(self, request: httpx.Request) -> None:
        request.extensions["timeout"] = httpx.Timeout(TIMEOUT).as_dict()
        request.extensions["trace"] = self._on_step

    def _on_step(self, step: str, details: dict[str, Any]) -> None:
        """httpx reports each step of a request to its `trace` extension."""
        if step.endswith((".connect_tcp.complete", ".start_tls.complete")):
            self.progress.connected_anew = True
            self.socket = details["return_value"].get_extra_info("socket")
        elif step.endswith(".send_request_headers.started") and details["request"].method != b"CONNECT":
            if self.progress.guard:
                self.progress.guard()
            if self.progress.overdue:
                raise httpx.ConnectTimeout("The deadline passed before the request was sent")
            self.progress.sent = True

    def _on_response(self, response: httpx.Response) -> None:
        self.progress.answered = True
        for name in ("retry-after", "x-ratelimit-reset"):
            if not response.headers.get(name, "0").isdecimal():
                del response.headers[name]  # githubkit fails on a date, which a proxy may send

    def _failure(self, error: httpx.HTTPError) -> Unavailable:
        progress = self.progress
        timed_out = progress.overdue or isinstance(error, httpx.TimeoutException)
        cause = "a time-out" if timed_out else _cause(error)
        if not progress.sent:
            return Unreachable(f"GitHub could not be reached ({cause})")
        if timed_out or progress.connected_anew or progress.answered:
            return Unavailable(f"GitHub did not answer ({cause})")
        return _KeptConnectionClosed(f"GitHub did not answer ({cause})")


class _Pool:
    """Idle connections. httpx's pool is not shared between threads, since each request there visits all the others."""

    def __init__(self) -> None:
        self._idle: list[_Connection] = []  # the most recently used comes first
        self._lock = threading.Lock()

    @contextmanager
    def lend(self, url: httpx.URL) -> Iterator[_Connection]:
        connection = self._take(url) or _open(url)
        try:
            yield connection
        finally:
            with self._lock:
                self._idle.insert(0, connection)
                if len(self._idle) > MOST_IDLE:
                    self._idle.pop().http.close()

    def _take(self, url: httpx.URL) -> _Connection | None:
        origin = _origin(url)
        with self._lock:
            for position, connection in enumerate(self._idle):
                if connection.origin == origin:
                    return self._idle.pop(position)
        return None


_pool = _Pool()
_watchdog = Watchdog()


def _open(url: httpx.URL) -> _Connection:
    try:
        return _Connection(url)
    except OSError as error:
        raise Unreachable("GitHub could not be reached (`SSL_CERT_FILE` cannot be read)") from error
    except (ValueError, httpx.InvalidURL):  # these quote the proxy's address, which may hold a password
        raise Unreachable("GitHub could not be reached (the proxy's address cannot be used)") from None


def _origin(url: httpx.URL) -> tuple[str, bytes]:
    return url.scheme, url.netloc


def _read(answer: httpx.Response, sink: Sink | None) -> bytes:
    with closing(answer):
        if sink is None or not answer.is_success:
            return answer.read()
        for piece in answer.iter_bytes(PIECE):
            if sink(piece):
                break
        return b""


def _cause(error: httpx.HTTPError) -> str:
    """In our own words. Those of the libraries name hosts and files, and this may be posted in a reply."""
    reason: BaseException | None = error
    while reason:
        if isinstance(reason, ssl.SSLCertVerificationError):
            return "its certificate is not trusted"
        if isinstance(reason, socket.gaierror):
            return "its name is unknown"
        reason = reason.__cause__ or reason.__context__
    if isinstance(error, httpx.ProxyError):
        return "the proxy refused"
    if isinstance(error, httpx.ConnectError | httpx.UnsupportedProtocol):
        return "no connection"
    return "the connection closed"
