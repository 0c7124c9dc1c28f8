"""`rediss://` and `amqps://` speak only to a broker whose certificate is trusted and names its host."""

import re
import socket
import ssl
import threading
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.servers import HOST, Redis, free_port, shared_postgres
from tests.webapp.cli.shell import countersign


def self_signed(folder, host):
    """One file with the key and the certificate."""
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name.from_rfc4514_string(f"CN={host}")
    now = datetime.now(UTC)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
    builder = builder.add_extension(x509.SubjectAlternativeName([x509.DNSName(host)]), critical=False)
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    file = folder / f"{host}.pem"
    file.write_bytes(private + builder.sign(key, hashes.SHA256()).public_bytes(pem))
    return file


@contextmanager
def listening(certificate):
    """Yields its port, and for each connection whether the client went on to speak."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate)
    spoke = []

    def hear(connection):
        connection.settimeout(5)  # so that one stalled client does not hide the others
        try:
            with context.wrap_socket(connection, server_side=True) as secured:
                return bool(secured.recv(100))
        except OSError:
            return False

    def accept():
        with suppress(OSError):
            while True:
                spoke.append(hear(listener.accept()[0]))

    with socket.create_server((HOST, 0)) as listener:
        listener.settimeout(None)  # Celery workers that stop together can leave this process a default time-out
        threading.Thread(target=accept, daemon=True).start()
        yield listener.getsockname()[1], spoke
        listener.shutdown(socket.SHUT_RDWR)


def doctor_on_the_broker(hub, tmp_path, url):
    env = {
        "BROKER_URL": url,
        "DATABASE_URL": f"postgres://{HOST}:{free_port()}/none",
        "COUNTERSIGN_HOME": str(tmp_path),
    }
    output = countersign(hub.env() | env, "doctor").output
    return re.search(r"^(\w+) +broker +(.*)", output, re.M).groups()


@pytest.mark.parametrize("scheme", ["rediss", "amqps"])
@pytest.mark.parametrize(
    ("host", "trusted", "accepted"),
    [("localhost", False, False), ("other.test", True, False), ("localhost", True, True)],
)
def test_the_doctor_speaks_only_to_a_proven_broker(hub, tmp_path, monkeypatch, scheme, host, trusted, accepted):
    certificate = self_signed(tmp_path, host)
    if trusted:
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    with listening(certificate) as (port, spoke):
        level, text = doctor_on_the_broker(hub, tmp_path, f"{scheme}://user:password@localhost:{port}")
        hub.wait_for(lambda: spoke)
    assert (any(spoke), "certificate" in text.lower()) == (accepted, not accepted)
    assert level == "FAIL"  # the listener is no broker


@pytest.mark.parametrize("scheme", ["rediss", "amqps"])
def test_a_worker_does_not_speak_to_a_broker_of_another_name(spawn, hub, tmp_path, scheme):
    certificate = self_signed(tmp_path, "other.test")
    with listening(certificate) as (port, spoke):
        env = {"DATABASE_URL": shared_postgres().new_database(), "SSL_CERT_FILE": str(certificate)}
        worker = spawn("worker", env | {"BROKER_URL": f"{scheme}://user:password@localhost:{port}"})
        with suppress(TimeoutError):
            hub.wait_for(lambda: len(spoke) >= 4, 60)
    assert len(spoke) >= 4, worker.log.read_text()
    assert not any(spoke)
    assert "insecure" not in worker.log.read_text()


class SecureRedis(Redis):
    def __init__(self, certificate):
        self.certificate = certificate
        self.secure_port = free_port()

    def spawn(self, *command):
        files = ["--tls-cert-file", self.certificate, "--tls-key-file", self.certificate]
        super().spawn(*command, *files, "--tls-port", self.secure_port, "--tls-auth-clients", "no")


def test_a_private_authority_works_and_the_doctor_says_when_nothing_is_checked(spawn, hub, issue, tmp_path):
    with SecureRedis(self_signed(tmp_path, "localhost")) as redis:
        url = f"rediss://localhost:{redis.secure_port}"
        trusting = f"{url}?ssl_ca_certs={redis.certificate}"
        urls = [url, trusting, f"{url}?ssl_cert_reqs=none", f"{trusting}&ssl_check_hostname=false"]
        assert [doctor_on_the_broker(hub, tmp_path, each)[0] for each in urls] == ["FAIL", "ok", "note", "note"]

        env = {"DATABASE_URL": shared_postgres().new_database(), "SSL_CERT_FILE": str(redis.certificate)}
        env["BROKER_URL"] = url
        spawn("worker", env)
        spawn("serve", env)
        hub.maintainer.comment(issue, "@countersign label bug")
        hub.wait_for(lambda: issue.labels == ["bug"], 90)
