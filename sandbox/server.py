"""A small threaded WSGI server that keeps connections alive, which Werkzeug's does not."""

import contextlib
import io
import socket
import socketserver
import sys
import threading
from collections.abc import Callable
from email.message import Message
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler
from typing import Any

from werkzeug import Response


def answer(server: "Server", method: str, target: str, headers: Message, body: bytes) -> bytes:
    """The whole response to one request."""
    path, _, query = target.partition("?")
    response = server.respond(
        {
            **{f"HTTP_{name.upper().replace('-', '_')}": value for name, value in headers.items()},
            "REQUEST_METHOD": method,
            "PATH_INFO": path,  # Left encoded, so that routing can tell %2F from a slash.
            "QUERY_STRING": query,
            "CONTENT_TYPE": headers.get("Content-Type", ""),
            "CONTENT_LENGTH": str(len(body)),
            "SERVER_NAME": "127.0.0.1",
            "SERVER_PORT": str(server.server_address[1]),
            "wsgi.url_scheme": "http",
            "wsgi.input": io.BytesIO(body),
            "wsgi.errors": sys.stderr,
        }
    )
    content = response.get_data()
    response.content_length = len(content)
    fields = "".join(f"{name}: {value}\r\n" for name, value in response.headers.items())
    return f"HTTP/1.1 {response.status}\r\nDate: {formatdate(usegmt=True)}\r\n{fields}\r\n".encode("latin-1") + content


class Handler(BaseHTTPRequestHandler):
    server: "Server"
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self) -> None:
        self.server.connections.add(self.connection)
        with contextlib.suppress(ConnectionError):  # Clients are killed and time out on purpose.
            super().handle()
        self.server.connections.discard(self.connection)

    def answer(self) -> None:
        length = int(self.headers.get("Content-Length", 0))
        body = self.rfile.read(length)
        if len(body) < length:
            raise ConnectionAbortedError
        self.wfile.write(answer(self.server, self.command, self.path, self.headers, body))

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = answer

    def log_message(self, format: str, *args: Any) -> None:
        """Stay silent."""


class Server(socketserver.ThreadingTCPServer):
    daemon_threads = True
    allow_reuse_address = True
    request_queue_size = 256

    def __init__(self, port: int, respond: Callable[[dict[str, Any]], Response]) -> None:
        super().__init__(("127.0.0.1", port), Handler)
        self.respond = respond
        self.connections: set[socket.socket] = set()
        self.stopped = threading.Event()
        self.thread = threading.Thread(target=self.accept, name="sandbox", daemon=True)

    def accept(self) -> None:
        while not self.stopped.is_set():
            self.handle_request()

    def stop(self) -> None:
        self.stopped.set()
        # One last connection wakes the accepting thread at once, where serve_forever() would poll.
        socket.create_connection(("127.0.0.1", self.server_address[1])).close()
        self.thread.join()
        self.server_close()
        for connection in list(self.connections):
            with contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
