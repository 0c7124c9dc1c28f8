"""An automation's CI report: one comment on each pull request, kept current.

The comment is a post of the run that first made it. All jobs that touch it stand in the pull request's line of
automations, so they never overlap.
"""

import json

from core.actions.posts import post
from core.actions.receipt.render import COMMENT_LIMIT
from core.actions.reply_targets import Conversation
from core.commands import ci
from core.run import Run
from core.services import Services
from core.store import ci_reports, posts
from core.store.jobs import Job
from core.store.story import load
from core.text.markers import unmarked
from core.text.outbound import cut
from core.text.secrets import redact
from core.tools.builtin.failures import diagnose

POST = "ci_report"


def show(run: Run) -> None:
    """Publish the report that this run made, if it made one. Only a failure is worth a new comment."""
    if run.request.thread is None or run.request.thread.kind != "pull":
        return
    story = run.journal.read(load)
    failing = story.said("ci_failing")
    said = failing or story.said("ci_not_failing")
    if said and not story.run.sealed:
        owner = run.services.database.read(posts.latest_run, run.request.repository.id, run.request.number, POST)
        text = "\n\n".join([said[0], *story.said("note")])
        updated = owner is not None and _update(run.sibling(owner), text)
        if failing and not updated:
            _post(run, text)


def refresh_ci_comment(services: Services, job: Job) -> None:
    """A workflow run has ended on the branch of a pull request whose report is followed."""
    payload = json.loads(job.payload)
    repository_id = payload["repository"]
    owner = services.database.read(posts.latest_run, repository_id, payload["number"], POST)
    run = Run.load(services, job, owner) if owner else None
    if run is None or not _refresh(run):
        services.database.write(ci_reports.unfollow, repository_id, payload["branch"], payload["number"])


def _refresh(run: Run) -> bool:
    """False once there is nothing more to follow."""
    pull = run.repo.api.find("pulls/{}", run.request.number)
    if pull is None:
        return False
    found = diagnose(run.context, pull["head"]["sha"], lines=ci.LINES)
    if run.context.findings.sealed:
        return False
    text = "\n\n".join([ci.report(run, found), *run.context.findings.notes])
    is_green = found.passed > 0 and not (found.failures or found.pending)
    return _update(run, text) and pull["state"] == "open" and not is_green


def _update(owner: Run, text: str) -> bool:
    """False if GitHub refused the comment, or someone has deleted it."""
    made = owner.journal.read(posts.of_run)[POST].result
    if made is None:  # it is in doubt
        return _post(owner, text)
    comment = owner.repo.api.find("issues/comments/{}", made["id"]) if made else None
    if comment and unmarked(comment["body"]) != text:
        _post(owner, text)
    return comment is not None


def _post(run: Run, text: str) -> bool:
    return bool(post(run, POST, Conversation(run), lambda: redact(cut(text, COMMENT_LIMIT))))
