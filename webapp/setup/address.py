"""The public address: whether it leads to this server, and moving the App to another."""

import time
from contextlib import suppress
from typing import Any

import httpx

from core.errors import Problem, RetryLater, Unavailable
from core.github.app import App
from core.settings import Settings, has_saved_credentials, save_credentials

PATH = "/whoami"
_TIMEOUT = 5  # seconds


def mark_of_app(settings: Settings) -> str:
    """What a server that has this App answers at PATH. It tells servers apart, and is no secret."""
    return f"Countersign, App {settings.github_app_id}"


def fault(address: str, mark: str) -> str | None:
    """Why the address does not lead to the server that answers with `mark`. None if it does."""
    deadline = time.monotonic() + _TIMEOUT
    answer = b""
    try:
        with httpx.stream("GET", address + PATH, timeout=_TIMEOUT) as response:
            for piece in response.iter_bytes():
                answer += piece
                if len(answer) > len(mark) or time.monotonic() > deadline:
                    break
    except httpx.HTTPError:
        return f"Nothing answers at `{address}`, or its certificate is not valid."
    if response.is_redirect:
        return f"`{address}` redirects elsewhere, and GitHub follows no redirect."
    if response.is_server_error:
        return f"`{address}` answers with the error {response.status_code}, as a proxy does that cannot reach us."
    if answer != mark.encode():
        return f"Something answers at `{address}`, but it is not this server."
    return None


def move(app: App, settings: Settings, address: str) -> bool:
    """Have GitHub deliver to the new address. True if it was also stored, beside the App's credentials."""
    app.api.send("PATCH", "/app/hook/config", url=f"{address}/webhook")
    if not has_saved_credentials(settings.countersign_home):
        return False
    save_credentials(settings.countersign_home, {"COUNTERSIGN_URL": address})
    return True


def latest_installation_delivery(app: App) -> dict[str, Any] | None:
    """GitHub's record of its latest attempt to tell of an installation. None also if GitHub cannot be asked now."""
    with suppress(Problem, RetryLater, Unavailable):
        latest = app.api.get("/app/hook/deliveries", per_page=100)
        return next((each for each in latest if each["event"] == "installation"), None)
    return None


def resend_installation(app: App) -> int | None:
    """Have GitHub deliver its latest news of an installation again, which shows whether it reaches the new address.

    That delivery is chosen because it asks for nothing, so it does no harm to get it late or twice.
    Gives the id of the attempt that went to the old address.
    """
    attempt = latest_installation_delivery(app)
    if attempt is None:
        return None
    with suppress(Problem, RetryLater, Unavailable):  # then the next comment shows it
        app.api.send("POST", "/app/hook/deliveries/{}/attempts", attempt["id"])
    return int(attempt["id"])
