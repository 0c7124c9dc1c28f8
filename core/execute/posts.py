"""Replies, check runs and reactions are writes too: each is made once, and then kept current."""

from collections.abc import Callable
from typing import Any

from core.errors import Problem, RateLimited, RetryLater, Unreachable
from core.execute.places import Made, Place, replies_of, send_reaction
from core.execute.writes import await_settling, pace, writer
from core.run import Run
from core.store import posts
from core.store.database import Tx


def post(run: Run, name: str, place: Place, render: Callable[[], Any], *, keep_current: bool = True) -> Made:
    """Make the run's post of that name, or bring it up to date. Empty if GitHub refuses it for good."""
    entry, shown = run.read(posts.of_run).get(name), None
    try:
        if entry is None or entry.result is None:
            entry, shown = _create(run, name, place, render, entry)
        assert entry.result is not None
        # Another job may move the run on while this one writes. Whoever writes last sees that here, and writes again.
        while keep_current and entry.result and (content := render()) != shown:
            run.write(lambda tx, _: pace(tx, run))
            place.update(writer(run, *place.permissions), entry.result, content, entry.marker)
            shown = content
        return entry.result
    except Problem as problem:
        run.log("post_failed", f"{name}: {problem}")
        if entry and entry.result is not None:
            return entry.result
        run.write(posts.end, name, {})
        return {}


def _create(
    run: Run, name: str, place: Place, render: Callable[[], Any], earlier: posts.Post | None
) -> tuple[posts.Post, Any]:
    content = None
    made = place.find(earlier.marker) if earlier else None
    entry = earlier
    if made is None:
        if earlier:
            await_settling(run, earlier.sent_at)
        api, content = writer(run, *place.permissions), render()

        def begin(tx: Tx, run_id: int) -> posts.Post | None:
            pace(tx, run)
            return posts.begin(tx, run_id, name, earlier)

        if (entry := run.write(begin)) is None:
            raise RetryLater(0.5, "Another job is making this post")
        try:
            made = place.create(api, content, entry.marker)
        except (RateLimited, Unreachable):
            run.write(posts.forget, name)
            raise
    assert entry is not None
    run.write(posts.end, name, made)
    return posts.Post(entry.marker, entry.sent_at, made), content


def react(run: Run, content: str) -> bool:
    """React to the request. False if it has no place for a reaction, or GitHub refuses."""
    if not run.request.source.id:
        return False
    try:
        api = writer(run, *replies_of(run).permissions)
        run.write(lambda tx, _: pace(tx, run))
        send_reaction(run, api, content)
    except Problem:
        return False
    return True
