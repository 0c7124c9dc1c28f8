"""The set-up form's answers, checked."""

import re
import secrets
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import ip_address
from urllib.parse import urlsplit

from pydantic import HttpUrl

from core.errors import Problem
from core.settings import Settings

_LONGEST_NAME = 34  # of an App


@dataclass(frozen=True)
class Choices:
    settings: Settings  # with the public address and GitHub's
    organization: str
    name: str
    triage_only: bool
    store: bool

    @property
    def registration_url(self) -> str:
        owner = f"/organizations/{self.organization}" if self.organization else ""
        return f"{self.settings.web_url}{owner}/settings/apps/new"


def read(form: Mapping[str, str], settings: Settings) -> Choices:
    """What the environment sets is not asked, since it would win at the next start."""
    address = settings.countersign_url or _public_address(form.get("address", ""))
    api = settings.github_api_url
    server = form.get("server", "").strip()
    if server and "github_api_url" not in settings.model_fields_set:
        api = _api_of(server)
    if is_local(address) and not is_local(api):
        raise _bad("GitHub cannot reach an address on this machine.", "Start a tunnel, and give its address.")
    organization = _organization(form.get("organization", ""))
    return Choices(
        settings=settings.model_copy(update={"countersign_url": address, "github_api_url": api}),
        organization=organization,
        name=_app_name(form.get("name", ""), organization),
        triage_only=form.get("permissions") == "triage",
        store=form.get("keep") != "show",
    )


def _public_address(given: str) -> str:
    return _origin(given.strip().removesuffix("/webhook"), "public")


def _organization(given: str) -> str:
    """From its login, with or without `@`, or its address. Empty for a personal account."""
    last_segment = given.strip().rstrip("/").rpartition("/")[2]
    login = last_segment.removeprefix("@")
    if not re.fullmatch(r"[\w-]{0,39}", login, re.ASCII):
        raise _bad("That is not an organization's login.", "Write it as it stands in the organization's address.")
    return login


def _app_name(given: str, organization: str) -> str:
    name = given.strip()
    if len(name) > _LONGEST_NAME:
        raise _bad(f"GitHub allows an App's name {_LONGEST_NAME} characters.", "Choose a shorter one.")
    return name or f"countersign-{organization or secrets.token_hex(2)}"[:_LONGEST_NAME]


def is_local(address: str) -> bool:
    host = urlsplit(address).hostname or ""
    with suppress(ValueError):
        return ip_address(host).is_loopback or ip_address(host).is_unspecified
    return host == "localhost"


def _origin(given: str, whose: str) -> str:
    with suppress(ValueError):
        url = HttpUrl(given if "://" in given else f"https://{given}")
        if url.path == "/" and not (url.query or url.fragment or url.username):
            return str(url).rstrip("/")
    raise _bad(f"The {whose} address is not valid.", "Write it as `https://HOST`, with no path.")


def _api_of(given: str) -> str:
    server = _origin(given.rstrip("/").removesuffix("/api/v3"), "Enterprise Server's")
    hosted = server == "https://github.com" or server.endswith(".ghe.com")
    return server.replace("://", "://api.") if hosted else f"{server}/api/v3"


def _bad(cause: str, fix: str) -> Problem:
    return Problem("VALIDATION_FAILED", cause, fix)
