"""The checks. Each yields what it found, or raises a Problem, and none stops the others."""

import time
from collections.abc import Callable, Iterable, Iterator
from email.utils import parsedate_to_datetime
from typing import Any, Literal, NamedTuple
from urllib.parse import urlsplit

import click
import httpx
from githubkit import webhooks
from kombu import Connection

from core import extras, logs
from core.config.parse import load_policy
from core.errors import Problem, RetryLater, Unavailable
from core.flows.intake import RELEVANT
from core.github.app import App
from core.github.refusals import Refusal
from core.github.transport import exchange
from core.models.chat import Models
from core.models.evaluator import Question
from core.models.evaluator_choice import make_evaluator
from core.settings import Settings
from core.store import key_values, reports
from core.store.connect import open_database
from core.store.database import Database
from core.tools.catalog import token_permissions
from tasks import broker
from webapp.setup import manifest

MOST_SKEW = 30  # seconds. GitHub refuses the App's tokens from about 60.
_BROKER_TIMEOUT = 4  # seconds
_ANSWER_TO_A_PING = "Nothing new to do."  # as in `webapp.webhook`, which would bring in Flask and Celery
_COLOURS = {"ok": "green", "note": "yellow", "FAIL": "red"}
_IN_SETTINGS = "in the App's settings on GitHub"
_USES: dict[extras.Extra, str] = {
    "learn": "Learning from history (`triage`, `similar`, the local router)",
    "cluster": "PostgreSQL or Redis",
}


class Finding(NamedTuple):
    level: Literal["ok", "note", "FAIL"]
    text: str
    fix: str = ""


Check = Callable[[], Iterator[Finding]]


def report(findings: Iterable[tuple[str, Finding]]) -> bool:
    """Print each as it comes. True if none is a failure."""
    healthy = True
    for name, (level, text, fix) in findings:
        click.echo(f"{click.style(level.ljust(5), _COLOURS[level])} {name:<13} {logs.scrubbed(text)}")
        if fix:
            click.echo(f"{'Fix:':>19} {logs.scrubbed(fix)}")
        if level == "FAIL":
            healthy = False
    return healthy


class Examination:
    """Each check is a method, and is printed under that method's name."""

    # These are set by the checks `key` and `storage`. Where one fails, the checks that need them are left out.
    app: App
    registration: dict[str, Any]
    database: Database

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.models = Models(settings, public=True)
        logs.configure(settings.secrets())

    def findings(self) -> Iterator[tuple[str, Finding]]:
        yield from _run(self.clock, self.key)
        if hasattr(self, "registration"):
            yield from _run(self.permissions, self.events, self.installations, self.webhook, self.deliveries)
        yield from _run(self.storage, self.broker)
        if hasattr(self, "database"):
            yield from _run(self.workers)
        yield from _run(self.extras, self.policy, self.model, self.evaluator, self.dashboard)

    def clock(self) -> Iterator[Finding]:
        response = exchange("GET", f"{self.settings.github_api_url}/rate_limit", {})
        skew = time.time() - parsedate_to_datetime(response.header("date")).timestamp()
        if abs(skew) > MOST_SKEW:
            direction = "ahead of" if skew > 0 else "behind"
            text = f"It is {abs(skew):.0f} seconds {direction} GitHub's."
            yield Finding("FAIL", text, "Turn on this machine's time synchronization (NTP).")
        else:
            yield Finding("ok", "It agrees with GitHub's.")

    def key(self) -> Iterator[Finding]:
        settings = self.settings
        if not settings.has_app:
            raise _wrong("There is no App yet.", "Run `countersign serve`, and open the link that it prints.")
        settings.require_app()
        self.app = App(settings.github_api_url, settings.github_app_id or 0, settings.private_key, token_permissions)
        try:
            self.registration = self.app.api.get("/app")
        except Refusal as refusal:
            fix = "Take `GITHUB_APP_ID` and `GITHUB_PRIVATE_KEY` from the same App, and check `GITHUB_API_URL`."
            raise _wrong(refusal.cause, fix) from None
        yield Finding("ok", f"GitHub knows it as @{self.registration['slug']}.")

    def permissions(self) -> Iterator[Finding]:
        granted = self.registration["permissions"]
        fix = f"Add them under Permissions & events {_IN_SETTINGS}, and accept the change on each installation."
        essential = manifest.lacking(granted, manifest.ESSENTIAL)
        optional = manifest.lacking(granted, manifest.permissions(triage_only=False))
        if essential:
            yield Finding("FAIL", f"Replies and approvals need {_listed(essential)}.", fix)
        elif optional and granted == manifest.permissions(triage_only=True):
            yield Finding("ok", "It has those of Triage only, so it cannot merge, change code or read CI.")
        elif optional:
            yield Finding("note", f"Some tools will not work without {_listed(optional)}.", fix)
        else:
            yield Finding("ok", "Every tool has what it needs.")

    def events(self) -> Iterator[Finding]:
        wanted = manifest.events(self.registration["permissions"])
        missing = [name for name in wanted if name not in self.registration["events"]]
        fix = f"Subscribe under Permissions & events {_IN_SETTINGS}."
        if missing == ["check_run"]:  # GitHub usually sends an App the events of its own check runs unasked
            yield Finding("note", "The App is not subscribed to check_run, so its buttons may do nothing.", fix)
        elif missing == ["status"]:
            late = "so `merge when green` learns of a commit status only at its next look"
            yield Finding("note", f"The App is not subscribed to status, {late}.", fix)
        elif missing:
            raise _wrong(f"The App is not subscribed to {', '.join(missing)}.", fix)
        else:
            yield Finding("ok", f"It is subscribed to all {len(wanted)}.")

    def installations(self) -> Iterator[Finding]:
        found = list(self.app.api.every("/app/installations"))
        if not found:
            raise _wrong("The App is not installed.", f"Open {self.registration['html_url']}/installations/new")
        yield Finding("ok", f"{len(found)} found.")
        # An installation never lists a user's permissions, nor on a personal account an organization's.
        used = manifest.permissions(triage_only=False)
        asked = {name: level for name, level in self.registration["permissions"].items() if name in used}
        for installation in found:
            account = installation["account"].get("login") or installation["account"].get("slug")
            if installation.get("suspended_at"):
                fix = f"Unsuspend it at {installation['html_url']}"
                yield Finding("note", f"The one on {account} is suspended.", fix)
                continue
            not_accepted = manifest.lacking(installation["permissions"], asked)
            if not_accepted:
                fix = f"Accept the new permissions at {installation['html_url']}"
                yield Finding("FAIL", f"The one on {account} has not accepted {_listed(not_accepted)}.", fix)

    def webhook(self) -> Iterator[Finding]:
        hook = self.app.api.find("/app/hook/config") or {}
        url = hook.get("url", "").rstrip("/")
        public = self.settings.countersign_url
        wanted = f"{public or 'https://HOST'}/webhook"
        if not url.endswith("/webhook") or (public and url.lower() != wanted.lower()):
            raise _wrong(f"Its address is `{url}`.", f"Set the webhook's URL to {wanted} {_IN_SETTINGS}.")
        if hook.get("content_type") != "json":
            raise _wrong("It sends forms.", "Set `content_type` to `json` with `PATCH /app/hook/config`.")
        assert self.settings.github_webhook_secret is not None
        secret = self.settings.github_webhook_secret.get_secret_value()
        headers = {
            "Content-Type": "application/json",
            "X-GitHub-Event": "ping",
            "X-GitHub-Delivery": "doctor",
            "X-Hub-Signature-256": webhooks.sign(secret, b"{}", method="sha256"),
        }
        fix = "Start `countersign serve`, and the tunnel or proxy that leads to it."
        try:
            answer = httpx.post(url, content=b"{}", headers=headers, timeout=10)
        except httpx.HTTPError as error:
            raise _wrong(f"{url} does not answer from here ({type(error).__name__}).", fix) from None
        if answer.status_code == 401:
            fix = "Restart it with the same `GITHUB_WEBHOOK_SECRET` as here, or take a login off that path."
        if answer.status_code != 200:
            raise _wrong(f"{url} answered a signed ping with {answer.status_code}.", fix)
        if answer.text != _ANSWER_TO_A_PING:
            fix = "Correct the tunnel or proxy, or run `countersign address URL`. Then make the lost requests again."
            raise _wrong(f"Something other than Countersign answers at {url}, and takes GitHub's deliveries.", fix)
        yield Finding("ok", f"{url} takes a signed ping.")

    def deliveries(self) -> Iterator[Finding]:
        listed = self.app.api.find("/app/hook/deliveries", per_page=100) or []
        recent = [each for each in listed if (each["event"], each["action"] or "") in RELEVANT]
        failed = [each for each in recent if not 200 <= (each["status_code"] or 0) < 300]
        if not recent:
            yield Finding("note", "GitHub has sent none lately.", "Mention the App in a comment, and check again.")
        elif not failed:
            yield Finding("ok", f"The latest {len(recent)} all arrived.")
        elif failed[0] is recent[0]:
            fix = "Check that the webhook's address can be reached from the internet."
            if failed[0]["status_code"] == 401:
                fix = f"Make `GITHUB_WEBHOOK_SECRET` and the webhook's secret {_IN_SETTINGS} the same."
            yield Finding("FAIL", f"The newest, at {failed[0]['delivered_at']}, failed: {failed[0]['status']}.", fix)
        else:
            fix = "None, if it was down then: it fetches what it missed in the last six hours."
            yield Finding("note", f"{len(failed)} of the latest {len(recent)} failed, but the newest arrived.", fix)

    def storage(self) -> Iterator[Finding]:
        database = open_database(self.settings)
        database.write(key_values.put, "ready", True)
        self.database = database
        where = f"SQLite in {self.settings.countersign_home}" if database.embedded else "PostgreSQL"
        yield Finding("ok", f"The database, {where}, takes writes.")
        _latest, failed = database.read(reports.failed_jobs, 1)
        if failed:
            yield Finding("note", f"Jobs that failed: {failed}.", "See `countersign runs`.")

    def broker(self) -> Iterator[Finding]:
        url = self.settings.broker_url
        if not url:
            yield Finding("ok", "None is needed: the server does its own work.")
            return
        broker.require_driver(url)
        try:
            timeouts = {"socket_connect_timeout": _BROKER_TIMEOUT, "socket_timeout": _BROKER_TIMEOUT}
            connection = Connection(
                url, ssl=broker.tls_options(url), connect_timeout=_BROKER_TIMEOUT, transport_options=timeouts
            )
            with connection:
                connection.ensure_connection(max_retries=0)
        except Exception as error:  # each transport has errors of its own
            if "CERTIFICATE_VERIFY_FAILED" in str(error):
                fix = "Use the host name that is in the certificate, and add a private authority to `SSL_CERT_FILE`."
                raise _wrong(f"Its certificate is not trusted: {error}", fix) from None
            raise _wrong(f"It does not answer: {error}", "Start it, and check `BROKER_URL`.") from None
        if broker.skips_a_check(connection):
            fix = "Take the option that turns the check off out of `BROKER_URL`."
            yield Finding("note", "It answers, but its certificate is not fully checked.", fix)
        elif connection.ssl:
            yield Finding("ok", "It answers, and its certificate is valid.")
        else:
            yield Finding("ok", "It answers, without TLS.")

    def workers(self) -> Iterator[Finding]:
        count = self.database.read(key_values.live_workers)
        if not count:
            command = "worker" if self.settings.broker_url else "serve"
            raise _wrong("None is running.", f"Start `countersign {command}` with the same settings as here.")
        yield Finding("ok", f"{count} running.")
        for delay in self.database.read(reports.delays, reports.Filter()):
            yield Finding("note", delay, "None is lost. If this is usual, add workers or see `pace` in the policy.")

    def extras(self) -> Iterator[Finding]:
        lacking = [extras.missing(extra, use) for extra, use in _USES.items() if not extras.installed(extra)]
        for problem in lacking:
            yield Finding("note", problem.cause, problem.fix)
        if not lacking:
            yield Finding("ok", "All are installed.")

    def policy(self) -> Iterator[Finding]:
        load_policy(self.settings.countersign_policy)
        yield Finding("ok", "It is valid." if self.settings.countersign_policy else "The defaults apply.")

    def model(self) -> Iterator[Finding]:
        if not self.models.configured:
            yield Finding("note", "None is set, so only commands work.", "Set `COUNTERSIGN_MODEL` to go beyond them.")
            return
        self.models.check()
        from pydantic_ai.messages import ModelRequest

        tool = {"name": "ping", "description": "Say hello.", "parameters": {"type": "object", "properties": {}}}
        answer = self.models.request([ModelRequest.user_text_prompt("Call the tool `ping`.")], [tool], timeout=60)
        if not answer.tool_calls:
            raise _wrong("It answered, but called no tool.", "Choose a model that supports tool calls.")
        yield Finding("ok", f"{self.settings.countersign_model} answers, and calls tools.")

    def evaluator(self) -> Iterator[Finding]:
        evaluator = make_evaluator(self.settings, self.models)
        if evaluator is None:
            yield Finding("ok", "None is needed without a model.")
            return
        evaluator.ask({"request": "Label this as a bug."}, {"intent": Question("Does it ask for a label?")})
        yield Finding("ok", "It answers.")

    def dashboard(self) -> Iterator[Finding]:
        if urlsplit(self.settings.countersign_url or "").path:
            text = "`COUNTERSIGN_URL` has a path. A proxy can pass deliveries on from there, but not the pages."
            yield Finding("note", text, "Give the server a host name of its own.")
        elif self.settings.github_client_id and self.settings.github_client_secret:
            address = self.settings.countersign_url or "ADDRESS"
            callback = f"Its callback URL cannot be checked from here, and must be {address}/login/callback"
            yield Finding("ok", f"Sign-in is set up, at {address}/runs. {callback}")
        else:
            yield Finding("note", "Nobody can sign in.", "Set `GITHUB_CLIENT_ID` and `GITHUB_CLIENT_SECRET`.")


def _run(*checks: Check) -> Iterator[tuple[str, Finding]]:
    for check in checks:
        name = check.__name__
        try:
            yield from ((name, finding) for finding in check())
        except Problem as problem:
            yield name, Finding("FAIL", problem.cause, problem.fix)
        except (Unavailable, RetryLater) as error:
            yield name, Finding("FAIL", f"{error}.", "Check its address and the network, and try again.")
        except Exception as error:  # something else answers at that address
            yield name, Finding("FAIL", f"The answer makes no sense ({error!r}).", "Check the service's address.")


def _wrong(cause: str, fix: str) -> Problem:
    return Problem("BAD_SETTING", cause, fix)


def _listed(permissions: dict[str, str]) -> str:
    return ", ".join(f"{name}={level}" for name, level in permissions.items())
