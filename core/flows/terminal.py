"""One request from the terminal: the same jobs, run on threads, with a person's token and a private database."""

import json
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from tempfile import TemporaryDirectory

from core.actions.approve import Denied, decide
from core.actions.execute import UNKNOWN
from core.actions.receipt import story
from core.config.parse import effective_config, load_policy
from core.domain.config import Config
from core.domain.request import Repository, Request, Source, Thread
from core.domain.roles import Role
from core.errors import Problem
from core.flows import mention
from core.flows.dispatch import Dispatcher
from core.github.app import Identity, PersonalToken
from core.github.client import Client
from core.github.payloads import Item, Repo
from core.github.refusals import Refusal
from core.models.chat import Models
from core.run import Run
from core.services import Services
from core.settings import Settings, bad_setting
from core.store import actions, approvals, jobs, runs, scheduler
from core.store.database import Database, Tx
from core.text.secrets import holds_credential

HANDLE = "countersign"
RUN = 1  # the first job of a new database
_ROLES = {"admin": Role.ADMIN, "maintain": Role.MAINTAIN, "push": Role.WRITE, "triage": Role.TRIAGE, "pull": Role.READ}


@dataclass
class _Personal(Services):
    member: bool = False
    dry_run: bool = False

    def config(self, repository: Repository, changed_at: float) -> Config | Problem:
        """The file of someone else's repository must not decide what this person's token does unasked."""
        config = super().config(repository, changed_at) if self.member else effective_config(None, self.policy)
        return config.model_copy(update={"dry_run": True}) if self.dry_run and isinstance(config, Config) else config


class Session:
    """Only the session's own threads write to the database while work goes on, so Ctrl-C cuts no transaction short."""

    def __init__(self, services: Services) -> None:
        self.services, self.database = services, services.database
        self.dispatcher = Dispatcher(services)

    def deal(self) -> None:
        turns = scheduler.Turns(self.services.policy.pace)
        while self.dispatcher.open:
            self.services.work_waiting.clear()
            self.dispatcher.renew_leases()
            for job in self.database.write(turns.take):
                threading.Thread(target=self.dispatcher.run, args=job, daemon=True).start()
            self.services.work_waiting.wait(0.25)

    def story(self) -> story.Story | None:
        return self.database.read(lambda tx: story.load(tx, RUN) if runs.get(tx, RUN) else None)

    def unfinished(self) -> list[tuple[float, str | None]]:
        """For each job that has yet to end: how long it is put off, and after which error."""
        sql = "SELECT state, due_at, error FROM jobs WHERE state IN ('pending', 'queued', 'running')"
        rows = self.database.read(lambda tx: tx.all(sql))
        return [(row.due_at - time.time() if row.state == "pending" else 0, row.error) for row in rows]

    def errors(self) -> list[str]:
        """Why jobs were given up. A specialist's parent has already said so."""
        return [job.error for job in self.database.read(jobs.failed) if job.kind != "specialist"]

    def answer(self, approval: approvals.Approval, approve: bool) -> None:
        payload = json.dumps([approval.id, approve])
        self.services.enqueue(jobs.NewJob(f"answer:{approval.id}", "terminal_answer", payload, "urgent", run_id=RUN))

    def stop(self, reason: str) -> None:
        """Nothing more is sent. A write that is on its way may still record how it ended."""

        def cancel(tx: Tx) -> None:
            if runs.get(tx, RUN):
                approvals.cancel_run(tx, RUN, RUN, self.services.login, reason)
            else:
                jobs.sweep(tx, everything=True)  # without its lease, the job cannot open the run

        self.dispatcher.open = False
        self.database.write(cancel)

    def sending(self) -> list[actions.Action]:
        return [action for action in self.database.read(actions.of_run, RUN) if action.state == "sending"]

    def abandon(self) -> None:
        for action in self.sending():
            self.database.write(actions.end, RUN, action, "unknown", actions.Result.of(UNKNOWN))


@contextmanager
def session(settings: Settings, text: str, name: str, number: int | None, dry_run: bool) -> Iterator[Session]:
    """Start work on a request. Nothing of it is kept afterwards."""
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
        member = request.role >= Role.TRIAGE
        opened = Session(
            _Personal(settings, policy, database, token, identity, request.sender, member=member, dry_run=dry_run)
        )
        opened.services.enqueue(jobs.NewJob("request", "terminal", request.json()))
        dealer = threading.Thread(target=opened.deal, daemon=True)
        dealer.start()
        try:
            yield opened
        finally:
            opened.dispatcher.open = False
            opened.services.work_waiting.set()
            dealer.join()
            database.close()


def on_request(services: Services, job: jobs.Job) -> None:
    if not mention.resumed(services, job):
        mention.start(Run.of(services, job, job.id, Request.read(job.payload), job.created_at))


def on_answer(services: Services, job: jobs.Job) -> None:
    approval_id, approve = json.loads(job.payload)
    run, approval = Run.load(services, job, RUN), services.database.read(approvals.get, approval_id)
    assert run is not None and approval is not None
    try:
        decide(run, approval, approve, services.login)
    except Denied as denied:  # nobody else can come along and decide it
        run.write(approvals.cancel_run, job.id, services.login, denied.markdown)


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
