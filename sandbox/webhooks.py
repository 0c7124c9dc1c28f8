"""Signs webhooks, sends them and keeps the log that GitHub's deliveries API shows."""

import hmac
import http.client
import json
import time
import uuid
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from threading import Condition
from typing import Literal
from urllib.parse import urlsplit

from sandbox.state import App, Json, new_id

DEADLINE = 10
UNSUBSCRIBED = {"installation", "installation_repositories", "check_suite", "ping"}


@dataclass(eq=False)
class Delivery:
    event: str
    action: str | None
    body: bytes = field(repr=False)
    headers: dict[str, str] = field(repr=False)
    by_person: bool
    redelivery: bool = False
    id: int = field(default_factory=new_id)
    status: int = 0
    at: float = field(default_factory=time.time)
    duration: float = 0

    @property
    def guid(self) -> str:
        return self.headers["X-GitHub-Delivery"]

    @property
    def payload(self) -> Json:
        return dict(json.loads(self.body))


class Webhooks:
    """The part of the hub that guards changes of state and announces them."""

    def __init__(self, app: App) -> None:
        self.app = app
        self.lock = Condition()
        self.version = 0
        self.webhook_url: str | None = None
        self.delivery_mode: Literal["send", "hold", "fail"] = "send"
        self.deliveries: list[Delivery] = []
        self.held: list[Delivery] = []
        self.courier = ThreadPoolExecutor(1, "sandbox-webhooks")
        self._outbox: list[Delivery] | None = None

    @contextmanager
    def changing(self, background: bool = False) -> Iterator[None]:
        """Hold the lock for one change. Its webhooks go out afterwards, because the app may call back at once."""
        with self.lock:
            if self._outbox is not None:
                yield
                return
            outbox = self._outbox = []
            try:
                yield
            finally:
                self._outbox = None
                self.version += 1
                self.lock.notify_all()
        for delivery in outbox:
            if background and self.delivery_mode == "send":
                self.courier.submit(self.send, delivery)
            else:
                self._dispatch(delivery)

    def listens_to(self, event: str) -> bool:
        return bool(self.webhook_url or self.delivery_mode == "hold") and event in {*UNSUBSCRIBED, *self.app.events}

    def announce(self, event: str, payload: Json) -> None:
        assert self._outbox is not None, "announce() belongs inside changing()"
        body = json.dumps(payload, ensure_ascii=False, separators=(",", ":")).encode()
        headers = {
            "Content-Type": "application/json",
            "User-Agent": "GitHub-Hookshot/sandbox",
            "X-GitHub-Event": event,
            "X-GitHub-Delivery": str(uuid.uuid4()),
            "X-GitHub-Hook-ID": "1",
            "X-GitHub-Hook-Installation-Target-Type": "integration",
            "X-GitHub-Hook-Installation-Target-ID": str(self.app.id),
            "X-Hub-Signature-256": "sha256=" + hmac.new(self.app.webhook_secret.encode(), body, "sha256").hexdigest(),
        }
        self._outbox.append(Delivery(event, payload.get("action"), body, headers, payload["sender"]["type"] != "Bot"))

    def _dispatch(self, delivery: Delivery) -> None:
        if self.delivery_mode == "hold":
            self.held.append(delivery)
        else:
            self.send(delivery, lost=self.delivery_mode == "fail")

    def send(self, delivery: Delivery, lost: bool = False) -> Delivery:
        """Make one attempt. Like GitHub, never retry."""
        delivery.at = time.time()
        url = urlsplit(self.webhook_url or "")
        if lost:
            delivery.status = 502
        elif url.scheme == "http" and url.hostname in ("127.0.0.1", "localhost", "::1"):  # Nothing leaves the machine.
            try:
                with closing(http.client.HTTPConnection(url.netloc, timeout=DEADLINE)) as connection:
                    connection.request("POST", url.path or "/", delivery.body, delivery.headers)
                    with connection.getresponse() as response:
                        response.read()
                        delivery.status = response.status
            except (OSError, http.client.HTTPException):
                delivery.status = 0
        delivery.duration = time.time() - delivery.at
        self.deliveries.append(delivery)
        return delivery

    def redeliver(self, delivery: Delivery, new_guid: bool = False) -> Delivery:
        headers = delivery.headers | ({"X-GitHub-Delivery": str(uuid.uuid4())} if new_guid else {})
        again = Delivery(delivery.event, delivery.action, delivery.body, headers, delivery.by_person, not new_guid)
        return self.send(again)

    def release_held(self) -> None:
        self.delivery_mode = "send"
        while self.held:
            self.send(self.held.pop(0))

    def last_delivery(self, event: str) -> Delivery:
        return [each for each in self.deliveries if each.event == event and each.by_person][-1]

    def drain(self) -> None:
        self.courier.submit(lambda: None).result()
