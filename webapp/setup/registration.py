"""From the code that GitHub sends the browser back with, to an App that is live."""

import base64
import time
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import structlog

from core.errors import Problem, RetryLater, Unavailable
from core.github.app import Identity
from core.github.client import JSON, fill
from core.github.refusals import http_error
from core.github.transport import exchange
from core.settings import Settings, save_credentials
from webapp.dashboard.display import trouble
from webapp.runtime import Runtime
from webapp.setup.form import Choices

log = structlog.get_logger()

PAUSES = (0.5, 1.5)  # seconds before each further try to start


class UnknownCode(Exception):
    """A code works once, and for an hour."""


@dataclass
class Registration:
    """An App that exists on GitHub. It gives the credentials once, so they are kept until the operator has them."""

    identity: Identity
    values: dict[str, Any] = field(repr=False)  # its settings, by their variables' names
    choices: Choices
    at: float = field(default_factory=time.time)
    is_stored: bool = False
    is_installed: bool = False
    trouble: str = ""  # why it is not live
    lost_delivery: dict[str, Any] | None = None  # GitHub's record of one that did not reach this server
    outdated_delivery_id: int | None = None  # of the last one to an address that has been changed since

    @property
    def install_url(self) -> str:
        return self.choices.settings.install_url(self.identity.slug)


def redeem(code: str, choices: Choices) -> Registration:
    settings = choices.settings
    response = exchange("POST", settings.github_api_url + fill("/app-manifests/{}/conversions", code), {"Accept": JSON})
    if response.status in (404, 422):
        raise UnknownCode
    if not response.is_success:
        raise http_error(response)
    app = response.json()
    values = {
        "GITHUB_APP_ID": app["id"],
        "GITHUB_PRIVATE_KEY": base64.b64encode(app["pem"].encode()).decode(),  # one line suits every platform's form
        "GITHUB_WEBHOOK_SECRET": app["webhook_secret"],
        "GITHUB_CLIENT_ID": app["client_id"],
        "GITHUB_CLIENT_SECRET": app["client_secret"],
        "GITHUB_API_URL": settings.github_api_url,
        "COUNTERSIGN_URL": settings.countersign_url,
    }
    return Registration(Identity.of(app), values, choices)


def go_live(runtime: Runtime, registration: Registration) -> None:
    """Store the credentials if that was chosen, and start. Whatever fails is noted, and this can be called again."""
    given = runtime.settings.model_dump(exclude_unset=True)
    given.update({name.lower(): value for name, value in registration.values.items()})
    try:
        if registration.choices.store:
            save_credentials(runtime.settings.countersign_home, registration.values)
            registration.is_stored = True
        _start(runtime, Settings(**given))
    except Exception as error:
        log.exception("setup_failed")
        registration.trouble = _cause_of(error)
    else:
        log.info("registered", app=registration.identity.id, stored=registration.is_stored)
        registration.trouble = ""


def _cause_of(error: Exception) -> str:
    if isinstance(error.__cause__, RetryLater | Unavailable):  # GitHub has just made the App, so no setting is at fault
        return trouble(error.__cause__)
    return error.cause if isinstance(error, Problem) else str(error)


def _start(runtime: Runtime, settings: Settings) -> None:
    """Starting asks GitHub about an App that it has only just made, so a failure there is tried again."""
    for pause in PAUSES:
        with suppress(Problem):
            return runtime.start(settings)
        time.sleep(pause)
    return runtime.start(settings)
