"""A load generator that costs less than what it measures: prepared requests over kept connections."""

import hmac
import re
import selectors
import socket
import time
from collections import Counter
from collections.abc import Iterable
from itertools import islice
from uuid import uuid4

LENGTH = re.compile(rb"content-length: (\d+)", re.IGNORECASE)


def signed(secret: str, event: str, body: bytes) -> bytes:
    digest = hmac.new(secret.encode(), body, "sha256").hexdigest()
    head = (
        "POST /webhook HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
        f"X-GitHub-Event: {event}\r\nX-GitHub-Delivery: {uuid4()}\r\nX-Hub-Signature-256: sha256={digest}\r\n"
        f"Content-Length: {len(body)}\r\n\r\n"
    )
    return head.encode() + body


def send(port: int, requests: Iterable[bytes], connections: int = 16) -> tuple[float, Counter[int]]:
    """Each connection sends its next request once it has an answer. Returns the seconds taken, and the statuses."""
    left = iter(requests)
    statuses: Counter[int] = Counter()
    began = time.perf_counter()
    with selectors.DefaultSelector() as waiting:
        for request in islice(left, connections):
            connection = socket.create_connection(("127.0.0.1", port))
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            connection.sendall(request)
            waiting.register(connection, selectors.EVENT_READ, (connection, bytearray()))
        while waiting.get_map():
            ready = waiting.select(30)
            if not ready:
                raise TimeoutError("The server stopped answering")
            for key, _ in ready:
                connection, answer = key.data
                chunk = connection.recv(4096)
                if not chunk:
                    raise ConnectionError("The server closed a connection")
                answer += chunk
                if not _is_whole(answer):
                    continue
                _, status, _ = answer.split(b" ", 2)
                statuses[int(status)] += 1
                answer.clear()
                following = next(left, None)
                if following is None:
                    waiting.unregister(connection)
                    connection.close()
                else:
                    connection.sendall(following)
    return time.perf_counter() - began, statuses


def _is_whole(answer: bytearray) -> bool:
    head, blank, body = answer.partition(b"\r\n\r\n")
    if not blank:
        return False
    length = LENGTH.search(head)
    if length:
        return len(body) >= int(length[1])
    return body.endswith(b"0\r\n\r\n")  # the last of its chunks
