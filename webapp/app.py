"""The Flask app, and what holds for all of its pages."""

import threading

from flask import Flask, Response, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException, ServiceUnavailable

from core.errors import Problem, RetryLater, Unavailable
from webapp import health, webhook
from webapp.dashboard import display, pages, sign_in
from webapp.runtime import Runtime
from webapp.setup import flow

PAGES_AT_ONCE = 4  # of the server's 16 threads. The others stay free for deliveries, however slow a page is.
_ALWAYS_SERVED = ("static", "health.alive", "health.ready", "setup.whoami", "webhook.store")
_POLICY = "default-src 'none'; style-src 'self'; img-src 'self'; base-uri 'none'; frame-ancestors 'none'"


def create_app(runtime: Runtime) -> Flask:
    app = Flask(__name__)
    app.config["MAX_CONTENT_LENGTH"] = 64 * 1024
    app.url_map.strict_slashes = False
    app.jinja_options = {"trim_blocks": True, "lstrip_blocks": True, "finalize": display.visible}
    app.jinja_env.filters |= display.FILTERS
    app.jinja_env.globals["has_app"] = lambda: runtime.services is not None
    for part in (webhook, health, flow, sign_in, pages):
        app.register_blueprint(part.blueprint(runtime))
    page_slots = threading.Semaphore(PAGES_AT_ONCE)

    @app.get("/")
    def home() -> ResponseReturnValue:
        return redirect(url_for("dashboard.listing"))

    app.before_request(_refuse_an_impossible_host)

    @app.before_request
    def limit_pages() -> None:
        if request.endpoint not in _ALWAYS_SERVED:
            g.has_slot = page_slots.acquire(blocking=False)
            if not g.has_slot:
                raise ServiceUnavailable("The server is busy with other pages. Reload in a moment.", retry_after=2)

    @app.teardown_request
    def free_the_slot(_: object) -> None:
        if g.pop("has_slot", False):
            page_slots.release()

    app.after_request(_add_security_headers)
    for kind in (HTTPException, Problem, Unavailable, RetryLater):
        app.register_error_handler(kind, _explain)
    return app


def _refuse_an_impossible_host() -> Response | None:
    """No link can be built for a name such as `a..b`, so not even an error page can be shown."""
    try:
        request.host.partition(":")[0].encode("idna").decode("idna")
    except UnicodeError:
        return Response("The Host header holds no valid name.", 400, mimetype="text/plain")
    return None


def _add_security_headers(response: Response) -> Response:
    directives = [_POLICY]
    if g.get("posts_to_github") or g.get("has_script"):
        directives.append("script-src 'self'; connect-src 'self'")
    if not g.get("posts_to_github"):
        directives.append("form-action 'self'")
    response.headers["Content-Security-Policy"] = "; ".join(directives)
    response.headers["X-Content-Type-Options"] = "nosniff"
    response.headers["Referrer-Policy"] = "same-origin"
    response.headers.setdefault("Cache-Control", "no-store")
    return response


def _explain(error: Exception) -> ResponseReturnValue:
    if isinstance(error, HTTPException):
        page = render_template("notice.html", heading=error.name, text=error.description)
        return page, error.code or 500, error.get_headers()
    text = display.trouble(error)
    if isinstance(error, Problem):
        text = f"{text} {error.fix}"
    return render_template("notice.html", heading="That did not work", text=text, may_pass=True), 503
