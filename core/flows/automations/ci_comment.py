"""An automation's CI report: one comment on each pull request, kept current.

The run that first posted the comment is its owner, and later runs edit it through the owner's journal. All jobs that
touch it are in the pull request's queue of automations, so they never overlap.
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
    reports = failing or story.said("ci_not_failing")
    if not reports or story.run.sealed:
        return
    text = "\n\n".join([reports[0], *story.said("note")])
    owner_id = run.services.database.read(posts.latest_run, run.request.repository.id, run.request.number, POST)
    updated = False
    if owner_id is not None:
        updated = _update(run.sibling(owner_id), text)
    if failing and not updated:
        _post(run, text)


def refresh_ci_comment(services: Services, job: Job) -> None:
    """A workflow run, or another service's check, has ended on a pull request whose report is followed."""
    payload = json.loads(job.payload)
    repository_id = payload["repository"]
    owner_id = services.database.read(posts.latest_run, repository_id, payload["number"], POST)
    owner = Run.load(services, job, owner_id) if owner_id else None
    keep_following = False
    if owner is not None:
        keep_following = _refresh(owner)
    if not keep_following:
        services.database.write(ci_reports.unfollow, repository_id, payload["branch"], payload["number"])


def _refresh(run: Run) -> bool:
    """Bring the comment up to date. False once there is nothing more to follow."""
    pull = run.repo.api.find("pulls/{}", run.request.number)
    if pull is None:
        return False
    # A push may have given it a new head since the report was made.
    run.services.database.write(ci_reports.follow, run.request.repository.id, pull["head"]["sha"], pull["number"])
    found = diagnose(run.context, lines=ci.LINES, pull=pull)
    if run.context.findings.sealed:
        return False
    text = "\n\n".join([ci.report(run, found), *run.context.findings.notes])
    is_green = found.passed > 0 and not (found.failures or found.pending)
    updated = _update(run, text)
    return updated and pull["state"] == "open" and not is_green


def _update(owner: Run, text: str) -> bool:
    """Edit the owner's comment. False if GitHub refused that comment, or someone has deleted it."""
    posted = owner.journal.read(posts.of_run)[POST].result
    if posted is None:  # it was sent, and no answer was recorded
        return _post(owner, text)
    if not posted:
        return False
    comment = owner.repo.api.find("issues/comments/{}", posted["id"])
    if comment is None:
        return False
    if unmarked(comment["body"]) != text:
        _post(owner, text)
    return True


def _post(run: Run, text: str) -> bool:
    return bool(post(run, POST, Conversation(run), lambda: redact(cut(text, COMMENT_LIMIT))))
