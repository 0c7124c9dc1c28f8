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
_HOST = re.compile(r"\w+://[^/]*|git@[^:/]+:|[\w-]+(?:\.[\w-]+)+(?::\d+)?(?=/|$)")  # a login has no dot


@dataclass(frozen=True)
class Choices:
    settings: Settings  # with the public address and GitHub's
    organization: str
    name: str
    triage_only: bool
    store: bool
    address_is_fixed: bool  # by the environment

    @property
    def apps_url(self) -> str:
        owner = f"/organizations/{self.organization}" if self.organization else ""
        return f"{self.settings.web_url}{owner}/settings/apps"

    @property
    def registration_url(self) -> str:
        return f"{self.apps_url}/new"


def read(form: Mapping[str, str], settings: Settings) -> Choices:
    """What the environment sets is not asked, since it would win at the next start."""
    api = settings.github_api_url
    server = form.get("server", "").strip()
    if server and "github_api_url" not in settings.model_fields_set:
        api = _api_of(server)
    address = settings.countersign_url or public_address(form.get("address", ""), api)
    _require_reachable(address, api)
    organization = _organization(form.get("organization", ""))
    return Choices(
        settings=settings.model_copy(update={"countersign_url": address, "github_api_url": api}),
        organization=organization,
        name=_app_name(form.get("name", ""), organization),
        triage_only=form.get("permissions") == "triage",
        store=form.get("keep") != "show",
        address_is_fixed=settings.countersign_url is not None,
    )


def public_address(given: str, api: str) -> str:
    """From the address as people paste it. `api` is that of the GitHub which has to reach it."""
    address = _origin(given.strip().rstrip("/").removesuffix("/webhook"), "public")
    _require_reachable(address, api)
    return address


def _require_reachable(address: str, api: str) -> None:
    if is_local(address) and not is_local(api):
        raise _bad("GitHub cannot reach an address on this machine.", "Start a tunnel, and give its address.")


def _organization(given: str) -> str:
    """From its login, the name of one of its repositories, or the address of one of its pages. Empty for a person."""
    path = re.split(r"[?#]", given.strip())[0]
    on_a_host = _HOST.match(path)
    segments = [segment for segment in path[on_a_host.end() if on_a_host else 0 :].split("/") if segment]
    if len(segments) > 1 and segments[0].lower() in ("orgs", "organizations"):
        del segments[0]
    login = segments[0].strip().removeprefix("@") if segments else ""
    if on_a_host and login.lower() in ("", "orgs", "organizations", "settings", "enterprises"):
        raise _bad("That address names no organization.", "Write the organization's login, such as `acme`.")
    if given.strip() and not re.fullmatch(r"[\w-]{1,39}", login, re.ASCII):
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
