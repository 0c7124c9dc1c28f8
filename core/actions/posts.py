"""Replies, check runs and reactions are writes too: each is made once, and then kept current."""

from collections.abc import Callable
from functools import partial
from hashlib import sha256
from typing import Any

from core.actions.execute import guarded, pace, read_back, writer
from core.actions.reply_targets import Made, ReplyTarget, replies_of, send_reaction
from core.errors import Problem, RateLimited, RetryLater, Unreachable
from core.run import Run
from core.store import clock, deleted_comments, posts
from core.store.database import Tx
from core.text.markers import marker_of


def post(run: Run, name: str, target: ReplyTarget, render: Callable[[], Any], *, keep_current: bool = True) -> Made:
    """Make the run's post of that name, or bring it up to date. Empty if GitHub refuses it for good."""
    entry = run.journal.read(posts.of_run).get(name)
    try:
        if entry is None or entry.result is None:
            entry = _create(run, name, target, render, entry)
        made = entry.result or {}
        if keep_current and made:
            return _bring_up_to_date(run, name, target, render, entry.marker, made)
        return made
    except Problem as problem:
        run.journal.log("post_failed", f"{name}: {problem}")
        if entry and entry.result is not None:
            return entry.result
        run.journal.write(posts.end, name, {})
        return {}


def _bring_up_to_date(
    run: Run, name: str, target: ReplyTarget, render: Callable[[], Any], marker: str, made: Made
) -> Made:
    """Another job may move the run on while this one writes. So after each edit, the post is rendered once more."""
    while True:
        content = render()
        shown = _fingerprint(run, content)
        if shown == made.get("shown"):
            return made
        api = writer(run, *target.permissions)
        run.journal.write(_begin_update, run, name, made)
        target.update(api, made, content, marker)
        made = {**made, "shown": shown}
        run.journal.write(posts.end, name, made)


def _fingerprint(run: Run, content: Any) -> str:
    """Of what this job last wrote. Without it, a job that the pace puts off would make the same edit at each try."""
    return sha256(f"{run.job.id} {content}".encode()).hexdigest()[:16]


def _begin_update(tx: Tx, run_id: int, run: Run, name: str, made: Made) -> None:
    pace(tx, run)
    posts.end(tx, run_id, name, {**made, "shown": None})


def _create(
    run: Run, name: str, target: ReplyTarget, render: Callable[[], Any], entry: posts.Post | None
) -> posts.Post:
    def stamp(tx: Tx, run_id: int, paced: bool) -> posts.Post:
        if paced:
            pace(tx, run)
        if (stamped := posts.begin(tx, run_id, name, entry)) is None:
            raise RetryLater(0.5, "Another job is making this post")
        return stamped

    def restamp(_: float) -> None:
        nonlocal entry
        entry = run.journal.write(stamp, paced=False)

    if entry and clock.is_in_the_future(entry.sent_at):  # the clock ran fast, so the wait for it starts now
        entry = run.journal.write(stamp, paced=False)
    made = read_back(run, entry.sent_at, partial(_find, run, target, entry.marker)) if entry else None
    if made is None:
        api = writer(run, *target.permissions)
        content = render()
        entry = run.journal.write(stamp, paced=True)
        try:
            made = target.create(guarded(api, entry.sent_at, restamp), content, entry.marker)
        except (RateLimited, Unreachable):
            run.journal.write(posts.forget, name, entry)
            raise
        made["shown"] = _fingerprint(run, content)
    assert entry is not None
    run.journal.write(posts.end, name, made)
    return posts.Post(entry.marker, entry.sent_at, made)


def _find(run: Run, target: ReplyTarget, marker: str) -> Made | None:
    """A post that someone has deleted was made all the same."""
    made = target.find(marker)
    if made is None:
        comment_id = run.services.database.read(deleted_comments.id_of, marker_of(marker))
        if comment_id is not None:
            return {"id": comment_id, "url": ""}
    return made


def react(run: Run, content: str) -> bool:
    """React to the request. False if it has no place for a reaction, or GitHub refuses."""
    if not run.request.source.id:
        return False
    try:
        api = writer(run, *replies_of(run).permissions)
        run.journal.write(lambda tx, _: pace(tx, run))
        send_reaction(run, api, content)
    except Problem:
        return False
    return True
