"""Who is behind an event. That decides whether it starts automations at all."""

import threading
import time
from dataclasses import dataclass

from cachetools import TTLCache, cached

from core.commands.automation_requests import only_labels_by_changes
from core.domain.automation import PROGRESS_EVENTS, Automation
from core.domain.config import Config
from core.domain.roles import Role
from core.flows.automations.conditions import is_author, names_author
from core.github.client import Client
from core.github.payloads import Event, Item
from core.github.roles import live_role
from core.services import Services
from core.store import own_writes


@dataclass(frozen=True)
class Cause:
    login: str
    is_person: bool
    write: str = ""  # the id of the write by which the app did it for this person, who is then a maintainer
    run_id: int | None = None  # of that write

    def is_maintainer(self, api: Client, repository_id: int) -> bool:
        if self.write:
            return True
        return self.is_person and _role(api, repository_id, self.login) >= Role.TRIAGE

    def counts_for(self, automation: Automation, config: Config, event: Event, item: Item | None) -> bool:
        """Two bots could keep each other going, so another counts only where the config names it.

        The labelers need no such care: for the same changes, a second run of theirs does nothing.
        """
        if self.is_person or item is None or event.ends_thread:
            return True
        is_progress = event.trigger in PROGRESS_EVENTS
        if is_progress and only_labels_by_changes(automation.request, config):
            return True
        return names_author(automation.condition, item) and (is_progress or is_author(self.login, item))


def cause_of(services: Services, event: Event) -> Cause | None:
    """None if the event starts nothing: the app caused it, and no maintainer had asked for that."""
    sender = event.sender
    if sender is None:
        return None
    if sender.login != services.login:
        return Cause(sender.login, sender.is_person)
    item = event.item
    if item is None or not event.can_be_on_request:
        return None
    if event.trigger == "pull_request.merged":  # a person has approved it
        return Cause(sender.login, is_person=False)

    where = (event.where().id, item.number)
    at = item.updated_at.timestamp() if item.updated_at else time.time()
    if event.label:
        write = services.database.read(own_writes.adding, *where, event.label.name, at)
    else:
        write = services.database.read(own_writes.setting_state, *where, item.state, at)
    if write is None:
        # GitHub closes the issues that a pull request fixes in the name of whoever merged it.
        return Cause(sender.login, is_person=False) if event.ends_thread else None
    if write.request.is_by_config or write.request.role < Role.TRIAGE:
        return None
    return Cause(write.request.sender, is_person=True, write=write.id, run_id=write.run_id)


@cached(TTLCache(maxsize=4096, ttl=60), key=lambda api, *who: (api.api_url, *who), lock=threading.Lock())
def _role(api: Client, repository_id: int, login: str) -> Role:
    """Cached, so that a flood does not use up the quota. No write rests on it."""
    return live_role(api, login)
