"""Drop what cannot matter, and store the rest. No GitHub call is made here."""

import re
from typing import get_args

from core.config.parse import CONFIG_PATHS
from core.domain.config import Automation
from core.domain.request import Repository
from core.github.payloads import Envelope, Event, Words
from core.services import Services
from core.store import ci_reports, history, jobs, repositories, subscriptions
from core.store.database import Tx
from core.text.secrets import redact

MENTIONS = {
    "issue_comment": {"created", "edited"},
    "issues": {"opened"},
    "pull_request": {"opened"},
    "pull_request_review": {"submitted"},
    "pull_request_review_comment": {"created", "edited"},
    "discussion": {"created"},
    "discussion_comment": {"created", "edited"},
}
ACTIVITY = {
    "issues": {"opened", "edited", "labeled", "unlabeled", "closed", "reopened", "deleted", "transferred"},
    "pull_request": {"opened", "ready_for_review", "synchronize"},
    "workflow_run": {"completed"},
    "label": {"edited"},
}
CLICKS = {"check_run": {"requested_action"}}
LIFECYCLE = {
    "installation": {"created", "deleted", "suspend", "unsuspend", "new_permissions_accepted"},
    "installation_repositories": {"added", "removed"},
    "repository": {"transferred", "archived", "deleted", "publicized"},
}
CHANGES = {
    "push": {""},
    "label": {"created", "edited", "deleted"},
    "repository": {"renamed", "edited", "transferred", "privatized", "publicized"},
}
_TABLES = {"mention": MENTIONS, "activity": ACTIVITY, "click": CLICKS, "lifecycle": LIFECYCLE, "change": CHANGES}
# What each event and action may be.
RELEVANT = {
    (name, action): {role for role, table in _TABLES.items() if action in table.get(name, ())}
    for names in _TABLES.values()
    for name, actions in names.items()
    for action in actions
}
_NAMES = frozenset(name for name, _ in RELEVANT)

# Only a hint, since Markdown is not parsed here. A job that proves to be an ordinary request goes back in line.
_MAY_SKIP_THE_QUEUE = re.compile(r"\b(?:approve|reject|cancel|status|stop|abort)\b", re.IGNORECASE)


def receive(services: Services, name: str, delivery: str, body: bytes) -> bool:
    """True once something new is durable. Raises Malformed."""
    event = read_event(services, name, body)
    return event is not None and accept(services, name, delivery, body, event)


def accept(services: Services, name: str, delivery: str, body: bytes, event: Event) -> bool:
    """Store the jobs that an event calls for. True once something new is durable."""
    roles = RELEVANT.get((name, event.action))
    if not roles:
        return False
    event.name, repository = name, event.repository
    if event.installation is None or not (repository or name.startswith("installation")):
        return False
    if repository and "lifecycle" not in roles:
        owner = repository.owner
        if owner is None or not services.serves(owner.login, owner.id):
            return False

    new = _jobs(services, event, roles, delivery)
    changed = None
    if "change" in roles and repository and event.ref in ("", f"refs/heads/{repository.default_branch}"):
        changed = event.where()
        if name == "push" and any(path.encode() in body for path in CONFIG_PATHS):  # it may have gained a schedule
            key, payload = f"schedule:{delivery}", changed.json()
            new.append(jobs.NewJob(key, "schedule", payload, "slow", changed.installation))
    if not (new or changed):
        return False
    stored = services.database.write(_store, new, changed)
    services.wake_relay()
    return stored


def read_event(services: Services, name: str, body: bytes) -> Event | None:
    """None for what cannot matter, which is most of an App's traffic. Raises Malformed."""
    if name not in _NAMES and body.startswith(b'{"') and body.endswith(b"}"):
        return None
    if name not in MENTIONS or not _seems_to_name_us(services, body):
        envelope = Envelope.read(body)
        said = envelope.comment
        if (name, envelope.action) not in RELEVANT or (said and not _names_us(services, said.body)):
            return None
    return Event.read(body)


def _seems_to_name_us(services: Services, body: bytes) -> bool:
    """Only decides whether the cheaper reading is tried first. A search for one byte is many times the faster."""
    at, mention = -1, services.mention.encode()
    for _ in range(8):
        at = body.find(b"@", at + 1)
        if at < 0 or body.startswith(mention, at):
            return at >= 0
    return False


def _store(tx: Tx, new: list[jobs.NewJob], changed: Repository | None) -> bool:
    stored = changed is not None
    if changed:
        repositories.note_change(tx, changed)
    for job in new:
        stored |= jobs.add(tx, job)
    return stored


def _jobs(services: Services, event: Event, roles: set[str], delivery: str) -> list[jobs.NewJob]:
    assert event.installation is not None
    installation, repository = event.installation.id, event.repository.id if event.repository else 0
    by_person = event.sender is not None and event.sender.is_person
    item, words = event.item, event.words
    new = []

    def add(key: str, kind: str, payload: str, lane: jobs.Lane, thread: str | None = None) -> None:
        new.append(jobs.NewJob(key, kind, payload, lane, installation, thread, None, delivery))

    if "mention" in roles and by_person and item and words and _addresses_us(services, event, words):
        # The signature covers no header, so the key is the comment's id and not the delivery's.
        key = f"{event.name}:{event.action}:{repository}:{words.id}"
        add(key, "mention", _slim(event), _lane(services, repository, words), jobs.thread_key(repository, item.number))
    if "activity" in roles and _is_awaited(services, event):
        # One at a time in each repository, so that a flood takes one worker.
        add(f"activity:{delivery}", "activity", _slim(event), "quick", f"activity:{repository}")
    if "click" in roles and by_person and event.check_run and event.requested_action:
        app = event.check_run.app
        if event.check_run.external_id and (app is None or app.id == services.identity.id):
            add(f"click:{delivery}", "click", _slim(event), "urgent")
    if "lifecycle" in roles:
        add(f"lifecycle:{delivery}", "lifecycle", _slim(event), "urgent")
        add(f"survey:{delivery}", "survey", "{}", "slow")
    return new


def _lane(services: Services, repository_id: int, words: Words) -> jobs.Lane:
    """Only who waits behind whom is at stake. In every lane, the permission API says who may ask."""
    assert words.user is not None
    if not words.by_insider and services.stranger_at(repository_id, words.user.login):
        return "guest"
    if _MAY_SKIP_THE_QUEUE.search(words.body):
        return "urgent"
    return "quick" if words.by_insider else "guest"


_TRIGGERS = get_args(Automation.model_fields["event"].annotation)


def _is_awaited(services: Services, event: Event) -> bool:
    """Whether an automation may listen for it, or the repository learns from it."""
    ended = event.workflow_run
    if ended and services.database.read(ci_reports.followed, event.where().id, ended.head_branch):
        return True
    failed = ended and ended.failed
    if not (event.item or failed or (event.label and _former(event, "name"))):
        return False
    may_start = event.trigger in _TRIGGERS and event.sender is not None and event.sender.login != services.login

    def awaited(tx: Tx, repository_id: int) -> bool:
        if may_start and ((events := subscriptions.events(tx, repository_id)) is None or event.trigger in events):
            return True
        return event.teaches and history.state(tx, repository_id) is not None

    return (may_start or event.teaches) and services.database.read(awaited, event.where().id)


def _former(event: Event, field: str) -> dict[str, dict[str, str]]:
    before = (event.changes or {}).get(field)
    return {field: {"from": redact(str(before.get("from")))}} if isinstance(before, dict) else {}


def _addresses_us(services: Services, event: Event, words: Words) -> bool:
    assert event.sender is not None
    # Others can edit a person's comment, and can move an issue here from elsewhere.
    own_words = words.user is not None and words.user.login == event.sender.login
    moved = event.action == "opened" and bool(event.changes)
    return own_words and not moved and _names_us(services, words.body)


def _names_us(services: Services, text: str) -> bool:
    return services.mention in text.lower()


def _slim(event: Event) -> str:
    """What is stored: the fields in use, without any credential that someone pasted."""
    for words in filter(None, (event.item, event.comment, event.review)):
        words.body, words.diff_hunk = redact(words.body), words.diff_hunk and redact(words.diff_hunk[-4000:])
    if event.item:
        event.item.title = redact(event.item.title)
    if event.changes:
        event.changes = _former(event, "name" if event.name == "label" else "body") or None
    return event.model_dump_json(exclude_defaults=True)
