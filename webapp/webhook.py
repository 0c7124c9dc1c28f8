"""`POST /webhook`, as WSGI middleware on the Flask app: most deliveries are verified and dropped, and Flask's own
request handling would cost more than that does."""

import hmac
from collections.abc import Callable, Iterable
from http import HTTPStatus
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

import structlog

from core.errors import StoreUnavailable
from core.inbox.events import Malformed
from core.inbox.intake import receive
from core.services import Services

log = structlog.get_logger()

LARGEST = 25 * 1024 * 1024  # GitHub sends nothing larger
_STATUS_LINES = {status.value: f"{status.value} {status.phrase}" for status in HTTPStatus}
_PLAIN = ("Content-Type", "text/plain; charset=utf-8")


class Webhook:
    def __init__(self, app: WSGIApplication, services: Callable[[], Services | None]) -> None:
        self.app, self.services = app, services

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        if environ["PATH_INFO"] not in ("/webhook", "/webhook/"):
            return self.app(environ, start_response)
        status, text = self._answer(environ)
        start_response(_STATUS_LINES[status], [_PLAIN, ("Allow", "POST")] if status == 405 else [_PLAIN])
        return [text.encode()]

    def _answer(self, environ: WSGIEnvironment) -> tuple[int, str]:
        services = self.services()
        if environ["REQUEST_METHOD"] != "POST":
            return 405, "GitHub posts deliveries here."
        if services is None or (secret := services.settings.github_webhook_secret) is None:
            return 503, "The App is not set up yet."
        length = environ.get("CONTENT_LENGTH") or ""
        if length.isdecimal() and int(length) > LARGEST:
            return 413, "A delivery can have 25 MB at most."
        body = environ["wsgi.input"].read(int(length) if length.isdecimal() else LARGEST + 1)
        if len(body) > LARGEST:
            return 413, "A delivery can have 25 MB at most."
        if environ.get("CONTENT_TYPE", "").partition(";")[0].strip().lower() != "application/json":
            return 415, "Set the webhook's content type to application/json."
        expected = b"sha256=" + hmac.digest(secret.get_secret_value().encode(), body, "sha256").hex().encode()
        if not hmac.compare_digest(expected, environ.get("HTTP_X_HUB_SIGNATURE_256", "").encode(errors="replace")):
            return 401, "The signature does not match GITHUB_WEBHOOK_SECRET."
        name, delivery = environ.get("HTTP_X_GITHUB_EVENT"), environ.get("HTTP_X_GITHUB_DELIVERY")
        if not name or not delivery or len(delivery) > 200:
            return 400, "The headers X-GitHub-Event and X-GitHub-Delivery are required."
        try:
            return (202, "Stored.") if receive(services, name, delivery, body) else (200, "Nothing new to do.")
        except Malformed as error:
            return 400, f"The payload is malformed: {error}"
        except StoreUnavailable as error:
            log.error("not_stored", delivery=delivery, error=str(error))
            return 503, "The delivery could not be stored. It will be fetched from GitHub later."
