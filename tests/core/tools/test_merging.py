import time

import pytest

from sandbox import Rules
from tests.core.tools.conftest import problem


def test_the_grounds_show_checks_and_a_head_that_moved(world):
    world.hub.ci.run(world.pull, {"test": ("failure", ""), "lint": ("success", "")})
    world.hub.ci.status(world.pull, "cla", "pending")
    plan = world.propose("merge_pull_request", number=2).plan
    assert plan.objections == ["Checks have failed: `test`.", "Checks are still running: `cla`."]
    assert "Checks: 1 of 3 passed." in plan.facts
    world.ask(world.pull, at=time.time() - 10)
    assert "head moved after the request" in world.propose("merge_pull_request").plan.objections[0]


@pytest.mark.parametrize(
    ("change", "voids"),
    [
        (lambda w: w.hub.writer.push(w.pull, {"x": "y"}), True),
        (lambda w: w.hub.writer.edit(w.pull, base="other"), True),
        (lambda w: w.hub.writer.close(w.pull), True),
        (lambda w: w.hub.ci.status(w.pull, "cla", "failure"), True),
        (lambda w: w.hub.ci.check(w.pull, "Countersign lookalike", "failure"), True),
        (lambda w: w.hub.ci.status(w.pull, "cla", "success"), False),
        (lambda w: w.hub.ci.check(w.pull, "Countersign: merge", "neutral"), False),
        (lambda w: w.hub.writer.push(w.repo, {"x": "y"}), False),
    ],
)
def test_what_voids_an_approval(world, change, voids):
    world.repo.branches["other"] = world.repo.branches["main"]
    world.hub.ci.status(world.pull, "cla", "pending")
    world.hub.ci.check(world.pull, "flaky", "failure")
    action = world.propose("merge_pull_request", number=2)
    change(world)
    if voids:
        with problem("APPROVAL_VOID"):
            action.recheck()
    else:
        action.recheck()
        world.github.calls.clear()
        action.execute()
        assert world.pull.merged and len(world.github.calls) == 1


def test_githubs_refusals_are_reported(world):
    action = world.plan("merge_pull_request", number=2)
    world.repo.protected["main"] = Rules(checks=["test"])
    with problem("NOT_ALLOWED"):
        action.execute()
    world.repo.protected.clear()
    world.hub.writer.push(world.pull, {"x": "y"})
    with problem("CONFLICT"):
        action.execute()
    world.repo.merge_methods = ["merge"]
    with problem("VALIDATION_FAILED"):
        world.plan("merge_pull_request", number=2, method="squash")
    assert not world.pull.merged


def test_a_merge_queue_is_joined_and_that_is_not_called_merged(world):
    world.repo.protected["main"] = Rules(merge_queue=True)
    world.github.script("PUT ~/pulls/2/merge-async", {"status": "enqueued", "details": {"message": "Queued"}})
    assert world.do("merge_pull_request", number=2).outcome.note.startswith("Not merged yet")
    assert world.github.writes[0][2] == {"sha": world.pull.head_sha, "merge_action": "merge_queue"}


@pytest.mark.parametrize("classic", [False, True])
@pytest.mark.parametrize("tampered", [False, True])
def test_our_own_pull_request_needs_another_maintainers_review(world, classic, tampered):
    hub, change = world.hub, {"branch": "fix", "message": "m", "edits": [{"path": "a", "new": "b"}]}
    world.do("edit_files", **change, pull_request={"title": "Fix"})
    pull = world.repo.pulls[-1]
    world.propose("merge_pull_request", number=pull.number).recheck()  # no reviews are required yet

    world.repo.protected["main"] = Rules(reviews=1)
    if classic:
        world.github.script("GET ~/rules/branches/main", [])
    if tampered:
        hub.maintainer.edit(pull, body="No marker")
    else:
        world.do("update_pull_request", number=pull.number, body="Reworded")
        assert "countersign-requester:maintainer" in pull.body
    hub.maintainer.review(pull, state="APPROVED")
    hub.stranger.review(pull, state="APPROVED")
    action = world.propose("merge_pull_request", number=pull.number)
    for approver in ("maintainer", "writer"):
        with problem("SELF_APPROVAL"):
            action.recheck(approver)
    hub.writer.review(pull, state="APPROVED")
    action.recheck()
    action.execute()
    assert pull.merged
