"""Which webhook gives which job. Drop what cannot matter, and store the rest. No GitHub call is made here."""

import re
from dataclasses import replace
from typing import Literal

from core.config.parse import CONFIG_PATHS
from core.domain.automation import PROGRESS_EVENTS
from core.domain.request import Repository
from core.domain.roles import Role
from core.flows.overtaken_merges import overtaken_merge_jobs
from core.github.payloads import Envelope, Event, Words, trigger_of
from core.services import Services
from core.store import ci_reports, deleted_comments, history, jobs, repositories, runs, subscriptions
from core.store.database import Tx
from core.store.jobs import NewJob
from core.text.markers import markers
from core.text.secrets import redact
from core.text.slash_lines import has_slash_line

# What an event can lead to. The first five are kinds of job.
Effect = Literal[
    "mention",  # a person may be asking the app for something
    "click",  # someone pressed a button on a check run
    "activity",  # an automation may listen for it, or the repository learn from it
    "lifecycle",  # the App gained or lost access
    "merge",  # if this is a merge, an approval that waits for the same is needless
    "rule",  # like "activity", but only where an automation is known to listen for it
    "change",  # the repository's cached name, config and labels are out of date
    "deletion",  # a comment is gone. If it was the app's, a read-back must not take it for one that never arrived
]

# Every event and action that the app takes, and what each can lead to. All others are dropped.
RELEVANT: dict[tuple[str, str], set[Effect]] = {
    ("issue_comment", "created"): {"mention", "rule"},
    ("issue_comment", "edited"): {"mention"},
    ("issue_comment", "deleted"): {"deletion"},
    ("issues", "opened"): {"mention", "activity"},
    ("issues", "edited"): {"activity"},
    ("issues", "labeled"): {"activity"},
    ("issues", "unlabeled"): {"activity"},
    ("issues", "closed"): {"activity"},
    ("issues", "reopened"): {"activity"},
    ("issues", "deleted"): {"activity"},
    ("issues", "transferred"): {"activity"},
    ("pull_request", "opened"): {"mention", "activity"},
    ("pull_request", "ready_for_review"): {"activity"},
    ("pull_request", "synchronize"): {"activity"},
    ("pull_request", "labeled"): {"rule"},
    ("pull_request", "closed"): {"merge", "rule"},
    ("pull_request", "reopened"): {"rule"},
    ("pull_request_review", "submitted"): {"mention", "rule"},
    ("pull_request_review_comment", "created"): {"mention"},
    ("pull_request_review_comment", "edited"): {"mention"},
    ("pull_request_review_comment", "deleted"): {"deletion"},
    ("discussion", "created"): {"mention"},
    ("discussion_comment", "created"): {"mention"},
    ("discussion_comment", "edited"): {"mention"},
    ("discussion_comment", "deleted"): {"deletion"},
    ("check_run", "requested_action"): {"click"},
    ("workflow_run", "completed"): {"activity"},
    ("push", ""): {"change"},
    ("label", "created"): {"change"},
    ("label", "edited"): {"change", "activity"},
    ("label", "deleted"): {"change"},
    ("repository", "renamed"): {"change"},
    ("repository", "edited"): {"change"},
    ("repository", "privatized"): {"change"},
    ("repository", "publicized"): {"change", "lifecycle"},
    ("repository", "transferred"): {"change", "lifecycle"},
    ("repository", "archived"): {"lifecycle"},
    ("repository", "deleted"): {"lifecycle"},
    ("installation", "created"): {"lifecycle"},
    ("installation", "deleted"): {"lifecycle"},
    ("installation", "suspend"): {"lifecycle"},
    ("installation", "unsuspend"): {"lifecycle"},
    ("installation", "new_permissions_accepted"): {"lifecycle"},
    ("installation_repositories", "added"): {"lifecycle"},
    ("installation_repositories", "removed"): {"lifecycle"},
}
RELEVANT_NAMES = {name for name, _ in RELEVANT}

_DIFF_HUNK_KEPT = 4000  # characters, from its end, where the lines that were commented on are
# Only a hint, since Markdown is not parsed here. A job that proves to be an ordinary request goes back in line.
_MAY_SKIP_THE_QUEUE = re.compile(r"\b(?:approve|reject|cancel|status|stop|abort)\b", re.IGNORECASE)


def receive(services: Services, name: str, delivery: str, body: bytes) -> bool:
    """Read a delivery and store its jobs. True once something new is durable. Raises Malformed."""
    services.listeners.refresh()
    if not may_give_a_job(services, name, Envelope.read(body)):
        return False
    return accept(services, name, delivery, body, Event.read(body))


def may_give_a_job(services: Services, name: str, envelope: Envelope) -> bool:
    """False for most of an App's traffic. It takes only a few fields, which are cheaper to read than the event."""
    effects = RELEVANT.get((name, envelope.action))
    if not effects:
        return False
    if "rule" in effects and _is_listened_for(services, name, envelope):
        return True
    if "merge" in effects:
        return envelope.pull_request is not None and envelope.pull_request.is_merged
    if effects == {"rule"}:
        return False
    comment = envelope.comment
    if "deletion" in effects:
        return comment is not None and bool(markers(comment.body))
    return comment is None or _mentions_app(services, comment.body) or has_slash_line(comment.body)


def accept(services: Services, name: str, delivery: str, body: bytes, event: Event) -> bool:
    """Store the jobs that an event calls for. True once something new is durable."""
    effects = RELEVANT.get((name, event.action))
    if not effects:
        return False
    event.name = name
    if not _is_served(services, event, effects):
        return False
    assert event.installation is not None
    if "deletion" in effects:
        return _note_deletion(services, event)

    new: list[NewJob] = []
    if "mention" in effects:
        new += _mention_jobs(services, event)
    if ("activity" in effects and _is_awaited(services, event)) or ("rule" in effects and _has_rule(services, event)):
        new.append(_activity_job(event, delivery))
    if "click" in effects:
        new += _click_jobs(services, event, delivery)
    if "merge" in effects:
        new += overtaken_merge_jobs(services, event)
    if "lifecycle" in effects:
        new += _lifecycle_jobs(event, delivery)
    new = [replace(job, installation=event.installation.id, delivery=delivery) for job in new]

    changed = _changed_repository(event) if "change" in effects else None
    config_pushed = name == "push" and any(path.encode() in body for path in CONFIG_PATHS)
    if changed and config_pushed:
        # This job reads the config, which may have gained a schedule or another event.
        new.append(NewJob(f"schedule:{delivery}", "schedule", changed.json(), "slow", changed.installation))
    if not new and not changed:
        return False
    stored = services.database.write(_store, new, changed, config_pushed)
    if config_pushed:
        services.listeners.forget()
    services.wake_relay()
    return stored


def _is_served(services: Services, event: Event, effects: set[Effect]) -> bool:
    """Whether the event is from an account that this deployment serves. Lifecycle events count from any account."""
    if event.installation is None:
        return False
    if event.repository is None:
        return event.name.startswith("installation")
    if "lifecycle" in effects:
        return True
    owner = event.repository.owner
    return owner is not None and services.serves(owner.login, owner.id)


def _note_deletion(services: Services, event: Event) -> bool:
    """Anyone can copy a marker, so only the app's own comments count."""
    comment = event.comment
    if comment is None or comment.user is None or comment.user.login != services.login:
        return False
    services.database.write(deleted_comments.note, markers(comment.body), comment.id)
    return True


def _mention_jobs(services: Services, event: Event) -> list[NewJob]:
    """One job, if a person mentions the app in words of their own."""
    if not (event.sender and event.sender.is_person and event.repository and event.item and event.words):
        return []
    words = event.words
    if words.user is None or words.user.login != event.sender.login:  # others can edit a person's comment
        return []
    if event.action == "opened" and event.changes:  # the issue was moved here from another repository
        return []
    if not _mentions_app(services, words.body) and not _may_be_slash_commands(services, event):
        return []
    repository_id = event.repository.id
    # The signature covers no header, so the key is the comment's id and not the delivery's.
    key = f"{event.name}:{event.action}:{repository_id}:{words.id}"
    payload = _redacted_payload(event)
    lane = _lane(services, repository_id, words)
    return [NewJob(key, "mention", payload, lane, thread=jobs.thread_key(repository_id, event.item.number))]


def _activity_job(event: Event, delivery: str) -> NewJob:
    # They run one at a time in each repository, so that a flood takes one worker.
    queue = f"activity:{event.where().id}"
    return NewJob(f"activity:{delivery}", "activity", _redacted_payload(event), "quick", thread=queue)


def _click_jobs(services: Services, event: Event, delivery: str) -> list[NewJob]:
    """One job, if a person pressed a button on one of this App's approvals."""
    if not (event.sender and event.sender.is_person and event.requested_action):
        return []
    check_run = event.check_run
    if check_run is None or not check_run.external_id:
        return []
    if check_run.app is not None and check_run.app.id != services.identity.id:
        return []
    return [NewJob(f"click:{delivery}", "click", _redacted_payload(event), "urgent")]


def _lifecycle_jobs(event: Event, delivery: str) -> list[NewJob]:
    """One job ends the work that has lost its access. The other lists the installation's repositories again."""
    return [
        NewJob(f"lifecycle:{delivery}", "lifecycle", _redacted_payload(event), "urgent"),
        NewJob(f"survey:{delivery}", "survey", lane="slow"),
    ]


def _changed_repository(event: Event) -> Repository | None:
    """A push counts only on the default branch, where the config is read."""
    if event.repository is None:
        return None
    if event.ref and event.ref != f"refs/heads/{event.repository.default_branch}":
        return None
    return event.where()


def _store(tx: Tx, new: list[NewJob], changed: Repository | None, config_pushed: bool) -> bool:
    stored = False
    if changed:
        repositories.note_change(tx, changed)
        if config_pushed:
            subscriptions.expect_any(tx, changed)
        stored = True
    for job in new:
        if jobs.add(tx, job):
            stored = True
    return stored


def _lane(services: Services, repository_id: int, words: Words) -> jobs.Lane:
    """The lane only decides who waits behind whom. In every lane, the permission API says who may ask."""
    assert words.user is not None
    if not words.by_insider and services.last_seen_as_stranger(repository_id, words.user.login):
        return "guest"
    if _MAY_SKIP_THE_QUEUE.search(words.body):
        return "urgent"
    # The webhook marks a member whose membership is private as it marks a stranger.
    if words.by_insider or services.database.read(runs.last_role, repository_id, words.user.login) >= Role.TRIAGE:
        return "quick"
    return "guest"


def _is_awaited(services: Services, event: Event) -> bool:
    """Whether a CI comment follows this event, an automation may listen for it, or the repository learns from it."""
    database = services.database
    repository_id = event.where().id
    workflow = event.workflow_run
    if workflow and database.read(ci_reports.followed, repository_id, workflow.head_branch):
        return True
    workflow_failed = workflow is not None and workflow.failed
    label_renamed = event.label is not None and bool(_former_value(event, "name"))
    if not (event.item or workflow_failed or label_renamed):
        return False
    by_someone_else = event.sender is not None and event.sender.login != services.login
    if by_someone_else and event.trigger in PROGRESS_EVENTS:
        subscribed = database.read(subscriptions.events, repository_id)
        if subscribed is None or event.trigger in subscribed:  # None: the config has to be read to tell
            return True
    elif event.can_be_on_request and _has_rule(services, event):
        return True
    return event.teaches and database.read(history.state, repository_id) is not None


def _is_listened_for(services: Services, name: str, envelope: Envelope) -> bool:
    trigger = trigger_of(name, envelope.action, envelope.pull_request)
    return envelope.repository is not None and services.listeners.hear(envelope.repository.id, trigger)


def _has_rule(services: Services, event: Event) -> bool:
    """Whether an automation is known to listen for this event. The app's own comments and reviews start none."""
    if event.item is None or event.sender is None:
        return False
    if event.sender.login == services.login and not event.can_be_on_request:
        return False
    return services.listeners.hear(event.where().id, event.trigger)


def _mentions_app(services: Services, text: str) -> bool:
    return services.mention in text.lower()


def _may_be_slash_commands(services: Services, event: Event) -> bool:
    if event.action == "edited" or event.words is None or not has_slash_line(event.words.body):
        return False
    subscribed = services.database.read(subscriptions.events, event.where().id)
    return subscribed is None or subscriptions.SLASH_COMMANDS in subscribed  # None: the config has to be read to tell


def _redacted_payload(event: Event) -> str:
    """What a job stores: the fields in use, without any credential that someone pasted. Redacts `event` in place."""
    for words in (event.item, event.comment, event.review):
        if words is None:
            continue
        words.body = redact(words.body)
        if words.diff_hunk:
            words.diff_hunk = redact(words.diff_hunk[-_DIFF_HUNK_KEPT:])
    if event.item:
        event.item.title = redact(event.item.title)
    if event.changes:
        field = "name" if event.name == "label" else "body"
        event.changes = _former_value(event, field) or None
    return event.model_dump_json(exclude_defaults=True)


def _former_value(event: Event, field: str) -> dict[str, dict[str, str]]:
    """The part of an edit's `changes` that is about one field, redacted. Empty if that field did not change."""
    change = (event.changes or {}).get(field)
    if not isinstance(change, dict):
        return {}
    return {field: {"from": redact(str(change.get("from")))}}
