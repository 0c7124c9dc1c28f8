"""The tour. Each line that reports an outcome is printed only once the sandbox's state shows it."""

import os
import signal
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

import click
from rich.console import Console
from rich.text import Text

from core import extras
from core.errors import Problem
from sandbox import Sandbox
from sandbox.people import Person
from sandbox.state import CheckRun, Comment, Issue, Pull
from webapp.demo.history import add_gadgets
from webapp.demo.server import serving

T = TypeVar("T")

STEP_SECONDS = 60
DOWNLOAD_SECONDS = 30
_FIX = 'def area(width, height):\n    """The area of a widget."""\n    return abs(width * height)\n'
_FEATURE = 'def perimeter(width, height):\n    """The way round a widget."""\n    return 2 * (width + height)\n'

console = Console(highlight=False, soft_wrap=True)


def play(once: bool) -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    console.print("\n[bold]Countersign[/], against a sandbox that stands in for GitHub. All in it is made up.")
    model = _fetch_model()
    with Sandbox() as hub:
        tour = Tour(hub)
        with serving(hub):
            tour.label()
            tour.stranger()
            tour.merge()
            tour.triage(model)
            if once:
                console.print("\nThe tour is over.\n")
            else:
                tour.stay()


class Tour:
    def __init__(self, hub: Sandbox) -> None:
        self.hub = hub
        self.repo = hub.add_repo("acme/widgets")
        self.gadgets = add_gadgets(hub)
        self.issue = hub.stranger.open_issue(self.repo, "The area is negative", "Some widgets get an area below zero.")

    def label(self) -> None:
        _heading("Routine work happens at once")
        issue = self.issue
        self.say(self.hub.maintainer, issue, "label this as a bug and ask for a repro")
        self.expect(lambda: issue.labels == ["bug"], "labelled it `bug`")
        self.expect(lambda: self.replies(issue), "asked the author for a repro")

    def stranger(self) -> None:
        _heading("A stranger has no say")
        hub = self.hub
        issue = self.issue
        ignored = self.say(hub.stranger, issue, "label this wontfix")
        # A thread's requests are taken in order, so once this one is answered, the stranger's has been dealt with.
        heeded = self.say(hub.maintainer, issue, "assign me")
        self.expect(lambda: issue.assignees == ["maintainer"] and heeded.reactions, "assigned the maintainer")
        self.expect(
            lambda: issue.labels == ["bug"] and not ignored.reactions and len(self.replies(issue)) == 1,
            "ignored the stranger: no label, no reply",
        )

    def merge(self) -> None:
        _heading("A merge waits for a person")
        pull, check = self.propose("Keep the area positive", "fix-area", {"src/widget.py": _FIX})
        _line("maintainer", "presses [Approve]")
        self.hub.maintainer.click(check, "approve")
        self.expect(lambda: pull.merged and check.conclusion == "success", f"merged exactly {pull.head_sha[:7]}")

    def triage(self, model: "Future[object]") -> None:
        _heading("Triage learns from the repository, with no model key")
        try:
            extras.require("learn", "Triage")
        except Problem as missing:
            console.print(Text.assemble(("  Skipped: ", "yellow"), f"{missing.cause} {missing.fix}"))
            return
        try:
            with console.status("Fetching a small embedding model, once"):
                model.result(DOWNLOAD_SECONDS)
        except (Problem, TimeoutError):
            console.print("  [yellow]Skipped:[/] the embedding model could not be downloaded from huggingface.co.")
            return
        repo = self.gadgets
        _line("maintainer", f"has labelled {len(repo.issues)} issues in {repo.full_name}, and turned triage on")
        title = "The moon boots crash when I jump"
        issue = self.hub.stranger.open_issue(repo, title, "They fail with an error every time, since the update.")
        _line("stranger", f"opens #{issue.number}: {title}")
        self.expect(lambda: issue.labels == ["bug"], "labelled it `bug`, as the maintainer would have")

    def stay(self) -> None:
        _heading("Your turn")
        pull, _ = self.propose("Measure the perimeter", "add-perimeter", {"src/perimeter.py": _FEATURE})
        console.print(f"\n  Press Approve   [bold underline]{pull.html_url}[/]")
        console.print(f"  Dashboard       [underline]{self.hub.dashboard_url}[/]")
        console.print(
            "\n  Comment `@countersign help` there for more to try. Ctrl-C stops the demo, and keeps nothing."
        )
        try:
            while not pull.merged:
                time.sleep(0.2)
            _line("countersign", f"✓ merged #{pull.number}, on your approval", "green")
            while True:
                time.sleep(60)
        except KeyboardInterrupt:
            click.echo()

    def propose(self, title: str, branch: str, files: dict[str, str]) -> tuple[Pull, CheckRun]:
        pull = self.hub.writer.open_pull(self.repo, title, "A small change, ready to go in.", files, branch)
        self.hub.ci.check(pull, "tests")
        self.say(self.hub.maintainer, pull, "squash and merge this")

        def waiting() -> CheckRun | None:
            if pull.merged or not self.replies(pull):
                return None
            for check in self.repo.check_runs:
                if check.head_sha == pull.head_sha and check.buttons == ["approve", "reject"]:
                    return check
            return None

        check = self.expect(waiting, "opened a check run with [Approve] [Reject], and merged nothing")
        return pull, check

    def say(self, person: Person, thread: Issue, request: str) -> Comment:
        _line(person.login, f"on #{thread.number}: @countersign {request}")
        return person.comment(thread, f"@countersign {request}")

    def expect(self, condition: Callable[[], T | None], outcome: str) -> T:
        try:
            with console.status(""):
                found = self.hub.wait_for(condition, STEP_SECONDS)
        except TimeoutError as error:
            raise TimeoutError(f"The app should have {outcome}. {error}") from None
        _line("countersign", f"✓ {outcome}", "green")
        return found

    def replies(self, thread: Issue) -> list[Comment]:
        return [comment for comment in thread.comments if comment.author == self.hub.bot.login]


def _fetch_model() -> "Future[object]":
    """Download the embedding model while the other steps play, on a thread that cannot hold up the exit."""
    fetched: Future[object] = Future()
    os.environ.update(HF_HUB_DISABLE_PROGRESS_BARS="1", HF_HUB_VERBOSITY="error")

    def fetch() -> None:
        from core.learning.embed import embed

        try:
            fetched.set_result(embed(["ready"]))
        except Problem as problem:
            fetched.set_exception(problem)

    if extras.installed("learn"):
        threading.Thread(target=fetch, daemon=True).start()
    return fetched


def _heading(text: str) -> None:
    console.print(f"\n[bold]{text}[/]")


def _line(who: str, text: str, style: str = "") -> None:
    console.print(Text.assemble((f"  {who:<13}", style or "cyan"), (text, style)))
