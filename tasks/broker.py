"""What reaching a broker takes: its driver, and the checks of its certificate."""

import ssl
from typing import Any

from kombu import Connection
from kombu.utils.url import parse_url

from core import extras
from core.settings import bad_setting


def require_driver(url: str) -> None:
    """One that is installed and can read this URL. RabbitMQ's comes with Celery."""
    if url.lower().startswith(("redis", "sentinel")):
        extras.require("cluster", "Redis")
    try:
        connection = Connection(url, ssl=tls_options(url))
        connection.get_transport_cls()
        if connection.hostname and "/" not in connection.hostname:  # not a socket's path
            connection.hostname.encode("idna")  # as a socket will
    except (AttributeError, ImportError, KeyError, ValueError):  # their words can quote the password
        fault = "has a scheme, a host, a port or an option that is not valid"
        raise bad_setting("BROKER_URL", fault, "Write `redis://host` or `amqp://host`.") from None


def tls_options(url: str) -> dict[str, Any] | None:
    """Without these, kombu checks no certificate of Redis, and no host name of RabbitMQ.

    Options in a Redis URL's query replace them, and redis-py then checks whatever those do not turn off.
    """
    scheme = url.partition("://")[0].lower()
    if scheme == "rediss":
        return {"ssl_cert_reqs": ssl.CERT_REQUIRED, "ssl_check_hostname": True}
    if scheme == "amqps":
        return {"cert_reqs": ssl.CERT_REQUIRED, "server_hostname": parse_url(url)["hostname"]}
    return None


def skips_a_check(connection: Connection) -> bool:
    """Whether its URL has turned off the check of the certificate, or of the host's name in it."""
    options = connection.ssl
    if not isinstance(options, dict):
        return bool(options)  # `?ssl=true` encrypts, and checks no name
    return options.get("ssl_cert_reqs") == ssl.CERT_NONE or options.get("ssl_check_hostname") is False
