"""The bodies of the requests that have not been answered yet. Anyone can send one, so their room is limited."""

from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import SpooledTemporaryFile
from typing import IO

from werkzeug.exceptions import RequestEntityTooLarge, ServiceUnavailable

from webapp import webhook

ROOM = 1024**3  # bytes, for all of them. Past it, only a body that needs no file is taken, as most deliveries are.


class Bodies:
    """For the event loop's thread only."""

    def __init__(self) -> None:
        self._sizes: dict[IO[bytes], int] = {}
        self._total = 0

    @contextmanager
    def new(self) -> Iterator[IO[bytes]]:
        with SpooledTemporaryFile(webhook.IN_MEMORY) as body:
            self._sizes[body] = 0
            try:
                yield body
            finally:
                self._total -= self._sizes.pop(body)

    def append(self, body: IO[bytes], piece: bytes) -> None:
        """Raises OSError if the disk is full."""
        self._sizes[body] += len(piece)
        self._total += len(piece)
        if self._sizes[body] > webhook.LARGEST:
            raise RequestEntityTooLarge(webhook.TOO_LARGE)
        if self._sizes[body] > webhook.IN_MEMORY and self._total > ROOM:
            raise ServiceUnavailable("The server has no room for another large request. Try again in a moment.")
        body.write(piece)
        body.flush()
