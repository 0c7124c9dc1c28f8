"""Pure functions from a story to Markdown. The sentences are in `templates/`."""

import re
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from core.store.approvals import Approval
from core.store.story import FAILED, Story
from core.text.outbound import code, cut, fence, plain, quoted_log
from core.text.secrets import redact

COMMENT_LIMIT = 65_000  # GitHub's is 65,536, and the marker needs some

_APPROVE = {"label": "Approve", "description": "Do exactly what is shown", "identifier": "approve"}
_REJECT = {"label": "Reject", "description": "Do none of it", "identifier": "reject"}
_UNDO = {"label": "Undo", "description": "Reverse what can be reversed", "identifier": "undo"}


def utc(seconds: float, form: str = "%Y-%m-%d %H:%M UTC") -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime(form)


_templates = Environment(
    loader=PackageLoader("core.actions.receipt"), undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
)
_templates.filters |= {"code": code, "plain": plain, "fence": fence, "quoted_log": quoted_log, "utc": utc}


def render(template: str, /, **values: Any) -> str:
    return _templates.get_template(f"{template}.md").render(values).strip()


def reply(story: Story, handle: str, dashboard: str | None) -> str:
    if story.run.sealed and story.run.request.source.kind != "terminal":
        if story.run.may_review:
            return _of_the_review_alone(story, handle, dashboard)
        return render("sealed", story=story, dashboard=dashboard)
    # What was done and what waits is never cut. Answers get the room that is left.
    objections = render("objections", story=story)
    receipt = render("receipt", story=story, handle=handle)
    answers = render("answers", story=story)
    room = COMMENT_LIMIT - len(objections.encode()) - len(receipt.encode()) - 4
    parts = [objections, cut(answers, max(room, 200)), receipt]
    return redact(cut("\n\n".join(filter(None, parts)), COMMENT_LIMIT))


def _of_the_review_alone(story: Story, handle: str, dashboard: str | None) -> str:
    """The reply to a security review in public. Nothing that a model chose is in it, not even as a refusal."""
    passed_the_gate = [action for action in story.actions if action.decision.verdict != "refuse"]
    public = replace(story, actions=passed_the_gate, messages=[])
    opening = render("sealed_review", story=public, stopped=bool(story.said("problem")), dashboard=dashboard)
    parts = [opening, render("receipt", story=public, handle=handle)]
    return redact(cut("\n\n".join(parts), COMMENT_LIMIT))


def failure(story: Story, approval: Approval) -> str | None:
    """What went wrong after a decision. An edit notifies nobody, so this becomes a new comment."""
    if approval.decided_at is None or story.run.sealed:
        return None
    later = story.actions[story.under(approval)[0].position :]
    failed = [action for action in later if action.state in FAILED and not story.is_ordered(action)]
    problems = story.said("problem", approval.decided_at)
    if not (failed or problems):
        return None
    return cut(render("failure", story=story, approval=approval, failed=failed, problems=problems), COMMENT_LIMIT)


def check_name(story: Story, approval: Approval) -> str:
    """GitHub lists only the newest check run of a name, so each approval has its own."""
    first, *rest = story.under(approval)
    title = re.sub(r"[`\\]", "", first.plan.title)[:120]
    if rest:
        title += f" and {len(rest)} more"
    return f"Countersign: {title} · {approval.id}"


def check_run(story: Story, approval: Approval, handle: str, undoable: bool, others: bool) -> dict[str, Any]:
    """`others`: the requester cannot approve."""
    batch = story.under(approval)
    done = all(action.state == "done" for action in batch)
    buttons = []
    if approval.state == "pending":
        buttons = [_APPROVE, _REJECT]
    elif undoable:
        buttons = [_UNDO]
    return {
        "conclusion": "success" if done else "neutral",
        "output": {
            "title": render("check_title", approval=approval, batch=batch, done=done),
            "summary": render("check_run", story=story, approval=approval, batch=batch, handle=handle, others=others),
        },
        "actions": buttons,
    }
