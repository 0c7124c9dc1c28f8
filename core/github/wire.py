"""One HTTP exchange with GitHub, over a connection that each thread keeps."""

import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from functools import cache
from ssl import SSLContext
from typing import Any

import httpx

from core.errors import Unavailable, Unreachable

API_VERSION = "2022-11-28"  # the newest that every supported Enterprise Server has
TIMEOUT = 15.0  # GitHub itself gives up on a request after 10 seconds
_HEADERS = {"User-Agent": "Countersign", "Accept-Encoding": "gzip"}

_kept = threading.local()


@cache
def _certificates() -> SSLContext:
    return httpx.create_ssl_context()


def _client() -> httpx.Client:
    if not hasattr(_kept, "client"):
        from githubkit import GitHub  # slow to import, and many commands never call GitHub

        # Left to its defaults, githubkit resends POSTs, sleeps through rate limits, turns a redirected POST into a
        # GET, shares one cache between tokens, and picks a credential by the look of the URL.
        _kept.github = GitHub(
            ssl_verify=_certificates(),
            auto_retry=False,
            follow_redirects=False,
            http_cache=False,
        )
        _kept.open = ExitStack()
        _kept.open.enter_context(_kept.github)
        with _kept.github.get_sync_client() as client:
            # One client serves many tokens, so it keeps no cookies. Looking for them is a sixth of a call's cost.
            client.cookies.extract_cookies = lambda response: None
            _kept.client = client
    kept: httpx.Client = _kept.client
    return kept


@contextmanager
def exchange(
    method: str, url: str, headers: Mapping[str, str], body: Any = None, guard: Callable[[], None] | None = None
) -> Iterator[httpx.Response]:
    """Send one request, once. The response's body is streamed, so that the caller can cap it.

    `guard` is called when the connection stands, just before the first byte goes out, and may raise to stop it.
    """

    def trace(step: str, _: object) -> None:
        if guard and step.endswith("send_request_headers.started"):
            guard()

    extensions = {"timeout": httpx.Timeout(TIMEOUT).as_dict(), "trace": trace if guard else None}
    request = httpx.Request(method, url, headers={**_HEADERS, **headers}, json=body, extensions=extensions)
    try:
        with closing(_client().send(request, stream=True)) as response:
            yield response
    except (httpx.ConnectError, httpx.ConnectTimeout) as error:
        raise Unreachable(f"GitHub could not be reached ({type(error).__name__})") from error
    except httpx.RequestError as error:
        raise Unavailable(f"GitHub did not answer ({type(error).__name__})") from error
