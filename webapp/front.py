"""The ASGI app in front of Flask. It drops needless deliveries, and gives a request a thread only once it is whole.

So a slow sender holds nothing but a connection, and most deliveries cost a fraction of a Flask request.
"""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from typing import IO, Any, cast

from a2wsgi.wsgi import build_environ
from flask import Flask
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge, RequestHeaderFieldsTooLarge, ServiceUnavailable
from werkzeug.test import run_wsgi_app

from core.throttle import Throttle
from webapp import health, webhook
from webapp.bodies import Bodies
from webapp.connections import LARGEST_HEAD, MOST_HEADERS
from webapp.runtime import Runtime

THREADS = 16

Message = dict[str, Any]
Answer = tuple[int, list[tuple[bytes, bytes]], bytes]  # status, headers and body


class _SenderLeft(Exception):
    pass


def _plain(status: int, text: str) -> Answer:
    body = text.encode()
    return status, [(b"content-type", b"text/plain; charset=utf-8"), (b"content-length", b"%d" % len(body))], body


_DROPPED = _plain(200, webhook.NOTHING_NEW)
_ALIVE = _plain(200, health.ALIVE)
_TOO_SLOW = _plain(503, "The database does not answer, or the server is too busy.")
_STOPPING = _plain(503, "The server is stopping.")


class Front:
    def __init__(self, app: Flask, runtime: Runtime, most_waiting: int) -> None:
        """`most_waiting`: requests that wait for a thread. They outlast their connections, so need their own limit."""
        self._app = app
        self._runtime = runtime
        self._threads = ThreadPoolExecutor(THREADS, "web")
        self._places = asyncio.Semaphore(THREADS + most_waiting)
        self._bodies = Bodies()
        self._throttle = Throttle()

    async def __call__(self, scope: Message, receive: Any, send: Any) -> None:
        try:
            status, headers, body = await self._answer(scope, receive)
        except HTTPException as refusal:
            status, headers, body = _plain(refusal.code or 500, refusal.description or "")
        except TimeoutError:
            status, headers, body = _TOO_SLOW
        except asyncio.CancelledError:  # uvicorn has waited long enough for the last requests
            status, headers, body = _STOPPING
        except _SenderLeft:
            return
        await send({"type": "http.response.start", "status": status, "headers": headers})
        await send({"type": "http.response.body", "body": body})

    async def _answer(self, scope: Message, receive: Any) -> Answer:
        headers = dict(scope["headers"])
        if float(headers.get(b"content-length", 0)) > webhook.LARGEST:  # `int` refuses thousands of leading zeros
            raise RequestEntityTooLarge(webhook.TOO_LARGE)
        first: Message = await receive()
        is_whole_delivery = scope["path"] == webhook.PATH and scope["method"] == "POST" and not first.get("more_body")
        if is_whole_delivery and webhook.can_drop(self._runtime, headers, first.get("body", b"")):
            return _DROPPED

        size_of_head = sum(len(name) + len(value) for name, value in scope["headers"])
        if size_of_head > LARGEST_HEAD or len(scope["headers"]) > MOST_HEADERS:
            raise RequestHeaderFieldsTooLarge
        if scope["path"] == health.ALIVE_PATH and scope["method"] in ("GET", "HEAD"):
            return _ALIVE  # even if every thread waits for the database
        answer = self._pass_on(scope, first, receive)
        if scope["path"] == health.READY_PATH:
            # Shielded, since a request must keep its place for as long as it is in the threads' queue.
            return await asyncio.wait_for(asyncio.shield(answer), health.READY_SECONDS)
        return await answer

    async def _pass_on(self, scope: Message, first: Message, receive: Any) -> Answer:
        try:
            with self._bodies.new() as body:
                await self._read_to_the_end(first, receive, body)
                return await self._wait_for_a_thread(scope, body)
        except OSError as error:
            raise webhook.not_stored(error, self._throttle) from None

    async def _read_to_the_end(self, message: Message, receive: Any, body: IO[bytes]) -> None:
        while message["type"] != "http.disconnect":
            self._bodies.append(body, message.pop("body"))  # a sender who stalls must not keep this piece in memory
            if not message.get("more_body"):
                return
            message = await receive()
        raise _SenderLeft

    async def _wait_for_a_thread(self, scope: Message, body: IO[bytes]) -> Answer:
        if self._places.locked():
            raise ServiceUnavailable("The server is busy. Try again in a moment.")
        async with self._places:
            return await asyncio.get_running_loop().run_in_executor(self._threads, self._ask_flask, scope, body)

    def _ask_flask(self, scope: Message, body: IO[bytes]) -> Answer:
        environ = dict(build_environ(cast(Any, scope), cast(Any, body)))
        environ.pop("HTTP_TRANSFER_ENCODING", None)  # the chunks have been joined
        environ["CONTENT_LENGTH"] = str(body.tell())
        body.seek(0)
        pieces, status, headers = run_wsgi_app(self._app, environ, buffered=True)
        headers.remove("Date")  # uvicorn sends its own
        encoded = [(name.encode("latin-1"), value.encode("latin-1")) for name, value in headers]
        return int(status.split()[0]), encoded, b"".join(pieces)
