"""One request from the terminal: the same steps, with a person's token and a private database."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from core.actions.approve import Denied, decide_approval
from core.config.parse import effective_config, load_policy
from core.domain.config import Config, Policy
from core.domain.request import Repository, Request, Source, Thread
from core.domain.roles import Role
from core.errors import Problem
from core.flows import routing
from core.github.app import Credentials, Identity, PersonalToken
from core.github.client import Client
from core.github.payloads import Item, Repo
from core.github.refusals import Refusal
from core.models.chat import Models
from core.repository import RepositoryCache
from core.run import Run
from core.services import Services
from core.settings import Settings, bad_setting
from core.store import approvals, jobs, run_state
from core.store.database import Database
from core.text.secrets import holds_credential
from core.tools.snapshots.cache import SnapshotCache

HANDLE = "countersign"
RUN = 1  # the first job of a new database
_ROLES = {"admin": Role.ADMIN, "maintain": Role.MAINTAIN, "push": Role.WRITE, "triage": Role.TRIAGE, "pull": Role.READ}


class _PersonalCache(RepositoryCache):
    def __init__(self, github: Credentials, policy: Policy, is_member: bool, dry_run: bool) -> None:
        super().__init__(github, policy)
        self._is_member = is_member
        self._dry_run = dry_run

    def config(self, repository: Repository, changed_at: float) -> Config | Problem:
        """The file of someone else's repository must not decide what this person's token does unasked."""
        config = super().config(repository, changed_at) if self._is_member else effective_config(None, self.policy)
        if self._dry_run and isinstance(config, Config):
            return config.model_copy(update={"dry_run": True})
        return config


@contextmanager
def personal_services(
    settings: Settings, text: str, name: str, number: int | None, dry_run: bool
) -> Iterator[Services]:
    """With the request stored as the first job. Nothing of it is kept afterwards."""
    if settings.github_token is None:
        raise bad_setting("GITHUB_TOKEN", "is not set", "Set it to a personal token, such as `gh auth token` prints.")
    if holds_credential(text):
        raise Problem("REFUSED", "The request seems to hold a credential.", "Ask again without it.")
    policy = load_policy(settings.countersign_policy)
    Models(settings).check()
    token = PersonalToken(settings.github_api_url, settings.github_token.get_secret_value())
    request = _request(token, text, name, number)
    identity = Identity(0, HANDLE, request.sender, request.sender_id)
    with TemporaryDirectory(prefix="countersign-", ignore_cleanup_errors=True) as folder:
        database = Database(f"sqlite:///{folder}/ask.db")
        database.migrate()
        services = Services(settings, policy, database, token, identity, request.sender)
        services.repository_cache = _PersonalCache(token, policy, request.role >= Role.TRIAGE, dry_run)
        services.snapshots = SnapshotCache(Path(folder) / "snapshots")
        services.enqueue(jobs.NewJob("request", "terminal", request.json()))
        try:
            yield services
        finally:
            database.close()


def route_request(services: Services, job: jobs.Job) -> jobs.NextStep:
    run = Run.load(services, job, job.id)
    if run:
        return routing.route_again(run)
    return routing.route(Run.of(services, job, job.id, Request.read(job.payload), job.created_at))


def decide_at_prompt(services: Services, job: jobs.Job) -> None:
    approval_id, approve = json.loads(job.payload)
    run = Run.load(services, job, RUN)
    approval = services.database.read(approvals.get, approval_id)
    assert run is not None and approval is not None
    try:
        decide_approval(run, approval, approve, services.login)
    except Denied as denied:  # nobody else can come along and decide it
        run.journal.write(run_state.cancel, job.id, services.login, denied.markdown)


def _request(token: PersonalToken, text: str, name: str, number: int | None) -> Request:
    api = Client(token.api_url, lambda _: token.token, name)
    try:
        user = api.get("/user")
    except Refusal as refusal:
        fix = "Set it to a personal token that has not expired, for the server that `GITHUB_API_URL` names."
        raise bad_setting("GITHUB_TOKEN", f"was refused ({refusal.status})", fix) from None
    if (found := api.find("")) is None:
        raise Problem("NOT_FOUND", f"The token sees no repository `{name}`.", "Check the name, and the token's access.")
    repository = Repo.of(found).seen_by(0)
    return Request(
        repository=repository,
        thread=_thread(token.reader(repository), number) if number else None,
        source=Source(kind="terminal"),
        text=text,
        at=time.time(),
        sender=user["login"],
        sender_id=user["id"],
        role=next((role for flag, role in _ROLES.items() if found.get("permissions", {}).get(flag)), Role.NONE),
    )


def _thread(api: Client, number: int) -> Thread:
    if (item := api.find("issues/{}", number)) is None:
        cause = f"`{api.repository}` has no issue or pull request #{number}."
        raise Problem("NOT_FOUND", cause, "Check the number. For a discussion, name it in the request instead.")
    return Item.of(item).thread()
