"""The dashboard's two cookies. They are encrypted, and not only signed, since a session holds the person's token."""

import base64
import hmac
import json

from cryptography.fernet import Fernet, InvalidToken
from flask import request
from werkzeug import Response

from core.settings import Settings

SESSION = "countersign_session"
ATTEMPT = "countersign_sign_in"  # a sign-in that is on its way through GitHub
LIFETIMES = {SESSION: 8 * 3600, ATTEMPT: 600}  # seconds. GitHub's user token lasts 8 hours too.


def read(settings: Settings, name: str) -> dict[str, str] | None:
    """A cookie's content, unless it is missing, forged or too old."""
    value = request.cookies.get(name, "")
    try:
        content = _cipher(settings, name).decrypt(value.encode(), ttl=LIFETIMES[name])
    except InvalidToken:
        return None
    return dict(json.loads(content))


def write(response: Response, settings: Settings, name: str, content: dict[str, str]) -> None:
    value = _cipher(settings, name).encrypt(json.dumps(content).encode()).decode()
    secure = (settings.countersign_url or request.host_url).lower().startswith("https:")
    response.set_cookie(name, value, max_age=LIFETIMES[name], secure=secure, httponly=True, samesite="Lax")


def _cipher(settings: Settings, name: str) -> Fernet:
    """Each cookie's key is derived from the App's, which all processes share. A new App key signs everyone out."""
    key = hmac.digest(settings.private_key.encode(), name.encode(), "sha256")
    return Fernet(base64.urlsafe_b64encode(key))
