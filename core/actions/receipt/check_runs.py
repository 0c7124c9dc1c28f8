"""The check run that shows an approval, or a reply that GitHub refused as a comment."""

from core.actions.posts import post
from core.actions.propose import declared
from core.actions.receipt import render
from core.actions.reply_targets import CheckRun
from core.errors import Problem
from core.run import Run
from core.store import actions, approvals
from core.store.approvals import Approval
from core.store.story import Story, load
from core.text.outbound import cut
from core.tools.builtin.pulls import seen_pull
from core.tools.declare import Write


def show_approval(run: Run, story: Story, approval: Approval) -> None:
    name = f"check:{approval.id}"
    if name not in story.posts and approval.state != "pending":
        return
    try:
        commit = _check_commit(run, story, approval)
    except Problem as problem:  # an empty repository, say. The reply shows the actions instead.
        run.journal.log("post_failed", f"{name}: {problem}")
        return

    def content() -> dict[str, object]:
        now = run.journal.read(load)
        current = next(each for each in now.approvals if each.id == approval.id)
        undoable = run.request.thread is not None and any(
            action.state == "done" and declared(action.plan).inverse is not Write.inverse
            for action in now.under(current)
        )
        needs_another_person = run.repo.config.approvers == "others"
        check = render.check_run(now, current, run.services.identity.slug, undoable, needs_another_person)
        if current.state != "pending":  # what waits was sized to fit; with its outcomes added, it may not
            check["output"]["summary"] = cut(check["output"]["summary"], render.COMMENT_LIMIT)
        return check

    post(run, name, CheckRun(run, approval.id, render.check_name(story, approval), commit), content)


def show_reply(run: Run, reply: str) -> None:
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
