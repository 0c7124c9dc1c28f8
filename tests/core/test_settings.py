import base64
import stat

import pytest
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from core.errors import Problem
from core.settings import load_settings, save_credentials

KEY = rsa.generate_private_key(65537, 2048)
PEM = KEY.private_bytes(Encoding.PEM, PrivateFormat.TraditionalOpenSSL, NoEncryption()).decode()
APP = {"GITHUB_APP_ID": "7", "GITHUB_WEBHOOK_SECRET": "hook-secret", "GITHUB_PRIVATE_KEY": PEM}


@pytest.fixture
def load(tmp_path):
    return lambda **environ: load_settings({"COUNTERSIGN_HOME": str(tmp_path), **environ})


def test_only_the_given_environment_counts(load, tmp_path, monkeypatch):
    monkeypatch.setenv("PORT", "1")
    monkeypatch.setenv("GITHUB_APP_ID", "1")
    settings = load(HOST="", GITHUB_TOKEN="  ", COUNTERSIGN_MODEL=" openai:x\r\n")
    assert (settings.host, settings.port, settings.github_token) == ("127.0.0.1", 3000, None)
    assert settings.countersign_model == "openai:x"
    assert settings.database == f"sqlite:///{tmp_path}/countersign.db"
    assert not settings.has_app


@pytest.mark.parametrize(
    "given",
    [
        PEM,
        PEM.replace("\n", "\\n"),
        PEM.replace("\n", "\\r\\n"),
        PEM.replace("\n", "\r\n"),
        PEM.replace("\n", " "),
        '"' + PEM.replace("\n", "\\n") + '"',
        base64.b64encode(PEM.encode()).decode(),
        base64.encodebytes(PEM.encode()).decode(),
        KEY.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()).decode(),
    ],
    ids=range(9),
)
def test_every_form_of_the_key_loads(load, given):
    assert load(GITHUB_PRIVATE_KEY=given).private_key == PEM


@pytest.mark.parametrize("name", ["GITHUB_PRIVATE_KEY", "GITHUB_PRIVATE_KEY_PATH"])
def test_the_key_loads_from_a_file(load, tmp_path, name):
    (tmp_path / "app.pem").write_text(PEM, encoding="utf-8-sig", newline="\r\n")
    assert load(**{name: str(tmp_path / "app.pem")}).private_key == PEM


@pytest.mark.parametrize(
    ("name", "value", "words"),
    [
        ("GITHUB_APP_ID", "", "not set"),
        ("GITHUB_APP_ID", "Iv23liAbc", "App ID"),
        ("GITHUB_WEBHOOK_SECRET", "", "not set"),
        ("GITHUB_PRIVATE_KEY", "", "not set"),
        ("GITHUB_PRIVATE_KEY", "0123456789abcdef" * 2 + "01234567", "client secret"),
        ("GITHUB_PRIVATE_KEY", "SHA256:abc=", "fingerprint"),
        ("GITHUB_PRIVATE_KEY", PEM[:600], "whole RSA"),
        ("GITHUB_PRIVATE_KEY", "missing.pem", "cannot be read"),
        ("GITHUB_PRIVATE_KEY", "~nobody-here/app.pem", "cannot be read"),
        ("PORT", "70000", "a number"),
        ("GITHUB_API_URL", "git.example.com", "https://"),
        ("OPENAI_API_KEY", "Bearer sk-abc", "key alone"),
        ("DATABASE_URL", "user:hunter2@db", "postgresql://"),
        ("BROKER_URL", "redis://:hunter2@cache", "DATABASE_URL"),
    ],
    ids=lambda value: value[:22],
)
def test_a_wrong_setting_is_named_and_its_value_is_not(load, name, value, words):
    with pytest.raises(Problem) as caught:
        load(**APP | {name: value}).require_app()
    assert caught.value.code == "BAD_SETTING"
    assert caught.value.cause.startswith(f"`{name}`")
    assert words in str(caught.value)
    assert not value or value not in str(caught.value)


@pytest.mark.parametrize(
    ("api", "web"),
    [
        ("https://api.github.com/", "https://github.com"),
        ("https://api.acme.ghe.com", "https://acme.ghe.com"),
        ("https://api.example.com:8443/api/v3/", "https://api.example.com:8443"),
    ],
)
def test_the_web_address_follows_the_api(load, api, web):
    settings = load(GITHUB_API_URL=api)
    assert (settings.github_api_url, settings.web_url) == (api.rstrip("/"), web)


@pytest.mark.parametrize("scheme", ["postgres", "postgresql", "postgresql+psycopg"])
def test_postgres_uses_psycopg(load, scheme):
    assert load(DATABASE_URL=f"{scheme}://db/app", BROKER_URL="redis://cache").database == "postgresql+psycopg://db/app"


def test_secrets_are_listed_and_never_shown(load):
    settings = load(**APP, ANTHROPIC_API_KEY="sk-ant-1", DATABASE_URL="postgres://app:p%40ss@db/app")
    settings.require_app()
    assert set(settings.secrets()) == {"hook-secret", PEM.strip(), "sk-ant-1", "p%40ss", "p@ss"}
    assert not any(secret[:40] in f"{settings!r} {settings}" for secret in settings.secrets())


def test_saved_credentials_are_private_and_yield_to_the_environment(load, tmp_path):
    secret = "a\"b\\n'c ${HOME} #é"
    save_credentials(tmp_path, APP | {"GITHUB_WEBHOOK_SECRET": secret})
    path = save_credentials(tmp_path, {"github_client_id": "Iv1"})
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    settings = load(GITHUB_APP_ID="8", GITHUB_CLIENT_ID="")
    assert (settings.github_app_id, settings.github_client_id, settings.private_key) == (8, "Iv1", PEM)
    assert settings.github_webhook_secret.get_secret_value() == secret
    assert load(GITHUB_PRIVATE_KEY_PATH="other.pem").github_private_key is None
