"""Tell people where a run stands. Safe to call again, from any job."""

import time
from dataclasses import replace
from functools import partial

from core.actions.dependencies import BACKPORT
from core.actions.posts import post, react
from core.actions.propose import declared
from core.actions.receipt import render
from core.actions.reply_targets import CheckRun, replies_of
from core.errors import Problem
from core.run import Run
from core.store import actions, approvals, posts, run_state, runs
from core.store.approvals import Approval
from core.store.story import Story, load
from core.text.outbound import cut
from core.tools.already import ALREADY_SO
from core.tools.builtin.pulls import seen_pull
from core.tools.declare import Write

MOST_IDLE_REPLIES = 30  # an hour in one thread. Past that, something is answering our answers.


def publish(run: Run) -> None:
    """Work out the run's state, and bring its check run and reply up to date."""
    story = run.journal.write(run_state.settle)
    if not run.in_terminal:
        if story.approvals and run.repo.config.check_runs:
            _show_check_run(run, story, story.approvals[-1])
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
    place = replies_of(run)
    services = run.services
    text = partial(render.reply, handle=services.identity.slug, dashboard=services.settings.countersign_url)
    if not post(run, name, place, lambda: text(run.journal.read(load))):
        _answer_outside_the_thread(run, story, text(story))
    if story.approvals and (failure := render.failure(story, story.approvals[-1])):
        post(run, f"failure:{story.approvals[-1].id}", place, lambda: failure, keep_current=False)


def _answer_outside_the_thread(run: Run, story: Story, reply: str) -> None:
    """GitHub refused the reply, as it does in a locked thread. An approval has a check run of its own already."""
    if run.request.is_by_config or _shows_itself(story):
        return
    if story.run.answered_at is None:
        is_pending = bool(story.approvals or story.orders)
        react(run, "eyes" if is_pending else "confused")
    if story.approvals or not run.repo.config.check_runs:
        return
    try:
        commit = _current_head(run)
    except Problem as problem:
        run.journal.log("post_failed", f"check:reply: {problem}")
        return
    title = f"Reply to {run.request.sender} in #{run.request.number}"
    summary = render.render("refused_reply", request=run.request, reply=reply)
    content = {"conclusion": "neutral", "output": {"title": title, "summary": cut(summary, render.COMMENT_LIMIT)}}
    check = CheckRun(run, f"run {run.id}", f"Countersign: {title} · run {run.id}", commit)
    post(run, "check:reply", check, lambda: content)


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
    if _shows_itself(story):
        return not run.repo.config.dry_run and react(run, "+1")
    return all(map(_was_needless, story.actions)) and _answer_with_the_limit(run)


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


def _show_check_run(run: Run, story: Story, approval: Approval) -> None:
    name = f"check:{approval.id}"
    if name not in story.posts and approval.state != "pending":
        return None
    try:
        commit = _check_commit(run, story, approval)
    except Problem as problem:  # an empty repository, say. The reply shows the actions instead.
        return run.journal.log("post_failed", f"{name}: {problem}")

    def content() -> dict[str, object]:
        now = run.journal.read(load)
        current = next(each for each in now.approvals if each.id == approval.id)
        undoable = run.request.thread is not None and any(
            action.state == "done" and declared(action.plan).inverse is not Write.inverse
            for action in now.under(current)
        )
        check = render.check_run(
            now, current, run.services.identity.slug, undoable, run.repo.config.approvers == "others"
        )
        if current.state != "pending":  # what waits was sized to fit; with its outcomes added, it may not
            check["output"]["summary"] = cut(check["output"]["summary"], render.COMMENT_LIMIT)
        return check

    post(run, name, CheckRun(run, approval.id, render.check_name(story, approval), commit), content)
    return None


def _check_commit(run: Run, story: Story, approval: Approval) -> str:
    """The commit that carries the check run. It is stored first, so that a post in doubt is looked for there."""
    if approval.check_commit:
        return approval.check_commit
    commit = _pinned_head(story.under(approval), run.request.number) or _current_head(run)
    return run.journal.write(lambda tx, _: approvals.fix_check_commit(tx, approval.id, commit))


def _pinned_head(batch: list[actions.Action], number: int | None) -> str | None:
    """The head of the request's own pull request, if the approval rests on it."""
    for action in batch:
        for ground in action.plan.grounds:
            if ground.name == "head" and number is not None and action.plan.target == number:
                return str(ground.value)
    return None


def _current_head(run: Run) -> str:
    """Of the request's pull request, or else of the default branch."""
    thread = run.request.thread
    if thread and thread.kind == "pull":
        return str(seen_pull(run.context, thread.number)["head"]["sha"])
    return str(run.repo.api.get("git/ref/heads/{path}", run.request.repository.default_branch)["object"]["sha"])
