"""The flows that pass through a browser: registering an App from a manifest, installing it, and signing in."""

import base64
import hashlib
import json
import re
import time
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

from flask import Blueprint, redirect, request

from sandbox.api.routing import Api, Body, found, route
from sandbox.state import App, Refusal, Token, invalid
from sandbox.web.pages import current_hub, show

USER_TOKEN_LIFETIME = 8 * 3600
# An App can subscribe to an event only if it may read the event's subject.
EVENT_PERMISSIONS = {
    "check_": "checks",
    "discussion": "discussions",
    "issue": "issues",
    "pull_request": "pull_requests",
    "push": "contents",
    "release": "contents",
    "status": "statuses",
    "workflow_": "actions",
}

blueprint = Blueprint("flows", __name__)


@dataclass
class Grant:
    login: str
    challenge: str | None


def onward(url: str, **query: object) -> Any:
    given = urlencode({name: value for name, value in query.items() if value is not None})
    return redirect(f"{url}{'&' if '?' in url else '?'}{given}")


def read_manifest() -> Body:
    try:
        manifest: Body = json.loads(request.values["manifest"], object_hook=Body)
    except ValueError:
        raise invalid("manifest", "The manifest is not JSON.") from None
    for url in (manifest["url"], manifest["redirect_url"], manifest["hook_attributes"]["url"]):
        if not url.startswith(("http://", "https://")):
            raise invalid("manifest", f"{url} is not a valid URL")
    if len(manifest.get("name", "")) > 34:
        raise invalid("name", "Name cannot be longer than 34 characters")
    for event in manifest.get("default_events", []):
        needed = {permission for prefix, permission in EVENT_PERMISSIONS.items() if event.startswith(prefix)}
        if event in ("installation", "installation_repositories", "github_app_authorization"):
            raise invalid("default_events", f"Default events unsupported: {event}")
        if not needed <= manifest.get("default_permissions", {}).keys():
            raise invalid("default_events", f"Default events are not supported by permissions: {event}")
    return manifest


@blueprint.route("/settings/apps/new", methods=["GET", "POST"])
@blueprint.route("/organizations/<owner>/settings/apps/new", methods=["GET", "POST"])
def register_app(owner: str = "acme") -> Any:
    hub, manifest, state = current_hub(), read_manifest(), request.values.get("state")
    name = manifest.get("name", "countersign")
    if request.method == "GET":
        return show(
            "confirm.html",
            heading=f"Create the GitHub App {name} for {owner}",
            permissions=manifest.get("default_permissions", {}),
            buttons=[("create", "Create GitHub App")],
        )
    if "confirmed" not in request.form:  # The question is a page of its own, to which Back can return.
        return onward(request.path, manifest=request.form["manifest"], state=state)
    with hub.changing():
        permissions = {"metadata": "read", **manifest.get("default_permissions", {})}
        slug = re.sub("[^a-z0-9]+", "-", name.lower()).strip("-")
        hub.app = App(permissions, manifest.get("default_events", []), slug, owner, id=hub.app.id)
        hub.app.setup_url, hub.app.callback_urls = manifest.get("setup_url"), manifest.get("callback_urls", [])
        hub.webhook_url = manifest["hook_attributes"]["url"]
        hub.installations.clear()  # A new App starts with none.
        for repo in hub.repos:
            repo.installation = None
    return onward(manifest["redirect_url"], code=hub.issue_code(hub.app, 3600), state=state)


@route("POST /app-manifests/<code>/conversions", "nothing")
def convert_manifest(api: Api, code: str) -> Any:
    app = found(api.hub.redeem(code, App))
    secrets = {"client_secret": app.client_secret, "webhook_secret": app.webhook_secret}
    return api.shapes.app() | secrets | {"pem": api.hub.env()["GITHUB_PRIVATE_KEY"]}, 201


@blueprint.route("/apps/<slug>/installations/new", methods=["GET", "POST"])
def install_app(slug: str) -> Any:
    hub = current_hub()
    app = found(hub.app if slug == hub.app.slug else None)
    if request.method == "GET":
        heading = f"Install {slug} on the repositories of {app.owner}"
        return show("confirm.html", heading=heading, permissions=app.permissions, buttons=[("install", "Install")])
    installation = hub.maintainer.install(app.owner)
    query = {"installation_id": installation.id, "setup_action": "install", "state": request.args.get("state")}
    return onward(app.setup_url or "/", **query)


@blueprint.route("/login/oauth/authorize", methods=["GET", "POST"])
def authorize() -> Any:
    hub, query = current_hub(), request.args
    app = found(hub.app if query.get("client_id") == hub.app.client_id else None)
    callback = query.get("redirect_uri") or next(iter(app.callback_urls), None)
    if not callback or (app.callback_urls and callback not in app.callback_urls):
        raise Refusal(400, "The redirect_uri is not associated with this application.")
    if request.method == "GET":
        buttons = [(each.login, each.login) for each in list(hub.people.values()) if not each.login.endswith("[bot]")]
        return show("confirm.html", heading=f"Sign in to {app.slug} as", buttons=buttons)
    grant = Grant(found(hub.people.get(request.form["confirmed"].lower())).login, query.get("code_challenge"))
    return onward(callback, code=hub.issue_code(grant, 600), state=query.get("state"))


@blueprint.post("/login/oauth/access_token")
def exchange_code() -> Any:
    """Answer 200 even for an error, and in a form's encoding unless asked for JSON, as GitHub does."""
    hub, given = current_hub(), request.get_json(silent=True) or request.values
    proof = base64.urlsafe_b64encode(hashlib.sha256(given.get("code_verifier", "").encode()).digest()).rstrip(b"=")
    answer: dict[str, object] = {"error": "bad_verification_code"}
    if (given.get("client_id"), given.get("client_secret")) != (hub.app.client_id, hub.app.client_secret):
        answer = {"error": "incorrect_client_credentials"}
    elif (grant := hub.redeem(given.get("code", ""), Grant)) and grant.challenge in (None, proof.decode()):
        token = hub.issue_token("ghu", Token(grant.login, time.time() + USER_TOKEN_LIFETIME))
        answer = {"access_token": token, "token_type": "bearer", "scope": "", "expires_in": USER_TOKEN_LIFETIME}
    return answer if "json" in request.headers.get("Accept", "") else urlencode(answer)
