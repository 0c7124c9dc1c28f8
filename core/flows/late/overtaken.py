"""Whether a request or a click that arrives late was overtaken by what was written or done after it.

Its sender got no answer, and may have moved on. An overtaken request gets a `doubt`, so its writes wait for approval.
"""

import re
from collections.abc import Sequence
from functools import cache

import structlog

from core.actions.receipt.render import render
from core.commands import shortcuts
from core.commands.grammar import Scene, read_comment
from core.domain.call import Call
from core.domain.request import Request
from core.domain.roles import Role
from core.errors import Problem, RetryLater
from core.flows.late import reread
from core.flows.late.reread import Moment, Post
from core.flows.late.reversal import Change, any_opposed, change_of_event, changes_of_calls, only_reads
from core.flows.slash_commands import find_slash_request
from core.github.payloads import Event
from core.run import Run
from core.store import approvals, jobs, late, runs
from core.store.approvals import Approval
from core.store.database import Database, Tx
from core.text.mention import find_request
from core.text.secrets import redact
from core.tools.current_body import current_body

log = structlog.get_logger()

LATE = 30  # seconds from writing to arrival. Nothing else tells a redelivery by hand from a first delivery.

_SECOND_THOUGHT = re.compile(
    r"\b(never ?mind|nvm|scratch that|(ignore|disregard|forget|cancel) (that|this|my|the above)|hold (on|off)"
    r"|(do not|don['’]t) (do|merge|close|label|assign|release|delete|approve))\b",
    re.IGNORECASE,
)
# One sentence that asks only to be told something.
_QUESTION = re.compile(
    r"(what|why|where|which|who|when|how|is|are|does)\b[^.!?\n]*\?"
    r"|(please |(can|could) you )?(summari[sz]e|explain|describe|review|show|list|find|tell me)\b[^.,;!?\n]*[.?]?",
    re.IGNORECASE,
)


def read_again(run: Run) -> bool:
    """Read a late request again, and give it a doubt if it was overtaken. False if it is to be dropped."""
    request = run.request
    if not run.services.database.read(_is_late, run):
        return True
    current = current_body(run.repo.api, request)
    if current is None:
        log.info("dropped", why="The request was deleted before it arrived", url=request.source.url)
        return False
    delivered = Event.read(run.job.payload).words
    assert delivered is not None
    if redact(current).split() != delivered.body.split():
        request.doubt = render("overtaken", by="edit")
    else:
        request.doubt = _overtaken(run, _commands_in(run, Post(request.sender, delivered.body), request.number))
    return not (request.doubt and request.is_outsiders)


def click_is_overtaken(run: Run, approval: Approval, person: str) -> bool:
    """Whether a recovered click on Approve was followed by a `reject` or `cancel` that has yet to take effect."""
    clicked_at = run.services.database.read(late.failed_at, run.job.delivery)
    if clicked_at is None or approval.state != "pending":
        return False
    _let_rejections_go_first(run.services.database, approval.id)
    thread = run.request.thread
    if thread is None:
        return False
    role_of = cache(run.repo.role_of)
    for post in reread.posts_after(run.repo.api, thread.kind, thread.number, (clicked_at, 0)):
        calls = _commands_in(run, post, thread.number) or []
        rejects = any(Call("reject", {"id": given}) in calls for given in (approval.id, None))
        cancels = any(call.name == "cancel" for call in calls) and post.author in (person, run.request.sender)
        if cancels or (rejects and role_of(post.author) >= Role.WRITE):
            run.journal.log("overtaken", render("overtaken", by="decision", person=post.author))
            return True
    return False


def _is_late(tx: Tx, run: Run) -> bool:
    request = run.request
    job = run.job
    if job.created_at - request.at > LATE or late.failed_at(tx, job.delivery) is not None:
        return True
    # It is late too if a person's request that was written after it has arrived before it.
    previous = late.latest_request(tx, request)
    if previous is None or previous.is_by_config:
        return False
    return (previous.at, previous.source.id) > _moment(request)


def _moment(request: Request) -> Moment:
    """When a request was written. A thread's body comes before all comments of the same second, whatever its id."""
    if request.source.kind == "body":
        return request.at, 0
    return request.at, request.source.id


def _commands_in(run: Run, post: Post, number: int | None) -> list[Call] | None:
    """The commands in a post, sure or not. None if it asks the app for something in other words."""
    thread = run.request.thread
    config = run.repo.config
    scene = Scene(
        number=None if thread and thread.kind == "discussion" else number,
        is_pull=thread is not None and (thread.kind == "pull" or number != thread.number),
        sender=post.author,
        author=thread.author if thread else None,
        labels=lambda: run.context.labels(False),
        shortcuts=config.shortcuts,
        repository_url=run.request.repository.url,
    )
    handle = run.services.identity.slug
    try:
        if config.slash_commands:
            addressed = find_slash_request(post.body, handle, config.shortcuts)
        else:
            addressed = find_request(post.body, handle)
        if addressed is None:
            return []
        reading = read_comment(addressed.text, addressed.mentions, scene)
        if reading:
            return shortcuts.spelt_out(reading.calls, config, scene)
    except Problem:
        return []
    return [] if _QUESTION.fullmatch(addressed.text) else None


def _overtaken(run: Run, calls: list[Call] | None) -> str:
    """Why the request may no longer be meant. Empty if it still is. `calls` is None if it needs a model."""
    request = run.request
    thread = request.thread
    assert thread is not None
    if calls and [call.name for call in calls] == ["cancel"]:
        return render("overtaken", by="request", person=request.sender) if _has_newer_work(run) else ""
    if calls and only_reads(calls):
        return ""
    commands = calls or []
    if Call("undo", {}) in commands:
        previous = run.services.database.read(late.latest_request, request)
        if previous and previous.doubt:
            return render("overtaken", by="held")
    for call in commands:
        if call.name == "approve":
            for approval_id in _may_decide(run, call):
                _let_rejections_go_first(run.services.database, approval_id)

    # What a model, `triage` or `undo` will do is not known, so any later change may bear on it.
    if not commands or any(call.name in ("triage", "undo") for call in commands):
        return _overtaken_in(run, thread.kind, thread.number, wanted=None)
    wanted = changes_of_calls(commands, thread.number)
    doubt = _overtaken_in(run, thread.kind, thread.number, wanted)
    return doubt or _overtaken_elsewhere(run, wanted)


def _may_decide(run: Run, call: Call) -> list[str]:
    if call.args["id"]:
        return [call.args["id"]]
    return [approval.id for approval in run.services.database.read(approvals.in_thread, run.request)]


def _overtaken_elsewhere(run: Run, wanted: Sequence[Change]) -> str:
    """The same, in the other threads that the request would change."""
    numbers = {change.number for change in wanted if change.number and change.number != run.request.number}
    for number in sorted(numbers):
        other = run.repo.api.find("issues/{}", number)
        if not other:
            continue
        kind = "pull" if other.get("pull_request") else "issue"
        doubt = _overtaken_in(run, kind, number, wanted)
        if doubt:
            return doubt
    return ""


def _overtaken_in(run: Run, kind: str, number: int, wanted: Sequence[Change] | None) -> str:
    """Look through one thread's later posts and events. `wanted` is what the request would change, if that is known."""
    role_of = cache(run.repo.role_of)
    for post in reread.posts_after(run.repo.api, kind, number, _moment(run.request)):
        if _may_reverse(run, post, number, wanted) and role_of(post.author) >= Role.TRIAGE:
            return render("overtaken", by="request", person=post.author)
    if kind == "discussion" or wanted == []:
        return ""
    for event in reread.events_after(run.repo.api, number, _moment(run.request)):
        change = change_of_event(event, number)
        if change is None:
            continue
        overtakes = reread.is_person(event["actor"]) if wanted is None else any_opposed(wanted, [change])
        if overtakes:
            return render("overtaken", by="change", number=number, what=change.what)
    return ""


def _may_reverse(run: Run, post: Post, number: int, wanted: Sequence[Change] | None) -> bool:
    """Whether a later post may take the request back, whatever its author's role."""
    is_here = number == run.request.number
    is_own = post.author == run.request.sender
    calls = _commands_in(run, post, number)
    if calls is None:  # it asks a model, which could do anything
        return is_here and (is_own or wanted != [])
    if not calls:  # it asks the app for no change
        return is_here and is_own and bool(_SECOND_THOUGHT.search(post.body))
    names = {call.name for call in calls}
    approves = any(change.what == "approval" for change in wanted or [])
    cancels = "cancel" in names and (is_own or approves)
    if is_here and (cancels or "undo" in names):
        return True
    later = changes_of_calls(calls, number)
    if wanted is None:
        return any(change.what != "approval" for change in later)
    return any_opposed(wanted, later)


def _has_newer_work(run: Run) -> bool:
    """Whether a `cancel` would stop something that its sender asked for afterwards."""
    request = run.request
    database = run.services.database
    for record in database.read(runs.in_thread, request, unfinished=True):
        other = record.request
        if record.id < run.id and other.sender == request.sender and (other.at, other.source.id) > _moment(request):
            return True
    for job in database.read(jobs.unopened, jobs.thread_key(request.repository.id, request.number), run.job.id):
        words = Event.read(job.payload).words
        if words is None or words.user is None or words.user.login != request.sender:
            continue
        written = words.created_at or words.submitted_at
        if written and (written.timestamp(), words.id) > _moment(request):
            return True
    return False


def _let_rejections_go_first(database: Database, approval_id: str) -> None:
    """Put this job off while a recovered click on Reject is waiting for the same approval.

    A click leaves no trace on GitHub that could be read again, so catch-up stores those on Reject first.
    """
    for payload in database.read(late.unfinished_clicks):
        click = Event.read(payload)
        assert click.check_run and click.requested_action
        if (click.check_run.external_id, click.requested_action.identifier) == (approval_id, "reject"):
            raise RetryLater(0.2, "A click on Reject goes first")
