"""Which approval an `approve` or a `reject` means. With no id, its writer must be able to have meant only one."""

from core.actions.receipt.render import render
from core.commands.control import unfinished_runs
from core.domain.roles import Role
from core.errors import Problem
from core.run import Run
from core.store import approvals, runs, story
from core.store.approvals import Approval
from core.store.story import Story

TAKES_THE_PLACE = 3600  # seconds after one approval was withdrawn, within which a new one can be taken for it
_ASK_A_WRITER = "Ask someone who has it. `cancel` withdraws a request of your own."


def approval_meant(run: Run, short_id: str | None, verb: str) -> Approval:
    """Raises a Problem that lists what waits."""
    database = run.services.database
    if short_id is None:
        if run.request.role < Role.WRITE and not run.in_terminal:  # an id would not help
            raise Problem("NOT_ALLOWED", "Deciding needs write access.", _ASK_A_WRITER)
        # An earlier try of this job may have decided it, and then it waits no longer.
        return database.read(approvals.decided_in, run.job.id) or _the_only_one(run, verb)
    approval = database.read(approvals.get, short_id.lower())
    record = database.read(runs.get, approval.run_id) if approval else None
    if approval is None or record is None or record.request.repository.id != run.request.repository.id:
        raise _listing(run, verb, "unknown", short_id)
    return approval


def _the_only_one(run: Run, verb: str) -> Approval:
    database = run.services.database
    here = database.read(approvals.in_thread, run.request)
    waiting = [approval for approval in here if approval.state == "pending"]
    if not waiting:
        raise _listing(run, verb, "none")
    ended = [approval for approval in here if approval.state != "pending"]
    if len(waiting) > 1 or any(_still_waited(run, other) for other in ended):
        raise _listing(run, verb, "several")

    [approval] = waiting
    asked = database.read(story.load, approval.run_id)
    if asked.run.request.is_automation:
        raise _listing(run, verb, "automation")
    if any(_takes_the_place_of(run, asked, approval, other) for other in ended):
        raise _listing(run, verb, "replacement")
    if not _was_shown(run, asked, approval):
        raise _listing(run, verb, "unseen")
    return approval


def _still_waited(run: Run, ended: Approval) -> bool:
    """Whether it ended only after the comment was written, so that the writer may have meant it."""
    written_at_the_latest = min(run.request.at + 1, run.job.created_at)  # GitHub's times are whole seconds
    return (ended.decided_at or 0) > written_at_the_latest


def _takes_the_place_of(run: Run, asked: Story, approval: Approval, other: Approval) -> bool:
    """Whether the request for `approval` ended `other`.

    It also counts if `other` ended shortly before and the sender had no part in either, as they may not have noticed.
    """
    if other.state not in ("void", "cancelled") or other.decided_by is None:
        return False
    ended = run.services.database.read(runs.get, other.run_id)
    if other.decided_in == asked.run.id or (ended is not None and ended.cancelled_by == asked.run.id):
        return True
    is_recent = (other.decided_at or 0) > approval.created_at - TAKES_THE_PLACE
    return is_recent and run.request.sender not in (other.decided_by, asked.run.request.sender)


def _was_shown(run: Run, asked: Story, approval: Approval) -> bool:
    """Whether the reply that offers it was there before the comment. Within one second, ids tell the order."""
    reply = asked.posts.get(f"reply:{len(asked.approvals)}")
    check = asked.posts.get(f"check:{approval.id}")
    was_refused = reply is not None and reply.result == {}  # as in a locked thread, where only the check run shows it
    if was_refused and check and check.result:
        return check.sent_at < run.request.at
    if reply is None or not reply.result or reply.sent_at < approval.created_at:
        return False
    shown_at, reply_id = reply.result.get("written", (reply.sent_at, 0))
    return bool((shown_at, reply_id) < (run.request.at, run.request.source.id))


def _listing(run: Run, verb: str, why: str, short_id: str = "") -> Problem:
    cause = render("which_approval", why=why, short_id=short_id, verb=verb)
    return Problem("NOT_FOUND" if why in ("unknown", "none") else "UNSURE", cause, what_waits(run, verb))


def what_waits(run: Run, verb: str) -> str:
    """Each waiting approval, with the command that decides it."""
    database = run.services.database
    stories = [database.read(story.load, record.id) for record in unfinished_runs(run)]
    return render("what_waits", stories=stories, verb=verb, handle=run.services.identity.slug)


def has_waiting_approval(run: Run) -> bool:
    return any(each.state == "pending" for each in run.services.database.read(approvals.in_thread, run.request))
