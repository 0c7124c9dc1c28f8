"""`/setup`: register the App, take its credentials, go live, and watch the first delivery arrive."""

import base64
import hmac
import json
import secrets
import threading
import time
from typing import Any

import structlog
from cachetools import TTLCache
from flask import Blueprint, abort, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from core.errors import Problem
from core.github.client import JSON, fill
from core.github.refusals import http_error
from core.github.transport import exchange
from core.settings import Settings, save_credentials
from core.store import reports
from webapp.runtime import Runtime
from webapp.setup import form, manifest

log = structlog.get_logger()

_CLOSED = "Set-up opens only with the link that `countersign serve` printed, and only until an App is registered."


def blueprint(runtime: Runtime) -> Blueprint:
    pages = Blueprint("setup", __name__, url_prefix="/setup")
    # Both are keyed by the `state` that passes through GitHub, whose code lasts an hour too.
    begun: TTLCache[str, form.Choices] = TTLCache(maxsize=100, ttl=3600)
    registered: TTLCache[str, float] = TTLCache(maxsize=1, ttl=3600)
    lock = threading.Lock()

    @pages.route("", methods=["GET", "POST"])
    def begin() -> ResponseReturnValue:
        token = runtime.setup_token
        settings = runtime.settings
        if not token or not hmac.compare_digest(token.encode(), request.args.get("token", "").encode()):
            abort(404, _CLOSED)
        problem = None
        if request.method == "POST":
            try:
                return leave_for_github(form.read(request.form, settings))
            except Problem as invalid:
                problem = invalid
        page = render_template(
            "setup/form.html",
            settings=settings,
            problem=problem,
            guess="" if form.is_local(request.host_url) else f"https://{request.host}",
            sets={"full": manifest.permissions(triage_only=False), "triage": manifest.permissions(triage_only=True)},
        )
        status = 400 if problem else 200
        return page, status

    def leave_for_github(choices: form.Choices) -> str:
        state = secrets.token_urlsafe(24)
        address = str(choices.settings.countersign_url)
        with lock:
            begun[state] = choices
        browser_address = address if request.origin is None or request.origin == "null" else request.origin
        organization = bool(choices.organization)
        document = manifest.build(choices.name, address, browser_address, choices.triage_only, organization)
        g.posts_to_github = True
        action = f"{choices.registration_url}?state={state}"
        return render_template("setup/leave.html", action=action, manifest=json.dumps(document))

    @pages.get("/created")
    def created() -> ResponseReturnValue:
        state = request.args.get("state", "")
        with lock:
            choices = begun.get(state)
            if not runtime.setup_token or choices is None:
                abort(404, _CLOSED)
            values = _credentials(choices.settings, request.args.get("code", ""))
            runtime.setup_token = None
            registered[state] = time.time()
        # GitHub gives these once. So whatever fails from here on, they are either on disk or on the page.
        stored = False
        trouble = None
        try:
            if choices.store:
                save_credentials(runtime.settings.countersign_home, values)
                stored = True
            given = runtime.settings.model_dump(exclude_unset=True)
            given.update({name.lower(): value for name, value in values.items()})
            runtime.start(Settings(**given))
            log.info("registered", app=values["GITHUB_APP_ID"], stored=stored)
        except Exception as error:
            log.exception("setup_failed")
            trouble = str(error)
        if stored and not trouble:
            return redirect(url_for(".progress", state=state))
        return render_template("setup/credentials.html", values={} if stored else values, trouble=trouble, state=state)

    @pages.get("/progress")
    def progress() -> ResponseReturnValue:
        state = request.args.get("state", "")
        services = runtime.services
        with lock:
            since = registered.get(state)
        if since is None or services is None:  # GitHub sends whoever installs the App here, later too
            return redirect(url_for("home"))
        delivery = services.database.read(reports.first_delivery, since)
        settings = services.settings
        slug = services.identity.slug
        apps = "github-apps" if settings.github_api_url.endswith("/api/v3") else "apps"  # Enterprise Server's path
        installed = bool(delivery or request.args.get("installation_id"))
        page = render_template(
            "setup/progress.html",
            handle=slug,
            address=settings.countersign_url,
            install=f"{settings.web_url}/{apps}/{slug}/installations/new?state={state}",
            installed=installed,
            delivery=delivery,
        )
        if delivery:
            return page
        seconds = 2 if installed else 10
        return page, {"Refresh": str(seconds)}

    return pages


def _credentials(settings: Settings, code: str) -> dict[str, Any]:
    """Trade GitHub's code for the new App's settings."""
    url = settings.github_api_url + fill("/app-manifests/{}/conversions", code)
    response = exchange("POST", url, {"Accept": JSON})
    if response.status in (404, 422):
        abort(400, "GitHub does not know this code, which works once and for an hour. Open the set-up link again.")
    if not response.is_success:
        raise http_error(response)
    app = response.json()
    return {
        "GITHUB_APP_ID": app["id"],
        "GITHUB_PRIVATE_KEY": base64.b64encode(app["pem"].encode()).decode(),  # one line suits every platform's form
        "GITHUB_WEBHOOK_SECRET": app["webhook_secret"],
        "GITHUB_CLIENT_ID": app["client_id"],
        "GITHUB_CLIENT_SECRET": app["client_secret"],
        "GITHUB_API_URL": settings.github_api_url,
        "COUNTERSIGN_URL": settings.countersign_url,
    }
