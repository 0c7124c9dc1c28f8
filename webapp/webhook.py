"""`POST /webhook`: the route that stores a delivery, and the middleware in front of it that verifies and drops."""

import hmac
import time
from collections.abc import Iterable
from dataclasses import dataclass
from tempfile import SpooledTemporaryFile
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

import structlog
from flask import Blueprint, Response, request
from werkzeug.exceptions import (
    BadRequest,
    HTTPException,
    RequestEntityTooLarge,
    ServiceUnavailable,
    Unauthorized,
    UnsupportedMediaType,
)
from werkzeug.wsgi import get_content_length

from core.errors import StoreUnavailable
from core.flows import intake
from core.flows.automations.outside_checks import follow_outside_checks
from core.flows.orders.hurry import hurry_orders
from core.github.payloads import Event, Malformed
from webapp.runtime import Runtime

log = structlog.get_logger()

PATH = "/webhook"
LARGEST = 25 * 1024 * 1024  # GitHub sends nothing larger
IN_MEMORY = 128 * 1024  # a larger body stays in a temporary file until its signature is checked
_DELIVERY = "countersign.delivery"  # the key under which the middleware hands a delivery to the route
_NOTHING_NEW = "Nothing new to do."
_NOT_STORED = "The delivery could not be stored. It will be fetched from GitHub later."

WARN_EVERY = 60  # seconds. Anyone can send a delivery that is refused, and must not fill the log by it.
_LIKELY_CAUSES: dict[type[HTTPException], str] = {
    Unauthorized: "Its signature is wrong. If GitHub sent it, `GITHUB_WEBHOOK_SECRET` is not the App's webhook secret.",
    UnsupportedMediaType: "It is not JSON. If GitHub sent it, set the webhook's content type to application/json.",
}


@dataclass(frozen=True)
class Delivery:
    """One that GitHub signed, and that may matter."""

    id: str
    name: str
    body: bytes
    event: Event


def blueprint(runtime: Runtime) -> Blueprint:
    routes = Blueprint("webhook", __name__)

    @routes.post(PATH)
    def store() -> Response:
        delivery: Delivery = request.environ[_DELIVERY]
        assert runtime.services is not None
        runtime.has_had_a_delivery = True
        try:
            is_new = intake.accept(runtime.services, delivery.name, delivery.id, delivery.body, delivery.event)
        except StoreUnavailable as error:
            log.error("not_stored", delivery=delivery.id, error=str(error))
            return _plain(_NOT_STORED, 503)
        return _plain("Stored.", 202) if is_new else _plain(_NOTHING_NEW, 200)

    return routes


class VerifyAndDrop:
    """WSGI middleware. Most deliveries cannot matter, and dropping one here costs far less than a Flask request."""

    def __init__(self, app: WSGIApplication, runtime: Runtime) -> None:
        self.app = app
        self.runtime = runtime
        self._quiet_until: dict[str, float] = {}  # by cause

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        if environ["REQUEST_METHOD"] != "POST" or environ["PATH_INFO"].strip("/") != PATH.strip("/"):
            return self.app(environ, start_response)
        try:
            delivery = self._read(environ)
        except HTTPException as refusal:
            self._warn_of(refusal)
            return _plain(refusal.description, refusal.code)(environ, start_response)
        if delivery is None:
            start_response("200 OK", [("Content-Type", "text/plain; charset=utf-8")])
            return [_NOTHING_NEW.encode()]
        environ[_DELIVERY] = delivery
        return self.app(environ, start_response)

    def _warn_of(self, refusal: HTTPException) -> None:
        cause = _LIKELY_CAUSES.get(type(refusal))
        now = time.monotonic()
        if cause and now >= self._quiet_until.get(cause, now):
            self._quiet_until[cause] = now + WARN_EVERY
            log.warning("delivery_refused", status=refusal.code, cause=cause)

    def _read(self, environ: WSGIEnvironment) -> Delivery | None:
        """None for a delivery that cannot matter."""
        services = self.runtime.services
        if services is None or services.settings.github_webhook_secret is None:
            raise ServiceUnavailable("The App is not set up yet.")
        body = _signed_body(environ, services.settings.github_webhook_secret.get_secret_value())
        name = environ.get("HTTP_X_GITHUB_EVENT")
        delivery_id = environ.get("HTTP_X_GITHUB_DELIVERY")
        if not name or not delivery_id or len(delivery_id) > 200:
            raise BadRequest("The headers X-GitHub-Event and X-GitHub-Delivery are required.")
        try:
            hurry_orders(services, name, body)
            follow_outside_checks(services, name, body)
            event = intake.read_event(services, name, body)
        except Malformed as error:
            raise BadRequest(f"The payload is malformed: {error}") from None
        return Delivery(delivery_id, name, body, event) if event else None


def _signed_body(environ: WSGIEnvironment, secret: str) -> bytes:
    """The body is read in pieces, so that a sender without the secret cannot fill the memory."""
    left = get_content_length(environ) or 0  # the server counts a body that came in chunks
    if left > LARGEST:
        raise RequestEntityTooLarge("A delivery can have 25 MB at most.")
    digest = hmac.new(secret.encode(), digestmod="sha256")
    try:
        with SpooledTemporaryFile(IN_MEMORY) as body:
            while piece := environ["wsgi.input"].read(min(left, IN_MEMORY)):
                left -= len(piece)
                digest.update(piece)
                body.write(piece)
            _check(environ, f"sha256={digest.hexdigest()}")
            body.seek(0)
            return body.read()
    except OSError as error:
        log.error("not_stored", error=str(error))
        raise ServiceUnavailable(_NOT_STORED) from None


def _check(environ: WSGIEnvironment, signature: str) -> None:
    media_type = environ.get("CONTENT_TYPE", "").partition(";")[0]
    if media_type.strip().lower() != "application/json":
        raise UnsupportedMediaType("Set the webhook's content type to application/json.")
    given = environ.get("HTTP_X_HUB_SIGNATURE_256", "")
    if not hmac.compare_digest(signature.encode(), given.encode(errors="replace")):
        raise Unauthorized("The signature does not match GITHUB_WEBHOOK_SECRET.")


def _plain(text: str | None, status: int | None) -> Response:
    return Response(text, status, mimetype="text/plain")
