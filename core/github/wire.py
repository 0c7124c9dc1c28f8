"""One HTTP exchange with GitHub, by libcurl, over connections that all threads share."""

import json
import os
import re
import threading
from collections.abc import Callable, Mapping
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import certifi
import pycurl
from msgspec import Struct
from pydantic_core import to_json

from core.errors import Unavailable, Unreachable

API_VERSION = "2022-11-28"  # the newest that every supported Enterprise Server has
TIMEOUT = 15  # seconds for a write, or for a read that stalls. GitHub itself gives up on a request after 10.
LONGEST_READ = 600
MOST_IDLE = 48  # each holds its own copy of the trusted certificates
_MAIN_THREAD = threading.main_thread().ident
_LINK = re.compile(r'<([^>]*)>;\s*rel="(\w+)"')

Sink = Callable[[bytes], bool | None]  # takes a body piece by piece, and returns True once it has had enough

_idle: list[pycurl.Curl] = []


class Response(Struct):
    url: str
    status: int
    head: str
    body: bytes

    @property
    def is_success(self) -> bool:
        return 200 <= self.status < 300

    def header(self, name: str) -> str:
        """By its name in lower case. Empty if there is none."""
        at = self.head.lower().rfind(f"\n{name}:")
        return self.head[at + len(name) + 2 :].partition("\n")[0].strip() if at >= 0 else ""

    def json(self) -> Any:
        """None for an empty body."""
        try:
            return json.loads(self.body) if self.body else None  # msgspec would refuse half of a surrogate pair
        except ValueError as error:
            raise Unavailable("GitHub's answer was not JSON") from error

    def linked(self, relation: str) -> dict[str, str]:
        """The query of the `next` or `last` page. Empty if the answer links to none."""
        for url, name in _LINK.findall(self.header("link")):
            if name == relation:
                return dict(parse_qsl(urlsplit(url).query))
        return {}


def exchange(
    method: str,
    url: str,
    headers: Mapping[str, str],
    body: Any = None,
    guard: Callable[[], None] | None = None,
    sink: Sink | None = None,
) -> Response:
    """Send one request, and follow no redirect. Only a GET is ever sent twice.

    `guard` is called when the connection stands, just before the first byte goes out, and may raise to stop it.
    With a `sink`, a successful answer's body goes there.
    """
    transfer = _Transfer(method == "GET", guard, sink)
    try:
        curl = _idle.pop()
    except IndexError:
        curl = _new_curl()
    try:
        _prepare(curl, method, url, headers, body)
        curl.setopt(pycurl.PREREQFUNCTION, transfer.before_sending)
        curl.setopt(pycurl.HEADERFUNCTION, transfer.head.append)
        curl.setopt(pycurl.WRITEFUNCTION, transfer.pass_on if sink else transfer.chunks.append)
        # Python heeds Ctrl-C only in its main thread, and only while it runs: here, in the reports of progress.
        curl.setopt(pycurl.NOPROGRESS, threading.get_ident() != _MAIN_THREAD)
        curl.perform()
    except pycurl.error as error:
        if transfer.error:
            raise transfer.error from None
        if not transfer.sent:
            raise Unreachable(f"GitHub could not be reached ({_cause(error)})") from error
        if not transfer.enough:
            raise Unavailable(f"GitHub did not answer ({_cause(error)})") from error
    finally:
        if len(_idle) < MOST_IDLE:
            _idle.append(curl)
    return transfer.response(url)


class _Transfer:
    """libcurl's callbacks for one exchange. An exception cannot pass through libcurl, so it is kept."""

    def __init__(self, may_repeat: bool, guard: Callable[[], None] | None, sink: Sink | None) -> None:
        self.may_repeat, self.guard, self.sink = may_repeat, guard, sink
        self.head: list[bytes] = []
        self.chunks: list[bytes] = []
        self.sent = self.enough = self.streaming = False
        self.error: Exception | None = None

    def before_sending(self, *_: object) -> int:
        # If a kept connection closes without a word, libcurl sends the request again. GitHub may have acted on it.
        if self.sent and not self.may_repeat:
            self.error = Unavailable("GitHub did not answer (the connection closed)")
        elif self.guard:
            try:
                self.guard()
            except Exception as error:
                self.error = error
        self.sent = True
        return pycurl.PREREQFUNC_ABORT if self.error else pycurl.PREREQFUNC_OK

    def pass_on(self, chunk: bytes) -> int:
        self.streaming = self.streaming or self._last_head()[0] in range(200, 300)
        if self.sink and self.streaming:
            self.enough = bool(self.sink(chunk))
        else:
            self.chunks.append(chunk)
        return 0 if self.enough else len(chunk)

    def response(self, url: str) -> Response:
        response = Response(url, *self._last_head(), b"".join(self.chunks))
        self.chunks.clear()  # an idle handle keeps its callbacks, and so this list
        return response

    def _last_head(self) -> tuple[int, str]:
        """With its status. A proxy's answer comes before it."""
        head = b"".join(self.head).decode("latin-1").rpartition("\nHTTP/")[2]
        return int(head.split(maxsplit=2)[1]), head


def _new_curl() -> pycurl.Curl:
    curl = pycurl.Curl()
    curl.setopt(pycurl.PROTOCOLS, pycurl.PROTO_HTTP | pycurl.PROTO_HTTPS)
    curl.setopt(pycurl.HTTP_VERSION, pycurl.CURL_HTTP_VERSION_1_1)
    curl.setopt(pycurl.ACCEPT_ENCODING, "gzip")
    curl.setopt(pycurl.NOSIGNAL, True)
    curl.setopt(pycurl.XFERINFOFUNCTION, lambda *_: None)
    curl.setopt(pycurl.CONNECTTIMEOUT, TIMEOUT)
    curl.setopt(pycurl.LOW_SPEED_LIMIT, 1)
    curl.setopt(pycurl.LOW_SPEED_TIME, TIMEOUT)
    curl.setopt(pycurl.MAXAGE_CONN, 20)  # a router may drop an idle connection unannounced
    curl.setopt(pycurl.CAINFO, os.environ.get("SSL_CERT_FILE") or certifi.where())
    if folder := os.environ.get("SSL_CERT_DIR"):
        curl.setopt(pycurl.CAPATH, folder)
    return curl


def _prepare(curl: pycurl.Curl, method: str, url: str, headers: Mapping[str, str], body: Any) -> None:
    # Never an empty list, which would leave the handle's last headers, and so its last token, in place.
    lines = ["User-Agent: Countersign", *[f"{name}: {value}" for name, value in headers.items()]]
    if "\n" in (joined := "".join(lines)) or "\r" in joined or not joined.isascii():
        raise ValueError("A header holds a line end, or is not ASCII")
    if method == "GET":
        curl.setopt(pycurl.HTTPGET, True)
    else:
        curl.setopt(pycurl.POSTFIELDS, b"" if body is None else to_json(body))
        lines += ["Content-Type: application/json", "Expect:"]
    curl.setopt(pycurl.CUSTOMREQUEST, method)
    curl.setopt(pycurl.URL, url.encode())
    curl.setopt(pycurl.HTTPHEADER, lines)
    curl.setopt(pycurl.TIMEOUT, LONGEST_READ if method == "GET" else TIMEOUT)


def _cause(error: pycurl.error) -> str:
    """By its number. libcurl's own words name hosts and files, and this may be posted in a reply."""
    causes: dict[object, str] = {
        pycurl.E_COULDNT_RESOLVE_HOST: "its name is unknown",
        pycurl.E_COULDNT_CONNECT: "no connection",
        pycurl.E_OPERATION_TIMEDOUT: "a time-out",
        pycurl.E_PEER_FAILED_VERIFICATION: "its certificate is not trusted",
    }
    return causes.get(error.args[0], f"libcurl error {error.args[0]}")
