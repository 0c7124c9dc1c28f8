"""The deployment's settings: the environment, over the credentials that the set-up page saved."""

import base64
import json
import os
import re
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Self
from urllib.parse import unquote, urlsplit

from dotenv import dotenv_values
from platformdirs import user_data_path
from pydantic import AfterValidator, Field, HttpUrl, SecretStr, ValidationError, model_validator
from pydantic_settings import BaseSettings, PydanticBaseSettingsSource, SettingsConfigDict

from core.errors import Problem

CREDENTIALS = "credentials.env"
_NEW_KEY = "Generate one under Private keys in the App's settings, and give the `.pem` file's text or path."


def _web_address(url: str) -> str:
    if not url.lower().startswith(f"{HttpUrl(url).scheme}://"):
        raise ValueError("not an address")
    _host(HttpUrl(url).host or "")
    return url.rstrip("/")


def _host(name: str) -> str:
    name.encode("idna")  # as a socket will. It raises a ValueError for an empty or overlong label.
    return name


def _absolute(path: Path) -> Path:
    return Path(os.path.expanduser(path)).absolute()  # noqa: PTH111 (pathlib's own raises for an unknown user)


def _fit_for_header(key: SecretStr) -> SecretStr:
    if not re.fullmatch(r"[!-~]+", key.get_secret_value()):  # printable ASCII, without spaces
        raise ValueError("not a key")
    return key


Url = Annotated[str, AfterValidator(_web_address)]
Host = Annotated[str, AfterValidator(_host)]
Key = Annotated[SecretStr, AfterValidator(_fit_for_header)]
AbsolutePath = Annotated[Path, AfterValidator(_absolute)]

# Each field's description completes the sentence "Set it to ...".
_URL = "an address that starts with `https://` or `http://`"
_KEY = "the key alone, with no spaces or line breaks in it"


class Settings(BaseSettings):
    model_config = SettingsConfigDict(extra="ignore", frozen=True, hide_input_in_errors=True)

    github_app_id: int | None = Field(None, gt=0, description="the number shown as App ID in the App's settings")
    github_webhook_secret: SecretStr | None = None
    github_private_key: SecretStr | None = None
    github_private_key_path: AbsolutePath | None = Field(None, repr=False)  # people paste the key itself here
    github_api_url: Url = Field("https://api.github.com", description=_URL)
    github_token: Key | None = Field(None, description=_KEY)
    github_client_id: str | None = None
    github_client_secret: Key | None = Field(None, description=_KEY)
    host: Host = Field("127.0.0.1", description="an IP address or a host name, such as `0.0.0.0`")
    port: int = Field(3000, ge=0, le=65535, description="a number up to 65535")
    countersign_url: Url | None = Field(None, description=_URL)
    countersign_home: AbsolutePath = Field(default_factory=lambda: user_data_path("countersign", appauthor=False))
    database_url: str | None = Field(None, repr=False)
    broker_url: str | None = Field(None, repr=False)
    countersign_policy: AbsolutePath | None = None
    countersign_model: str | None = None
    countersign_model_url: Url | None = Field(None, description=_URL, repr=False)
    countersign_model_key: Key | None = Field(None, description=_KEY)
    anthropic_api_key: Key | None = Field(None, description=_KEY)
    anthropic_base_url: Url = Field("https://api.anthropic.com", description=_URL, repr=False)
    openai_api_key: Key | None = Field(None, description=_KEY)
    openai_base_url: Url = Field("https://api.openai.com/v1", description=_URL, repr=False)
    typesafe_api_key: Key | None = Field(None, description=_KEY)
    ai_gateway_api_key: Key | None = Field(None, description=_KEY)
    countersign_evaluator_url: Url | None = Field(None, description=_URL, repr=False)
    countersign_evaluator_key: Key | None = Field(None, description=_KEY)
    countersign_evaluator_model: str | None = None

    @classmethod
    def settings_customise_sources(
        cls, settings_cls: type[BaseSettings], init_settings: PydanticBaseSettingsSource, *_: Any, **__: Any
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return (init_settings,)  # only `load_settings` looks at an environment

    @model_validator(mode="after")
    def _fit_together(self) -> Self:
        if not re.match(r"(postgresql|sqlite)(\+\w+)?://", self.database):
            raise bad_setting(
                "DATABASE_URL", "is not a database's URL", "Write `postgresql://user:password@host/name`."
            )
        if not re.match(r"(postgresql\+psycopg|sqlite|sqlite\+pysqlite)://", self.database):
            fix = "Leave out the `+` and the driver's name, as in `postgresql://user:password@host/name`."
            raise bad_setting("DATABASE_URL", "names a driver that Countersign does not use", fix)
        if self.broker_url and not re.match(r"[\w+]+://", self.broker_url):
            raise bad_setting("BROKER_URL", "is not a broker's URL", "Write `redis://host` or `amqp://host`.")
        if self.broker_url and not self.database.startswith("postgresql"):
            fix = "Set `DATABASE_URL` to a PostgreSQL database, or unset `BROKER_URL` to run as one process."
            raise bad_setting("BROKER_URL", "is set, but the workers have no database to share", fix)
        if self.countersign_model_url and not self.countersign_model:
            fix = "Set it to the name of a model that `COUNTERSIGN_MODEL_URL` serves."
            raise bad_setting("COUNTERSIGN_MODEL", "is not set", fix)
        return self

    @property
    def web_url(self) -> str:
        url = urlsplit(self.github_api_url)
        hosted = url.netloc == "api.github.com" or url.netloc.endswith(".ghe.com")
        host = url.netloc.removeprefix("api.") if hosted else url.netloc
        return f"{url.scheme}://{host}"

    def install_url(self, slug: str) -> str:
        """The page on which an account installs that App."""
        apps = "github-apps" if self.github_api_url.endswith("/api/v3") else "apps"  # Enterprise Server's path
        return f"{self.web_url}/{apps}/{slug}/installations/new"

    @property
    def database(self) -> str:
        """A SQLAlchemy URL."""
        if self.database_url is None:
            return f"sqlite:///{self.countersign_home / 'countersign.db'}"
        return re.sub(r"^postgres(ql)?(\+psycopg2?)?://", "postgresql+psycopg://", self.database_url)

    @property
    def has_app(self) -> bool:
        key = self.github_private_key or self.github_private_key_path
        return bool(self.github_app_id or self.github_webhook_secret or key)

    @property
    def has_system_one(self) -> bool:
        """Jev or a server like it is the evaluator, not the chat model."""
        return bool(self.countersign_evaluator_url or self.typesafe_api_key or self.ai_gateway_api_key)

    @cached_property
    def private_key(self) -> str:
        """The App's key, as PEM."""
        if self.github_private_key:
            name = "GITHUB_PRIVATE_KEY"
            given = self.github_private_key.get_secret_value()
            is_path = given.endswith(".pem") or given.startswith(("/", "~/", "./"))
            return _read_key(name, _absolute(Path(given))) if is_path else _pem(name, given)
        if self.github_private_key_path:
            return _read_key("GITHUB_PRIVATE_KEY_PATH", self.github_private_key_path)
        raise bad_setting("GITHUB_PRIVATE_KEY", "is not set, nor is `GITHUB_PRIVATE_KEY_PATH`", _NEW_KEY)

    def require_app(self) -> None:
        if self.github_app_id is None:
            raise bad_setting("GITHUB_APP_ID", "is not set", "Set it to the App ID in the App's settings.")
        if self.github_webhook_secret is None:
            raise bad_setting("GITHUB_WEBHOOK_SECRET", "is not set", "Set it to the App's webhook secret.")
        _ = self.private_key  # raises if it is missing or broken

    def secrets(self) -> list[str]:
        """Every value that must reach no log, model or comment."""
        found = [value.get_secret_value() for _, value in self if isinstance(value, SecretStr)]
        for name, value in self:
            if not name.endswith("_url"):
                continue
            password = re.search(r"://[^:/]*:(.+)@", value or "")
            if password:
                found += [password[1], unquote(password[1])]
        if self.github_private_key or self.github_private_key_path:
            with suppress(Problem):  # a broken key is for `require_app` to report
                found.append(self.private_key.strip())
        return list(dict.fromkeys(found))


def bad_setting(name: str, fault: str, fix: str) -> Problem:
    return Problem("BAD_SETTING", f"`{name}` {fault}.", fix)


def _read_key(name: str, path: Path) -> str:
    try:
        return _pem(name, path.read_text(encoding="utf-8-sig", errors="replace").strip())
    except OSError as error:
        fix = "Give the path of the App's `.pem` file, or put the file's text in `GITHUB_PRIVATE_KEY`."
        raise bad_setting(name, f"names a file that cannot be read ({error.strerror})", fix) from None


def _pem(name: str, text: str) -> str:
    """The RSA key in `text`, as clean PEM. It may come as PEM or as Base64 of that. `name` is its setting."""
    from cryptography.exceptions import UnsupportedAlgorithm
    from cryptography.hazmat.primitives import serialization
    from cryptography.hazmat.primitives.asymmetric.rsa import RSAPrivateKey

    if re.fullmatch(r"[0-9a-f]{40}", text):
        raise bad_setting(name, "holds what looks like the App's client secret, not its private key", _NEW_KEY)
    if text.startswith("SHA256:"):
        raise bad_setting(name, "holds a key's fingerprint, not the key", _NEW_KEY)
    with suppress(ValueError, TypeError, UnsupportedAlgorithm):
        if "-----BEGIN" not in text:
            text = base64.b64decode(text).decode("utf-8-sig")
        # Forms and shells turn line ends into `\n` or spaces, so only the body between the markers is kept.
        body = re.sub(r"-----[A-Z ]+-----|\\+[rn]", "", text)
        # The arithmetic check is skipped: it is slow, and the library that signs with the key makes it again.
        key = serialization.load_der_private_key(base64.b64decode(body), None, unsafe_skip_rsa_key_validation=True)
        if isinstance(key, RSAPrivateKey):
            form = serialization.PrivateFormat.TraditionalOpenSSL
            return key.private_bytes(serialization.Encoding.PEM, form, serialization.NoEncryption()).decode()
    raise bad_setting(name, "does not hold a whole RSA private key", _NEW_KEY)


def _fields_in(environ: Mapping[str, str | None]) -> dict[str, Any]:
    """The settings among these variables, by the names of their fields. An empty one counts as not set."""
    values = {name: (environ.get(name.upper()) or "").strip() for name in Settings.model_fields}
    return {name: value for name, value in values.items() if value}


def _saved(home: Path) -> dict[str, str | None]:
    try:
        return dotenv_values(home / CREDENTIALS, interpolate=False, encoding="utf-8-sig")
    except (OSError, UnicodeError):
        fix = "Make it a UTF-8 file that this user can read."
        raise bad_setting("COUNTERSIGN_HOME", f"holds a `{CREDENTIALS}` that cannot be read", fix) from None


def load_settings(environ: Mapping[str, str] | None = None) -> Settings:
    given = _fields_in(os.environ if environ is None else environ)
    home = _absolute(Path(given["countersign_home"])) if "countersign_home" in given else Settings().countersign_home
    saved = _fields_in(_saved(home))
    if "github_private_key_path" in given:
        saved.pop("github_private_key", None)  # the environment's key wins in either form
    try:
        return Settings(**(saved | given))
    except ValidationError as error:
        name = str(error.errors()[0]["loc"][0])
        fix = f"Set it to {Settings.model_fields[name].description}."
        raise bad_setting(name.upper(), "is not valid", fix) from None


def has_saved_credentials(home: Path) -> bool:
    return (home / CREDENTIALS).exists()


def save_credentials(home: Path, values: Mapping[str, object]) -> Path:
    """Add settings to the home folder's file, all at once and for this user's eyes only."""
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    merged = _saved(home) | {name.upper(): str(value) for name, value in values.items() if value is not None}
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", dir=home, delete=False) as file:  # made with mode 0600
        file.writelines(f"{name}={json.dumps(value or '', ensure_ascii=False)}\n" for name, value in merged.items())
        file.flush()
        os.fsync(file.fileno())
    return Path(file.name).replace(home / CREDENTIALS)
