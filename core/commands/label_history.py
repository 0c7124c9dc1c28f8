"""Who put a thread's labels on, and who took them off."""

from collections.abc import Iterable
from typing import Any

from core.domain.automation import TAKING_TURNS
from core.run import Run
from core.store import own_writes
from core.store.own_writes import OwnWrite
from core.text.timestamps import seconds_of
from core.tools.evidence import last_events


class LabelHistory:
    def __init__(self, run: Run, number: int) -> None:
        self._run = run
        self._number = number

    def was_put_on_by(self, command: str, label: str) -> bool:
        """A label that the app added because someone named it is that person's."""
        write = self._own_write(label, "labeled")
        return write is not None and command in write.commands

    def stays_off(self, label: str, command: str = "") -> bool:
        """Whether a request on the config's authority must leave it off, as other than `command` took it off."""
        request = self._run.request
        if request.grant is None or self._last_event(label, "unlabeled") is None:
            return False
        write = self._own_write(label, "unlabeled")
        if write is None:
            return True
        if command in write.commands:
            return False
        remover = write.request.grant
        if remover is None or not write.request.is_automation:  # a person asked for it
            return True
        return request.grant.event not in TAKING_TURNS and remover.event not in TAKING_TURNS

    def was_changed_by_hand(self, label: str, kinds: Iterable[str], after: float = 0) -> bool:
        """Whether its last event is of one of these kinds, is later than `after`, and is not the config's doing."""
        for kind in kinds:
            event = self._last_event(label, kind)
            if event and seconds_of(event["created_at"]) > after:
                write = self._own_write(label, kind)
                return write is None or not write.request.is_by_config
        return False

    def _last_event(self, label: str, kind: str) -> dict[str, Any] | None:
        """None if the label's last event is of the other kind."""
        events = self._run.context.once(last_events, self._number, "labeled", "unlabeled")
        event = events.get(label.lower())
        return event if event and event["event"] == kind else None

    def _own_write(self, label: str, kind: str) -> OwnWrite | None:
        event = self._last_event(label, kind)
        if event is None or not self._run.context.wrote(event["actor"]):
            return None
        find = own_writes.adding if kind == "labeled" else own_writes.removing
        repository_id = self._run.request.repository.id
        at = seconds_of(event["created_at"])
        return self._run.services.database.read(find, repository_id, self._number, label, at)
