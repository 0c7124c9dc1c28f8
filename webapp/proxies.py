"""Whether a request may have come from the internet. The webhook's address is public, and spend and volume are not."""

from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address
from urllib.parse import urlsplit

from flask import request

from core.errors import StoreUnavailable
from core.store import key_values
from webapp.runtime import Runtime

_MARKS = ("Forwarded", "X-Forwarded-For", "X-Real-IP")
_THIS_MACHINE = ("localhost", "127.0.0.1", "::1")


def may_be_public(runtime: Runtime) -> bool:
    """Raises StoreUnavailable."""
    if _shows_a_proxy(runtime) or _peer().is_global:
        return True
    return runtime.services is not None and bool(runtime.services.database.read(key_values.get, _key()))


def learn_from_delivery(runtime: Runtime) -> None:
    """A proxy that shows no sign of itself looks like any neighbour, until it passes on a delivery from GitHub."""
    assert runtime.services is not None
    if _peer().is_global or urlsplit(runtime.settings.github_api_url).hostname in _THIS_MACHINE:
        return
    is_hidden_proxy = not _shows_a_proxy(runtime)
    with suppress(StoreUnavailable):
        if bool(runtime.services.database.read(key_values.get, _key())) != is_hidden_proxy:
            runtime.services.database.write(key_values.put, _key(), is_hidden_proxy)


def _shows_a_proxy(runtime: Runtime) -> bool:
    """Tunnels and platforms mark what they pass on. An older nginx speaks HTTP/1.0, which no scraper does.

    The app serves no TLS, so a request for its `https` address was not made to its own port either.
    """
    public = urlsplit(runtime.settings.countersign_url or "")
    is_for_the_public_address = public.scheme == "https" and request.host.lower() == public.netloc.lower()
    is_marked = any(name in request.headers for name in _MARKS)
    return is_marked or is_for_the_public_address or request.environ.get("SERVER_PROTOCOL") == "HTTP/1.0"


def _peer() -> IPv4Address | IPv6Address:
    peer = ip_address(request.remote_addr or "::1")
    if isinstance(peer, IPv6Address) and peer.ipv4_mapped:
        return peer.ipv4_mapped
    return peer


def _key() -> str:
    return f"hidden_proxy:{_peer()}"
