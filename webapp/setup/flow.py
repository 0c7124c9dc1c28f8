"""`/setup`: register the App, take its credentials, go live, and watch the first delivery arrive.

A form that is refused is answered by a redirect to its page, so that Back and Reload keep what was typed.
"""

import hmac
import json
import secrets
import threading
from dataclasses import dataclass, field
from typing import NoReturn

from cachetools import TTLCache
from flask import Blueprint, Response, abort, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from core.errors import Problem, RetryLater, Unavailable
from core.store import key_values, reports
from webapp.dashboard.sign_in import CALLBACK
from webapp.runtime import Runtime
from webapp.setup import address, form, manifest
from webapp.setup.registration import Registration, UnknownCode, go_live, redeem

_CLOSED = "Set-up opens only with the link that `countersign serve` printed, and only until an App is registered."
_OVER = "This server has its App already. If it does not answer yet, `countersign doctor` says what is left to do."
_FORGOTTEN = (
    "This server has been restarted since set-up began, or that was over an hour ago. If you have just created an App "
    "on GitHub, delete it there, since its key never got here. Then open the newest link from `countersign serve`."
)
_HOUR = 3600  # for which GitHub's code lasts too


@dataclass
class _Draft:
    """What was last typed into a form, and what is wrong with it."""

    answers: dict[str, str] = field(default_factory=dict)
    problem: str = ""
    unreached: str = ""  # an address that does not lead here. It may merely not be up yet.

    def reaches_us(self, given: str, mark: str) -> bool:
        """Or else the operator has been told that it does not, and goes on all the same."""
        if self.answers.get("anyway") == given or given == _browser_address():
            return True
        self.problem = address.fault(given, mark) or ""
        self.unreached = given if self.problem else ""
        return not self.problem


class _Setup:
    def __init__(self, runtime: Runtime) -> None:
        self.runtime = runtime
        self.draft = _Draft()
        self.mark_without_an_app = f"Countersign, {secrets.token_hex(8)}"
        # Both are keyed by the `state` that passes through GitHub.
        self.begun: TTLCache[str, form.Choices] = TTLCache(maxsize=100, ttl=_HOUR)
        self.registered: TTLCache[str, Registration] = TTLCache(maxsize=1, ttl=_HOUR)
        self.lock = threading.Lock()

    def mark(self) -> str:
        return address.mark_of_app(self.runtime.settings) if self.runtime.services else self.mark_without_an_app

    def whoami(self) -> Response:
        return Response(self.mark(), mimetype="text/plain")

    def _refuse(self) -> NoReturn:
        abort(404, _OVER if self.runtime.services else _CLOSED)

    def begin(self) -> ResponseReturnValue:
        token = self.runtime.setup_token
        if not token or not hmac.compare_digest(token.encode(), request.args.get("token", "").encode()):
            self._refuse()
        if request.method == "POST":
            return self._take_the_form() or redirect(url_for(".begin", token=token), 303)
        return render_template(
            "setup/form.html",
            settings=self.runtime.settings,
            draft=self.draft,
            guess="" if form.is_local(request.host_url) else f"https://{request.host}",
            sets={"full": manifest.permissions(triage_only=False), "triage": manifest.permissions(triage_only=True)},
        )

    def _take_the_form(self) -> str | None:
        """The page that leads on to GitHub. None if the form has to be shown again."""
        draft = self.draft = _Draft(request.form.to_dict())
        try:
            choices = form.read(draft.answers, self.runtime.settings)
        except Problem as invalid:
            draft.problem = f"{invalid.cause} {invalid.fix}"
            return None
        public = str(choices.settings.countersign_url)
        if not draft.reaches_us(public, self.mark()):
            return None
        state = secrets.token_urlsafe(24)
        with self.lock:
            self.begun[state] = choices
        is_up = "anyway" not in draft.answers
        document = manifest.build(
            choices.name, public, _browser_address(), choices.triage_only, bool(choices.organization), is_up
        )
        g.posts_to_github = True
        action = f"{choices.registration_url}?state={state}"
        return render_template("setup/leave.html", action=action, manifest=json.dumps(document))

    def created(self) -> ResponseReturnValue:
        state = request.args.get("state", "")
        with self.lock:
            registration = self.registered.get(state)
            if registration is None:
                choices = self.begun.get(state)
                if not self.runtime.setup_token:
                    self._refuse()
                if choices is None:
                    abort(404, _FORGOTTEN)
                try:
                    registration = redeem(request.args.get("code", ""), choices)
                except UnknownCode:
                    return self._interrupted(choices, cause=""), 400
                except (Problem, RetryLater, Unavailable) as error:
                    return self._interrupted(choices, error.cause if isinstance(error, Problem) else f"{error}."), 503
                self.runtime.setup_token = None
                self.registered[state] = registration
                self.draft = _Draft()
            elif not registration.trouble:  # the page was loaded again, and credentials are shown once
                return redirect(url_for(".progress", state=state))
            go_live(self.runtime, registration)
        if registration.is_stored and not registration.trouble:
            return redirect(url_for(".progress", state=state))
        return render_template("setup/credentials.html", registration=registration, state=state)

    def _interrupted(self, choices: form.Choices, cause: str) -> str:
        """The App exists, and we do not have its credentials. With no `cause`, GitHub will not give them any more."""
        again = url_for(".begin", token=self.runtime.setup_token)
        return render_template("setup/interrupted.html", cause=cause, apps=choices.apps_url, again=again)

    def progress(self) -> ResponseReturnValue:
        state = request.args.get("state", "")
        with self.lock:
            registration = self.registered.get(state)
        services = self.runtime.services
        if registration is None:
            return self._without_a_registration(state)
        if services is None:
            return redirect(url_for(".created", state=state))
        if request.method == "POST":
            if not self.runtime.has_had_a_delivery:  # from then on, only the command line can move the App
                self._take_another_address(registration)
            return redirect(url_for(".progress", state=state), 303)
        # Catch-up also stores what GitHub could not deliver.
        was_sent = services.database.read(reports.first_delivery, registration.at) is not None
        if was_sent or "installation_id" in request.args:
            registration.is_installed = True
        if registration.is_installed and not (self.runtime.has_had_a_delivery or registration.lost_delivery):
            attempt = address.latest_installation_delivery(services.app)
            if attempt and attempt["id"] != registration.outdated_delivery_id:
                registration.lost_delivery = attempt  # shown only for as long as none has arrived
        g.has_script = True
        return render_template(
            "setup/progress.html",
            registration=registration,
            state=state,
            draft=self.draft,
            address=services.settings.countersign_url,
            callback=CALLBACK,
            installed=registration.is_installed or self.runtime.has_had_a_delivery,
            arrived=self.runtime.has_had_a_delivery,
            lacks_a_worker=bool(services.settings.broker_url) and not services.database.read(key_values.live_workers),
        )

    def _without_a_registration(self, state: str) -> ResponseReturnValue:
        """GitHub sends whoever installs the App here, later too. With only a `state`, the server was restarted."""
        services = self.runtime.services
        if services is None or not state or "installation_id" in request.args:
            return redirect(url_for("home"))
        return render_template("setup/registered.html", url=services.settings.install_url(services.identity.slug))

    def _take_another_address(self, registration: Registration) -> None:
        runtime = self.runtime
        assert runtime.services is not None
        draft = self.draft = _Draft(request.form.to_dict())
        try:
            given = form.public_address(draft.answers.get("address", ""), runtime.settings.github_api_url)
            if draft.reaches_us(given, self.mark()):
                address.move(runtime.services.app, runtime.settings, given)
                runtime.move_to(given)
                registration.outdated_delivery_id = address.resend_installation(runtime.services.app)
                registration.lost_delivery = None
        except Problem as problem:
            draft.problem = f"{problem.cause} {problem.fix}"
        except (RetryLater, Unavailable, OSError) as error:
            draft.problem = f"{error}. Try again."


def _browser_address() -> str:
    """The address by which the operator's browser has just reached this server."""
    return request.host_url.rstrip("/") if request.origin in (None, "null") else str(request.origin)


def blueprint(runtime: Runtime) -> Blueprint:
    pages = Blueprint("setup", __name__)
    setup = _Setup(runtime)
    pages.add_url_rule(address.PATH, view_func=setup.whoami)
    pages.add_url_rule("/setup", view_func=setup.begin, methods=["GET", "POST"])
    pages.add_url_rule("/setup/created", view_func=setup.created)
    pages.add_url_rule("/setup/progress", view_func=setup.progress, methods=["GET", "POST"])
    return pages
