"""The ASGI app in front of Flask. It drops needless deliveries, and gives a request a thread only once it is whole.

So a slow sender holds nothing but a connection, and most deliveries cost a fraction of a Flask request.
"""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from tempfile import SpooledTemporaryFile
from typing import IO, Any, cast

import structlog
from a2wsgi.wsgi import build_environ
from flask import Flask
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge, RequestHeaderFieldsTooLarge, ServiceUnavailable
from werkzeug.test import run_wsgi_app

from webapp import webhook
from webapp.connections import LARGEST_HEAD
from webapp.runtime import Runtime

log = structlog.get_logger()

THREADS = 16

Message = dict[str, Any]
Answer = tuple[int, list[tuple[bytes, bytes]], bytes]  # status, headers and body


class _SenderLeft(Exception):
    pass


def _plain(status: int, text: str) -> Answer:
    body = text.encode()
    return status, [(b"content-type", b"text/plain; charset=utf-8"), (b"content-length", b"%d" % len(body))], body


_DROPPED = _plain(200, webhook.NOTHING_NEW)


class Front:
    def __init__(self, app: Flask, runtime: Runtime) -> None:
        self._app = app
        self._runtime = runtime
        self._threads = ThreadPoolExecutor(THREADS, "web")

    async def __call__(self, scope: Message, receive: Any, send: Any) -> None:
        try:
            status, headers, body = await self._answer(scope, receive)
        except HTTPException as refusal:
            status, headers, body = _plain(refusal.code or 500, refusal.description or "")
        except _SenderLeft:
            return
        await send({"type": "http.response.start", "status": status, "headers": headers})
        await send({"type": "http.response.body", "body": body})

    async def _answer(self, scope: Message, receive: Any) -> Answer:
        headers = dict(scope["headers"])
        if int(headers.get(b"content-length", 0)) > webhook.LARGEST:
            raise RequestEntityTooLarge(webhook.TOO_LARGE)
        first: Message = await receive()
        is_whole_delivery = scope["path"] == webhook.PATH and scope["method"] == "POST" and not first.get("more_body")
        if is_whole_delivery and webhook.can_drop(self._runtime, headers, first.get("body", b"")):
            return _DROPPED

        if sum(len(name) + len(value) for name, value in scope["headers"]) > LARGEST_HEAD:
            raise RequestHeaderFieldsTooLarge
        with SpooledTemporaryFile(webhook.IN_MEMORY) as body:
            await _read_to_the_end(first, receive, body)
            return await asyncio.get_running_loop().run_in_executor(self._threads, self._ask_flask, scope, body)

    def _ask_flask(self, scope: Message, body: IO[bytes]) -> Answer:
        environ = dict(build_environ(cast(Any, scope), cast(Any, body)))
        environ.pop("HTTP_TRANSFER_ENCODING", None)  # the chunks have been joined
        environ["CONTENT_LENGTH"] = str(body.tell())
        body.seek(0)
        pieces, status, headers = run_wsgi_app(self._app, environ, buffered=True)
        encoded = [(name.encode("latin-1"), value.encode("latin-1")) for name, value in headers]
        return int(status.split()[0]), encoded, b"".join(pieces)


async def _read_to_the_end(message: Message, receive: Any, body: IO[bytes]) -> None:
    while True:
        if message["type"] == "http.disconnect":
            raise _SenderLeft
        try:
            body.write(message.pop("body"))  # a sender who stalls must not keep this piece in memory
            body.flush()
        except OSError as error:
            log.error("not_stored", error=str(error))
            raise ServiceUnavailable(webhook.NOT_STORED) from None
        if body.tell() > webhook.LARGEST:
            raise RequestEntityTooLarge(webhook.TOO_LARGE)
        if not message.get("more_body"):
            return
        message = await receive()
