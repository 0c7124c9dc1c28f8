"""`doctor --live`: the operator asks and approves on GitHub, and this watches the trail. It writes nothing itself."""

import re
import time
from collections.abc import Callable, Iterator
from typing import TypeVar

import click

from core.errors import Problem
from core.store import reports, story
from webapp.doctor.checks import Examination, Finding

T = TypeVar("T")
PATIENCE = 300.0  # seconds, for each step
POLL = 0.5
_RUNS_SEARCHED = 50
_REQUEST = "Once I approve: @{} close"  # a plain `close` would happen at once. With a condition, it waits.


def target(text: str) -> tuple[str, str, int]:
    """The owner, the name and the number of the issue that `--live` names."""
    found = re.fullmatch(r"(?:https?://[^/]+/)?([\w.-]+)/([\w.-]+)(?:#|/issues/)(\d{1,10})/?", text.strip())
    if not found:
        raise click.BadParameter("Write it as OWNER/NAME#NUMBER, or give the issue's address.", param_hint="--live")
    return found[1], found[2], int(found[3])


def walk_through(examination: Examination, owner: str, name: str, number: int) -> Iterator[tuple[str, Finding]]:
    database = examination.database
    handle = examination.registration["slug"]
    place = f"{owner}/{name}#{number}"
    if examination.app.api.find("/repos/{}/{}/installation", owner, name) is None:
        raise Problem("NOT_FOUND", f"The App is not installed on `{owner}/{name}`.", "Check the name, or install it.")
    started = time.time()

    def answered() -> int | None:
        chosen = reports.Filter(database.read(reports.repositories_named, f"{owner}/{name}"))
        for run in database.read(reports.latest, chosen, _RUNS_SEARCHED):
            if run.request.number == number and run.created_at > started and run.answered_at:
                return run.id
        return None

    click.echo(f"\n1. On {place}, an open issue that you can spare, comment:  {_REQUEST.format(handle)}")
    run_id = _wait(
        answered, "No request was answered.", "Comment as someone with write access, and read the server's log."
    )
    trail = database.read(story.load, run_id)
    url = trail.check_url(trail.approvals[0]) if trail.approvals else None
    if not url:
        fix = f"`countersign runs show {run_id}` says why. Use these very words, on an open issue."
        yield "approval", Finding("FAIL", "The request was answered, but with no check run to approve.", fix)
        return
    yield "approval", Finding("ok", f"Run {run_id} waits, and has its check run.")

    click.echo(f"\n2. Open {url}")
    by_comment = "Approving by comment, as each reply offers, works without them."
    if not click.confirm("   Does it show the buttons Approve and Reject?", default=True):
        yield "buttons", Finding("FAIL", "GitHub shows no buttons on a neutral check run here.", by_comment)
        return
    if click.confirm("   If you can, look as someone without write access. Did they get buttons too?", default=False):
        yield "buttons", Finding("note", "People without write access see them.", "None: their clicks are refused.")

    def settled() -> story.Story | None:
        now = database.read(story.load, run_id)
        return now if now.run.state not in ("running", "waiting") else None

    click.echo("\n3. Press Approve.")
    trail = _wait(settled, "No click arrived.", f"Look for a `check_run` delivery in the App's settings. {by_comment}")
    approval = trail.approvals[0]
    if any(action.state != "done" for action in trail.under(approval)):
        text = f"The approval is {approval.state}, and the issue was not closed."
        yield "write", Finding("FAIL", text, f"`countersign runs show {run_id}` says why.")
        return
    yield "write", Finding("ok", f"{approval.decided_by} approved, and {place} is closed.")
    if click.confirm("\n4. Reload the check run. Are Approve and Reject gone?", default=True):
        yield "buttons", Finding("ok", "A whole approval works on this GitHub.")
    else:
        yield "buttons", Finding("note", "GitHub keeps the old buttons.", "None: an approval is decided only once.")


def _wait(look: Callable[[], T | None], cause: str, fix: str) -> T:
    """Poll until `look` finds something, or give up with this cause and fix."""
    deadline = time.monotonic() + PATIENCE
    while (found := look()) is None:
        if time.monotonic() > deadline:
            raise Problem("TIMED_OUT", cause, fix)
        time.sleep(POLL)
    return found
