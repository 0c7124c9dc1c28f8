"""Follow a request at the terminal: its progress, each approval with a prompt, and the receipt."""

import signal
import sys
import time
from contextlib import suppress
from enum import IntEnum

import click

from core.actions.receipt import render
from core.flows.terminal import HANDLE
from core.store.approvals import Approval
from core.store.story import Story
from tasks.terminal import Session
from webapp.cli.screen import aside, line, markdown, out

PATIENCE = 16  # seconds for a write that is on its way: just over its own time-out
_POLL = 0.05  # seconds
_DETAIL_SHOWN = 200  # characters
_PROGRESS = {
    "worker_start": "starts",
    "worker_finish": "is finished",
    "worker_fail": "failed",
    "model_failed": "got no answer",
    "read": "reads",
    "turn": "thought",
}


class Status(IntEnum):
    DONE = 0
    FAILED = 1
    NOT_APPROVED = 3
    INTERRUPTED = 130


class Conversation:
    def __init__(self, session: Session) -> None:
        self.session = session
        self._shown: set[object] = set()

    def run(self) -> Status:
        """Follow the request to its end, print its receipt, and return the exit status."""
        interrupted = False
        try:
            while True:
                story = self._follow()
                approval = self._next_approval(story) if story else None
                if story is None or approval is None:
                    break
                self._ask(story, approval)
        except (KeyboardInterrupt, click.Abort):
            interrupted = True
            self._interrupt()
        story = self.session.story()
        errors = self.session.errors()
        if story:
            markdown(out, render.reply(story, HANDLE, None))
        elif interrupted:
            line(out, "Interrupted. Nothing was done.")
        for error in errors:
            line(aside, f"Error: {error}", "red")
        return Status.INTERRUPTED if interrupted else _status(story, errors)

    def _follow(self) -> Story | None:
        """Show progress until the work ends or waits for a person."""
        while True:
            unfinished = self.session.unfinished()
            story = self.session.story()
            for seconds, error in unfinished:
                if seconds > 1:
                    self._show_once(("put off", error), error or "Holding back, to stay within GitHub's limits.")
            if story:
                self._progress(story)
            if not unfinished:
                return story
            time.sleep(_POLL)

    def _next_approval(self, story: Story) -> Approval | None:
        """The first that waits. If it has been asked about before, the run is stopped instead."""
        waiting = [approval for approval in story.approvals if approval.state == "pending"]
        if not waiting:
            return None
        if ("asked", waiting[0].id) in self._shown:
            self.session.stop("The decision could not be carried out.")
            return None
        return waiting[0]

    def _progress(self, story: Story) -> None:
        for position, entry in enumerate(story.trace):
            if entry.kind in _PROGRESS:
                text = f"{entry.worker} {_PROGRESS[entry.kind]}: {entry.text[:_DETAIL_SHOWN]}"
                self._show_once(position, text.removesuffix(": "))
        for action in story.actions:
            if action.state == "done":
                self._show_once(action.id, f"done: {action.plan.title}")

    def _show_once(self, key: object, text: str) -> None:
        if key not in self._shown:
            self._shown.add(key)
            line(aside, f"· {text}", "dim")

    def _ask(self, story: Story, approval: Approval) -> None:
        self._shown.add(("asked", approval.id))
        markdown(aside, render.render("prompt", story=story, batch=story.under(approval)))
        if not (sys.stdin and sys.stdin.isatty() and sys.stderr.isatty()):
            self.session.stop("What waited was left undone, because approving needs a terminal.")
            return
        if sys.platform != "win32":
            import termios

            termios.tcflush(sys.stdin, termios.TCIFLUSH)  # keys pressed before the preview approve nothing
        approved = click.confirm("\nApprove?", err=True)
        self.session.answer(approval, approved)

    def _interrupt(self) -> None:
        with suppress(KeyboardInterrupt):  # a second one ends the wait
            self.session.stop("Interrupted. Nothing but what is listed was done.")
            line(aside, "")
            deadline = time.monotonic() + PATIENCE
            while self.session.sending() and time.monotonic() < deadline:
                self._show_once("sending", "Waiting for a write that is already on its way.")
                time.sleep(_POLL)
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        self.session.abandon()


def _status(story: Story | None, errors: list[str]) -> Status:
    if story is None or errors or story.run.state == "failed":
        return Status.FAILED
    states = {action.state for action in story.told}
    if states & {"refused", "failed", "unknown"}:
        return Status.FAILED
    return Status.DONE if states <= {"done", "dry_run"} else Status.NOT_APPROVED
