"""Signing in with GitHub, by OAuth with PKCE.

A session is an encrypted cookie, which holds the person's token, and a row in the database, which signing out deletes.
"""

import base64
import hashlib
import hmac
import re
import secrets
import time
from typing import Any
from urllib.parse import urlencode

from flask import Blueprint, abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from werkzeug import Response
from werkzeug.exceptions import ServiceUnavailable

from core import logs
from core.errors import RetryLater, Unavailable
from core.github.client import Client
from core.github.refusals import Refusal, http_error
from core.github.transport import exchange
from core.settings import Settings
from core.store import key_values
from core.store.database import Database, Tx
from webapp.dashboard import cookies, display
from webapp.dashboard.cookies import ATTEMPT, LIFETIMES, SESSION
from webapp.dashboard.viewer import Viewer
from webapp.runtime import Runtime

CALLBACK = "/login/callback"
_SESSION_ROW = "session:"  # followed by the id in the cookie


def viewer(runtime: Runtime) -> Viewer | None:
    """Who is signed in, if anyone is."""
    session = cookies.read(runtime.settings, SESSION)
    if not session or "id" not in session:
        return None
    if not _database(runtime).read(key_values.get, _SESSION_ROW + session["id"]):  # they have signed out
        return None
    return Viewer(runtime.settings.github_api_url, session["login"], session["token"])


def _begin_session(tx: Tx) -> str:
    key_values.prune(tx, _SESSION_ROW, time.time() - LIFETIMES[SESSION])
    session_id = secrets.token_urlsafe(24)
    key_values.put(tx, _SESSION_ROW + session_id, True)
    return session_id


def _database(runtime: Runtime) -> Database:
    assert runtime.services is not None
    return runtime.services.database


def _address(settings: Settings) -> str:
    return settings.countersign_url or request.host_url.rstrip("/")


def _destination() -> str:
    """Only a page of the dashboard, so that no link can use signing in to lead elsewhere."""
    wanted = request.args.get("next", "")
    return wanted if re.fullmatch(r"/(runs|overview)[/?\w=&%+.@-]{0,500}", wanted, re.ASCII) else "/runs"


class _NotSetUp(ServiceUnavailable):
    name = "Not set up yet"
    description = "Countersign has no GitHub App yet. Open the link to `/setup` that `countersign serve` printed."


def require_app(runtime: Runtime) -> None:
    if runtime.services is None:
        raise _NotSetUp


def blueprint(runtime: Runtime) -> Blueprint:
    pages = Blueprint("sign_in", __name__)

    @pages.before_request
    def require_client() -> None:
        require_app(runtime)
        if not (runtime.settings.github_client_id and runtime.settings.github_client_secret):
            abort(
                503,
                "The dashboard needs `GITHUB_CLIENT_ID` and `GITHUB_CLIENT_SECRET`, from the App's settings on GitHub, "
                f"where the callback URL must be this server's `{CALLBACK}`. `countersign runs` shows the same trail.",
            )

    @pages.get("/login")
    def welcome() -> str:
        # On the public address, where GitHub will send the browser back to, whichever one this page came from.
        link = _address(runtime.settings) + url_for(".start", next=_destination())
        return render_template("dashboard/sign_in.html", link=link)

    @pages.get("/login/start")
    def start() -> Response:
        settings = runtime.settings
        state = secrets.token_urlsafe(24)
        verifier = secrets.token_urlsafe(48)
        query = {
            "client_id": settings.github_client_id,
            "redirect_uri": _address(settings) + CALLBACK,
            "state": state,
            "code_challenge": _code_challenge(verifier),
            "code_challenge_method": "S256",
        }
        response = redirect(f"{settings.web_url}/login/oauth/authorize?{urlencode(query)}")
        cookies.write(response, settings, ATTEMPT, {"state": state, "verifier": verifier, "next": _destination()})
        return response

    @pages.get(CALLBACK)
    def callback() -> ResponseReturnValue:
        settings = runtime.settings
        attempt = cookies.read(settings, ATTEMPT)
        state = request.args.get("state", "")
        if not attempt or not hmac.compare_digest(attempt["state"].encode(), state.encode()):
            abort(400, "This sign-in was not started in this browser, or took over ten minutes. Sign in again.")
        if "code" not in request.args:
            abort(403, "GitHub did not sign you in. Sign in again, and authorize the App.")
        try:
            token = _fetch_token(settings, request.args["code"], attempt["verifier"])
            login = Client(settings.github_api_url, lambda _: token).get("/user")["login"]
        except (Refusal, RetryLater, Unavailable) as error:
            # GitHub's code works once, so loading this page again would not help.
            link = url_for(".start", next=attempt["next"])
            return render_template("dashboard/sign_in.html", link=link, trouble=display.trouble(error)), 503
        session_id = _database(runtime).write(_begin_session)
        response = redirect(attempt["next"])
        cookies.write(response, settings, SESSION, {"id": session_id, "login": login, "token": token})
        response.delete_cookie(ATTEMPT)
        return response

    @pages.post("/logout")
    def leave() -> Response:
        session = cookies.read(runtime.settings, SESSION)
        if session and "id" in session:
            _database(runtime).write(key_values.forget, _SESSION_ROW + session["id"])
        response = redirect(url_for(".welcome"), 303)
        if SESSION in request.cookies:  # another site's form comes without it
            response.delete_cookie(SESSION)
        return response

    return pages


def _code_challenge(verifier: str) -> str:
    """PKCE's method S256: the verifier's SHA-256, in URL-safe Base64 without padding."""
    digest = hashlib.sha256(verifier.encode()).digest()
    return base64.urlsafe_b64encode(digest).decode().rstrip("=")


def _fetch_token(settings: Settings, code: str, verifier: str) -> str:
    """Exchange the code that GitHub sent back for the person's token."""
    assert settings.github_client_secret is not None
    body = {
        "client_id": settings.github_client_id,
        "client_secret": settings.github_client_secret.get_secret_value(),
        "code": code,
        "code_verifier": verifier,
        "redirect_uri": _address(settings) + CALLBACK,
    }
    reply = exchange("POST", f"{settings.web_url}/login/oauth/access_token", {"Accept": "application/json"}, body)
    if reply.status >= 500 or reply.status == 429:
        raise http_error(reply)
    is_json = "json" in reply.header("content-type")
    answer: dict[str, Any] = reply.json() if is_json else {}
    if "access_token" not in answer:  # GitHub answers 200 to errors too
        why = logs.scrubbed(answer.get("error", reply.status))
        abort(403, f"GitHub refused the sign-in (`{why}`). Try again; if it stays so, check `GITHUB_CLIENT_SECRET`.")
    return str(answer["access_token"])
