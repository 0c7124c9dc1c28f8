"""Tell people where a run stands. Safe to call again, from any job."""

import time
from dataclasses import replace
from functools import partial

from core.actions.dependencies import BACKPORT
from core.actions.posts import post, react
from core.actions.receipt import check_runs, render
from core.actions.reply_targets import replies_of
from core.run import Run
from core.store import actions, approvals, posts, run_state, runs
from core.store.story import Story, load
from core.tools.already import ALREADY_SO

MOST_IDLE_REPLIES = 30  # an hour in one thread. Past that, something is answering our answers.


def publish(run: Run) -> None:
    """Work out the run's state, and bring its check run and reply up to date."""
    story = run.journal.write(run_state.settle)
    if not run.in_terminal:
        if story.approvals and run.repo.config.check_runs:
            check_runs.show_approval(run, story, story.approvals[-1])
        if run.request.thread:
            _answer(run, story)
    if story.run.answered_at is None:
        run.journal.write(runs.answered)


def _shows_itself(story: Story) -> bool:
    """Commands that all succeeded: what they did is their answer. Thanks need none."""
    if story.run.commands == ["thanks"]:
        return story.went_as_asked
    if story.run.request.shortcuts and not all(map(_was_needless, story.actions)):
        # A shortcut is written for any thread, so that a part of it was needless here is no news.
        story = replace(story, actions=[action for action in story.actions if not _was_needless(action)])
    return story.run.kind == "command" and story.went_as_asked and bool(story.actions or story.said("decided"))


def _answer(run: Run, story: Story) -> None:
    # Each further approval gets a reply of its own, so that it notifies.
    name = f"reply:{max(1, len(story.approvals))}"
    if name not in story.posts and (_needs_no_answer(run, story) or _answer_briefly(run, story)):
        return
    target = replies_of(run)
    services = run.services
    text = partial(render.reply, handle=services.identity.slug, dashboard=services.settings.countersign_url)
    if not post(run, name, target, lambda: text(run.journal.read(load))):
        _answer_outside_the_thread(run, story, text(story))
    failure = render.failure(story, story.approvals[-1]) if story.approvals else None
    if failure:
        post(run, f"failure:{story.approvals[-1].id}", target, lambda: failure, keep_current=False)


def _answer_outside_the_thread(run: Run, story: Story, reply: str) -> None:
    """GitHub refused the reply, as it does in a locked thread. An approval has a check run of its own already."""
    if run.request.is_by_config or _shows_itself(story):
        return
    if story.run.answered_at is None:
        is_pending = bool(story.approvals or story.orders)
        react(run, "eyes" if is_pending else "confused")
    if run.repo.config.check_runs and not story.approvals:
        check_runs.show_reply(run, reply)


def _needs_no_answer(run: Run, story: Story) -> bool:
    if run.request.is_automation:  # an automation with nothing to say says nothing
        said = story.said("answer") or story.said("closing") or story.approvals or story.orders
        return story.run.sealed or not (said or any(map(_is_worth_telling, story.actions)))
    # The answer to `cancel` lists what the run had done.
    return story.run.state == "cancelled" and story.run.cancelled_by is not None


def _is_worth_telling(action: actions.Action) -> bool:
    """Of an automation's actions. People must hear of a refused backport, and of a hold that stops no merge."""
    if action.result.outcome.data.get("still_merges"):
        return True
    return action.state == "dry_run" or (action.state == "refused" and action.plan.tool == BACKPORT)


def _answer_briefly(run: Run, story: Story) -> bool:
    """With a reaction, or by naming the limit on replies. False if a full reply is still due."""
    if run.request.is_automation or story.run.state == "cancelled" or story.run.kind == "model":
        return False
    if not _shows_itself(story):
        return all(map(_was_needless, story.actions)) and _answer_with_the_limit(run)
    if run.repo.config.dry_run:
        return False
    failed = _approved_in_vain(run) if story.said("decided") else None
    if failed is None:
        return react(run, "+1")
    if failed.run.request.number != run.request.number:
        return False  # the comment that says what went wrong is in the approval's thread, and not in this one
    return react(run, "confused")


def _approved_in_vain(run: Run) -> Story | None:
    """The run that this comment approved, if that turned out void or did not go through."""
    database = run.services.database
    approval = database.read(approvals.decided_in, run.id)
    if approval is None:
        return None
    approved = database.read(load, approval.run_id)
    return approved if render.failure(approved, approval) else None


def _was_needless(action: actions.Action) -> bool:
    return action.result.code == ALREADY_SO or bool(action.result.outcome.data.get("unchanged"))


def _answer_with_the_limit(run: Run) -> bool:
    """In a thread that has had its replies, say so once an hour, and otherwise only react. False: reply as usual."""
    request = run.request
    database = run.services.database
    hour_ago = time.time() - 3600
    told_by = database.read(posts.latest_run, request.repository.id, request.number, "reply_limit", hour_ago)
    if told_by != run.id and database.read(posts.in_thread, request, hour_ago) < MOST_IDLE_REPLIES:
        return False
    if told_by not in (None, run.id):
        return react(run, "confused")
    text = render.render("reply_limit", most=MOST_IDLE_REPLIES)
    post(run, "reply_limit", replies_of(run), lambda: text, keep_current=False)
    return True
