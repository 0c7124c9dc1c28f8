"""The sandbox itself: its App, repositories, people and tokens, served on loopback."""

import functools
import random
import re
import secrets
import time
from collections.abc import Callable
from typing import Any, Self, TypeVar, get_args

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from flask import Flask
from werkzeug import Response
from werkzeug.exceptions import HTTPException

from sandbox import git
from sandbox.api import (  # noqa: F401
    actions,
    apps,
    archives,
    checks,
    contents,
    graphql,
    housekeeping,
    issues,
    merging,
    pulls,
    releases,
    search,
)
from sandbox.api.routing import blueprint
from sandbox.ci import Ci
from sandbox.faults import Call, Fault, Kind
from sandbox.people import Person
from sandbox.server import Server
from sandbox.shapes import Shapes
from sandbox.state import App, Installation, Label, Refusal, Repo, Token, Workflow
from sandbox.web import code, errors, flows, forms, pages
from sandbox.web.guide import Guide
from sandbox.webhooks import Webhooks

T = TypeVar("T")

WRITABLE = "actions checks contents discussions issues pull_requests statuses"
READABLE = "metadata secret_scanning_alerts security_events vulnerability_alerts"
EVENTS = """check_run discussion discussion_comment issue_comment issues label pull_request pull_request_review
    pull_request_review_comment pull_request_review_thread push repository status workflow_run"""
STOCK_LABELS = [
    ("bug", "d73a4a", "Something isn't working"),
    ("documentation", "0075ca", "Improvements or additions to documentation"),
    ("duplicate", "cfd3d7", "This issue or pull request already exists"),
    ("enhancement", "a2eeef", "New feature or request"),
    ("good first issue", "7057ff", "Good for newcomers"),
    ("help wanted", "008672", "Extra attention is needed"),
    ("invalid", "e4e669", "This doesn't seem right"),
    ("question", "d876e3", "Further information is requested"),
    ("wontfix", "ffffff", "This will not be worked on"),
]
STOCK_FILES = {
    "README.md": "# Widgets\n\nA small library that measures widgets.\n",
    "src/widget.py": 'def area(width, height):\n    """The area of a widget."""\n    return width * height\n',
    "tests/test_widget.py": "from widget import area\n\n\ndef test_area():\n    assert area(2, 3) == 6\n",
}


@functools.cache
def app_key() -> rsa.RSAPrivateKey:
    return rsa.generate_private_key(65537, 2048)


@functools.cache
def site() -> Flask:
    """Build the one Flask app that all sandboxes share: compiling its routes is the slow part of starting."""
    app = Flask(__name__, static_folder=None)
    app.url_map.merge_slashes = False
    for part in (blueprint, pages.blueprint, code.blueprint, forms.blueprint, flows.blueprint):
        app.register_blueprint(part)
    app.register_error_handler(Refusal, errors.refused)
    app.register_error_handler(HTTPException, errors.failed)
    return app


class Sandbox(Webhooks):
    """See the package's docstring."""

    def __init__(self, port: int = 0) -> None:
        permissions = dict.fromkeys(WRITABLE.split(), "write") | dict.fromkeys(READABLE.split(), "read")
        super().__init__(App(permissions, EVENTS.split(), id=1001))
        self.key, self.site = app_key(), site()
        self.server = Server(port, self._respond)
        self.url = f"http://127.0.0.1:{self.server.server_address[1]}"
        self.dashboard_url: str | None = None
        self.guide = Guide()
        self.latency = 0.0
        self.rate_limit = 5000
        self.search_limits = {"search": 30, "code_search": 10}
        self.writes_per_minute: int | None = None
        self.token_lifetime = 3600.0
        self.token_lag = 0.0
        self.token_lag_status = 401
        self.minted_at: dict[str, float] = {}
        self.ended_versions: set[str] = set()
        self.has_merge_async = True
        self.repos: list[Repo] = []
        self.former_names: dict[str, Repo] = {}
        self.installations: dict[str, Installation] = {}
        self.people: dict[str, Person] = {}
        self.tokens: dict[str, Token] = {}
        self.codes: dict[str, tuple[float, Any]] = {}
        self.quotas: dict[str, tuple[int, float]] = {}
        self.recent_writes: dict[str, list[float]] = {}
        self.calls: list[Call] = []
        self.writes: list[Call] = []
        self.faults: list[Fault] = []
        self.shapes = Shapes(self)
        self.ci = Ci(self)
        self.maintainer, self.writer = self.person("maintainer"), self.person("writer")
        self.triager, self.stranger = self.person("triager"), self.person("stranger")
        self.visitor = self.maintainer  # whom the web pages act as, in every tab

    def __enter__(self) -> Self:
        self.server.thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.delivery_mode = "hold"
        self.server.stop()
        self.courier.shutdown(wait=False, cancel_futures=True)

    def _respond(self, environ: dict[str, Any]) -> Response:
        path = environ["sandbox.path"] = environ["PATH_INFO"].removeprefix("/api/v3")
        # No account is called "-", so that name can stand for "by id" and one set of routes serves both.
        environ["PATH_INFO"] = re.sub("^/repositories/", "/repos/-/", path)
        return Response.from_app(self.site, environ | {"sandbox.hub": self}, buffered=True)

    def env(self) -> dict[str, str]:
        pem = self.key.private_bytes(
            serialization.Encoding.PEM, serialization.PrivateFormat.TraditionalOpenSSL, serialization.NoEncryption()
        )
        return {
            "GITHUB_APP_ID": str(self.app.id),
            "GITHUB_PRIVATE_KEY": pem.decode(),
            "GITHUB_WEBHOOK_SECRET": self.app.webhook_secret,
            "GITHUB_API_URL": self.url,
            "GITHUB_CLIENT_ID": self.app.client_id,
            "GITHUB_CLIENT_SECRET": self.app.client_secret,
        }

    def person(self, login: str) -> Person:
        return self.people.setdefault(login.lower(), Person(self, login))

    @property
    def bot(self) -> Person:
        return self.person(f"{self.app.slug}[bot]")

    def add_repo(
        self, full_name: str, private: bool = False, files: git.Edits | None = None, installed: bool = True
    ) -> Repo:
        owner, name = full_name.split("/")
        repo = Repo(self.url, owner, name, private)
        repo.roles = {"maintainer": "admin", "writer": "write", "triager": "triage"}
        repo.labels = {label[0]: Label(*label) for label in STOCK_LABELS}
        repo.workflows = [Workflow("CI", ".github/workflows/ci.yml")]
        if content := git.edited({}, STOCK_FILES if files is None else files):
            repo.branches["main"] = git.commit(repo, content, [], "Start the project", "maintainer").sha
        with self.changing():
            repo.installation = self.installation_on(owner) if installed else None
            self.repos.append(repo)
        return repo

    def find_repo(self, full_name: str) -> Repo | None:
        return next((repo for repo in self.repos if repo.full_name.lower() == full_name.lower()), None)

    def installation_on(self, account: str) -> Installation:
        return self.installations.setdefault(account, Installation(account, dict(self.app.permissions)))

    def issue_token(self, prefix: str, token: Token) -> str:
        # Installation tokens are about 520 characters long, with dots, dashes and underscores.
        long = f"{self.app.id}_" + ".".join(secrets.token_urlsafe(size) for size in (27, 288, 64))
        text = f"{prefix}_{long if token.installation else secrets.token_hex(18)}"
        self.tokens[text] = token
        return text

    def personal_token(self, login: str) -> str:
        return self.issue_token("ghp", Token(self.person(login).login, float("inf")))

    def installation_token(self, repo: Repo) -> str:
        installation, expiry = self.installations[repo.owner], time.time() + self.token_lifetime
        return self.issue_token("ghs", Token(self.bot.login, expiry, installation, dict(installation.permissions)))

    def expire_tokens(self) -> None:
        for token in list(self.tokens.values()):
            if token.installation:
                token.expires_at = 0

    def issue_code(self, value: Any, lifetime: float) -> str:
        code = secrets.token_hex(20)
        self.codes[code] = time.time() + lifetime, value
        return code

    def redeem(self, code: str, kind: type[T]) -> T | None:
        """Give what a code stands for, once, and only before it expires."""
        expiry, value = self.codes.pop(code, (0, None))
        return value if time.time() < expiry and isinstance(value, kind) else None

    def inject(
        self,
        kind: Kind,
        method: str = "*",
        path: str = "*",
        times: int | None = 1,
        probability: float | None = None,
        seed: int = 0,
        status: int = 502,
        seconds: float = 30,
    ) -> Fault:
        if kind not in get_args(Kind):
            raise ValueError(f"Unknown fault {kind!r}: choose from {', '.join(get_args(Kind))}")
        fault = Fault(kind, method.upper(), path, times, probability, random.Random(seed), status, seconds)
        self.faults.append(fault)
        return fault

    def wait_for(self, condition: Callable[[], T | None], timeout: float = 10) -> T:
        deadline = time.monotonic() + timeout
        while True:
            version = self.version
            if value := condition():
                with self.lock:  # Let a change that was seen half made finish.
                    return value
            if time.monotonic() > deadline:
                calls = "".join(f"\n  {call.status} {call.method} {call.path}" for call in self.calls[-15:])
                raise TimeoutError(f"Still not true after {timeout} s. The latest calls:{calls or ' none'}")
            with self.lock:
                if version == self.version:
                    self.lock.wait(0.02)  # Not for ever: the condition may be about something outside the sandbox.
