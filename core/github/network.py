"""The proxy and the trusted certificates that the environment sets for calls to GitHub, read as curl reads them."""

import os
import ssl
from functools import cache
from ipaddress import ip_address, ip_network

import certifi
import httpx

# In order of precedence. `HTTP_PROXY` in capitals is left out, since some web servers set it from a request's header.
_PROXY_VARIABLES = {
    "https": ("https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"),
    "http": ("http_proxy", "all_proxy", "ALL_PROXY"),
}


def proxy_for(url: httpx.URL) -> str | None:
    """httpx's own reading of `NO_PROXY` ignores IPv4 ranges, and fails on IPv6 ranges."""
    proxy = _first_set(*_PROXY_VARIABLES.get(url.scheme, ()))
    exceptions = _first_set("no_proxy", "NO_PROXY").replace(",", " ").split()
    if not proxy or any(_covers(exception, url.host) for exception in exceptions):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def tls_context(url: httpx.URL) -> ssl.SSLContext:
    """httpx by itself ignores `SSL_CERT_DIR` beside `SSL_CERT_FILE`, and with a folder alone trusts nothing else."""
    if url.scheme != "https":
        return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)  # never used, and so not worth filling
    return _trusting(_first_set("SSL_CERT_FILE") or certifi.where(), _first_set("SSL_CERT_DIR") or None)


@cache
def _trusting(file: str, folder: str | None) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN  # an intermediate authority may be listed without its root
    context.load_verify_locations(file, folder)
    return context


def _first_set(*names: str) -> str:
    return next((os.environ[name] for name in names if os.environ.get(name)), "")


def _covers(exception: str, host: str) -> bool:
    """An entry of `NO_PROXY` is `*`, an address, a range of addresses, or a domain with all below it."""
    try:
        return ip_address(host) in ip_network(exception, strict=False)
    except ValueError:
        domain = exception.strip(".").lower()
        return exception == "*" or f".{host}".endswith(f".{domain}")
