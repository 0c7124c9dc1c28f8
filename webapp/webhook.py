"""`POST /webhook`: verify a delivery, and store what it calls for."""

import hmac
from collections.abc import Mapping
from tempfile import SpooledTemporaryFile

import structlog
from flask import Blueprint, Response, request
from werkzeug.exceptions import BadRequest, HTTPException, ServiceUnavailable, Unauthorized, UnsupportedMediaType

from core.errors import StoreUnavailable
from core.flows import deliveries, intake
from core.github.payloads import Malformed
from core.services import Services
from core.throttle import Throttle
from webapp import proxies
from webapp.runtime import Runtime

log = structlog.get_logger()

PATH = "/webhook"
LARGEST = 25 * 1024 * 1024  # GitHub sends nothing larger
IN_MEMORY = 64 * 1024  # a larger body stays in a temporary file until its signature is checked
NOTHING_NEW = "Nothing new to do."
NOT_STORED = "The delivery could not be stored. It will be fetched from GitHub later."
TOO_LARGE = "A request can have 25 MB at most."

_LIKELY_CAUSES: dict[type[HTTPException], str] = {
    Unauthorized: "Its signature is wrong. If GitHub sent it, `GITHUB_WEBHOOK_SECRET` is not the App's webhook secret.",
    UnsupportedMediaType: "It is not JSON. If GitHub sent it, set the webhook's content type to application/json.",
}

RawHeaders = Mapping[bytes, bytes]  # with names in lower case


def blueprint(runtime: Runtime) -> Blueprint:
    routes = Blueprint("webhook", __name__)
    throttle = Throttle()

    @routes.post(PATH)
    def store() -> Response:
        services = _ready_services(runtime)
        digest = _new_digest(services)
        try:
            body, name, delivery = _read_signed(digest)
            event = deliveries.take(services, name, body)
            if event is None:
                return _plain(NOTHING_NEW, 200)
            runtime.has_had_a_delivery = True
            is_new = intake.accept(services, name, delivery, body, event)
        except Malformed as error:
            raise BadRequest(f"The payload is malformed: {error}") from None
        except (StoreUnavailable, OSError) as error:
            raise not_stored(error, throttle) from None
        proxies.learn_from_delivery(runtime)
        return _plain("Stored.", 202) if is_new else _plain(NOTHING_NEW, 200)

    @routes.errorhandler(HTTPException)
    def refuse(refusal: HTTPException) -> Response:
        cause = _LIKELY_CAUSES.get(type(refusal))
        if cause and throttle.allows(cause):
            log.warning("delivery_refused", status=refusal.code, cause=cause)
        return _plain(refusal.description, refusal.code)

    return routes


def can_drop(runtime: Runtime, headers: RawHeaders, body: bytes) -> bool:
    """Whether the route would do nothing but answer 200. This never waits."""
    try:
        services = _ready_services(runtime)
        digest = _new_digest(services)
        digest.update(body)
        name, _ = _verify(headers, digest)
    except HTTPException:
        return False
    return deliveries.can_drop(services, name, body)


def not_stored(error: Exception, throttle: Throttle) -> ServiceUnavailable:
    """The refusal of a request that the database, or its temporary file, could not take."""
    if throttle.allows(type(error)):
        log.error("not_stored", error=str(error))
    return ServiceUnavailable(NOT_STORED)


def _ready_services(runtime: Runtime) -> Services:
    if runtime.services is None or runtime.services.settings.github_webhook_secret is None:
        raise ServiceUnavailable("The App is not set up yet.")
    return runtime.services


def _new_digest(services: Services) -> hmac.HMAC:
    assert services.settings.github_webhook_secret is not None
    return hmac.new(services.settings.github_webhook_secret.get_secret_value().encode(), digestmod="sha256")


def _read_signed(digest: hmac.HMAC) -> tuple[bytes, str, str]:
    """The body, event and id. The body is read in pieces, so that a sender without the secret cannot fill memory."""
    request.max_content_length = LARGEST
    headers = {name.lower().encode("latin-1"): value.encode("latin-1") for name, value in request.headers}
    with SpooledTemporaryFile(IN_MEMORY) as body:
        while piece := request.stream.read(IN_MEMORY):
            digest.update(piece)
            body.write(piece)
        name, delivery = _verify(headers, digest)
        body.seek(0)
        return body.read(), name, delivery


def _verify(headers: RawHeaders, digest: hmac.HMAC) -> tuple[str, str]:
    """The event's name and the delivery's id, if GitHub sent the body that `digest` has read."""
    media_type = headers.get(b"content-type", b"").partition(b";")[0]
    if media_type.strip().lower() != b"application/json":
        raise UnsupportedMediaType("Set the webhook's content type to application/json.")
    signature = f"sha256={digest.hexdigest()}".encode()
    if not hmac.compare_digest(signature, headers.get(b"x-hub-signature-256", b"")):
        raise Unauthorized("The signature does not match GITHUB_WEBHOOK_SECRET.")
    name = headers.get(b"x-github-event")
    delivery = headers.get(b"x-github-delivery")
    if not name or not delivery or len(delivery) > 200:
        raise BadRequest("The headers X-GitHub-Event and X-GitHub-Delivery are required.")
    return name.decode("latin-1"), delivery.decode("latin-1")


def _plain(text: str | None, status: int | None) -> Response:
    return Response(text, status, mimetype="text/plain")
